"""Decides whether a message, or an edit of one, needs a turn of its own."""

from datetime import timedelta

from sqlalchemy.orm import Session

from bot.desk.chat.messages import Message
from bot.desk.turns.edits import changes, first_id, is_news, stored_versions, version_id
from bot.records.tables import Turn, now

_STALE = timedelta(days=1)


def new_turn_id(session: Session, message: Message) -> str:
    """The id for the message's turn; empty if this version of it needs none."""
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
        is_later = message.edited_at > latest.sent_at or latest.sent_at == message.sent_at
        return id if message.text and is_later and latest.trigger != "aside" else ""
    return id if changes(versions, message) else ""
