"""Decides why a thread goes to a person, and to whom."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent.memory.customers import ONLY_THEM, QUESTION, Customer, Customers
from bot.desk.chat.logged_in import Platforms
from bot.desk.handoffs.cards import OUTAGE, UNANSWERED, recent_turns, show_recollections
from bot.desk.policy import HIGH, NORMAL, URGENT, Policy, Route
from bot.desk.triage.triage import Need, Triage
from bot.desk.turns.resolutions import resolutions_of
from bot.desk.turns.turns import place_of, question_of
from bot.records.database import Records
from bot.records.tables import Handoff, Turn, now

_MISSES_COUNT_FOR = timedelta(days=1)
_OUTAGE_PAUSE = timedelta(hours=2)
"""After so long with no new report, the next one is another outage."""
_COMPARED_REPORTS = 20


@dataclass(frozen=True)
class Reason:
    label: str
    words: str
    priority: int = NORMAL
    topic: str = ""
    route: Route = field(default_factory=Route)
    link: str = ""
    customer_name: str = ""
    channel_name: str = ""
    remembered: str = ""


PRESSED = Reason("person", "pressed Talk to a person", HIGH)
PASSED_ON = Reason("passed_on", "Deskhand passed it on")
NO_ANSWER = Reason(UNANSWERED, "has had no answer")
_MISSED_TWICE = Reason("missed", "two questions went unanswered")
_NOT_SOLVED = Reason("person", "says that it is still not solved", HIGH)
_SAME_OUTAGE = Reason(OUTAGE, "may report the same outage", URGENT)


def reason_in(need: Need) -> Reason | None:
    """Returns why a message with this need goes straight to a person; None if it doesn't."""
    if need.kind in ("person", "urgent"):
        priority = URGENT if need.kind == "urgent" else HIGH
        return Reason(need.label, need.reason, priority, need.topic)
    return None


def current_outage(session: Session, account: str | None = None) -> str:
    """Returns the card that further reports of an outage join; empty if there is none.

    Each account has its own, and so have those of none. With None, any of them will do.
    """
    latest = _outages().join(Turn, Turn.id == Handoff.turn_id).order_by(Handoff.opened_at.desc())
    theirs = latest if account is None else latest.where(Turn.account == account)
    return session.scalar(theirs.limit(1)) or ""


def outage_notices(session: Session) -> set[int | None]:
    """Returns the numbers of the notices that the current outage's reporters got."""
    got = select(Turn.notice).join(Handoff, Handoff.turn_id == Turn.id)
    got = got.where(Handoff.card.in_(_outages()), Handoff.label == OUTAGE)
    return set(session.scalars(got.distinct()))


def _outages() -> Select[str]:
    is_current = Handoff.resolved_at.is_(None) & (Handoff.opened_at > now() - _OUTAGE_PAUSE)
    return select(Handoff.card).where(Handoff.label == OUTAGE, is_current).correlate(None)


@dataclass
class Reasons:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _triage: Triage
    _customers: Customers

    async def after_a_miss(self, turn: Turn, text: str, *, was_asked: bool) -> Reason | None:
        """Returns a reason if a question that found no answer should go to a person at once."""
        reports, missed_before = await self._records.read(_around_a_miss, turn)
        if reports and await self._triage.alike(text, reports):
            return _SAME_OUTAGE
        return _MISSED_TWICE if was_asked and missed_before else None

    async def after_a_complaint(self, turn: Turn) -> Reason | None:
        """Returns a reason to hand off at once if staff have helped, or help has failed, before."""
        resolution = (await self._records.read(resolutions_of, [turn.id]))[turn.id]
        return _NOT_SOLVED if resolution in ("person", "closed", "unhelpful") else None

    async def addressed(self, reason: Reason, turn: Turn) -> Reason:
        """Returns the reason with what its card needs: the route, the names and a link."""
        if not (self._policy.staff_channel or self._policy.ticket_webhook):
            return reason
        place = place_of(turn)
        customer, channel = await self._platforms.names(place, turn.author)
        return replace(
            reason,
            route=await self._route(reason, turn),
            link=await self._platforms.link(place, turn.message_id),
            customer_name=customer,
            channel_name=channel,
            remembered=await self._remembered(turn),
        )

    async def _remembered(self, turn: Turn) -> str:
        """Lists what is remembered of the customer, less this thread, which the card shows."""
        if not self._policy.remembers(turn.account):
            return ""
        kept = await self._customers.recall(Customer(turn.platform, turn.author), ONLY_THEM)
        here = (QUESTION, place_of(turn).key)
        return show_recollections([one for one in kept if (one.subject, one.thread) != here])

    async def _route(self, reason: Reason, turn: Turn) -> Route:
        routes = {t.casefold(): route for route in self._policy.routes[::-1] for t in route.topics}
        if not routes:
            return Route()
        label = reason.label.replace("_", " ")
        for name in (reason.topic.casefold(), label, *label.split()):
            if name in routes:
                return routes[name]
        for asked in await self._records.read(_questions, turn):
            if topic := await self._triage.topic_of(asked, list(routes), reason.label):
                return routes[topic]
        return Route()


def _questions(session: Session, turn: Turn) -> list[str]:
    """Returns the thread's recent questions, the latest first."""
    return [question_of(session, asked) for asked in reversed(recent_turns(session, turn))]


def _around_a_miss(session: Session, turn: Turn) -> tuple[list[str], bool]:
    reports = select(Turn.text).join(Handoff, Handoff.turn_id == Turn.id).where(Turn.text != "")
    reports = reports.where(Handoff.card.in_(_outages()), Handoff.label == OUTAGE)
    last = session.scalar(
        select(func.max(Handoff.opened_at)).where(Handoff.thread_key == turn.thread_key)
    )
    since = max(filter(None, (last, turn.sent_at - _MISSES_COUNT_FOR)))
    earlier_miss = select(Turn.id).where(
        Turn.thread_key == turn.thread_key,
        Turn.outcome == "unknown",
        Turn.shown,
        Turn.sent_at > since,
    )
    return (
        list(session.scalars(reports.order_by(Handoff.opened_at).limit(_COMPARED_REPORTS))),
        session.scalar(earlier_miss.limit(1)) is not None,
    )
