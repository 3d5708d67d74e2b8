"""Counts the totals of the selected questions. Erased ones count too."""

import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import compress
from statistics import median

from sqlalchemy import ColumnElement, Integer, Text, case, cast, func, select
from sqlalchemy.orm import Session

from bot.desk.turns.resolutions import (
    HANDED_OFF,
    IS_LAST_QUESTION,
    IS_SUPERSEDED,
    IS_VOTED_DOWN,
    RATING,
    RESOLUTION,
    WAS_SEEN,
    is_customers,
)
from bot.insights import steps
from bot.insights.selection import PLACE, Selection
from bot.insights.subsets import HANDOFFS
from bot.records.tables import Handoff, Turn

_MOST_FAILING = 20
_ROWS_AT_A_TIME = 1000
_PATH = re.compile(r'"path": ("[^"\\]*(?:\\.[^"\\]*)*")')

Where = Sequence[ColumnElement[bool]]


@dataclass
class ModelUse:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


@dataclass
class Figures:
    days: dict[date, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Each day's outcomes."""
    places: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The resolutions of each channel's conversations."""
    outcomes: Counter[str] = field(default_factory=Counter)
    resolutions: Counter[str] = field(default_factory=Counter)
    """The resolutions of conversations, each counted on the day of its last question."""
    ratings: Counter[str] = field(default_factory=Counter)
    """The ratings of the answers that customers got."""
    drafts: Counter[str] = field(default_factory=Counter)
    models: dict[str, ModelUse] = field(default_factory=lambda: defaultdict(ModelUse))
    median_seconds: float = 0
    """The median time that an answer took."""

    @property
    def busiest_places(self) -> list[str]:
        return sorted(self.places, key=lambda place: (-self.places[place].total(), place))


def count_figures(session: Session, selection: Selection) -> Figures:
    """Counts the totals in one query. Days and times come joined as text, which is far quicker."""
    kind = (
        PLACE,
        Turn.outcome,
        case((IS_LAST_QUESTION, RESOLUTION), else_=""),
        case((WAS_SEEN, RATING), else_=""),
        Turn.draft,
        Turn.model,
        is_customers(selection.policy),
        IS_SUPERSEDED,
    )
    listed = (func.date(Turn.sent_at), cast(Turn.seconds * 1000, Integer))
    summed = (Turn.model_calls, Turn.input_tokens, Turn.output_tokens, Turn.cost)
    columns = (column.label(None) for column in (*kind, *listed, *summed))
    # The offset keeps the database from working out each expression twice.
    turns = select(*columns).where(*selection.with_staffs).offset(0).subquery().c
    totals = (
        *(func.aggregate_strings(cast(column, Text), " ") for column in turns[8:10]),
        *map(func.sum, turns[10:]),
    )
    figures, milliseconds = Figures(), list[int]()
    for row in session.execute(select(*turns[:8], *totals).group_by(*turns[:8])):
        place, outcome, resolution, rating, draft, model, is_counted, is_superseded = row[:8]
        days, times, calls, read, written, cost = row[8:]
        if calls:
            use = figures.models[model]
            use.calls += calls
            use.input_tokens += read
            use.output_tokens += written
            use.cost += cost
        if not is_counted:
            continue
        by_day = Counter(days.split())
        if not is_superseded:
            for day, count in by_day.items():
                figures.days[date.fromisoformat(day)][outcome or "none"] += count
                figures.outcomes[outcome or "none"] += count
        count = by_day.total()
        resolutions = figures.places[place]
        if resolution:
            resolutions[resolution] += count
            figures.resolutions[resolution] += count
        figures.drafts[draft] += count
        if rating:
            figures.ratings[rating] += count
            milliseconds += map(int, times.split())
    figures.median_seconds = median(milliseconds) / 1000 if milliseconds else 0
    return figures


@dataclass(frozen=True)
class PageUse:
    path: str
    title: str
    url: str
    cited: int
    down_voted: int


def page_use(session: Session, where: Where) -> list[PageUse]:
    """Counts each page's citations and down-votes, the most cited page first."""
    cited, latest = _citations(session, where)
    down_voted, _ = _citations(session, [*where, IS_VOTED_DOWN])
    pages = []
    for quoted, count in cited.items():
        path = json.loads(quoted)
        source = next(each for each in json.loads(latest[quoted]) if each["path"] == path)
        if path and source["kind"] in ("docs", "learned"):
            url = (source.get("url") or "").partition("#")[0]
            pages.append(PageUse(path, source["title"], url, count, down_voted[quoted]))
    return sorted(pages, key=lambda page: (-page.cited, page.path))


def _citations(session: Session, where: Where) -> tuple[Counter[str], dict[str, str]]:
    """Returns, by each path as JSON, how many answers cited it and the sources of the latest."""
    query = select(steps.SOURCES).where(*where, WAS_SEEN).order_by(Turn.sent_at)
    paths, latest = [], {}
    for sources in session.connection().scalars(query.execution_options(yield_per=_ROWS_AT_A_TIME)):
        for path in set(_PATH.findall(sources)):
            paths.append(sys.intern(path))
            latest[path] = sources
    return Counter(paths), latest


@dataclass(frozen=True)
class Failing:
    """A step that has failed, with how many questions it failed for and how many used it."""

    name: str
    failed: int
    used: int
    last_cause: str


def failing_steps(session: Session, where: Where) -> list[Failing]:
    query = select(Turn.steps).where(*where, steps.ANY_FAILED).order_by(Turn.sent_at)
    failures, causes = Counter[str](), dict[str, str]()
    for trace in session.scalars(query.execution_options(yield_per=_ROWS_AT_A_TIME)):
        failed = {
            steps.MODEL if step["name"] in steps.MODEL_STEPS else step["name"]: step.get("note", "")
            for step in trace
            if step.get("failed")
        }
        failures.update(failed.keys())
        causes |= failed
    if not (names := [name for name, _ in failures.most_common(_MOST_FAILING)]):
        return []
    uses = select(*(func.count(case((steps.used(name), 1))) for name in names)).where(*where)
    return [
        Failing(name, failures[name], used, causes[name])
        for name, used in zip(names, session.execute(uses).one(), strict=True)
    ]


@dataclass(frozen=True)
class HandoffFigures:
    counts: dict[str, int]
    """How many questions there are for each key of `HANDOFFS`."""
    median_wait: float | None
    long_wait: float | None
    """Nine in ten first replies came within it."""
    median_to_resolve: float | None


def handoff_figures(session: Session, where: Where) -> HandoffFigures:
    """Counts the hand-offs, and the seconds from each to its first reply and to its end."""
    times = (Handoff.opened_at, Handoff.first_reply_at, Handoff.resolved_at)
    query = select(Turn.id, *times, *(test.label(key) for key, (_, test) in HANDOFFS.items()))
    # The last condition has SQLite start from the hand-offs, which are few.
    query = query.join(Turn, Turn.id == Handoff.turn_id).where(*where, Turn.id.in_(HANDED_OFF))
    questions: dict[str, set[str]] = {key: set() for key in HANDOFFS}
    waits, resolving = [], []
    for id, opened, replied, resolved, *passed in session.execute(query):
        for key in compress(HANDOFFS, passed):
            questions[key].add(id)
        if replied:
            waits.append((replied - opened).total_seconds())
        if replied and resolved:
            resolving.append((resolved - opened).total_seconds())
    return HandoffFigures(
        {key: len(ids) for key, ids in questions.items()},
        median(waits) if waits else None,
        sorted(waits)[math.ceil(0.9 * len(waits)) - 1] if waits else None,
        median(resolving) if resolving else None,
    )
