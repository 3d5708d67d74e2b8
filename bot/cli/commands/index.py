"""`index` and `fetch-models`, and the index that other commands search."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import logs_as_warnings, progress_bar, show_result, tell, warn
from bot.cli.failures import Failed, WrongCall
from bot.cli.options import Docs, Json, load_app
from bot.desk.chat.markup import counted

if TYPE_CHECKING:
    from bot.app import App
    from bot.records.database import Records
    from knowledge.knowledge_base import KnowledgeBase
    from knowledge.sync.report import SyncReport

SYNC_WAIT_SECONDS = 120


def index_command(
    full: Annotated[bool, typer.Option("--full", help="Build the index anew.")] = False,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    app = load_app(docs)
    with _opened(app) as (records, knowledge), _only_sync(app, records):
        from bot.desk.sync.report import record_sync

        report = synced(knowledge, full=full, at_once=True)
        with records.transaction() as session:
            record_sync(session, report)
    show_result(as_json, report.as_json(), _summary(report))


def fetch_models_command(docs: Docs = None, as_json: Json = False) -> None:
    app = load_app(docs)
    if docs and isinstance(folder := app.settings.deskhand_docs, Path) and not folder.is_dir():
        raise WrongCall(f"There is no docs folder at {docs}.")
    from knowledge.fetch_models import fetch_models

    config = app.models_config
    with logs_as_warnings():
        names = fetch_models(config)
    lines = [f"{name} is ready in {config.models}." for name in names]
    text = "\n".join(lines) or "These settings need no local model."
    show_result(as_json, {"models": names, "folder": config.models}, text)


@contextmanager
def searchable(app: App, *, only_if_empty: bool = False) -> Iterator[KnowledgeBase]:
    """Opens the index, and syncs it unless it is on a server or `serve` holds it."""
    from knowledge.errors import IndexInUse

    with ExitStack() as stack:
        try:
            _, knowledge = stack.enter_context(_opened(app))
            is_ours = True
        except IndexInUse:
            _, knowledge = stack.enter_context(_opened(app, copy_index=True))
            is_ours = False
        on_server = app.knowledge_config.server
        if is_ours and not on_server and not (only_if_empty and knowledge.passages):
            report = synced(knowledge)
            if report.skipped and report.changed:
                warn(f"Skipped {counted(len(report.skipped), 'file')}. `deskhand index` says why.")
        knowledge.check_rules()
        if on_server and not knowledge.passages:
            warn("The collection on the Qdrant server is empty. Run `deskhand index`.")
        yield knowledge


@contextmanager
def _opened(app: App, *, copy_index: bool = False) -> Iterator[tuple[Records, KnowledgeBase]]:
    app.knowledge_config  # noqa: B018 - without docs, fail before a data folder is made
    with (
        logs_as_warnings(),
        app.open_records() as records,
        app.open_knowledge(records, copy_index=copy_index) as base,
    ):
        yield records, base


@contextmanager
def _only_sync(app: App, records: Records) -> Iterator[None]:
    from bot.app import DataInUse

    if records.shared:
        yield from _database_lock(records)
        return
    try:
        # An embedded index needs no lock: it is open in one process at a time.
        with app.serve_lock() if app.knowledge_config.server else nullcontext():
            yield
    except DataInUse:
        raise Failed("A running deskhand already syncs this collection. Use /reindex.") from None


def _database_lock(records: Records) -> Iterator[None]:
    for waited in range(SYNC_WAIT_SECONDS):
        with records.try_lock("sync") as held:
            if held:
                yield
                return
        if not waited:
            tell("Waiting for another deskhand to finish its sync.")
        time.sleep(1)
    raise Failed("Another deskhand on this database is still syncing. Try again later.")


def synced(knowledge: KnowledgeBase, *, full: bool = False, at_once: bool = False) -> SyncReport:
    if not knowledge.passages:
        tell("Indexing the docs. The very first run also downloads the search models.")
    with progress_bar("Fetching") as advance:
        fetched = knowledge.fetch(at_once=at_once, progress=advance)
    with progress_bar("Indexing") as advance:
        report = knowledge.sync(full=full, progress=advance, fetch=False)
    if fetched and report.warnings and not report.passages and not report.commit:
        raise Failed("\n".join(report.warnings))
    for warning in report.notices:
        warn(warning)
    return report


def _summary(report: SyncReport) -> str:
    lines = [
        f"{len(report.added):,} added, {len(report.updated):,} updated, "
        f"{len(report.removed):,} removed, {report.unchanged:,} unchanged, "
        f"{len(report.skipped):,} skipped.",
        *(f"  {file.path}: {file.reason}" for file in report.skipped),
        f"The index holds {counted(report.passages, 'passage')}; "
        f"this run embedded {report.embedded:,}.",
    ]
    lines += [f"  {source.label}: {source.summary}" for source in report.named_sources]
    if report.commit:
        lines.append(f"The docs are at commit {report.commit}.")
    return "\n".join(lines)
