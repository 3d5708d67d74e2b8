"""Works out from the records which question a person last answered, and with which messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.message.intents import has_question_mark
from bot.desk.chat.messages import Place
from bot.desk.handoffs.cards import is_about_own_data, main_turn
from bot.desk.turns.history import BAD_RATING
from bot.desk.turns.turns import merged_turns, place_of, question_of
from bot.digest import digest
from bot.records.tables import Conversation, Event, Turn
from knowledge.text.follow_ups import is_follow_up

_LATEST_TURNS = 200
_MOST_REPLIES = 6
_ENDS_A_THREAD = ("solved_by_community", "resolved")


@dataclass(frozen=True)
class Reply:
    turn_id: str
    """Its own turn or, if it was sent from a card, the hand-off's or the draft's."""
    at: datetime
    author: str = field(repr=False)
    message_id: str = ""
    """Of one that was typed in the thread. The records don't have its words."""
    edited_at: datetime | None = None
    text: str = ""


@dataclass(frozen=True)
class Answered:
    turn_id: str
    place: Place
    question: str
    replies: tuple[Reply, ...]
    """Staff's, or one member's. Empty once the asker has said that they didn't help."""
    turn_ids: tuple[str, ...]
    """All that it draws on."""
    people: tuple[str, ...]
    is_for_one: bool
    """It was in a DM, or about the asker's own data."""

    @property
    def version(self) -> str:
        return digest(self.question, repr(self.replies))


def last_answered(session: Session, conversation: str) -> Answered | None:
    """Returns the conversation's last question that a person answered, with their replies.

    Staff's replies count at once, and a member's once the thread is confirmed or resolved.
    """
    theirs = select(Turn).where(Turn.conversation == conversation, ~Turn.erased)
    turns = session.scalars(theirs.order_by(Turn.sent_at.desc()).limit(_LATEST_TURNS)).all()[::-1]
    if not (turns and (thread := session.get(Conversation, turns[0].thread_key))):
        return None
    happened = select(Event).where(Event.turn_id.in_([turn.id for turn in turns]))
    events = session.scalars(happened.order_by(Event.number)).all()
    askers = {thread.asker, *(t.author for t in turns if t.trigger == "asked")}
    askers |= {turn.author for turn in turns if turn.id == conversation}
    staff = {event.turn_id for event in events if event.kind == "staff_wrote"}
    by_staff = _typed([turn for turn in turns if turn.id in staff])
    # An edited draft answers its own turn, whatever was asked while it waited.
    asked_at = {turn.id: turn.sent_at for turn in turns}
    by_staff += [
        Reply(e.turn_id, asked_at[e.turn_id] if e.kind == "edited" else e.at, e.actor, text=e.text)
        for e in events
        if e.kind in ("replied", "edited") and e.text
    ]
    others = [turn for turn in turns if turn.id not in staff]
    by_member = _members_replies([turn for turn in others if turn.author not in askers], events)
    replies = max(by_staff, by_member, key=lambda each: [max(r.at for r in each)] if each else [])
    if not (replies := sorted(replies, key=lambda reply: reply.at)):
        return None
    asking = [turn for turn in others if turn.author in askers and turn.sent_at <= replies[-1].at]
    if (asked := _question(session, asking)) is None:
        return None
    refusals = (e.at for e in events if e.kind == "rejected" or e.text == BAD_RATING)
    since = max([asked.sent_at, *refusals])
    replies = [reply for reply in replies if reply.at >= since][-_MOST_REPLIES:]
    parts = [turn.id for turn in (asked, *merged_turns(session, asked))]
    return Answered(
        asked.id,
        place_of(asked),
        question_of(session, asked),
        tuple(replies),
        (*parts, *(reply.turn_id for reply in replies)),
        tuple(
            dict.fromkeys(filter(None, [asked.author, thread.asker, *(r.author for r in replies)]))
        ),
        asked.direct or is_about_own_data(session, asked),
    )


def _typed(turns: Sequence[Turn]) -> list[Reply]:
    """An edit can have a turn of its own. The message's first turn stands for them all."""
    first = {turn.message_id: turn for turn in reversed(turns)}.values()
    return [Reply(t.id, t.sent_at, t.author, t.message_id, t.edited_at) for t in first]


def _members_replies(turns: Sequence[Turn], events: Sequence[Event]) -> list[Reply]:
    """Those of whoever wrote last before the thread ended."""
    ends = [event.at for event in events if event.kind in _ENDS_A_THREAD]
    before = [turn for turn in turns if ends and turn.sent_at <= ends[-1]]
    return _typed([turn for turn in before if turn.author == before[-1].author])


def _question(session: Session, turns: Sequence[Turn]) -> Turn | None:
    """The last that has a subject of its own, unlike "any news?" or the details asked for."""
    worded = [t for t in turns if t.text and t.outcome != "chat" and not t.merged_into]
    new = [
        turn
        for turn in worded[1:]
        if (turn.outcome or has_question_mark(turn.text)) and not is_follow_up(turn.text)
    ]
    return main_turn(session, (new or worded[:1])[-1]) if worded else None
