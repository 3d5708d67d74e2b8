"""Reads a question's context from the platform: the thread before it, its files and its author."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.message.attachments import read_attachments
from agent.message.referent import has_subject, referents
from agent.types import Attachment, Remark
from bot.desk.answering.batch import Batch
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import File, Message
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.policy import ATTACHMENT_BYTES, ATTACHMENTS, MESSAGE_CHARACTERS
from bot.desk.turns import states
from bot.desk.turns.edits import first_id
from bot.desk.turns.forgotten import is_erased
from bot.desk.turns.turns import message_of, new_turn, place_of
from bot.digest import digest
from bot.logs import LogOnce
from bot.records.database import Records, insert_new, lock_for_transaction
from bot.records.tables import ContextMessage, Turn, now
from knowledge.text.masking import mask_secrets
from knowledge.text.vague import is_vague

logger = logging.getLogger(__name__)
T = TypeVar("T")

_EARLIER_MESSAGES = 30
_PATIENCE = timedelta(seconds=30)
"""How long a message waits for a lookup that keeps failing, before it does without."""


@dataclass(frozen=True)
class Context:
    earlier: tuple[Remark, ...] = ()
    attachments: dict[str, tuple[Attachment, ...]] = field(default_factory=dict)
    """Each question's files, by the id of its first turn."""


class ContextReader:
    """Looks things up on the platform. Its methods raise `Unreachable` to be retried."""

    def __init__(self, records: Records, platforms: Platforms) -> None:
        self._records = records
        self._platforms = platforms
        self._log = LogOnce(logger)

    async def read(self, batch: Batch, *, for_staff: bool) -> Context:
        lead = batch.lead
        attached = {
            turns[0].id: await self._attachments(lead, list(map(message_of, turns)))
            for turns in batch.questions()
        }
        if not (earlier := await self._earlier(batch)):
            return Context((), attached)
        texts, unread = await self._shared(lead, earlier)
        if is_vague(batch.text) and not attached[lead.id]:
            attached[lead.id] = unread  # The agent looks at them, or says that it couldn't.
        remarks = await self._records.write(_store_context, lead, earlier, texts, for_staff)
        return Context(tuple(remarks), attached)

    async def is_staff(self, turn: Turn, user: str) -> bool:
        """Whether the user is staff. If the lookup fails, only an aside's author is taken to be."""
        is_answer = turn.trigger == "aside" and user == turn.author
        return await self._look_up(turn, self._platforms.is_staff(turn.platform, user), is_answer)

    async def in_group(self, turn: Turn, group: str) -> bool:
        platform = self._platforms.platform(turn.platform)
        return await self._look_up(turn, platform.in_group(turn.author, group), False)

    async def _earlier(self, batch: Batch) -> list[Message]:
        lead = batch.lead
        if lead.direct or not any(turn.mentions_bot for turn in batch.turns):
            return []
        return await self._look_up(lead, self._read_thread(message_of(lead)), [])

    async def _read_thread(self, message: Message) -> list[Message]:
        platform = self._platforms.platform(message.place.platform)
        return await platform.read_thread(message, _EARLIER_MESSAGES)

    async def _shared(
        self, lead: Turn, earlier: list[Message]
    ) -> tuple[dict[str, str], tuple[Attachment, ...]]:
        """Returns the text of the thread's new files, by message, and the files that gave none."""
        with_files = [message for message in earlier if message.files]
        new = await self._records.read(_not_yet_read, lead, with_files) if with_files else []
        files = iter(await self._attachments(lead, new))
        texts, unread = {}, list[Attachment]()
        for message in new:
            own = [next(files) for _ in message.files]
            texts[message.id] = (await asyncio.to_thread(read_attachments, own, False)).text
            unread += [] if texts[message.id] else own
        return texts, tuple(unread)

    async def _attachments(self, lead: Turn, messages: list[Message]) -> tuple[Attachment, ...]:
        files = [(message, file) for message in messages for file in message.files]
        attachments = []
        for count, (message, file) in enumerate(files):
            content = None
            if count < ATTACHMENTS and file.size <= ATTACHMENT_BYTES:
                content = await self._look_up(lead, self._download(message, file), None)
            attachments.append(Attachment(file.name, file.media_type, content))
        return tuple(attachments)

    async def _download(self, message: Message, file: File) -> bytes | None:
        platform = self._platforms.platform(message.place.platform)
        return await platform.download(message, file, ATTACHMENT_BYTES)

    async def _look_up(self, turn: Turn, lookup: Awaitable[T], fallback: T) -> T:
        try:
            return await lookup
        except Unreachable as failure:
            if now() - turn.sent_at + timedelta(seconds=failure.retry_after) < _PATIENCE:
                raise
            self._log.warning(f"Went on without a lookup on {turn.platform}: {failure}")
        except Refused as refusal:
            self._log.warning(f"Went on without a lookup on {turn.platform}: {refusal}")
        except Exception:
            logger.exception("Went on without a lookup on %s", turn.platform)
        return fallback


def _not_yet_read(session: Session, lead: Turn, messages: list[Message]) -> list[Message]:
    """Returns, newest first, those not erased, answered or read for an earlier mention."""
    answered = session.scalars(
        select(Turn).where(Turn.thread_key == lead.thread_key, Turn.outcome != "")
    ).all()
    return [
        message
        for message in reversed(messages)
        if not is_erased(session, message)
        and not any(
            turn.message_id == message.id or (turn.mentions_bot and turn.sent_at > message.sent_at)
            for turn in answered
        )
    ]


def _as_remark(message: Message, asker: str, attached: str) -> Remark:
    text, by_asker = mask_secrets(message.text[:MESSAGE_CHARACTERS]), message.author == asker
    return Remark(first_id(message), "user", text, by_asker, attached)


def _store_context(
    session: Session, lead: Turn, thread: list[Message], attached: dict[str, str], for_staff: bool
) -> list[Remark]:
    """Stores the thread's earlier messages, and returns those that may be remembered."""
    place = place_of(lead)
    lock_for_transaction(session, "forget")
    earlier = [message for message in thread if not is_erased(session, message)]
    remarks = [_as_remark(each, lead.author, attached.get(each.id, "")) for each in earlier]
    if earlier and (is_vague(lead.text) or for_staff):
        # "Can you answer this?" tells staff nothing, so the thread's question joins the turn.
        texts = (f"{message.text}\n{attached.get(message.id, '')}".strip() for message in earlier)
        said = {n: text for n, text in enumerate(texts) if has_subject(text)}
        own = {n for n in said if earlier[n].author == lead.author}
        number = next(iter(referents(said, own)), 0)
        meant, remark = earlier[number], remarks[number]
        if session.get(Turn, remark.id) is None:
            question = new_turn(replace(meant, place=place, text=remark.text), "unasked")
            session.add(question)
            states.merge(question, lead)
    worded = select(Turn.message_id).where(Turn.thread_key == lead.thread_key, Turn.text != "")
    stored = set(session.scalars(worded))
    for message, remark in zip(earlier, remarks, strict=True):
        first = session.get(ContextMessage, remark.id)
        is_shared = first and first.place != place.key  # On Discord, by two chains of replies.
        insert_new(
            session,
            ContextMessage,
            id=remark.id + digest(place.key) if is_shared else remark.id,
            place=place.key,
            author=message.posted_for or message.author,
            message_id=message.id,
            edited_at=message.edited_at,
            text="" if message.id in stored else remark.text,
            heard_at=lead.sent_at,
        )
    return remarks
