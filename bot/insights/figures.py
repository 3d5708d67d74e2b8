"""Totals over the selected turns. Erased turns count too."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select
from sqlalchemy.orm import Session

from bot.records.tables import Handoff, Turn, Vote

ANSWERS = ("docs", "web", "tool")
"""The outcomes that answer a question."""
_ROWS_AT_A_TIME = 1000

Where = Sequence[ColumnElement[bool]]


@dataclass
class PageUse:
    path: str
    title: str
    url: str
    cited: int = 0
    down_voted: int = 0


@dataclass
class Figures:
    days: dict[date, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Each day's outcomes."""
    ratings: Counter[str] = field(default_factory=Counter)
    """Of the answers that customers saw: `helpful`, `unhelpful` or `unrated`."""
    drafts: Counter[str] = field(default_factory=Counter)
    pages: dict[str, PageUse] = field(default_factory=dict)
    runs: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    causes: dict[str, str] = field(default_factory=dict)
    """Like `runs` and `failures` by a step's name: why it last failed."""
    seconds: list[float] = field(default_factory=list)

    def add(self, turn: Row[*tuple[Any, ...]]) -> None:
        self.days[turn.sent_at.date()][turn.outcome] += 1
        self.drafts[turn.draft] += 1
        if turn.outcome in ANSWERS:
            self.seconds.append(turn.seconds)
            if turn.shown:
                rating = "unhelpful" if turn.down else "helpful" if turn.up else "unrated"
                self.ratings[rating] += 1
                self._add_sources(turn.sources, bool(turn.down))
        for step in turn.steps:
            self.runs[step["name"]] += 1
            if step.get("failed"):
                self.failures[step["name"]] += 1
                self.causes[step["name"]] = step.get("note", "")

    def _add_sources(self, sources: list[dict[str, Any]], down_voted: bool) -> None:
        cited = {s["path"]: s for s in sources if s["kind"] in ("docs", "learned") and s["path"]}
        for path, source in cited.items():
            page = self.pages.setdefault(path, PageUse(path, "", ""))
            page.title, page.url = source["title"], (source.get("url") or "").partition("#")[0]
            page.cited += 1
            page.down_voted += down_voted


@dataclass(frozen=True)
class ModelUse:
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


def votes(*, helpful: bool) -> ColumnElement[int]:
    """How many such votes a turn has."""
    theirs = select(func.count()).where(Vote.turn_id == Turn.id, Vote.helpful.is_(helpful))
    return theirs.scalar_subquery().label("up" if helpful else "down")


def count_figures(session: Session, where: Where) -> Figures:
    """One pass in Python, since the two databases share no way to look into JSON lists."""
    columns = (Turn.sent_at, Turn.outcome, Turn.shown, Turn.draft, Turn.seconds)
    query = select(*columns, Turn.sources, Turn.steps, votes(helpful=True), votes(helpful=False))
    figures = Figures()
    streamed = query.where(*where).order_by(Turn.sent_at)
    for turn in session.execute(streamed.execution_options(yield_per=_ROWS_AT_A_TIME)):
        figures.add(turn)
    return figures


def model_use(session: Session, where: Where) -> list[ModelUse]:
    tokens = func.sum(Turn.input_tokens), func.sum(Turn.output_tokens)
    query = select(Turn.model, func.sum(Turn.model_calls), *tokens, func.sum(Turn.cost))
    query = query.where(*where, Turn.model_calls > 0)
    return [ModelUse(*row) for row in session.execute(query.group_by("model").order_by("model"))]


def reply_waits(session: Session, where: Where) -> list[float]:
    """Seconds from each hand-off to a person's first reply, where there was one."""
    query = select(Handoff.opened_at, Handoff.first_reply_at).join(Turn, Turn.id == Handoff.turn_id)
    rows = session.execute(query.where(*where))
    return [(replied - opened).total_seconds() for opened, replied in rows if replied]
