"""Expiring messages, such as an outage, that lead the reply to questions on their subject."""

import re
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from bot.records.tables import Notice, Turn, now

MOST_NOTICES = 10
NOTICE = "notice"
"""The step that marks a reply which a notice leads. Its note is the notice's text."""

_UNIT = r"(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])"
_SPAN = re.compile(rf"(\d{{1,4}}(?:\.\d+)?) ?{_UNIT}", re.IGNORECASE)
_DURATION = re.compile(rf"(?:for )?(?:{_SPAN.pattern} ?){{1,3}}:?\s*", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DEFAULT_LIFE = timedelta(hours=4)
_LONGEST_LIFE = timedelta(days=30)
_AWAITS_ALL_CLEAR = timedelta(days=7)
"""How long after its end a notice's readers can still be sent an all-clear."""
_MOST_CHARACTERS = 500


class WrongNotice(Exception):
    """A notice can't be set as written. The text tells staff what to change."""


def live_notices(session: Session) -> Sequence[Notice]:
    live = select(Notice).where(Notice.expires_at > now()).order_by(Notice.number)
    return session.scalars(live).all()


def reaches(channel: str, turn: Turn) -> bool:
    """Returns whether a notice for that channel (empty for all) is for that turn's asker."""
    return not channel or channel in (turn.channel, turn.thread)


def notices_for(session: Session, turn: Turn) -> list[Notice]:
    return [notice for notice in live_notices(session) if reaches(notice.channel, turn)]


def has_ended_notice(session: Session, turn: Turn) -> bool:
    """Returns whether the turn's reply was led by a notice that no longer holds."""
    live = [notice.text for notice in notices_for(session, turn)]
    return any(step["name"] == NOTICE and step["note"] not in live for step in turn.steps)


def remove_notices(session: Session, which: ColumnElement[bool]) -> int:
    gone = session.scalars(delete(Notice).where(which).returning(Notice.number)).all()
    if gone:  # SQLite gives a number out again.
        session.execute(update(Turn).where(Turn.notice.in_(gone)).values(notice=None))
    return len(gone)


def life_and_text(written: str) -> tuple[timedelta, str]:
    if not (duration := _DURATION.match(written)):
        return _DEFAULT_LIFE, written
    spans = _SPAN.findall(duration[0])
    life = timedelta(seconds=sum(float(n) * _SECONDS[unit[0].lower()] for n, unit in spans))
    return life, written[duration.end() :]


def add_notice(session: Session, written: str, channel: str = "") -> Notice:
    """Stores a notice written like "2h Login is down", or raises `WrongNotice`."""
    life, text = life_and_text(written)
    if not text or not timedelta(0) < life <= _LONGEST_LIFE:
        raise WrongNotice(
            "Give a time of up to 30 days, then the text: `/deskhand notice 2h Login is down`."
        )
    if len(text) > _MOST_CHARACTERS:
        raise WrongNotice(
            f"A notice can have {_MOST_CHARACTERS} characters, and this one has {len(text)}."
        )
    remove_notices(session, Notice.expires_at <= now() - _AWAITS_ALL_CLEAR)
    same = select(Notice).where(Notice.text == text, Notice.channel == channel)
    notice = session.scalar(same) or Notice(text=text, channel=channel)
    if sum(other is not notice for other in live_notices(session)) >= MOST_NOTICES:
        raise WrongNotice(f"{MOST_NOTICES} notices are set already. Use `/deskhand notice clear`.")
    notice.expires_at = now() + life
    session.add(notice)
    session.flush()
    return notice
