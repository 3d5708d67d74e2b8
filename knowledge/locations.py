"""Where a configuration's docs come from, and where their index lives."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from knowledge.config import KnowledgeConfig, PrivateRule, SourceConfig
from knowledge.errors import DocsNotFound, SourceUnavailable
from knowledge.pages import folded_path, lies_in, source_of
from knowledge.sources.configured import ConfiguredSource
from knowledge.sources.crawler.site import Site
from knowledge.sources.history import ThreadSource
from knowledge.sources.kinds import holds_threads
from knowledge.stores.manifest import uuid_of
from knowledge.stores.store import IndexVersions
from knowledge.threads import ThreadStore


def docs_sources(config: KnowledgeConfig) -> list[ConfiguredSource]:
    names = [source.name for source in config.sources]
    return [
        ConfiguredSource(
            replace(source, has_host_alone=_has_host_alone(source, config)),
            _copy(config, source),
            _within(source, config),
            names,
        )
        for source in config.all_sources
        if not holds_threads(source.kind)
    ]


def thread_sources(
    config: KnowledgeConfig, store: ThreadStore, is_public: Callable[[str], bool]
) -> list[ThreadSource]:
    sites = (source.location for source in config.all_sources if source.kind == "website")
    docs = filter(None, [config.docs_url, *sites])
    links = sorted({site.rstrip("/") + "/" for site in docs})
    return [
        ThreadSource(
            source, _copy(config, source), store, links, _rules_in(source, config), is_public
        )
        for source in config.sources
        if holds_threads(source.kind)
    ]


def _rules_in(source: SourceConfig, config: KnowledgeConfig) -> list[str]:
    """The private rules that name a part of a history, and so must match a thread."""
    excused = set(map(folded_path, (source.name, *config.may_be_empty)))
    return [p for p in config.private if lies_in(p, source.name) and folded_path(p) not in excused]


def rules_to_match(config: KnowledgeConfig) -> list[PrivateRule]:
    """Returns the private rules that must match a page. A private source need do so only if it lies
    within another, which would publish its pages if they moved."""
    names = [source.name for source in config.sources]
    excused = set(map(folded_path, config.may_be_empty))
    histories = [source.name for source in config.sources if holds_threads(source.kind)]
    rules = []
    for path in (path for path in config.private if folded_path(path) not in excused):
        if (name := source_of(path, names)) in histories:
            continue
        if folded_path(path) != folded_path(name):
            rules.append(PrivateRule(path, name))
        else:
            around = (s for s in config.all_sources if name in _within(s, config).values())
            rules += [PrivateRule(path, outer.name) for outer in around]
    return rules


def unmatched_rules(config: KnowledgeConfig, paths: Collection[str]) -> list[str]:
    """Returns the paths that name no file. One in a source that can't be listed is let pass."""
    sources, names, missing = docs_sources(config), [s.name for s in config.sources], []
    listed: dict[str, Collection[str]] = {}
    named = {source_of(path, names) for path in paths}
    for source in (source for source in sources if source.name in named):
        with suppress(SourceUnavailable, DocsNotFound):
            listed[source.name] = source.scan().stamps
    for path in paths:
        pages = listed.get(source_of(path, names))
        is_file = any(source.stamp(path) for source in sources)
        if not (pages is None or is_file or any(lies_in(page, path) for page in pages)):
            missing.append(path)
    return missing


def open_versions(config: KnowledgeConfig) -> IndexVersions:
    """Opens the index's storage. Raises `DocsNotFound` if there are neither docs nor an index."""
    lost = isinstance(config.docs, Path) and not config.docs.is_dir()
    if config.server:
        from knowledge.stores.server import ServerVersions, connect

        versions = ServerVersions(connect(config.server), config.server.collection)
        if not lost or versions.current():
            return versions
        versions.close()
    else:
        from knowledge.stores.edge_copy import EdgeCopy
        from knowledge.stores.edge_versions import EdgeVersions

        folder = config.data / "indexes" / index_name(config)
        if not lost or folder.is_dir():
            return EdgeCopy(folder) if config.copy_index else EdgeVersions(folder)
    raise DocsNotFound(
        f"There is no docs folder at {config.docs}. Check --docs or DESKHAND_DOCS. "
        "A website's address starts with https://."
    )


def index_name(config: KnowledgeConfig) -> str:
    """Names the index after the main docs alone, so that adding a source keeps it."""
    return _identity(config.all_sources[0]) if config.docs else "sources"


def _copy(config: KnowledgeConfig, source: SourceConfig) -> Path:
    return config.data / "checkouts" / "-".join(filter(None, [source.name, _identity(source)]))


def _identity(source: SourceConfig) -> str:
    if source.kind == "folder":
        return uuid_of(str(Path(source.location).resolve()))[-12:]
    if source.kind == "git":
        part = source.options.get("branch", ""), source.options.get("folder", "")
        without_token = re.sub(r"//[^/]*@", "//", source.location)
        return uuid_of(without_token, *part)[-12:]
    return uuid_of(source.kind, source.location.rstrip("/"))[-12:]


def _has_host_alone(source: SourceConfig, config: KnowledgeConfig) -> bool:
    if source.kind != "website":
        return False
    host = (urlsplit(source.location).hostname or "").removeprefix("www.")
    return sum(host in f"{s.location} {s.url}".lower() for s in config.all_sources) == 1


def _within(source: SourceConfig, config: KnowledgeConfig) -> dict[str, str]:
    """Its folders that are another source's location, with that one's name. Only the inner source
    reads them, or the outer one would publish what is private there."""
    within = {}
    outer, own_start = _place(source)
    for other in (other for other in config.all_sources if other.kind == source.kind):
        inner, start = _place(other)
        if inner.startswith(outer) and inner != outer:
            within[inner.removeprefix(outer).rstrip("/")] = other.name
        elif inner == outer and other.name and start not in ("", own_start):
            within[start] = other.name
    return within


def _place(source: SourceConfig) -> tuple[str, str]:
    """Its top folder, however that is spelled, and the page in it that a website starts at."""
    if source.kind == "folder":
        return Path(source.location).resolve().as_posix().rstrip("/") + "/", ""
    if source.kind == "website":
        site = Site(source.location)
        port = "" if site.top.is_default_port() else site.top.port
        start = site.start.path[len(site.top.path) :]
        top = f"{site.top.host}:{port}{site.top.path}".removeprefix("www.")
        return top, "" if start.lower().startswith("index.") else start
    address = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?|(?:\.git)?/*$", "", source.location.strip())
    folder = source.options.get("folder", "").replace("\\", "/")
    steps = f"{unquote(address).lower().replace(':', '/')}/{folder}".split("/")
    return "".join(f"{step}/" for step in steps if step not in ("", ".")), ""
