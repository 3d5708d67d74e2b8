"""Remembers what each customer has said across threads, in LangGraph's store."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import cast

from langgraph.store.base import GetOp, Item, PutOp

from agent.memory.database import Database

SUBJECTS = ("plan", "product", "version", "system", "set-up", "role", "region", "language")
"""A customer has one fact for each, so a newer one takes the place of the older."""
QUESTION = "question"
ONLY_THEM = "only them"

_QUESTIONS = tuple(f"{QUESTION} {n}" for n in range(5))
_KEYS = (*SUBJECTS, *_QUESTIONS)


@dataclass(frozen=True)
class Customer:
    platform: str
    id: str

    @property
    def namespace(self) -> tuple[str, ...]:
        return "customers", hashlib.sha256(repr((self.platform, self.id)).encode()).hexdigest()


@dataclass(frozen=True)
class Recollection:
    subject: str
    """One of `SUBJECTS`, or `QUESTION`."""
    text: str
    """In the customer's own words."""
    said_at: str
    """ISO 8601, in UTC."""
    readers: str
    """Who could read it: empty for everyone, `ONLY_THEM`, or the id of a private place."""
    thread: str
    message: str

    @property
    def day(self) -> str:
        return self.said_at[:10]

    def as_json(self) -> dict[str, object]:
        shown = {"subject": self.subject, "text": self.text, "said_at": self.said_at}
        return shown | {"private": bool(self.readers)}


class Customers:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def recall(self, customer: Customer, readers: str) -> tuple[Recollection, ...]:
        """Returns what may be repeated before those readers, oldest first."""
        kept = (await self._read(customer)).values()
        allowed = (one for one in kept if readers == ONLY_THEM or one.readers in ("", readers))
        return tuple(sorted(allowed, key=lambda one: one.said_at))

    async def note_question(self, customer: Customer, question: Recollection) -> None:
        """Stores a question in a free place, or in place of the oldest."""
        kept = await self._read(customer)
        same = [key for key in _QUESTIONS if key in kept and kept[key].message == question.message]
        key = min(same or _QUESTIONS, key=lambda key: kept[key].said_at if key in kept else "")
        await self._write(customer, {key: question})

    async def note_facts(
        self, customer: Customer, question: Recollection, facts: Mapping[str, str]
    ) -> None:
        """Stores the facts stated in a question, unless it has been forgotten since."""
        kept = await self._read(customer)
        newer = {
            subject: replace(question, subject=subject, text=text)
            for subject, text in facts.items()
            if subject not in kept or kept[subject].said_at <= question.said_at
        }
        if newer and question in kept.values():
            await self._write(customer, newer)
            if question not in (await self._read(customer)).values():  # Erased in between.
                await self.forget(customer, [question.message])

    async def forget(self, customer: Customer, messages: Collection[str] | None = None) -> bool:
        """Erases everything, or what came from those messages. Returns whether there was any."""
        found = False
        for _ in range(2):  # The second pass gets facts that were noted during the first.
            kept = await self._read(customer)
            keys = [key for key, one in kept.items() if messages is None or one.message in messages]
            if not keys:
                break
            await self._write(customer, dict.fromkeys(keys))
            found = True
        if found:
            await self._database.scrub()
        return found

    async def _read(self, customer: Customer) -> dict[str, Recollection]:
        found = await self._database.store.abatch(GetOp(customer.namespace, key) for key in _KEYS)
        items = cast(Iterable[Item], filter(None, found))
        return {item.key: Recollection(**item.value) for item in items}

    async def _write(self, customer: Customer, new: Mapping[str, Recollection | None]) -> None:
        await self._database.store.abatch(
            PutOp(customer.namespace, key, asdict(one) if one else None) for key, one in new.items()
        )
