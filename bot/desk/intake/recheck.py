"""Asks a platform how a thread's stored messages read now, and acts on edits and deletions."""

import logging
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.memory import Memory
from bot.desk.actions.cards import UNDER_WAY
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Refused
from bot.desk.erasure.erasure import Erasure
from bot.desk.intake.receive import masked
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.states import IS_QUEUED, IS_WATCHED
from bot.desk.turns.turns import HTTP, place_of
from bot.logs import LogOnce
from bot.records.database import Records
from bot.records.tables import ContextMessage, Proposal, Turn, now

logger = logging.getLogger(__name__)

_MOST_MESSAGES = 500
_MOST_THREADS = 10_000
_HAS_WORDS = (Turn.text != "") | (Turn.reply != "") | IS_QUEUED


@dataclass(frozen=True)
class Stored:
    """The ids of a thread's stored messages: those with turns, and those read as context."""

    place: Place
    since: datetime
    turns: set[str]
    context: set[str]


@dataclass
class Recheck:
    _records: Records
    _platforms: Platforms
    _store: Callable[[Message], Awaitable[None]]
    _erasure: Erasure

    def __post_init__(self) -> None:
        self._log = LogOnce(logger)

    async def thread(
        self, thread_key: str, before: datetime | None = None, seen: Collection[str] = ()
    ) -> None:
        """Checks the thread's messages from before then, except `seen`. Raises `Unreachable`."""
        if stored := await self._records.read(_stored, thread_key, before or now()):
            await self._compare(stored, seen, self._store)

    async def set_aside(self, platform: str, before: datetime) -> list[Stored]:
        """Lists the threads that have more words in the databases that a restore set aside."""
        found: list[Stored | None] = []

        async def read(copy: Records, _: Memory) -> None:
            thread_keys = await copy.read(_latest_thread_keys, platform, before)
            held = await self._records.read(_with_words, thread_keys.keys())
            lacking = (key for id, key in thread_keys.items() if id not in held)
            for thread_key in dict.fromkeys(lacking):
                found.append(await copy.read(_stored, thread_key, before))

        await self._erasure.with_each_copy(read)
        return [stored for stored in found if stored]

    async def thread_set_aside(self, stored: Stored) -> None:
        """Checks such a thread, without answering its edits. Raises `Unreachable`."""
        await self._compare(stored, (), lambda edited: self._erasure.follow_edit(masked(edited)))

    async def _compare(
        self, stored: Stored, seen: Collection[str], on_edit: Callable[[Message], Awaitable[None]]
    ) -> None:
        if not (ids := (stored.turns | stored.context).difference(seen)):
            return
        place = stored.place
        platform = self._platforms.platform(place.platform)
        try:
            many = len(ids) > 1
            listed = await platform.read_since(place, stored.since, _MOST_MESSAGES) if many else []
            found = {message.id: message for message in listed}
            for id in sorted(ids):
                # Missing from a list proves nothing: it may be cut short, or the message elsewhere.
                message = found.get(id) or await platform.read_message(place, id)
                if message is None:
                    await self._erasure.withdraw(place.platform, place.channel, id)
                elif message.edited_at and id in stored.turns:
                    await on_edit(message)
                elif message.edited_at:
                    await self._erasure.drop_context(masked(message))
        except Refused as refusal:
            self._log.warning(
                f"Could not look for edits and deletions in {place.channel}: {refusal}"
            )


def stored_threads(session: Session, platform: str, before: datetime) -> list[str]:
    """Lists the threads with words from before then: first those that staff may act on."""
    acted_on = (
        Turn.id.in_(select(Proposal.turn_id).where(Proposal.state.in_(UNDER_WAY)))
        | Turn.id.in_(WAITS["handoff"])
        | (Turn.draft == "open")
        | IS_WATCHED
    )
    thread_keys = (
        select(Turn.thread_key)
        .where(Turn.platform == platform, Turn.sent_at <= before, _HAS_WORDS)
        .group_by(Turn.thread_key)
        .order_by(func.count().filter(acted_on) == 0, func.max(Turn.sent_at).desc())
    )
    return list(session.scalars(thread_keys.limit(_MOST_THREADS)))


def _latest_thread_keys(session: Session, platform: str, before: datetime) -> dict[str, str]:
    """Returns the thread key of each of the latest turns with words, by the turn's id."""
    worded = select(Turn.id, Turn.thread_key).where(
        Turn.platform == platform, Turn.sent_at <= before, _HAS_WORDS
    )
    return dict(session.execute(worded.order_by(Turn.sent_at.desc()).limit(_MOST_THREADS)).all())


def _with_words(session: Session, ids: Collection[str]) -> set[str]:
    return set(session.scalars(select(Turn.id).where(Turn.id.in_(ids), _HAS_WORDS)))


def _stored(session: Session, thread_key: str, before: datetime) -> Stored | None:
    worded = select(Turn).where(
        Turn.thread_key == thread_key, Turn.platform != HTTP, Turn.sent_at <= before, _HAS_WORDS
    )
    turns = session.scalars(worded.order_by(Turn.sent_at.desc()).limit(_MOST_MESSAGES)).all()
    if not turns:
        return None
    place = place_of(turns[0])
    context = select(ContextMessage.message_id).where(ContextMessage.place == place.key)
    others = set(session.scalars(context.limit(_MOST_MESSAGES))) - {""}
    return Stored(place, turns[-1].sent_at, {turn.message_id for turn in turns}, others)
