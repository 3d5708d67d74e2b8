"""Draws a short list with buttons, and keeps one post of it up to date in the staff channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from bot.desk.chat.actions import Note
from bot.desk.chat.messages import Button, Place
from bot.desk.replies import outbox
from bot.digest import digest
from bot.records.database import lock_for_transaction
from bot.records.flags import read_flag, set_flag
from bot.records.tables import now

MOST_ITEMS = 10
_MOST_BUTTONS = 15
_CHARACTERS = 1750
"""With the heading, it is one Discord message. A second would land far below the first."""
_SCROLLED_AWAY = timedelta(hours=1)


@dataclass(frozen=True)
class Item:
    text: str
    buttons: tuple[Button, ...] = ()
    quotes: tuple[str, ...] = ()
    """The turns whose words it shows."""


@dataclass(frozen=True)
class ShortList:
    name: str
    """Begins its post's key."""
    heading: str
    when_empty: str
    items: Sequence[Item]
    """The first few, most pressing first."""
    count: int

    @property
    def shown(self) -> Sequence[Item]:
        items = list(self.items[:MOST_ITEMS])
        while len(items) > 1 and (
            sum(len(item.text) + 1 for item in items) > _CHARACTERS
            or sum(len(item.buttons) for item in items) > _MOST_BUTTONS
        ):
            items.pop()
        return items

    @property
    def text(self) -> str:
        if not (shown := self.shown):
            return self.when_empty
        more = [f"\n… and {self.count - len(shown):,} more"] * (self.count > len(shown))
        return "\n".join([self.heading, *(item.text for item in shown), *more])

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(button for item in self.shown for button in item.buttons)

    @property
    def note(self) -> Note:
        return Note(self.text, buttons=self.buttons)

    def note_quotes(self, session: Session, post: str) -> None:
        outbox.note_quoted(session, post, [id for item in self.shown for id in item.quotes])


def lock_list(session: Session, name: str) -> None:
    """Comes before reading a list's items, so that a replica never draws an older state."""
    lock_for_transaction(session, _flag(name))


def has_post(session: Session, name: str) -> bool:
    return bool(read_flag(session, _flag(name)))


def show_list(session: Session, listed: ShortList, news_for: Place | None = None) -> None:
    """Redraws the list's post in place, if it has one.

    With `news_for`, it is posted in that channel if it has none, or if that is too far up to be
    noticed. An empty list is left behind, so that its next item begins a new post.
    """
    key, _, drawn = read_flag(session, _flag(listed.name)).partition(" ")
    post, moment = outbox.find_outgoing(session, key), int(now().timestamp() * 1e6)
    is_old = not post or (moment - int(key.partition(":")[2])) / 1e6 > _SCROLLED_AWAY.seconds
    drawing = digest(listed.text, *(button.id for button in listed.buttons))
    outbox.drop_quotes(session, key)
    if news_for and is_old and listed.items:
        outbox.revise(session, key, "")  # A post with no text is deleted.
        key = f"{listed.name}:{moment}"
        outbox.say(session, key, news_for, listed.text, listed.buttons, is_card=True)
    elif post is None:
        return
    elif drawing != drawn:
        outbox.revise(session, key, listed.text, listed.buttons)
    listed.note_quotes(session, key)
    set_flag(session, _flag(listed.name), f"{key} {drawing}" if listed.items else "")


def remove_list(session: Session, name: str) -> bool:
    """Deletes the list's post. Returns whether it had one."""
    key = read_flag(session, _flag(name)).partition(" ")[0]
    outbox.revise(session, key, "")
    outbox.drop_quotes(session, key)
    return set_flag(session, _flag(name), "")


def _flag(name: str) -> str:
    return f"list:{name}"
