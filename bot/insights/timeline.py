"""Lists what was said, rated and changed in a conversation, in order. Nobody is named."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import chain, zip_longest
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from bot.desk.turns.history import FIRST_REPLY, VOTED
from bot.desk.turns.resolutions import IN_PART, IS_QUESTION
from bot.desk.turns.verdicts import SOLVED_EVENTS
from bot.records.tables import Event, Handoff, Turn, Vote

_EVENTS = {
    "sent": "Staff sent the draft unedited",
    "edited": "Staff edited the draft and sent it",
    "discarded": "Staff discarded the draft",
    "corrected": "Staff corrected the reply",
    "retracted": "Staff retracted the reply",
    IN_PART: "A part of the question was left open",
    "followed_up": "Staff sent a new answer",
    "claimed": "Staff claimed the hand-off",
    "replied": "Staff replied",
    "resolved": "Staff resolved the hand-off",
    "rated": "The customer said how it went",
    "staff_wrote": "Staff wrote in the thread",
    "rejected": "The reply was rejected in words",
    "solved": "The customer said that it is solved",
    "solved_by_staff": "The customer said that staff solved it",
    "solved_by_community": "The customer said that another customer solved it",
    "solved_alone": "The customer said that they solved it themselves",
    "notice": "Staff sent a notice",
    "all_clear": "Staff sent the all-clear",
    "workaround": "Staff sent a workaround",
    "fixed": "Staff said that the bug is fixed",
    "added": "Staff said that the request is done",
    "not_planned": "Staff said that no change is planned",
    "action_proposed": "Deskhand proposed an action",
    "action_approved": "Staff approved the action",
    "action_declined": "Staff declined the action",
    "action_done": "The action was done",
    "action_failed": "The action failed",
    "action_unknown": "The action's outcome was unknown",
    "action_expired": "The proposal expired",
    "action_told": "Deskhand told the customer",
}
_HANDED_OFF = "Handed off"
_EDITED = "Customer, as edited later"
Side = Literal["customer", "bot", "staff", "up", "down"]
_SIDES: dict[str, Side] = {
    "rated": "customer",
    IN_PART: "customer",
    "rejected": "down",
    **dict.fromkeys(SOLVED_EVENTS.values(), "up"),
    "action_proposed": "bot",
    "action_told": "bot",
}
_MOST_TURNS = 15
"""The most turns in a listed timeline. The conversation's own page has the rest."""
_said = aliased(Turn)
_SAID_AT = (
    select(func.max(_said.sent_at))
    .where(Event.kind.in_(("rejected", *SOLVED_EVENTS.values())))
    .where(_said.conversation == Turn.conversation)
    .where(_said.author == Event.actor, _said.sent_at > Turn.sent_at, _said.sent_at <= Event.at)
    .scalar_subquery()
)


@dataclass(frozen=True)
class Moment:
    at: datetime
    side: Side
    what: str
    text: str = ""
    timed: bool = True
    """False if only its place in the order is known."""

    @property
    def is_reply(self) -> bool:
        """Whether the text is the bot's or staff's, so Markdown. A customer's shows as typed."""
        return self.side in ("bot", "staff") and self.what != _HANDED_OFF


@dataclass
class _Record:
    turn: Turn
    messages: list[Turn] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    said_at: dict[int, datetime] = field(default_factory=dict)
    """By a verdict's number: just after the message that gave it, and before the reply to that."""
    votes: list[Vote] = field(default_factory=list)
    handoffs: list[Handoff] = field(default_factory=list)


def timelines(session: Session, turns: Sequence[Turn], *, whole: bool) -> dict[str, list[Moment]]:
    """Returns each turn's moments up to the next question or, if `whole`, its conversation's."""
    told = _told_with(session, turns, whole)
    ids = {id for each in told.values() for id in each}
    moments = moments_of(session, session.scalars(select(Turn).where(Turn.id.in_(ids))).all())
    return {turn.id: in_order(moments[id] for id in told[turn.id]) for turn in turns}


def in_order(moments: Iterable[list[Moment]]) -> list[Moment]:
    return sorted(chain.from_iterable(moments), key=lambda moment: moment.at)


def _told_with(session: Session, turns: Sequence[Turn], whole: bool) -> dict[str, list[str]]:
    # A listed turn begins a timeline of its own, even if it got no outcome.
    is_listed = Turn.id.in_([turn.id for turn in turns])
    query = select(Turn.conversation, Turn.id, IS_QUESTION | is_listed).where(
        Turn.conversation.in_({turn.conversation for turn in turns}), Turn.merged_into == ""
    )
    conversations, following, question = defaultdict(list), defaultdict(list), {}
    for conversation, id, is_question in session.execute(query.order_by(Turn.sent_at)):
        conversations[conversation].append(id)
        if is_question:
            question[conversation] = id
        following[question.get(conversation, id)].append(id)
    if whole:
        return {turn.id: conversations[turn.conversation][:_MOST_TURNS] for turn in turns}
    return {turn.id: following[turn.id][:_MOST_TURNS] for turn in turns}


def moments_of(session: Session, turns: Sequence[Turn]) -> dict[str, list[Moment]]:
    """Returns each turn's own moments, by its id; none for one that was erased."""
    kept = {turn.id: _Record(turn, [turn]) for turn in turns if not turn.erased}
    thread_keys = {record.turn.thread_key for record in kept.values()}
    later = select(Turn).where(Turn.thread_key.in_(thread_keys), Turn.merged_into.in_(kept))
    for message in session.scalars(later.order_by(Turn.sent_at)):
        kept[message.merged_into].messages.append(message)
    events = select(Event, _SAID_AT).join(Turn, Turn.id == Event.turn_id).where(Turn.id.in_(kept))
    for event, said_at in session.execute(events.order_by(Event.number)):
        kept[event.turn_id].events.append(event)
        if said_at:
            kept[event.turn_id].said_at[event.number] = said_at + timedelta(microseconds=1)
    for vote in session.scalars(select(Vote).where(Vote.turn_id.in_(kept))):
        kept[vote.turn_id].votes.append(vote)
    for handoff in session.scalars(select(Handoff).where(Handoff.turn_id.in_(kept))):
        kept[handoff.turn_id].handoffs.append(handoff)
    return defaultdict(list, {id: _moments(record) for id, record in kept.items()})


def _moments(record: _Record) -> list[Moment]:
    asked = [
        Moment(
            message.sent_at,
            "customer",
            _EDITED if message.edited_at else "Customer",
            _words(message),
        )
        for message in record.messages
        if message.text or message.files
    ]
    replied_at = record.messages[-1].sent_at + timedelta(seconds=record.turn.seconds)
    after = [*_reply(record, replied_at), *_handoffs(record), *_events(record)]
    # The platform's clock and ours differ a little.
    after = [replace(moment, at=max(moment.at, replied_at)) for moment in after]
    return asked + sorted(after, key=lambda moment: moment.at)


def _words(message: Turn) -> str:
    return "\n".join([message.text, *(f"[{file['name']}]" for file in message.files)]).strip()


def _reply(record: _Record, at: datetime) -> Iterator[Moment]:
    """Yields the reply, and the votes and changes whose times were not recorded."""
    turn = record.turn
    first = next((event.text for event in record.events if event.kind == FIRST_REPLY), None)
    change: str = turn.draft if turn.draft in ("edited", "discarded") else ""
    if turn.corrected:
        change = "corrected" if turn.reply else "retracted"
    text = first if first is not None else "" if change else turn.reply
    if text or change:
        what = "Deskhand drafted" if turn.draft else "Deskhand"
        yield Moment(at, "bot", what if text else f"{what} (the text was not kept)", text)
    elif turn.outcome:
        yield Moment(at, "bot", "Deskhand did not reply")
    timed = {event.actor for event in record.events if event.kind == VOTED}
    for vote in record.votes:
        if vote.voter not in timed:
            yield replace(_vote(turn, vote, at), timed=False)
    if change and first is None:
        yield Moment(at, "staff", _EVENTS[change], turn.reply, timed=False)


def _vote(turn: Turn, vote: Vote, at: datetime) -> Moment:
    who = "The customer" if vote.voter == turn.author else "Someone else"
    if vote.helpful:
        return Moment(at, "up", f"{who} voted helpful")
    return Moment(at, "down", f"{who} voted not helpful")


def _handoffs(record: _Record) -> Iterator[Moment]:
    noted = {event.handoff_id for event in record.events}
    for handoff in record.handoffs:
        yield Moment(handoff.opened_at, "bot", _HANDED_OFF, handoff.reason)
        if handoff.id not in noted and handoff.first_reply_at:
            yield Moment(handoff.first_reply_at, "staff", _EVENTS["replied"], handoff.last_reply)
            if handoff.resolved_at:
                yield Moment(handoff.resolved_at, "staff", _EVENTS["resolved"])


def _events(record: _Record) -> Iterator[Moment]:
    votes = {vote.voter: vote for vote in record.votes}
    for event, then in zip_longest(record.events, record.events[1:]):
        # A rejection in words is stored as a vote too, though nobody pressed a button.
        is_in_words = then and (then.kind, then.actor) == ("rejected", event.actor)
        if event.kind == VOTED and event.actor in votes and not is_in_words:
            yield _vote(record.turn, votes[event.actor], event.at)
        elif event.kind not in (VOTED, FIRST_REPLY):
            what = _EVENTS.get(event.kind, event.kind.replace("_", " ").capitalize())
            at = record.turn.sent_at if event.kind == "staff_wrote" else event.at
            at = record.said_at.get(event.number, at)
            yield Moment(at, _SIDES.get(event.kind, "staff"), what, event.text)
