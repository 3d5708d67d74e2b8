"""Records what a customer says of a reply, by a vote or in words, and what follows from it."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.types import ANSWERS
from bot.desk.turns import states
from bot.desk.turns.history import VOTED, note_event
from bot.desk.turns.open_parts import open_parts
from bot.desk.turns.resolutions import (
    IS_ANSWERED,
    IS_QUESTION,
    last_question,
    resolutions_of,
    unset_resolution,
)
from bot.records.tables import Event, Handoff, Turn, Vote
from knowledge.text.follow_ups import is_follow_up
from knowledge.text.words import content_words

SOLVED_EVENTS = {
    "confirmed": "solved",
    "person_confirmed": "solved_by_staff",
    "community": "solved_by_community",
    "alone": "solved_alone",
}
"""The kind of event for each resolution."""


def confirmable(*, credits_the_reply: bool, is_sure: bool = False) -> list[str]:
    """Returns the resolutions that a customer's "it's solved" can confirm.

    Deskhand's needs words that credit its reply. A question that nobody has helped with ends only
    if a model `is_sure` of the words.
    """
    credited, alone = ["confirmed"] * credits_the_reply, ["alone"] * is_sure
    return ["person_confirmed", "community", *credited, *alone]


def record_vote(session: Session, turn: Turn, voter: str, helpful: bool) -> None:
    """Stores a vote. It replaces that person's earlier vote, and what was said before it."""
    session.merge(Vote(turn_id=turn.id, voter=voter, helpful=helpful))
    session.execute(delete(Event).filter_by(turn_id=turn.id, kind=VOTED, actor=voter))
    note_event(session, turn.id, VOTED, voter)
    if voter == turn.author or not helpful:
        unset_resolution(session, turn.conversation)
    if not helpful:
        states.note_gap(turn)
    elif voter == turn.author:
        if turn.gap_state and turn.outcome != "unknown" and not open_parts(session, [turn.id]):
            states.drop_gap(turn)
        if (last := last_question(session, turn.conversation)) and last.outcome in ANSWERS:
            last.resolution = _unsolved_beside(session, last)


def record_rejection(session: Session, said: Turn) -> Turn | None:
    """Records that the last reply was called wrong. Returns its turn, if it was Deskhand's."""
    if (asked := last_question(session, said.conversation)) is None:
        return None
    is_ours = _is_answered(session, asked) and _who_helped(session, asked, said) == "confirmed"
    if is_ours:
        record_vote(session, asked, said.author, False)
    elif said.author != asked.author:
        return None
    asked.resolution = "unhelpful"
    note_event(session, asked.id, "rejected", said.author)
    return asked if is_ours else None


def record_solved(session: Session, said: Turn, resolutions: Collection[str]) -> bool:
    """Records that the asker says it is solved, if that confirms one of `resolutions`.

    Who helped last decides the resolution. Returns whether it was recorded.
    """
    theirs = select(Turn).where(Turn.conversation == said.conversation, Turn.author == said.author)
    questions = theirs.where(IS_QUESTION, Turn.outcome != "chat").order_by(Turn.sent_at.desc())
    if (asked := session.scalar(questions.limit(1))) is None:
        return False
    resolution = _who_helped(session, asked, said)
    may_confirm = "confirmed" in resolutions
    if resolution == "confirmed" and not (may_confirm and _is_answered(session, asked)):
        resolution = "alone"
    if resolution not in resolutions:
        return False
    if resolution == "community":  # A helper's "have you tried this?" was taken for a request.
        replies = _replies(session, asked, said)
        for reply in replies:
            if reply.author == replies[-1].author and not reply.outcome:
                states.unwatch(reply)
                reply.text, reply.files = "", []
    for turn in session.scalars(theirs) if resolution == "community" else [asked]:
        # Where staff or the customer had to find the answer, the docs still lack it.
        if resolution in ("person_confirmed", "alone"):
            states.stop_waiting(turn)
        else:
            states.drop_gap(turn)
    unsolved = _unsolved_beside(session, asked) if resolution in ("confirmed", "alone") else ""
    asked.resolution = unsolved or resolution
    note_event(session, asked.id, SOLVED_EVENTS[resolution], said.author)
    return True


def _unsolved_beside(session: Session, asked: Turn) -> str:
    """The resolution of a DM's earlier, unsolved question on another subject, if it has one."""
    theirs = select(Turn).where(Turn.conversation == asked.conversation)
    went_to_staff = select(Handoff.id).where(Handoff.turn_id.in_(theirs.with_only_columns(Turn.id)))
    if not asked.direct or is_follow_up(asked.text) or session.scalar(went_to_staff.limit(1)):
        return ""
    failed = theirs.where(Turn.gap_state.in_(("new", "open")), Turn.sent_at < asked.sent_at)
    subject = content_words(asked.text)
    for earlier in session.scalars(failed.where(~Turn.corrected).order_by(Turn.sent_at.desc())):
        if subject.isdisjoint(content_words(earlier.text)):
            return "nothing" if earlier.outcome == "unknown" else "unhelpful"
    return ""


def _is_answered(session: Session, turn: Turn) -> bool:
    return session.scalar(select(Turn.id).where(Turn.id == turn.id, IS_ANSWERED)) is not None


def _replies(session: Session, asked: Turn, said: Turn) -> Sequence[Turn]:
    """Returns what other people wrote between the two turns, oldest first."""
    others = select(Turn).where(
        Turn.conversation == asked.conversation,
        Turn.author.not_in((asked.author, said.author)),
        Turn.sent_at.between(asked.sent_at, said.sent_at),
    )
    return session.scalars(others.order_by(Turn.sent_at)).all()


def _who_helped(session: Session, asked: Turn, said: Turn) -> str:
    """Returns who helped last since the question, as the resolution that thanks would confirm."""
    if replies := _replies(session, asked, said):
        by_staff = select(Event.number).filter_by(turn_id=replies[-1].id, kind="staff_wrote")
        return "person_confirmed" if session.scalar(by_staff) else "community"
    replied = select(Event.number).where(Event.turn_id == asked.id, Event.kind == "replied")
    resolution = resolutions_of(session, [asked.id])[asked.id]
    by_card = session.scalar(replied.limit(1)) or resolution in ("person", "person_confirmed")
    return "person_confirmed" if by_card else "confirmed"
