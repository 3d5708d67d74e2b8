"""Turns the operator's settings into the configuration of the desk, the index and the agent."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from agent.config import ActionConfig, AgentConfig, McpServer, ModelConfig, SqlLookup, WebConfig
from bot.desk.hours import ALWAYS, Hours
from bot.desk.policy import PRIORITIES, Account, ChannelRule, Limits, Policy, Route
from bot.desk.trackers.tracker import TrackerConfig
from bot.settings.environment import Settings
from bot.settings.fields import SettingsError
from bot.settings.file import ConfigFile
from bot.settings.file_tables import AccountTable, PrivateTable, SourceTable, groups_in
from bot.settings.file_values import channel_place
from knowledge.config import KnowledgeConfig, QdrantServer, SourceConfig

_SHORTEST_SECRET = 6
_AUDIENCE = {"channels", "public"}


def policy(settings: Settings, config: ConfigFile, variables: Iterable[str] = ()) -> Policy:
    hours, private = config.hours, _private_paths(config)
    spellings = {path.casefold(): path for path in private}
    tools = (*config.tools, *config.actions)
    ids = [id for named in (*private.values(), *(t.channels for t in tools)) for id in named or ()]
    theirs = (place for account in config.accounts for place in account.channels)
    return Policy(
        default_mode=config.default_mode,
        dm_mode=config.dm_mode,
        first_questions=config.first_questions,
        channels={
            place.channel: ChannelRule(**dict(rule)) for place, rule in config.channels.items()
        },
        named_channels=tuple(dict.fromkeys([*config.channels, *theirs, *map(channel_place, ids)])),
        private=private,
        tools={tool.name: tool.channels for tool in config.tools},
        actions={action.name: action for action in _actions(config)},
        secrets=_action_secrets(config, variables),
        admins=settings.deskhand_admins,
        staff_channel=config.staff.channel,
        ping_staff=config.staff.ping,
        contact=config.handoff.contact,
        handoff_topics=config.handoff.topics,
        examples=config.examples,
        ticket_webhook=config.handoff.webhook,
        ticket_events=config.handoff.webhook_events,
        reminder_minutes=config.handoff.reminder_minutes,
        unanswered_minutes=config.handoff.unanswered_minutes,
        hours=Hours(hours.timezone, hours.open, frozenset(hours.holidays)) if hours else ALWAYS,
        routes=tuple(Route(**dict(route)) for route in config.routes),
        remembers_customers=settings.deskhand_customer_memory,
        limits=_limits(settings),
        accounts={
            table.name: _account(table, spellings.get(table.path.casefold(), ""))
            for table in config.accounts
        },
        tracker=TrackerConfig(**dict(config.tracker)) if config.tracker else None,
    )


def _account(table: AccountTable, path: str) -> Account:
    return Account(
        table.name,
        tuple(place.channel for place in table.channels),
        {platform: group for platform, group in groups_in(table).items() if group},
        path,
        PRIORITIES.index(table.priority),
        table.owner,
        table.reply_minutes,
        table.shared_memory,
    )


def _private_paths(config: ConfigFile) -> dict[str, tuple[str, ...]]:
    """Paths match in any letter case, so entries that differ in no more than that are one."""
    spellings: dict[str, str] = {}
    private: dict[str, tuple[str, ...]] = {}
    rules = [(entry.path, entry.channels) for entry in config.private]
    rules += [(a.path, tuple(c.channel for c in a.channels)) for a in config.accounts if a.path]
    rules += [(s.name, s.channels) for s in config.sources if s.channels is not None]
    rules += [(name, (channel,)) for name, channel in config.solved_sources.items()]
    for written, channels in rules:
        path = spellings.setdefault(written.casefold(), written)
        private[path] = (*private.get(path, ()), *channels)
    return private


def _limits(settings: Settings) -> Limits:
    priced = settings.deskhand_input_price or settings.deskhand_output_price
    if settings.deskhand_daily_spend and not priced:
        raise SettingsError(
            "DESKHAND_DAILY_SPEND can't be reached without prices. Set DESKHAND_INPUT_PRICE and "
            "DESKHAND_OUTPUT_PRICE to the cost of a million tokens."
        )
    return Limits(
        questions_per_minute=settings.deskhand_questions_per_minute,
        daily_tokens=settings.deskhand_daily_tokens,
        daily_spend=settings.deskhand_daily_spend,
        input_price=settings.deskhand_input_price,
        output_price=settings.deskhand_output_price,
        retention_days=settings.deskhand_retention_days,
        catch_up_hours=settings.deskhand_catch_up_hours,
    )


def knowledge_config(settings: Settings, config: ConfigFile) -> KnowledgeConfig:
    if settings.deskhand_embeddings_url and not settings.deskhand_embedder:
        raise SettingsError("DESKHAND_EMBEDDINGS_URL needs a model's name: set DESKHAND_EMBEDDER.")
    _check_model_folder("DESKHAND_RERANKER", settings.deskhand_reranker)
    if not settings.deskhand_embeddings_url:
        _check_model_folder("DESKHAND_EMBEDDER", settings.deskhand_embedder)
    server = QdrantServer(
        settings.qdrant_url,
        settings.deskhand_collection,
        settings.qdrant_api_key.get_secret_value(),
    )
    rules: list[PrivateTable | AccountTable] = [*config.private, *config.accounts]
    return KnowledgeConfig(
        docs=_docs(settings, config),
        data=settings.deskhand_data,
        models=settings.deskhand_models_dir,
        docs_url=settings.deskhand_docs_url,
        chunk_size=settings.deskhand_chunk_size,
        embedder=settings.deskhand_embedder,
        reranker=settings.deskhand_reranker,
        embeddings_url=settings.deskhand_embeddings_url,
        embeddings_api_key=settings.deskhand_embeddings_api_key.get_secret_value(),
        server=server if server.url else None,
        sources=(
            *map(_source, config.sources),
            *(SourceConfig("channel", "", name) for name in config.solved_sources),
        ),
        private=tuple(_private_paths(config)),
        may_be_empty=tuple(rule.path for rule in rules if rule.may_be_empty),
        released=config.released,
    )


def _check_model_folder(setting: str, name: str) -> None:
    """No hub name starts like a path."""
    if name.startswith((".", "/", "~")) and not os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112
        raise SettingsError(f"{setting}: there is no folder {name}.")


def _source(table: SourceTable) -> SourceConfig:
    location = os.path.expanduser(table.location)  # noqa: PTH111
    return SourceConfig(
        table.kind,
        location,
        table.name,
        table.seconds or 0,
        table.url,
        table.options,
        table.has_audience,
    )


def _docs(settings: Settings, config: ConfigFile) -> Path | SourceConfig | None:
    if url := settings.deskhand_docs_git.get_secret_value():
        branch, folder = settings.deskhand_docs_git_branch, settings.deskhand_docs_git_folder
        return SourceConfig("git", url, options={"branch": branch, "folder": folder})
    if isinstance(address := settings.deskhand_docs, str):
        options = {"header": settings.deskhand_docs_header.get_secret_value()}
        return SourceConfig(
            "website", address, seconds=settings.deskhand_site_seconds, options=options
        )
    if settings.deskhand_docs is None and not config.sources:
        raise SettingsError(
            "No docs folder is set. Pass --docs DIR (or a website's address), set DESKHAND_DOCS, "
            "or run `deskhand init`."
        )
    return address


def agent_config(settings: Settings, config: ConfigFile) -> AgentConfig:
    return AgentConfig(
        company=settings.deskhand_company,
        tone=settings.deskhand_tone,
        instructions=settings.deskhand_instructions,
        contact=config.handoff.contact,
        advice=settings.deskhand_advice,
        passages=settings.deskhand_passages,
        polish=settings.deskhand_polish,
        turn_seconds=settings.deskhand_turn_seconds,
        model=_model(settings),
        web=_web(settings),
        lookups=tuple(SqlLookup(**t.model_dump(exclude=_AUDIENCE)) for t in config.lookups),
        mcp_servers=tuple(McpServer(**t.model_dump(exclude=_AUDIENCE)) for t in config.mcp_servers),
        actions=_actions(config),
        account_guidance={account.name: account.guidance for account in config.accounts},
    )


def _actions(config: ConfigFile) -> tuple[ActionConfig, ...]:
    """An MCP tool that names no channels has its server's."""
    channels = {server.name: server.channels for server in config.mcp_servers}
    actions = [ActionConfig(**dict(action)) for action in config.actions]
    return tuple(
        replace(action, channels=channels.get(action.server)) if action.channels is None else action
        for action in actions
    )


def _action_secrets(config: ConfigFile, variables: Iterable[str]) -> tuple[str, ...]:
    """Those values from the environment that a call carries, the longest first."""
    carried = [text for action in config.actions for text in (action.url, *action.headers.values())]
    for server in config.mcp_servers:
        carried += [server.url, *server.command, *server.env.values(), *server.headers.values()]
    # A bare address is no secret, and a result may well link to it.
    values = {v.strip() for v in variables if not re.fullmatch(r"https?://[^/@?]+/?", v)}
    found = [v for v in values if len(v) >= _SHORTEST_SECRET and any(v in text for text in carried)]
    return tuple(sorted(found, key=len, reverse=True))


def _model(settings: Settings) -> ModelConfig | None:
    key, url = settings.openai_api_key.get_secret_value(), settings.openai_base_url
    if not key and not url:
        return None
    on_openai = not url or urlsplit(url).hostname == "api.openai.com"
    return ModelConfig(
        name=settings.deskhand_model,
        api_key=key,
        base_url=url,
        polish_name=settings.deskhand_polish_model,
        vision=on_openai if settings.deskhand_vision is None else settings.deskhand_vision,
        seconds=settings.deskhand_model_seconds,
        reasoning_effort=settings.deskhand_reasoning_effort,
    )


def _web(settings: Settings) -> WebConfig | None:
    engine, serper_key = settings.deskhand_web, settings.serper_api_key.get_secret_value()
    if engine == "off":
        return None
    if engine == "searxng" and not settings.deskhand_searxng_url:
        raise SettingsError("DESKHAND_WEB is searxng, so set DESKHAND_SEARXNG_URL too.")
    if engine == "serper" and not serper_key:
        raise SettingsError("DESKHAND_WEB is serper, so set SERPER_API_KEY too.")
    return WebConfig(engine, settings.deskhand_searxng_url, serper_key, settings.deskhand_web_sites)
