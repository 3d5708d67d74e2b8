"""`search`."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.commands.index import searchable
from bot.cli.console import show_result
from bot.cli.failures import as_wrong_call
from bot.cli.options import (
    AsChannel,
    Docs,
    Json,
    Since,
    Until,
    checked_text,
    day_range,
    load_app,
    scope_of,
)

if TYPE_CHECKING:
    from knowledge.results import Passage

_FIELDS = ("kind", "path", "title", "heading", "url", "text", "score")
_THREADS = 3


def search_command(
    query: Annotated[str, typer.Argument(help="Put -- before one that starts with a dash.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many.")] = 5,
    paths: Annotated[
        list[str] | None, typer.Option("--path", metavar="PATH", help="Only this file or folder.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="TYPE", help="Only this type, like pdf.")
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only pages with this tag.")
    ] = None,
    since: Since = None,
    until: Until = None,
    channel: AsChannel = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    from agent.threads import RELATED
    from bot.desk.chat.markup import shorten
    from bot.records.tables import now
    from bot.settings.file_values import docs_path
    from knowledge.results import Filters

    query = checked_text(query, "query")
    days = day_range(since, until)
    with as_wrong_call("--path {}."):
        only = tuple(map(docs_path, paths or ()))
    filters = Filters(only, tuple(types or ()), tuple(tags or ()), *days)
    app = load_app(docs)
    scope = scope_of(app, channel)
    with searchable(app, only_if_empty=True) as knowledge:
        findings = knowledge.search(query, scope=scope, limit=limit, filters=filters)
        is_narrowed = filters != Filters()
        found = [] if is_narrowed else knowledge.find_threads(query, now(), scope, (), _THREADS)
    threads = [
        {"path": t.path, "text": shorten(t.opening, 300), "day": f"{t.opened_at:%Y-%m-%d}"}
        for t in (each.thread for each in found if each.closeness >= RELATED)
    ]
    fields = {
        "passages": [{key: getattr(p, key) for key in _FIELDS} for p in findings.passages],
        "confidence": round(findings.confidence, 4),
        "threads": threads,
    }
    shown = [_shown(n, passage) for n, passage in enumerate(findings.passages, start=1)]
    shown += [f"Thread of {t['day']} ({t['path']})\n{indent(t['text'], '   ')}" for t in threads]
    show_result(as_json, fields, "\n\n".join(shown) or "No passage matches.")


def _shown(number: int, passage: Passage) -> str:
    name = " > ".join(filter(None, (passage.title, passage.heading)))
    place = ", ".join(filter(None, (passage.path, passage.url, f"score {passage.score:.2f}")))
    return f"{number}. {name} ({place})\n{indent(passage.text, '   ')}"
