"""Takes in a platform's messages, one at a time for each thread."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.background import Background
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import File, Message
from bot.desk.erasure.edited import reword
from bot.desk.erasure.erasure import Erasure
from bot.desk.erasure.quotes import follow_edited_reply
from bot.desk.intake.admit import Intake
from bot.desk.intake.pane_threads import PaneThreads
from bot.desk.policy import MESSAGE_CHARACTERS
from bot.desk.triage.recent import RecentPosts
from bot.desk.turns.edits import first_id, outdated_versions, stored_versions, version_id
from bot.desk.turns.forgotten import is_erased
from bot.desk.turns.turns import thread_key_of
from bot.records.database import Records, lock_for_transaction
from bot.records.jobs import find_job
from bot.records.scrubbing import note_deletion
from bot.records.tables import Turn
from knowledge.text.masking import mask_secrets

_MOST_SIGNS_OF_LIFE = 500
_REMEMBERED_QUESTIONS = 500
_RUSH_MESSAGES = 4
_LONGEST_RUSH = 2.0


@dataclass
class Receiver:
    _records: Records
    _platforms: Platforms
    _intake: Intake
    _recent: RecentPosts
    _erasure: Erasure

    def __post_init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._pane = PaneThreads(self._records, self._platforms)
        self._signs = Background(_MOST_SIGNS_OF_LIFE)
        self._questions: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED_QUESTIONS)
        self._storing = 0
        self._calm = asyncio.Event()
        self._calm.set()

    async def store(self, message: Message) -> None:
        # Taken before the first await, so that a thread's messages are stored as they arrived.
        thread = self._locks.setdefault(message.place.key, asyncio.Lock())
        # One person's flood then has one place in the database's queue, and others pass it.
        author = self._locks.setdefault(message.author, asyncio.Lock())
        async with thread, author:
            # Slack sends each mention twice, and the repeat needs no transaction.
            question = (message.place.key, message.id)
            if question in self._questions and not message.edited_at:
                return
            message = await self._pane.placed(message)
            if is_answered := await self._admit(message):
                self._questions.append(question)
        # An edit renames its thread even if it gets no reply, or the old words would stay.
        is_named = message.direct and message.starts_thread and (is_answered or message.edited_at)
        if is_named and not self._signs.full:
            self._signs.start(self._pane.name(masked(message)))
        if is_answered and not self._signs.full:
            self._signs.start(self._show_working(message))

    async def store_history(self, messages: Sequence[Message]) -> None:
        """Stores the new and edited ones among messages that were read from history.

        Most are stored already, and a transaction for each would hold up every answer.
        """
        stored = await self._records.read(_stored, messages) if messages else {}
        for message in messages:
            if stored.get(message.id):  # It was erased, and must not come back as context.
                continue
            if message.id in stored and not message.edited_at:
                self._note(message)
                await asyncio.sleep(0)
            else:
                await self.store(message)

    async def after_rush(self) -> None:
        """Waits until a burst of messages is stored, since answering slows acknowledgements."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_RUSH):
                await self._calm.wait()

    async def _admit(self, message: Message) -> bool:
        too_long = len(message.text) > MESSAGE_CHARACTERS
        message = self._note(message)
        self._storing += 1
        if self._storing > _RUSH_MESSAGES:
            self._calm.clear()
        try:
            is_answered = await self._records.write_urgently(self._take_in, message, too_long)
        finally:
            self._storing -= 1
            if self._storing <= 1:
                self._calm.set()
        if message.edited_at:
            await self._erasure.follow_edit(message)
        return is_answered

    def _take_in(self, session: Session, message: Message, too_long: bool) -> bool:
        if not message.edited_at:
            return self._intake.admit(session, message, too_long=too_long)
        lock_for_transaction(session, thread_key_of(message.place))
        outdated = outdated_versions(session, message)
        versions = stored_versions(session, message)
        was_passed_over = versions and not any(turn.text or turn.erased for turn in versions)
        is_answered = self._intake.admit(session, message, too_long=too_long)
        if outdated:
            is_read_again = bool(find_job(session, "answer", version_id(message)))
            reword(session, outdated, message, is_read_again=is_read_again)
        elif was_passed_over:
            note_deletion(session)  # Its words were dropped, but the log may still hold them.
            follow_edited_reply(session, message)
        return is_answered

    def _note(self, message: Message) -> Message:
        """Masks the message, notes it among the recent posts, and returns it."""
        message = masked(message)
        if not (message.direct or message.mentions_bot):
            self._recent.note(message)
        return message

    async def _show_working(self, message: Message) -> None:
        await self.after_rush()
        await self._platforms.platform(message.place.platform).show_working(message)


def _stored(session: Session, messages: Sequence[Message]) -> dict[str, bool]:
    """Returns, by the id of each message that has a turn or was erased, whether it was erased."""
    ids = {first_id(message): message.id for message in messages}
    found = session.execute(select(Turn.id, Turn.erased).where(Turn.id.in_(ids)))
    stored = {ids[id]: erased for id, erased in found}
    # After a restore, a forgotten person's message may have no turn.
    return stored | {m.id: True for m in messages if m.id not in stored and is_erased(session, m)}


def masked(message: Message) -> Message:
    """Returns the message as it may be stored: without secrets, and cut to the longest allowed."""
    return replace(
        message,
        text=mask_secrets(message.text[:MESSAGE_CHARACTERS]),
        linked=mask_secrets(message.linked[:MESSAGE_CHARACTERS]),
        files=tuple(map(_masked_file, message.files)),
    )


def _masked_file(file: File) -> File:
    name = mask_secrets(file.name)
    return replace(file, name=name, url=file.url if name == file.name else "")  # It has the name.
