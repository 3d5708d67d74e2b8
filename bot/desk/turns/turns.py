"""Makes turns from messages, stores them, and finds them again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, delete, select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import File, Message, Place
from bot.digest import digest
from bot.records.tables import Conversation, Handoff, Trigger, Turn, now

HTTP = "api"
"""The platform of a question that came over HTTP."""
SAME_VISIT = timedelta(days=1)
"""The silence after which a DM, which is one long thread, begins a new conversation."""

GOES_ON_WITHIN = timedelta(minutes=15)
_HANDED_OFF = select(Handoff.id).where(
    Handoff.thread_key == bindparam("thread_key"), Handoff.resolved_at.is_(None)
)
_LATEST = (
    select(Turn.conversation, Turn.sent_at, _HANDED_OFF.exists())
    .where(Turn.thread_key == bindparam("thread_key"))
    .order_by(Turn.sent_at.desc())
    .limit(1)
)


def turn_id(platform: str, channel: str, message_id: str) -> str:
    return digest(platform, channel, message_id)


def versions_of(id: str) -> ColumnElement[bool]:
    """Matches a message's turn and those of its edits, whose ids begin with its own."""
    return Turn.id.between(id, id + "z")


def thread_key_of(place: Place) -> str:
    return digest(place.key)


def place_of(turn: Turn) -> Place:
    return Place(turn.platform, turn.channel, turn.thread)


def is_personal(turn: Turn) -> bool:
    """Whether its reply rests on the asker's own data, in a thread that others can read."""
    return not turn.direct and any(step.get("is_personal") for step in turn.steps)


def new_turn(message: Message, trigger: Trigger, id: str = "") -> Turn:
    place = message.place
    return Turn(
        id=id or turn_id(place.platform, place.channel, message.id),
        thread_key=thread_key_of(place),
        platform=place.platform,
        channel=place.channel,
        thread=place.thread,
        message_id=message.id,
        author=message.author,
        direct=message.direct,
        by_app=message.by_app,
        mentions_bot=message.mentions_bot,
        trigger=trigger,
        text=message.text,
        files=[asdict(file) for file in message.files],
        sent_at=max(message.sent_at, message.edited_at or message.sent_at),
    )


def stand_in(erased: Turn, place: Place, *, id: str = "", account: str = "") -> Turn:
    """Returns a turn, never stored, by which to post at the place that an erased one has lost."""
    kept = {"direct": erased.direct, "language": erased.language, "account": account}
    return Turn(id=id, text="", thread_key=thread_key_of(place), **kept, **asdict(place))


def add_turn(session: Session, turn: Turn) -> None:
    """Stores a turn in its thread's conversation. In a DM, a day's silence begins a new one."""
    turn.conversation = turn.id
    if latest := session.execute(_LATEST, {"thread_key": turn.thread_key}).first():
        conversation, sent_at, is_handed_off = latest
        if turn.thread or is_handed_off or turn.sent_at - sent_at < SAME_VISIT:
            turn.conversation = conversation
    session.add(turn)


def message_of(turn: Turn) -> Message:
    files = tuple(File(**file) for file in turn.files)
    return Message(
        place_of(turn),
        turn.message_id,
        turn.author,
        turn.text,
        turn.sent_at,
        turn.direct,
        files=files,
    )


def find_turn(session: Session, id: str) -> Turn | None:
    """Returns the turn, locked for this transaction; None if it is missing or erased."""
    turn = session.get(Turn, id, with_for_update=True)
    return None if turn is None or turn.erased else turn


def post_before(session: Session, post: Turn, which: ColumnElement[bool]) -> Turn | None:
    """Finds the post that an unasked one at the top of a channel may continue.

    That is the latest such post by its writer, within `GOES_ON_WITHIN`, that meets `which`.
    """
    if post.message_id != post.thread or post.trigger != "unasked" or post.by_app:
        return None
    earlier = select(Turn).where(
        Turn.author == post.author,
        Turn.sent_at.between(post.sent_at - GOES_ON_WITHIN, post.sent_at),
        Turn.channel == post.channel,
        Turn.message_id == Turn.thread,
        Turn.thread_key != post.thread_key,
        which,
    )
    return session.scalar(earlier.order_by(Turn.sent_at.desc()).limit(1))


def merged_turns(session: Session, turn: Turn) -> list[Turn]:
    later = select(Turn).where(Turn.thread_key == turn.thread_key, Turn.merged_into == turn.id)
    return list(session.scalars(later.order_by(Turn.sent_at)))


def question_of(session: Session, turn: Turn) -> str:
    """Returns the turn's text, with that of the later messages that its reply covered."""
    return questions_of(session, [turn.id])[turn.id]


def questions_of(session: Session, ids: Sequence[str]) -> dict[str, str]:
    thread_keys = select(Turn.thread_key).where(Turn.id.in_(ids), ~Turn.erased)
    parts = select(Turn.id, Turn.merged_into, Turn.text).where(
        Turn.thread_key.in_(thread_keys),
        Turn.id.in_(ids) | (Turn.merged_into != ""),
        Turn.text != "",
    )
    texts = defaultdict(list)
    for id, lead, text in session.execute(parts.order_by(Turn.sent_at)):
        texts[id].append(text)
        texts[lead].append(text)
    return {id: "\n".join(texts[id]) for id in ids}


def follow(session: Session, message: Message) -> Conversation:
    """Notes a message in its thread's `Conversation`, which it creates if there is none."""
    conversation = session.get(Conversation, thread_key_of(message.place))
    if conversation is None:
        conversation = Conversation(
            thread_key=thread_key_of(message.place),
            place=message.place.key,
            asker=message.posted_for or message.author,
            started_at=message.sent_at,
        )
        session.add(conversation)
    # A thread's first question can arrive after its second: resent, or read from history.
    conversation.started_at = min(conversation.started_at, message.sent_at)
    conversation.active_at = now()
    conversation.joined = conversation.joined or message.direct or message.mentions_bot
    return conversation


def drop_thread_if_empty(session: Session, thread_key: str) -> str | None:
    """Deletes a thread's `Conversation` if it has no turn left. Returns its place if it did."""
    if session.scalar(select(Turn.id).where(Turn.thread_key == thread_key).limit(1)) is not None:
        return None
    dropped = delete(Conversation).where(Conversation.thread_key == thread_key)
    return session.scalar(dropped.returning(Conversation.place))
