"""Compares an edited message with its stored versions, and decides whether it needs a turn."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Message
from bot.desk.turns.turns import thread_key_of, turn_id, versions_of
from bot.digest import digest
from bot.records.tables import ContextMessage, Turn, now

_CLOCK_GRAIN = timedelta(seconds=1)
"""Slack gives an edit's time in whole seconds."""
_STALE = timedelta(days=1)


def new_turn_id(session: Session, message: Message) -> str:
    """Returns the id for the message's turn; empty if this version of it needs none."""
    id = first_id(message)
    if message.edited_at is None:
        return "" if session.get(Turn, id) else id
    versions = stored_versions(session, message)
    if not versions:
        return id if message.mentions_bot or message.edited_at - message.sent_at < _STALE else ""
    if not is_news(versions, message) or now() - message.edited_at > _STALE:
        return ""
    id, latest = version_id(message), versions[-1]
    if message.mentions_bot and not any(turn.trigger == "asked" or turn.shown for turn in versions):
        return id
    if not any(turn.text or turn.files for turn in versions):
        # It was refused, or only a mention, or kept without its words.
        # If an edit was the first to arrive, only the time tells a repeat of it.
        first = versions[0].sent_at
        is_later = message.edited_at > first or first == message.sent_at
        return id if message.text and is_later and latest.trigger != "aside" else ""
    return id if changes(versions, message) else ""


def in_order(session: Session, message: Message) -> Message:
    """Dates an edit after all that its thread got in the same second, so that the last one wins."""
    if not (at := message.edited_at):
        return message
    is_related = (Turn.thread_key == thread_key_of(message.place)) | versions_of(first_id(message))
    in_its_second = Turn.sent_at >= at, Turn.sent_at < at + _CLOCK_GRAIN
    latest = session.scalar(select(func.max(Turn.sent_at)).where(is_related, *in_its_second))
    if latest is None or latest < message.sent_at:
        return message
    return replace(message, sent_at=latest + timedelta.resolution)


def outdated_versions(session: Session, message: Message) -> Sequence[Turn]:
    """Returns the message's stored turns, if this is an edit that changes their words or files."""
    versions = stored_versions(session, message) if message.edited_at else ()
    return versions if changes(versions, message) and is_news(versions, message) else ()


def version_id(message: Message) -> str:
    """Returns the id of the turn for this edit of the message."""
    at = message.edited_at or message.sent_at
    return first_id(message) + digest(str(at.timestamp()), message.text)[:8]


def first_id(message: Message) -> str:
    """Returns the id of the message's first turn, with which those of its edits begin."""
    return turn_id(message.place.platform, message.place.channel, message.id)


def stored_versions(session: Session, message: Message) -> Sequence[Turn]:
    theirs = select(Turn).where(versions_of(first_id(message)))
    return session.scalars(theirs.order_by(Turn.sent_at)).all()


def is_news(versions: Sequence[Turn], message: Message) -> bool:
    """Whether this version is new: no repeat, and not overtaken by a later edit or a deletion."""
    at, id = message.edited_at or message.sent_at, version_id(message)
    return not any(
        turn.erased
        or turn.id == id
        or (at < turn.edited_at if turn.edited_at else at <= turn.sent_at - _CLOCK_GRAIN)
        for turn in versions
    )


def was_heard_before(heard: ContextMessage, edited_at: datetime | None) -> bool:
    """Whether the version that was read as context is older than the edit made at that time."""
    return edited_at is not None and (heard.edited_at is None or heard.edited_at < edited_at)


def changes(versions: Sequence[Turn], message: Message) -> bool:
    worded = [turn for turn in versions if turn.text or turn.files]
    if not worded:
        return False
    old, new = (
        text.removesuffix(message.linked).strip() for text in (worded[-1].text, message.text)
    )
    return old != new or [f["id"] for f in worded[-1].files] != [f.id for f in message.files]


def other_versions(session: Session, turn: Turn) -> Sequence[Turn]:
    """Returns the other turns of its message, which has one for each edit that was read afresh."""
    versions = versions_of(turn_id(turn.platform, turn.channel, turn.message_id))
    return session.scalars(select(Turn).where(versions, Turn.id != turn.id)).all()
