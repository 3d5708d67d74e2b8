"""Builds the insights page, served or saved, and the lists and conversations that it leads to."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar, TypeVarTuple
from urllib.parse import urlencode

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.desk.gaps.gaps import examples, open_gaps
from bot.desk.handoffs.waiting import asked_in
from bot.desk.policy import URGENT, Policy
from bot.desk.problems.cards import state_name
from bot.desk.problems.problems import ranked
from bot.desk.sync.report import last_sync
from bot.desk.turns.resolutions import IS_LAST_QUESTION, RESOLUTIONS, resolutions_of
from bot.insights import chart, figures, subsets
from bot.insights.accounts import Accounts, account_figures
from bot.insights.actions import action_figures
from bot.insights.answers import listed_ids, traced_answers
from bot.insights.names import Names
from bot.insights.selection import PLACE_NAMES, Selection
from bot.insights.steps import STEP_NOTES, step_name
from bot.insights.templating import render
from bot.insights.timeline import in_order, moments_of, timelines
from bot.insights.waiting import waiting_in
from bot.records.database import Records
from bot.records.tables import Turn, now

Ts = TypeVarTuple("Ts")
T = TypeVar("T")

ANSWERS_SERVED = 100
ANSWERS_SAVED = 2000
"""The answers in a saved page: more than are served, since a file can't fetch its next page."""
_EXAMPLES = 3
_MOST_CHANNELS = 500
_AROUND_A_TURN = 100


class NoSuchQuestion(LookupError):
    pass


@dataclass(frozen=True)
class Paging:
    total: int
    size: int
    wanted: int

    @property
    def pages(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def page(self) -> int:
        return min(self.wanted, self.pages)

    @property
    def skipped(self) -> int:
        return (self.page - 1) * self.size


def insights_page(
    records: Records,
    selection: Selection,
    company: str = "",
    policy: Policy | None = None,
    *,
    served: bool = False,
) -> str:
    """Returns the page's HTML, with filters and links if `served`. It blocks.

    Raises `NoSuchQuestion` if the selection names a conversation that is not on record.
    """
    size = ANSWERS_SERVED if served else ANSWERS_SAVED
    policy = policy or Policy()
    accounts = _read(records, Accounts.read, policy.accounts)
    selection = replace(accounts.matched(selection), policy=policy)
    if selection.conversation:
        template = "conversation.html"
        values = _read(records, _conversation, selection.conversation)
    elif selection.only:
        rows = _waiting if selection.is_waiting else _answers
        template, values = "list.html", _read(records, rows, selection, size)
    else:
        template, values = "insights.html", _overview(records, selection, size, accounts, policy)
    return render(
        "bot.insights",
        template,
        **values,
        selection=selection,
        company=company,
        served=served,
        link=partial(_link, selection),
        made_at=now(),
        names=_read(records, Names.read),
        outcome_names=chart.OUTCOMES,
        resolution_names=RESOLUTIONS,
        subsets=subsets,
        step_name=step_name,
        step_notes=STEP_NOTES,
        state_name=state_name,
    )


def failure_page(cause: str, filters: dict[str, str] | None) -> str:
    """Returns an error page's HTML, with the filters as sent if the fault may lie in them."""
    return render("bot.insights", "failure.html", cause=cause, filters=filters, served=True)


def _link(selection: Selection, **changes: object) -> str:
    """Returns a link to the same days, channel and account, unless they are among the changes."""
    chosen = {name: getattr(selection, name) for name in ("since", "until", "channel", "account")}
    return "?" + urlencode({k: v for k, v in (chosen | changes).items() if v not in ("", 1)})


def _read(records: Records, work: Callable[[Session, *Ts], T], *args: *Ts) -> T:
    with records.transaction(writes=False) as session:
        return work(session, *args)


def _overview(
    records: Records, selection: Selection, size: int, accounts: Accounts, policy: Policy
) -> dict[str, object]:
    """Reads the overview's sections side by side, since the database does most of the work."""
    parts = (
        _totals,
        _breakdowns,
        _gaps,
        _waiting,
        partial(_accounts, accounts, policy),
    )
    with ThreadPoolExecutor(2, "insights") as readers:
        read = readers.map(lambda part: _read(records, part, selection, size), parts)
        return {name: value for values in read for name, value in values.items()}


def _totals(session: Session, selection: Selection, size: int) -> dict[str, object]:
    totals = figures.count_figures(session, selection)
    days = selection.since, selection.until
    before = select(func.count()).where(*selection.before.counted, IS_LAST_QUESTION)
    return {
        "figures": totals,
        "conversations_before": session.scalar(before),
        "chart": chart.draw_chart(totals.days, *days) if totals.days else None,
        "chart_height": chart.HEIGHT,
        "channels": _choices(session, selection, totals),
        "sync": last_sync(session),
        **_answers(session, selection, size, None if selection.find else totals.outcomes.total()),
    }


def _breakdowns(session: Session, selection: Selection, size: int) -> dict[str, object]:
    return {
        "failing": figures.failing_steps(session, selection.with_staffs),
        "cited": figures.page_use(session, selection.counted),
        "handoffs": figures.handoff_figures(session, selection.counted),
        "actions": action_figures(session, selection.counted),
        # The last condition has SQLite start from the reports, which are few.
        "problems": ranked(session, [*selection.counted, Turn.id.in_(subsets.REPORTS)]),
    }


def _accounts(
    accounts: Accounts, policy: Policy, session: Session, selection: Selection, size: int
) -> dict[str, object]:
    return {
        "accounts": account_figures(session, selection, accounts, policy),
        "account_names": accounts.names,
    }


def _gaps(session: Session, selection: Selection, size: int) -> dict[str, object]:
    gaps = open_gaps(session, selection.counted)
    paging = Paging(len(gaps), size, selection.gaps_page)
    gaps = gaps[paging.skipped :][:size]
    rows = zip(gaps, examples(session, gaps, _EXAMPLES), strict=True)
    return {"gaps": list(rows), "gap_paging": paging}


def _answers(
    session: Session, selection: Selection, size: int, found: int | None = None
) -> dict[str, object]:
    if found is None:
        found = session.scalar(select(func.count()).where(*selection.listed)) or 0
    paging = Paging(found, size, selection.page)
    answers = traced_answers(session, listed_ids(session, selection, size, paging.skipped))
    turns, whole = [answer.turn for answer in answers], selection.subset.of_conversations
    return {
        "answers": answers,
        "timelines": timelines(session, turns, whole=whole),
        "paging": paging,
    }


def _waiting(session: Session, selection: Selection, size: int) -> dict[str, object]:
    """Lists who waits. On the overview, `find` and `page` apply to the questions, not to these."""
    if not selection.is_waiting:
        selection = replace(selection, find="", page=1)
    waiting = waiting_in(session, selection)
    paging = Paging(len(waiting), size, selection.page)
    rows = [(one, asked_in(session, one.wait)) for one in waiting[paging.skipped :][:size]]
    unanswered = [one for one in waiting if not one.wait.replied_at]
    urgent = sum(one.wait.priority == URGENT for one in unanswered)
    replied = len(waiting) - len(unanswered)
    return {"waiting": rows, "wait_paging": paging, "urgent": urgent, "replied": replied}


def _conversation(session: Session, id: str) -> dict[str, object]:
    """Reads that turn's thread, or the part around it of a very long one."""
    turn = session.get(Turn, id)
    if turn is None:
        raise NoSuchQuestion("No question has that id.")
    thread = select(Turn.id).where(
        Turn.thread_key == turn.thread_key, Turn.merged_into == "", ~Turn.erased
    )
    thread = thread.limit(_AROUND_A_TURN + 1)
    sides = (
        thread.where(Turn.sent_at <= turn.sent_at).order_by(Turn.sent_at.desc()),
        thread.where(Turn.sent_at > turn.sent_at).order_by(Turn.sent_at),
    )
    earlier, later = (session.scalars(side).all() for side in sides)
    answers = traced_answers(session, [*earlier[::-1], *later] or [id])
    moments = moments_of(session, [answer.turn for answer in answers])
    return {
        "answers": answers,
        "timelines": moments,
        "moments": in_order(moments.values()),
        "resolution": resolutions_of(session, [id])[id],
        "earlier": earlier[_AROUND_A_TURN:],
        "later": later[_AROUND_A_TURN:],
    }


def _choices(session: Session, selection: Selection, totals: figures.Figures) -> list[str]:
    """Returns the channels that the filter offers."""
    places = sorted(totals.places)
    if selection.channel:
        query = select(Turn.channel).where(*selection.in_range, ~Turn.direct).distinct()
        places = sorted(session.scalars(query.limit(_MOST_CHANNELS)))
    return list(dict.fromkeys([*PLACE_NAMES, *places[:_MOST_CHANNELS], selection.channel]))
