"""Remembers what a customer said in one thread for the next, if the company has turned that on."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.memory.customers import ONLY_THEM, QUESTION, Customer, Customers, Recollection
from agent.message.referent import has_subject
from bot.desk.channels.audience import private_place
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control, job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import shorten
from bot.desk.chat.messages import Place
from bot.desk.handoffs.cards import refresh_card, show_recollections
from bot.desk.handoffs.sent import sent_by_dm
from bot.desk.policy import Policy
from bot.desk.turns.spend import add_spend, spend_reached
from bot.desk.turns.turns import HTTP, find_turn, place_of
from bot.records.database import Records
from bot.records.jobs import add_job, one_of
from bot.records.scrubbing import note_deletion
from bot.records.tables import Handoff, Job, Turn

RECALLED = "customer memory"
"""The step that marks a reply which was written with the customer's memory in view."""

_QUESTION_CHARACTERS = 300
_SEARCHED_FOR_FACTS = 2000
_MOST_ATTEMPTS = 3
_READ_AT_ONCE = 4
_MOST_SENT, _SENT_CHARACTERS = 3, 1000
_PEOPLE, _SHARED = 20, 8
"""An account's memory is that of its latest people, and holds their latest questions."""


@dataclass
class CustomerMemory:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _customers: Customers
    _agent: Agent

    async def recall(self, customer: Customer | None, turn: Turn) -> tuple[Recollection, ...]:
        """What everyone who can read this turn's reply could have read before."""
        is_dm = turn.direct and turn.platform != HTTP  # An API caller's threads stay apart.
        kept = set(await self._records.read(_sent_here, turn) if is_dm else ())
        if customer and self._policy.remembers(turn.account):
            kept |= {*await self._their_own(customer, turn), *await self._the_accounts(turn)}
        return tuple(sorted(kept, key=lambda one: (one.said_at, one.subject)))

    async def _their_own(self, customer: Customer, turn: Turn) -> Sequence[Recollection]:
        readers = await self._visibility(turn)
        kept = await self._customers.recall(customer, readers)
        if readers == ONLY_THEM:
            return kept
        # A channel that was public then may be private now, or shared with another company.
        now = await asyncio.gather(*map(self._readers_now, kept))
        # Its guests can't read the company's public channels.
        is_shared = readers and await self._platforms.platform(turn.platform).is_shared(
            turn.channel
        )
        allowed = [readers] if is_shared else ["", readers]
        # A channel may have passed from one account to another.
        here = self._policy.account_in(turn.channel).name
        theirs = await self._records.read(_accounts_of, [one.message for one in kept])
        return [
            one
            for one, who in zip(kept, now, strict=True)
            if who in allowed and (not who or theirs.get(one.message, "") in ("", here))
        ]

    async def _the_accounts(self, turn: Turn) -> Sequence[Recollection]:
        """What the account's people said in its channels. It is stored, and erased, as theirs."""
        account = self._policy.account(turn.account)
        if not (account.shared_memory and (turn.direct or turn.channel in account.channels)):
            return []
        people = await self._records.read(_latest_people, account.name)
        kept = [one for person in people for one in await self.everything(person)]
        theirs = await self._records.read(_accounts_of, [one.message for one in kept])
        said = (one for one in kept if theirs.get(one.message) == account.name)
        shared = [one for one in said if one.readers in account.channels]
        shared.sort(key=lambda one: one.said_at)
        facts = {one.subject: one for one in shared if one.subject != QUESTION}
        return [*facts.values(), *[one for one in shared if one.subject == QUESTION][-_SHARED:]]

    async def _readers_now(self, said: Recollection) -> str:
        return await private_place(self._policy, self._platforms, Place.from_key(said.thread))

    async def note(self, customer: Customer | None, turn: Turn) -> None:
        """Comes after the reply is stored."""
        if not (customer and self._policy.remembers(turn.account) and has_subject(turn.text)):
            return
        stored = await self._records.read(find_turn, turn.id)
        if stored and stored.outcome == "chat":
            return
        question = Recollection(
            QUESTION,
            shorten(turn.text, _QUESTION_CHARACTERS),
            turn.sent_at.isoformat(timespec="microseconds"),
            await self._visibility(turn),
            place_of(turn).key,
            turn.id,
        )
        await self._customers.note_question(customer, question)
        if not await self._records.write(_read_later, turn.id):  # It was erased meanwhile.
            await self._customers.forget(customer, [turn.id])

    async def _visibility(self, turn: Turn) -> str:
        if turn.direct:
            return ONLY_THEM
        return await private_place(self._policy, self._platforms, place_of(turn))

    @job("facts")
    async def note_facts(self, job: Job) -> None:
        """Has the model note what the customer said of themselves in a remembered question."""
        turn = await self._records.read(find_turn, job.subject)
        is_spent = await self._records.read(spend_reached, self._policy.limits)
        if turn is None or is_spent or job.attempts > _MOST_ATTEMPTS:
            return
        customer = Customer(turn.platform, turn.author)
        kept = (one for one in await self.everything(customer) if one.subject == QUESTION)
        if (question := next((one for one in kept if one.message == turn.id), None)) is None:
            return
        stated = await self._agent.facts_in(turn.text[:_SEARCHED_FOR_FACTS])
        await self._customers.note_facts(customer, question, stated.facts)
        if stated.input_tokens or stated.output_tokens:
            await self._records.write(add_spend, self._policy.limits, stated)

    @Control(
        "subcommand",
        "memory",
        "See or clear what is remembered about you",
        who="anyone",
        argument="empty, or: clear",
    )
    @Control("button", "memory", who="anyone")
    async def memory(self, action: Action) -> Note:
        customer = Customer(action.place.platform, action.actor)
        if action.text.casefold() == "clear":
            await self.clear(customer)
            return Note("I have cleared what I remembered about you from thread to thread.")
        if action.text:
            return Note("Type `/deskhand memory` to see your own, or `/deskhand memory clear`.")
        if shown := show_recollections(await self.everything(customer)):
            return Note(f"**What I remember**\n{shown}\n\n`/deskhand memory clear` clears it.")
        return Note("I remember nothing about you from thread to thread.")

    async def everything(self, customer: Customer) -> tuple[Recollection, ...]:
        return await self._customers.recall(customer, ONLY_THEM)

    async def clear(self, customer: Customer) -> None:
        await self._customers.forget(customer)
        await self._records.write(clear_memory_on_cards, [customer.id])
        await self._records.write(note_deletion)


def _accounts_of(session: Session, turn_ids: Sequence[str]) -> dict[str, str]:
    found = select(Turn.id, Turn.account).where(Turn.id.in_(turn_ids), ~Turn.erased)
    return dict(session.execute(found).all())


def _latest_people(session: Session, account: str) -> list[Customer]:
    asked = Turn.account == account, Turn.outcome != "", ~Turn.erased
    people = select(Turn.platform, Turn.author).where(*asked).group_by(Turn.platform, Turn.author)
    latest = people.order_by(func.max(Turn.sent_at).desc()).limit(_PEOPLE)
    return [Customer(*person) for person in session.execute(latest)]


def sharing_memory(turns: Collection[Turn]) -> ColumnElement[bool]:
    """Matches the turns whose replies may have been written with the memory of these in view."""
    accounts = {turn.account for turn in turns} - {""}
    return Turn.author.in_({turn.author for turn in turns}) | Turn.account.in_(accounts)


def _read_later(session: Session, turn_id: str) -> bool:
    if turn := find_turn(session, turn_id):
        add_job(session, "facts", turn_id, key=one_of(_READ_AT_ONCE, "facts", turn.author))
    return turn is not None


def has_recalled(turn: Turn) -> bool:
    """Whether its reply was written with the customer's memory in view."""
    return any(step["name"] == RECALLED for step in turn.steps)


def clear_memory_on_cards(
    session: Session, authors: Collection[str], *, refresh: bool = True
) -> None:
    theirs = select(Handoff).join(Turn, Turn.id == Handoff.turn_id).where(Turn.author.in_(authors))
    for handoff in session.scalars(theirs.where(Handoff.remembered != "")).all():
        handoff.remembered = ""
        if refresh:
            refresh_card(session, handoff.card)


def _sent_here(session: Session, dm: Turn) -> list[Recollection]:
    """A thread's memory lacks what else was sent to its DM, which they may be answering."""
    recalled = partial(
        Recollection, "we wrote to them here", readers=ONLY_THEM, thread="", message=""
    )
    return [
        recalled(shorten(text, _SENT_CHARACTERS), at.isoformat())
        for at, text in sent_by_dm(session, dm)[-_MOST_SENT:]
    ]
