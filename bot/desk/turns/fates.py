"""The one state of a conversation, as SQL, so that no figure, list or card can disagree."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    case,
    cast,
    func,
    select,
    tuple_,
    union,
    update,
)
from sqlalchemy.orm import Session, aliased

from bot.records.tables import Event, Handoff, Proposal, Turn, Vote


class Fate(NamedTuple):
    state: Literal["waiting", "solved", "nothing"]
    title: str
    by: Literal["", "deskhand", "staff", "community"] = ""
    is_confirmed: bool = False
    """The customer said that it is solved. Otherwise that is only assumed."""


FATES = {
    "confirmed": Fate("solved", "Solved by Deskhand, confirmed", "deskhand", True),
    "assumed": Fate("solved", "Answered by Deskhand, assumed solved", "deskhand"),
    "person_confirmed": Fate("solved", "Solved by staff, confirmed", "staff", True),
    "person": Fate("solved", "Answered by staff, assumed solved", "staff"),
    "community": Fate("solved", "Solved by the community", "community", True),
    "alone": Fate("solved", "Solved by the customer", "", True),
    "waiting": Fate("waiting", "Waiting for staff"),
    "closed": Fate("nothing", "Handed off, no reply here"),
    "asked_back": Fate("nothing", "Asked for details, and heard no more"),
    "unhelpful": Fate("nothing", "Not helpful, and not solved since"),
    "nothing": Fate("nothing", "Got nothing"),
}
ANSWERS = ("docs", "web", "advice", "tool")
"""The outcomes that answer a question."""

_RETRACTED = Turn.corrected & (Turn.reply == "") & ~Turn.erased
IS_ANSWERED = Turn.outcome.in_(ANSWERS) & Turn.shown & ~_RETRACTED
IS_VOTED_DOWN = Turn.id.in_(select(Vote.turn_id).where(~Vote.helpful))

_worst_vote = select(func.min(cast(Vote.helpful, Integer))).where(Vote.turn_id == Turn.id)
RATING = case({1: "helpful", 0: "unhelpful"}, value=_worst_vote.scalar_subquery(), else_="unrated")


def _in_conversation_of(turn_ids: Any) -> ColumnElement[bool]:
    other = aliased(Turn)
    return Turn.conversation.in_(select(other.conversation).where(other.id.in_(turn_ids)))


def _staff_wrote_after(turn: type[Turn]) -> ColumnElement[bool]:
    theirs = aliased(Turn)
    wrote = select(theirs.conversation).join(Event, Event.turn_id == theirs.id)
    wrote = wrote.where(Event.kind == "staff_wrote")
    after = wrote.where(theirs.conversation == turn.conversation, theirs.sent_at >= turn.sent_at)
    # Listing those conversations takes a while, but only once, and spares most turns the search.
    return turn.conversation.in_(wrote) & after.correlate(turn).exists()


def _waits() -> dict[str, Select[str]]:
    draft, watched = aliased(Turn), aliased(Turn)
    is_untold = (Proposal.reply != "") & Proposal.told_at.is_(None)
    is_undecided = Proposal.state.in_(("open", "approved", "unknown")) | is_untold
    waits = {
        "handoff": select(Handoff.turn_id).where(Handoff.resolved_at.is_(None)),
        "action": select(Proposal.turn_id).where(is_undecided, ~Proposal.erased),
        "draft": select(draft.id).where(
            draft.draft == "open", ~draft.erased, ~_staff_wrote_after(draft)
        ),
        # For IS NOT NULL, SQLite would read the whole table and not its index.
        "timer": select(watched.id).where(watched.needs_staff_at > datetime.fromtimestamp(0, UTC)),
    }
    return {cause: turn_ids.correlate(None) for cause, turn_ids in waits.items()}


WAITS = _waits()
"""Each thing that a customer can be waiting for, with the ids of the turns that wait for it."""
_WAITING_TURNS = union(*WAITS.values())


def _is_question(turn: type[Turn]) -> ColumnElement[bool]:
    return (
        (turn.outcome != "")
        | (turn.fate != "")
        | turn.needs_staff_at.is_not(None)
        | turn.id.in_(select(Handoff.turn_id).correlate(None))
    )


def _is_last_question() -> ColumnElement[bool]:
    def asks(turn: type[Turn]) -> ColumnElement[bool]:
        return _is_question(turn) & ((turn.outcome != "chat") | turn.id.in_(_WAITING_TURNS))

    other = aliased(Turn)
    is_later = tuple_(other.sent_at, other.id) > tuple_(Turn.sent_at, Turn.id)
    later = select(other.id).where(other.conversation == Turn.conversation, is_later, asks(other))
    return asks(Turn) & ~later.correlate(Turn).exists()


IS_QUESTION = _is_question(Turn)
"""It got an outcome, or is a request that the bot left to staff."""
IS_LAST_QUESTION = _is_last_question()
"""True of one turn in each conversation that was more than small talk."""


def _fate_of_handoff() -> ColumnElement[str]:
    """Of the last one that ended after the question. Null without one."""
    asked = aliased(Turn)
    fate = case(
        (Handoff.satisfied.is_(True), "person_confirmed"),
        (Handoff.first_reply_at.is_(None), "closed"),
        (Handoff.satisfied.is_(False), "unhelpful"),
        else_="person",
    )
    ended = (
        select(fate)
        .select_from(asked)
        .join(Handoff, Handoff.turn_id == asked.id)
        .where(asked.conversation == Turn.conversation)
        .where((asked.id == Turn.id) | (Handoff.resolved_at >= Turn.sent_at))
    )
    last = ended.order_by(Handoff.opened_at.desc()).limit(1).correlate(Turn).scalar_subquery()
    return case((_in_conversation_of(select(Handoff.turn_id).correlate(None)), last))


def _fate() -> ColumnElement[str]:
    told = select(Event.turn_id).where(Event.kind.in_(("followed_up", "all_clear")))
    decided = select(Proposal.turn_id).where(Proposal.state.in_(("done", "declined")))
    own_vote = select(Vote.helpful).where(Vote.turn_id == Turn.id, Vote.voter == Turn.author)
    is_confirmed = IS_ANSWERED & own_vote.where(Vote.helpful).exists() & ~IS_VOTED_DOWN
    was_approved = (Turn.draft == "edited") | ((Turn.draft == "sent") & IS_ANSWERED)
    known = case((_in_conversation_of(_WAITING_TURNS), "waiting"), (Turn.fate != "", Turn.fate))
    without_handoff = case(
        ((Turn.corrected & Turn.shown & ~_RETRACTED) | Turn.id.in_(told), "person"),
        (is_confirmed, case((was_approved, "person_confirmed"), else_="confirmed")),
        (_staff_wrote_after(Turn) | _in_conversation_of(decided.correlate(None)), "person"),
        ((Turn.outcome == "clarify") & Turn.shown, "asked_back"),
        # A later answer that nobody confirmed doesn't make up for one that was wrong.
        (_in_conversation_of(select(Vote.turn_id).where(~Vote.helpful)), "unhelpful"),
        (was_approved, "person"),
        (Turn.id.in_(select(Proposal.turn_id).correlate(None)), "nothing"),
        (IS_ANSWERED, "assumed"),
        else_="nothing",
    )
    return func.coalesce(known, _fate_of_handoff(), without_handoff)


FATE = _fate()
"""On a turn that `IS_LAST_QUESTION`, the state of its conversation: a key of `FATES`."""


def fates_of(session: Session, turn_ids: Sequence[str]) -> dict[str, str]:
    """The state of each turn's conversation; `chat` where there was only small talk."""
    last = select(Turn.conversation, FATE).where(_in_conversation_of(turn_ids), IS_LAST_QUESTION)
    fates = dict(session.execute(last).all())
    turns = session.execute(select(Turn.id, Turn.conversation).where(Turn.id.in_(turn_ids)))
    return {id: fates.get(conversation, "chat") for id, conversation in turns}


def last_question(session: Session, conversation: str) -> Turn | None:
    return session.scalar(select(Turn).where(Turn.conversation == conversation, IS_LAST_QUESTION))


def set_fate(session: Session, conversation: str, fate: str) -> None:
    """Records how a conversation stands where only words show it, until its next question."""
    if turn := last_question(session, conversation):
        turn.fate = fate


def unset_fate(session: Session, conversation: str, only: str = "") -> None:
    """Something has happened since those words, so the other rows decide again."""
    said = Turn.fate == only if only else Turn.fate != ""
    theirs = update(Turn).where(Turn.conversation == conversation, ~Turn.erased, said)
    session.execute(theirs.values(fate=""))


def keep_fates(session: Session, turn_ids: Sequence[str]) -> None:
    """Stores their conversations' states before erasing takes away what they rest on."""
    for id, fate in fates_of(session, turn_ids).items():
        kept = update(Turn).where(Turn.id == id, Turn.fate == "", IS_QUESTION)
        session.execute(
            kept.values(fate="nothing" if fate == "waiting" else fate),
            execution_options={"synchronize_session": False},
        )
