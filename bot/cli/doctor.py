"""The checks that `doctor` runs. One part's failure hides nothing about the others."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from threading import Event

from bot.app import App, blaming_config
from bot.cli.console import progress_bar
from bot.cli.failures import explain_expected
from bot.desk.chat.markup import counted
from bot.desk.chat.platform import Check, Platform, attempt
from bot.desk.trackers.tracker import open_tracker
from bot.platforms import PLATFORMS, title_of
from bot.settings.environment import check_mcp, read_env_file
from bot.settings.file_tables import groups_in
from knowledge.errors import DocsNotFound, IndexInUse, SourceUnavailable
from knowledge.fetch_models import fetch_models
from knowledge.locations import docs_sources, rules_to_match, thread_sources, unmatched_rules
from knowledge.sources.fetching import fetch_all
from knowledge.sources.kinds import Fetch, holds_threads


def run_checks(app: App) -> Iterator[Check]:
    parts: dict[str, Callable[[App], Iterable[Check]]] = {
        "Settings": _settings,
        "Database": _database,
        "Docs": _docs,
        "Histories": _histories,
        "Embeddings": _embeddings,
        "Index": _index,
        "Search over MCP": _mcp,
        "Model and web search": lambda app: asyncio.run(_agent(app)),
        "Tracker": lambda app: asyncio.run(_tracker(app)),
        "Platforms": lambda app: asyncio.run(_platforms(app)),
    }
    said = set()
    for subject, part in parts.items():
        try:
            yield from part(app)
        except Exception as error:
            if not (expected := explain_expected(error)):
                raise
            cause = " ".join(expected[1].split())
            yield Check(subject, False, "Mend the fault above first." if cause in said else cause)
            said.add(cause)


def _settings(app: App) -> Iterator[Check]:
    yield from (Check("Settings", False, warning) for warning in app.warnings)
    if not app.warnings:
        yield Check("Settings", True, "All are understood.")


def _database(app: App) -> Iterator[Check]:
    with app.open_records():
        kind = "PostgreSQL" if app.database else f"SQLite in {app.settings.deskhand_data}"
    yield Check("Database", True, f"{kind}.")


def _docs(app: App) -> Iterator[Check]:
    sources = docs_sources(app.knowledge_config)
    app.data_folder()
    with progress_bar("Fetching") as advance:
        fetch_all(sources, Fetch(Event(), advance, thorough=True))
    for source in sources:
        subject = f"Source {source.name}" if source.name else "Docs"
        setting = "its [[sources]] entry" if source.name else "DESKHAND_DOCS or DESKHAND_DOCS_GIT"
        try:
            listing = source.scan()
        except (SourceUnavailable, DocsNotFound) as error:
            yield Check(subject, False, f"{error} Check {setting}.")
            continue
        if listing.warnings:
            yield Check(subject, False, " ".join(listing.warnings))
        elif not listing.stamps:
            yield Check(subject, False, f"It has no pages. Add some, or check {setting}.")
        else:
            yield Check(
                subject, True, f"{counted(len(listing.stamps), 'file')}. {listing.advice}".strip()
            )
    remedy = "matches no file. Write it relative to the docs folder, in deskhand.toml."
    to_match = dict.fromkeys(rule.path for rule in rules_to_match(app.knowledge_config))
    for path in unmatched_rules(app.knowledge_config, to_match):
        yield Check("Private paths", False, f"{path} {remedy} Or give it may_be_empty = true.")
    limits = [(channel, at) for channel, rule in app.policy.channels.items() for at in rule.paths]
    unmatched = unmatched_rules(app.knowledge_config, {path for _, path in limits})
    for channel, path in limits:
        if path in unmatched:
            yield Check("Channel paths", False, f"{path}, for {channel}, {remedy}")


def _histories(app: App) -> Iterator[Check]:
    if not any(holds_threads(source.kind) for source in app.config.sources):
        return
    from bot.desk.past.store import StoredThreads

    with app.open_records() as records:
        store = StoredThreads(records)
        for source in thread_sources(app.knowledge_config, store, lambda _: False):
            subject, threads = f"Source {source.name}", len(store.versions(source.name))
            try:
                source.check()
                yield Check(subject, True, f"It can be read: {counted(threads, 'thread')} so far.")
            except SourceUnavailable as error:
                yield Check(subject, False, f"{error} Check its [[sources]] entry.")


def _index(app: App) -> Iterator[Check]:
    app.knowledge_config  # noqa: B018 - without docs, say that
    try:
        with app.open_records() as records, app.open_knowledge(records) as knowledge:
            knowledge.search("help")
            passages = knowledge.passages
            if not passages:
                fetch_models(app.knowledge_config)  # A search of an empty index loads none.
    except IndexInUse:
        yield Check("Index", True, "In use by a running deskhand, so it was not searched.")
        return
    if passages:
        yield Check("Index", True, f"{counted(passages, 'passage')}, and a search works.")
    else:
        yield Check("Index", True, "Not built yet. `deskhand index` or `serve` builds it.")


def _mcp(app: App) -> Iterator[Check]:
    settings = app.settings
    check_mcp(settings)
    if settings.deskhand_mcp != "off":
        token = "DESKHAND_MCP_TOKEN" if settings.deskhand_mcp_token else "DESKHAND_API_TOKEN"
        who = "anyone" if settings.deskhand_mcp == "public" else f"holders of {token}"
        yield Check("Search over MCP", True, f"At /mcp on port {settings.port}, for {who}.")


def _embeddings(app: App) -> Iterator[Check]:
    if app.settings.deskhand_embeddings_url:
        from knowledge.encoders.remote import RemoteEmbedder

        config = app.models_config
        embedder = RemoteEmbedder(config.embeddings_url, config.embeddings_api_key, config.embedder)
        size = embedder.passages(["One text.", "Another."]).shape[1]
        yield Check("Embeddings", True, f"{config.embedder} gives vectors of {size:,} numbers.")


async def _agent(app: App) -> list[Check]:
    from agent.health import check_model, check_tools, check_web
    from agent.tools.toolbox import open_toolbox
    from bot.desk.actions.doctor import check_actions

    config = app.agent_config
    async with blaming_config(open_toolbox(config)) as toolbox:
        tools = await check_tools(toolbox)
        actions = await check_actions(toolbox, has_model=bool(config.model))
        model, web = await asyncio.gather(check_model(config, toolbox), check_web(config))
    return [Check(*finding) for finding in (*model, *tools, web)] + actions


async def _tracker(app: App) -> list[Check]:
    tracker = app.policy.tracker and open_tracker(app.policy.tracker)
    return [await attempt(tracker.title, tracker.check())] if tracker else []


async def _platforms(app: App) -> list[Check]:
    platforms, staff = app.platforms(), app.policy.staff_channel
    lines = await asyncio.gather(*(_platform(app, platform) for platform in platforms))
    checks = [check for found in lines for check in found]
    if not platforms:
        checks.append(_no_platform(app))
    elif not staff:
        none = "None, so hand-offs only give the contact. Set staff.channel in deskhand.toml."
        checks.append(Check("Staff channel", True, none))
    for place in app.policy.staff_channels:
        if place.platform not in [platform.name for platform in platforms]:
            cause = f"{place.channel} is on {title_of(place.platform)}, which has no token."
            key = "staff.channel" if place == staff else "routes.channel"
            checks.append(Check("Staff channel", False, f"{cause} Set one, or change {key}."))
    return checks


def _no_platform(app: App) -> Check:
    setups = PLATFORMS.values()
    left_blank = [name for setup in setups for name in setup.tokens[:1] if name in read_env_file()]
    if left_blank and not app.settings.port:
        remedy = f"Fill in {' or '.join(left_blank)} in .env."
        return Check("Platforms", False, f"None, so there is nothing to serve. {remedy}")
    titles = " or ".join(setup.title for setup in setups)
    return Check("Platforms", True, f"None. `deskhand init` sets up {titles}.")


async def _platform(app: App, platform: Platform) -> list[Check]:
    channels = [p.channel for p in app.policy.staff_channels if p.platform == platform.name]
    try:
        checks = [check for id in channels or [""] for check in await platform.check(id)]
        staff = app.policy.staff_channel
        if staff and staff.platform == platform.name and checks[0].ok:  # The first is the login.
            if not (groups_in(app.config.staff)[platform.name] or app.policy.route_groups):
                remedy = f"Set staff.{PLATFORMS[platform.name].group_key} in deskhand.toml."
                checks.append(Check("Staff", True, f"Only admins can use the cards. {remedy}"))
            for action in (action for action in app.policy.actions.values() if action.group):
                found = platform.check_group(action.group)
                checks.append(await attempt(f"Approvers of {action.name}", found))
        for account in app.policy.accounts.values() if checks[0].ok else ():
            if group := account.groups.get(platform.name):
                checks.append(
                    await attempt(f"People of {account.name}", platform.check_group(group))
                )
        return list(dict.fromkeys(checks))
    finally:
        await platform.close()
