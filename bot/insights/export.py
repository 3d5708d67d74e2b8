"""Exports the selected answers as CSV, one row each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from bot.desk.policy import Policy
from bot.insights.accounts import Accounts
from bot.insights.answers import Traced, listed_ids, traced_answers
from bot.insights.names import Names
from bot.insights.selection import Selection
from bot.records.database import Records

_ROWS_AT_A_TIME = 500
_UTF8_MARK = "\ufeff"
"""The byte order mark. Without it, Excel reads the file in a local code page."""
# Where Excel's separator is the semicolon, a cell also starts after one, and after a line break.
_FORMULA = re.compile(
    r"""\A(?=[\t\r]|[\s\x00-\x1f\u200b\ufeff]*+[-+=@－＋＝＠])
    | (?<=;)(?=[ "]*+[-+=@]) | (?<=[\t\r\n])(?=[ "]*+=)""",
    re.VERBOSE,
)
_LONG_NUMBER = re.compile(r"\A(?=\d{16,}\Z)")
"""A number that a spreadsheet would round to 15 digits, such as a Discord id."""


def _sources(answer: Traced) -> str:
    return "\n".join(s["path"] or s["url"] or s["title"] for s in answer.turn.sources)


def _trace(answer: Traced) -> str:
    return "\n".join(
        f"{step['name']} {step['seconds']:.3f} s"
        + (" FAILED" if step.get("failed") else "")
        + (f": {step['note']}" if step.get("note") else "")
        + (f"\n{step['change']}" if step.get("change") else "")
        for step in answer.turn.steps
    )


_COLUMNS: dict[str, Callable[[Traced], object]] = {
    "id": lambda a: a.turn.id,
    "asked_at": lambda a: f"{a.turn.sent_at:%Y-%m-%d %H:%M:%S}",
    "platform": lambda a: a.turn.platform,
    "channel": lambda a: a.channel,
    "question": lambda a: a.question,
    "outcome": lambda a: a.turn.outcome,
    "answer": lambda a: a.turn.reply,
    "shown": lambda a: a.turn.shown,
    "draft": lambda a: a.turn.draft,
    "corrected": lambda a: a.turn.corrected,
    "erased": lambda a: a.turn.erased,
    "helpful_votes": lambda a: a.helpful_votes,
    "unhelpful_votes": lambda a: a.unhelpful_votes,
    "confidence": lambda a: round(a.turn.confidence, 4),
    "sources": _sources,
    "seconds": lambda a: round(a.turn.seconds, 3),
    "model": lambda a: a.turn.model,
    "model_calls": lambda a: a.turn.model_calls,
    "input_tokens": lambda a: a.turn.input_tokens,
    "output_tokens": lambda a: a.turn.output_tokens,
    "cost": lambda a: f"{a.turn.cost:.6f}",
    "trace": _trace,
    "fate": lambda a: (
        "chat" if a.turn.outcome == "chat" and a.resolution != "waiting" else a.resolution
    ),
    "actions": lambda a: "\n".join(map(str, a.actions)),
    "conversation": lambda a: a.turn.conversation,
}


def answers_csv(records: Records, selection: Selection, policy: Policy) -> Iterator[str]:
    """Yields the CSV in pieces. Each blocks, and no transaction stays open between two."""
    selection = replace(selection, policy=policy)
    with records.transaction(writes=False) as session:
        ids = listed_ids(session, Accounts.read(session).matched(selection))
        names = Names.read(session)
    columns = _COLUMNS | {
        "channel_name": lambda answer: names.place(answer.channel),
        "account": lambda answer: answer.turn.account,
    }
    yield _UTF8_MARK + _lines([columns], names)
    for start in range(0, len(ids), _ROWS_AT_A_TIME):
        with records.transaction(writes=False) as session:
            answers = traced_answers(session, ids[start : start + _ROWS_AT_A_TIME])
        yield _lines(([cell(answer) for cell in columns.values()] for answer in answers), names)


def _cell(text: str) -> str:
    return _LONG_NUMBER.sub("'", _FORMULA.sub("'", text))


def _lines(rows: Iterable[Iterable[object]], names: Names) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(names.spell(str(value))) for value in row] for row in rows)
    return text.getvalue()
