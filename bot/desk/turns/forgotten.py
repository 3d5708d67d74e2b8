"""Remembers who was forgotten, so that their messages aren't read back from Slack or Discord."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Message
from bot.desk.turns.edits import first_id
from bot.digest import digest
from bot.records.flags import read_flag, read_flags, set_flag
from bot.records.tables import Turn

_PREFIX = "forgotten:"


def note_forgotten(session: Session, user: str, at: str) -> None:
    set_flag(session, _flag(user), at)


def is_erased(session: Session, message: Message) -> bool:
    """Returns whether the message was erased, by itself or with all that its author had said."""
    when = read_flag(session, _flag(message.posted_for or message.author))
    if when and message.sent_at <= datetime.fromisoformat(when):
        return True
    id = first_id(message)
    return bool(session.scalar(select(Turn.erased).where(Turn.id == id)))


def people_forgotten(session: Session) -> dict[str, str]:
    """Returns when each person was forgotten, by a digest of their id."""
    return read_flags(session, _PREFIX)


def times_forgotten(session: Session, users: Iterable[str]) -> dict[str, datetime]:
    """Returns when each of those who were forgotten was."""
    times = people_forgotten(session)
    return {who: datetime.fromisoformat(at) for who in users if (at := times.get(_flag(who)))}


def forgotten_since(session: Session, user: str, elsewhere: Mapping[str, str]) -> str:
    """Returns when another database's `people_forgotten` forgot them, if later than this one."""
    when = elsewhere.get(_flag(user), "")
    return when if when > read_flag(session, _flag(user)) else ""


def _flag(user: str) -> str:
    return _PREFIX + digest(user)
