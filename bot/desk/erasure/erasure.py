"""Erases a message, a person, or whatever is past the retention period."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from sqlalchemy import ColumnElement, delete, false, func, select
from sqlalchemy.orm import Session

from agent.memory import Memory
from agent.memory.customers import Customer
from bot.desk.actions.voiding import drop_old_fingerprints
from bot.desk.chat.markup import counted
from bot.desk.chat.messages import Message, Place
from bot.desk.erasure.blanking import blank
from bot.desk.erasure.copies import in_each_copy
from bot.desk.erasure.edited import reword, reword_memory
from bot.desk.erasure.quotes import follow_edited_reply
from bot.desk.handoffs.cards import ErasedBecause
from bot.desk.past import erasing as past
from bot.desk.pending import mark_done
from bot.desk.triage.recent import RecentPosts
from bot.desk.turns.edits import first_id, outdated_versions, was_heard_before
from bot.desk.turns.forgotten import note_forgotten
from bot.desk.turns.resolutions import WAITS, keep_resolutions
from bot.desk.turns.turns import place_of, thread_key_of, turn_id, versions_of
from bot.records.database import Records, lock_for_transaction
from bot.records.jobs import subjects
from bot.records.personal import erase_person, erase_rows_before
from bot.records.scrubbing import Scrubber, note_deletion
from bot.records.tables import ContextMessage, Outgoing, Turn, Vote, now

_AT_A_TIME = 100
_MOST_ROUNDS = 10_000
_SCRUB_TRIES, _SCRUB_PAUSE = 60, 0.5
_WHEN_READ = "Something is still reading the database, so `serve` will clear its log afterwards."
_WHEN_QUIET = "`serve` will clear the database's free space at a quiet moment."


@dataclass(frozen=True)
class Erased:
    messages: int = 0
    threads: int = 0
    """Whose memory and queued work went."""
    cached_answers: int = 0
    votes: int = 0
    lingers: tuple[str, ...] = ()
    """Where copies may still be, each as a sentence."""
    open_handoffs: int = 0
    """They stay with staff, without the words."""

    def __str__(self) -> str:
        return (
            f"Erased {counted(self.messages, 'message')} with replies and queued work, "
            f"the memory of {counted(self.threads, 'thread')}, "
            f"{counted(self.cached_answers, 'cached answer')} and {counted(self.votes, 'vote')}. "
            "Anonymous totals and the answers that staff saved are kept."
            + f" Our team still has {counted(self.open_handoffs, 'open hand-off')}, without the "
            "words or a name, and can reply while one is open."
            * bool(self.open_handoffs)
            + "".join(f" {sentence}" for sentence in self.lingers)
        )


@dataclass
class Erasure:
    _records: Records
    _memory: Memory
    _data: Path | None = None
    """The data folder, in which a restore or a move may have left older databases."""
    _recent: RecentPosts = field(default_factory=RecentPosts)
    _is_copy: bool = False

    def __post_init__(self) -> None:
        self._scrubber = Scrubber(self._records, unused=self._is_copy)
        self._copies = asyncio.Lock()

    async def forget(
        self, user: str, request: str = "", *, by_themselves: bool = False, at: str = ""
    ) -> Erased:
        """Erases all that is stored about a person, given by their id or a mention of them.

        `request` is the id of the action that asked for it. `at` is when it was first done: a
        restore would take a later time for another request.
        """
        at = at or now().isoformat()
        user = re.sub(r"^<?@!?|(\|.*)?>$", "", user.strip())
        user = user.lower() if "@" in user else user  # As a help desk's export gives it.
        if not user:
            return Erased()
        self._recent.forget(lambda post: user in (post.author, post.posted_for))
        votes = await self._records.write(_unname, user, at)
        posts = await self._records.write(past.forget_posts, user)
        # What a form posted for them has the form as its author.
        forms = await self._records.read(_context_from, user)
        theirs = (Turn.author == user) | Turn.id.in_(forms)
        heard = ContextMessage.author == user
        still_open = await self._records.read(_open_handoffs, theirs)
        messages, threads, cached = await self._erase(theirs, heard, "forgotten", not by_themselves)
        unopened = await self._in_copies(lambda copy: copy.forget(user, by_themselves=True, at=at))
        lingers = [f"The old databases in {it} can't be opened: delete them." for it in unopened]
        await self._records.write(_forgotten, request)
        lingers += await self._scrub_patiently()
        return Erased(messages + posts, threads, cached, votes, tuple(lingers), still_open)

    async def withdraw(self, platform: str, channel: str, message_id: str) -> None:
        id = turn_id(platform, channel, message_id)
        self._recent.forget(lambda post: (post.id, post.place.channel) == (message_id, channel))
        await self._erase(versions_of(id), _context_as(id), "deleted")
        await self._delete_past(Place(platform, channel), message_id)
        await self._in_copies(lambda copy: copy.withdraw(platform, channel, message_id))

    async def withdraw_thread(self, place: Place) -> None:
        self._recent.forget(lambda post: post.place == place)
        await self._erase(
            Turn.thread_key == thread_key_of(place), ContextMessage.place == place.key, "deleted"
        )
        await self._delete_past(place)
        await self._in_copies(lambda copy: copy.withdraw_thread(place))

    async def erase_messages(self, turns: Sequence[str], context: Sequence[str] = ()) -> None:
        """Erases turns and context messages by the ids of their rows."""
        await self._erase(Turn.id.in_(turns), ContextMessage.id.in_([*turns, *context]), "deleted")

    async def follow_edit(self, message: Message) -> None:
        """Applies an edit, already masked, to other threads' context and the older databases."""
        await self.drop_context(message)
        await self._in_copies(lambda copy: copy.reword(message))

    async def drop_context(self, edited: Message) -> None:
        """Takes its earlier version out of histories, and of threads that read it as context."""
        if await self._records.read(past.has_posts, edited.place, edited.id):
            await self._records.write(past.follow_edit, edited)
        if stale := await self._records.read(_stale_context, edited):
            await self._erase(
                false(), ContextMessage.id.in_(stale), "edited", new_words=edited.text
            )

    async def reword(self, edited: Message) -> None:
        """Applies an edit to records that nobody is answering from."""
        for turn in await self._records.write(_reword, edited):
            await reword_memory(self._records, self._memory, turn)
        await self.drop_context(edited)

    async def expire(self, days: int) -> None:
        before = now() - timedelta(days=days)
        await self._erase(Turn.sent_at < before, false(), "expired", tell=True)
        await self._records.write(_drop_old_rows, before)
        await self._scrubber.empty_logs()
        await self._in_copies(lambda copy: copy.expire(days))

    async def scrub(self) -> None:
        await self._scrubber.scrub()

    async def with_each_copy(
        self, work: Callable[[Records, Memory], Awaitable[object]]
    ) -> list[str]:
        """Opens the older databases in turn. Returns the folders that can't be opened, by name."""
        if self._data is None:
            return []
        async with self._copies:
            return await in_each_copy(self._data, work, has_moved=self._records.shared)

    async def _delete_past(self, place: Place, message_id: str = "") -> None:
        if await self._records.read(past.has_posts, place, message_id):
            await self._records.write(past.delete_posts, place, message_id)

    async def _scrub_patiently(self) -> list[str]:
        for _ in range(_SCRUB_TRIES):
            if await self._scrubber.scrub():
                return [_WHEN_QUIET] * self._scrubber.waits_for_quiet
            await asyncio.sleep(_SCRUB_PAUSE)
        return [_WHEN_READ]

    async def _in_copies(self, work: Callable[["Erasure"], Awaitable[object]]) -> list[str]:
        async def in_copy(records: Records, memory: Memory) -> None:
            await work(copy := Erasure(records, memory, _is_copy=True))
            for place in await records.read(_to_amend):  # No worker runs on a copy.
                await memory.forget(place)
            await copy.scrub()

        return await self.with_each_copy(in_copy)

    async def _erase(
        self,
        turns: ColumnElement[bool],
        context: ColumnElement[bool],
        why: ErasedBecause | Literal["edited"],
        tell: bool = False,
        new_words: str = "",
    ) -> tuple[int, int, int]:
        """`tell` is whether the turns' authors need telling that their proposals have ended."""
        messages, threads, cache_keys = 0, set[str](), set[str]()
        for _ in range(_MOST_ROUNDS):
            found, heard = await self._records.read(_find, turns, context)
            if not found and not heard:
                break
            places = {each.place for each in heard}
            places |= {place_of(turn).key for turn in found if turn.trigger != "aside"}
            keys = {turn.cache_key for turn in found if turn.cache_key}
            # Memory goes first, while the rows that lead to it would survive a crash, and again
            # afterwards, in case a turn in work wrote to it in between.
            await self._drop_memory(found, places, keys)
            ids = [turn.id for turn in found]
            await self._records.write(blank, ids, heard, places, why, tell, new_words)
            await self._drop_memory(found, places, set())
            messages += len(found)
            threads |= places
            cache_keys |= keys
        return messages, len(threads), len(cache_keys)

    async def _drop_memory(
        self, turns: Sequence[Turn], places: set[str], cache_keys: set[str]
    ) -> None:
        for customer in {Customer(turn.platform, turn.author) for turn in turns}:
            await self._memory.customers.forget(customer, {turn.id for turn in turns})
        for key in cache_keys:
            await self._memory.evict(key)
        for place in places:
            await self._memory.forget(place)


def _context_from(session: Session, user: str) -> Sequence[str]:
    return session.scalars(select(ContextMessage.id).where(ContextMessage.author == user)).all()


def _to_amend(session: Session) -> set[str]:
    stale = session.scalars(select(Turn).where(Turn.id.in_(subjects("amend"))))
    return {place_of(turn).key for turn in stale}


def _open_handoffs(session: Session, turns: ColumnElement[bool]) -> int:
    theirs = select(func.count()).where(turns, Turn.id.in_(WAITS["handoff"]))
    return session.scalar(theirs) or 0


def _context_as(id: str) -> ColumnElement[bool]:
    return ContextMessage.id.between(id, f"{id}z")


def _stale_context(session: Session, edited: Message) -> list[str]:
    """Not where the message is a turn too, since memory gets a turn's new words."""
    id = first_id(edited)
    turn = session.get(Turn, id)
    own = place_of(turn).key if turn and turn.text else ""

    def is_older(heard: ContextMessage) -> bool:
        # Only their words tell two of Slack's edits in one second apart.
        has_lost_words = heard.edited_at == edited.edited_at and heard.text not in edited.text
        return has_lost_words or was_heard_before(heard, edited.edited_at)

    return [
        heard.id
        for heard in session.scalars(select(ContextMessage).where(_context_as(id)))
        if (heard.place != own or heard.text) and is_older(heard)
    ]


def _reword(session: Session, edited: Message) -> Sequence[Turn]:
    if versions := outdated_versions(session, edited):
        reword(session, versions, edited, is_read_again=False)
    else:
        follow_edited_reply(session, edited)
    return versions


def _find(
    session: Session, turns: ColumnElement[bool], context: ColumnElement[bool]
) -> tuple[Sequence[Turn], Sequence[ContextMessage]]:
    found = session.scalars(select(Turn).where(turns, ~Turn.erased).limit(_AT_A_TIME)).all()
    return found, session.scalars(select(ContextMessage).where(context).limit(_AT_A_TIME)).all()


def _forgotten(session: Session, request: str) -> None:
    if request:
        mark_done(session, request)  # It names the person, so it has to go before the scrubbing.
    note_deletion(session)


def _unname(session: Session, user: str, at: str) -> int:
    lock_for_transaction(session, "forget")
    note_forgotten(session, user, at)
    voted_on = session.scalars(select(Vote.turn_id).where(Vote.voter == user)).all()
    own = select(Turn.id).where(Turn.author == user, Turn.id.in_(voted_on))
    keep_resolutions(session, session.scalars(own).all())
    erase_person(session, user)
    return len(voted_on)


def _drop_old_rows(session: Session, before: datetime) -> None:
    session.execute(delete(Outgoing).where(~Outgoing.pending, Outgoing.written_at < before))
    erase_rows_before(session, before)
    drop_old_fingerprints(session, before)
