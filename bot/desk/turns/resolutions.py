"""Defines how each conversation stands, once and in SQL, so that no two reports can disagree."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from sqlalchemy import (
    ColumnElement,
    Select,
    case,
    func,
    select,
    tuple_,
    union,
    update,
)
from sqlalchemy.orm import Session, aliased

from agent.types import ANSWERS
from bot.desk.policy import Policy
from bot.digest import digest
from bot.records.jobs import subjects
from bot.records.tables import Event, Handoff, Proposal, Report, Turn, Vote

RESOLUTIONS = {
    "confirmed": "Solved by Deskhand, confirmed",
    "assumed": "Answered by Deskhand, assumed solved",
    "person_confirmed": "Solved by staff, confirmed",
    "person": "Answered by staff, assumed solved",
    "community": "Solved by the community",
    "alone": "Solved by the customer",
    "waiting": "Waiting for staff",
    "reported": "Reported a bug or a wish",
    "closed": "Handed off, no reply here",
    "asked_back": "Asked for details, and heard no more",
    "partly": "Answered in part",
    "unhelpful": "Not helpful, and not solved since",
    "nothing": "Got nothing",
}
"""The title of each state. "Confirmed" means that the customer said so."""
UNSOLVED = ["closed", "asked_back", "partly", "unhelpful", "nothing"]
IN_PART = "answered_in_part"
"""The kind of event that marks an answer which left a part of the question open."""

_RETRACTED = Turn.corrected & (Turn.reply == "") & ~Turn.erased
IS_ANSWERED = Turn.outcome.in_(ANSWERS) & Turn.shown & ~_RETRACTED
WAS_SEEN = Turn.outcome.in_(ANSWERS) & (Turn.shown | Turn.corrected)
"""True of an answer that a customer saw, even if retracted since."""
HANDED_OFF = select(Handoff.turn_id).correlate(None)
"""The ids of the turns that have a hand-off, open or not."""
_IS_IN_PART = Turn.id.in_(select(Event.turn_id).where(Event.kind == IN_PART))
IS_VOTED_DOWN = Turn.id.in_(select(Vote.turn_id).where(~Vote.helpful))
_IS_VOTED_UP = select(Vote.turn_id).where(Vote.turn_id == Turn.id, Vote.helpful).exists()
_ID_LENGTH = len(digest())
"""Of a message's first turn. The ids of its edits begin with that one's."""


def is_customers(policy: Policy) -> ColumnElement[bool]:
    """Matches the turns outside the staff channels."""
    return Turn.channel.not_in([place.channel for place in policy.staff_channels])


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
    draft = aliased(Turn)
    is_untold = (Proposal.reply != "") & Proposal.told_at.is_(None)
    is_undecided = Proposal.state.in_(("open", "approved", "unknown")) | is_untold
    waits = {
        "handoff": select(Handoff.turn_id).where(Handoff.resolved_at.is_(None)),
        "action": select(Proposal.turn_id).where(is_undecided, ~Proposal.erased),
        "draft": select(draft.id).where(
            draft.draft == "open", ~draft.erased, ~_staff_wrote_after(draft)
        ),
        "timer": subjects("unanswered"),
    }
    return {cause: turn_ids.correlate(None) for cause, turn_ids in waits.items()}


WAITS = _waits()
"""Each thing that a customer can be waiting for, with the ids of the turns that wait for it."""
WAITING_TURNS = union(*WAITS.values())


def _is_question(turn: type[Turn]) -> ColumnElement[bool]:
    return (
        (turn.outcome != "")
        | (turn.resolution != "")
        | turn.id.in_(subjects("unanswered"))
        | turn.id.in_(HANDED_OFF)
    )


def _asks(turn: type[Turn]) -> ColumnElement[bool]:
    return _is_question(turn) & ((turn.outcome != "chat") | turn.id.in_(WAITING_TURNS))


def _is_last_question() -> ColumnElement[bool]:
    other = aliased(Turn)
    is_later = tuple_(other.sent_at, other.id) > tuple_(Turn.sent_at, Turn.id)
    later = select(other.id).where(other.conversation == Turn.conversation, is_later, _asks(other))
    return _asks(Turn) & ~later.correlate(Turn).exists()


def _is_superseded() -> ColumnElement[bool]:
    edit, version, better = aliased(Turn), aliased(Turn), aliased(Turn)

    def is_version(turn: type[Turn]) -> ColumnElement[bool]:
        first = func.substr(edit.id, 1, _ID_LENGTH)
        return (turn.conversation == edit.conversation) & turn.id.startswith(first)

    def rank(turn: type[Turn]) -> ColumnElement[Any]:
        return tuple_(_asks(turn), turn.sent_at, turn.id)

    superseded = (
        select(version.id)
        .select_from(edit)
        .join(version, is_version(version))
        .join(better, is_version(better))
        .where(edit.id.in_(_edits()), _is_question(better), rank(better) > rank(version))
    )
    return Turn.id.in_(superseded.correlate(None))


def _edits() -> Select[str]:
    """The ids of the turns of edits. Erasing clears `edited_at`, so only the id tells."""
    turn = aliased(Turn)
    return select(turn.id).where(func.length(turn.id) > _ID_LENGTH)


IS_QUESTION = _is_question(Turn)
"""True of a turn that got an outcome, or is a request that the bot left to staff."""
IS_LAST_QUESTION = _is_last_question()
"""True of one turn in each conversation that was more than small talk."""
IS_SUPERSEDED = _is_superseded()
"""True of all versions of an edited question but one: the latest that is more than small talk."""


def _rating() -> ColumnElement[str]:
    def has_event(kind: str, *only: ColumnElement[bool]) -> ColumnElement[bool]:
        return Turn.id.in_(select(Event.turn_id).where(Event.kind == kind, *only))

    vote = aliased(Event)
    voted_since = select(vote.number).where(
        vote.turn_id == Event.turn_id,
        vote.actor == Event.actor,
        vote.number > Event.number,
        vote.kind == "voted",
    )
    is_rejected = has_event("rejected", ~voted_since.exists())
    # Thanks for an approved draft go to staff, like those for their own replies.
    is_only_help = (Turn.draft != "") & Turn.id.not_in(HANDED_OFF) & ~_staff_wrote_after(Turn)
    has_solved = has_event("solved") | (has_event("solved_by_staff") & is_only_help)
    return case(
        (Turn.corrected | IS_VOTED_DOWN | is_rejected, "unhelpful"),
        (_IS_VOTED_UP | has_solved, "helpful"),
        else_="unrated",
    )


RATING = _rating()
"""On a turn that `WAS_SEEN`, whether its answer helped. Anything against it outweighs the rest."""


def _resolution_of_handoff() -> ColumnElement[str]:
    """The resolution given by the last hand-off that ended after the question; else null."""
    asked = aliased(Turn)
    resolution = case(
        (Handoff.satisfied.is_(True), "person_confirmed"),
        (Handoff.first_reply_at.is_(None), "closed"),
        (Handoff.satisfied.is_(False), "unhelpful"),
        else_="person",
    )
    ended = (
        select(resolution)
        .select_from(asked)
        .join(Handoff, Handoff.turn_id == asked.id)
        .where(asked.conversation == Turn.conversation)
        .where((asked.id == Turn.id) | (Handoff.resolved_at >= Turn.sent_at))
    )
    last = ended.order_by(Handoff.opened_at.desc()).limit(1).correlate(Turn).scalar_subquery()
    return case((_in_conversation_of(HANDED_OFF), last))


def _resolution() -> ColumnElement[str]:
    told = select(Event.turn_id).where(Event.kind.in_(("followed_up", "all_clear")))
    decided = select(Proposal.turn_id).where(Proposal.state.in_(("done", "declined")))
    own_vote = select(Vote.helpful).where(Vote.turn_id == Turn.id, Vote.voter == Turn.author)
    is_confirmed = IS_ANSWERED & own_vote.where(Vote.helpful).exists() & ~IS_VOTED_DOWN
    was_approved = (Turn.draft == "edited") | ((Turn.draft == "sent") & IS_ANSWERED)
    known = case(
        (_in_conversation_of(WAITING_TURNS), "waiting"), (Turn.resolution != "", Turn.resolution)
    )
    without_handoff = case(
        ((Turn.corrected & Turn.shown & ~_RETRACTED) | Turn.id.in_(told), "person"),
        (is_confirmed, case((was_approved, "person_confirmed"), else_="confirmed")),
        (_staff_wrote_after(Turn) | _in_conversation_of(decided.correlate(None)), "person"),
        (Turn.id.in_(select(Report.turn_id).correlate(None)), "reported"),
        ((Turn.outcome == "clarify") & Turn.shown, "asked_back"),
        # A later answer that nobody confirmed doesn't make up for one that was wrong.
        (_in_conversation_of(select(Vote.turn_id).where(~Vote.helpful)), "unhelpful"),
        (was_approved, "person"),
        (Turn.id.in_(select(Proposal.turn_id).correlate(None)), "nothing"),
        (IS_ANSWERED & _IS_IN_PART, "partly"),
        (IS_ANSWERED, "assumed"),
        else_="nothing",
    )
    return func.coalesce(known, _resolution_of_handoff(), without_handoff)


RESOLUTION = _resolution()
"""On a turn that `IS_LAST_QUESTION`, the state of its conversation: a key of `RESOLUTIONS`."""


def resolutions_of(session: Session, turn_ids: Sequence[str]) -> dict[str, str]:
    """Returns the state of each turn's conversation; `chat` where there was only small talk."""
    last = select(Turn.conversation, RESOLUTION).where(_in_conversation_of(turn_ids))
    resolutions = dict(session.execute(last.where(IS_LAST_QUESTION)).all())
    turns = session.execute(select(Turn.id, Turn.conversation).where(Turn.id.in_(turn_ids)))
    return {id: resolutions.get(conversation, "chat") for id, conversation in turns}


def last_question(session: Session, conversation: str) -> Turn | None:
    return session.scalar(select(Turn).where(Turn.conversation == conversation, IS_LAST_QUESTION))


def set_resolution(session: Session, conversation: str, resolution: str) -> None:
    """Records how a conversation stands where only words show it, until its next question."""
    if turn := last_question(session, conversation):
        turn.resolution = resolution


def unset_resolution(session: Session, conversation: str, only: str = "") -> None:
    """Clears what `set_resolution` recorded, since something has happened after those words."""
    said = Turn.resolution == only if only else Turn.resolution != ""
    theirs = update(Turn).where(Turn.conversation == conversation, ~Turn.erased, said)
    session.execute(theirs.values(resolution=""))


def keep_resolutions(session: Session, turn_ids: Sequence[str]) -> None:
    """Stores the states of the turns' conversations, before erasing removes what they rest on.

    An answer that was rated only in words gets an anonymous vote, since votes outlast erasure.
    """
    for id, resolution in resolutions_of(session, turn_ids).items():
        kept = update(Turn).where(Turn.id == id, Turn.resolution == "", IS_QUESTION)
        session.execute(
            kept.values(resolution="nothing" if resolution == "waiting" else resolution),
            execution_options={"synchronize_session": False},
        )
    rated = select(Turn.id).where(Turn.id.in_(turn_ids), WAS_SEEN, ~Turn.corrected)
    for rating, has_vote in (("helpful", _IS_VOTED_UP), ("unhelpful", IS_VOTED_DOWN)):
        for id in session.scalars(rated.where(RATING.in_([rating]), ~has_vote)).all():
            session.add(Vote(turn_id=id, voter=uuid4().hex, helpful=rating == "helpful"))
