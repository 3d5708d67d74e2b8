"""Answers questions that come over HTTP, while the caller waits."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import uuid4
from weakref import WeakValueDictionary

from sqlalchemy.orm import Session

from agent.memory.customers import Customer
from agent.types import Answer
from bot.desk.answering.batch import Batch, batch_of
from bot.desk.answering.context import Context
from bot.desk.answering.respond import OnStep, Outdated, Responder
from bot.desk.channels.modes import PAUSED_EVERYWHERE
from bot.desk.chat.messages import Message, Place
from bot.desk.policy import Policy
from bot.desk.turns import states
from bot.desk.turns.turns import HTTP, add_turn, follow, new_turn
from bot.digest import digest
from bot.logs import current_turn
from bot.records.database import Records
from bot.records.flags import read_flag
from bot.records.tables import Turn, now
from knowledge.text.masking import mask_secrets


class Paused(Exception):
    """Staff have paused the desk everywhere."""


@dataclass(frozen=True)
class Answered:
    id: str
    answer: Answer


@dataclass
class HttpQuestions:
    _records: Records
    _policy: Policy
    _responder: Responder

    def __post_init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ask(
        self, text: str, thread: str = "", on_step: OnStep = None, *, user: str = ""
    ) -> Answered:
        """Answers with a public asker's rights. With no `user`, `forget` goes by the thread."""
        id = uuid4().hex
        current_turn.set(id)
        place = Place(HTTP, "", digest(thread) if thread else id)
        async with self._locks.setdefault(place.key, asyncio.Lock()):
            author = user or thread or id
            message = Message(place, id, author, mask_secrets(text), now(), direct=True)
            turn = await self._records.write(self._admit, message)
            while True:  # Each further round takes another edit of the settings.
                batch = await self._records.read(batch_of, self._policy, [turn])
                # The caller chose that name, so it proves nothing to a lookup.
                batch = replace(batch, asker="", thread=batch.thread if thread else "")
                batch = replace(batch, customer=Customer(HTTP, user) if user else None)
                with suppress(Outdated):
                    return Answered(id, await self._answer(batch, on_step))

    async def _answer(self, batch: Batch, on_step: OnStep) -> Answer:
        await self._responder.check_settings(batch)
        need = await self._responder.triage(batch)
        return await self._responder.respond(
            batch, need, Context(), lambda _session, turn, *_: states.show(turn), on_step
        )

    def _admit(self, session: Session, message: Message) -> Turn:
        if read_flag(session, PAUSED_EVERYWHERE):
            raise Paused("Staff have paused Deskhand everywhere.")
        follow(session, message)
        turn = new_turn(message, "asked")
        turn.id = message.id
        add_turn(session, turn)
        session.flush()
        session.refresh(turn)  # It is read outside this session, defaults and all.
        return turn
