"""Settles whose account a batch is, and when an account's pages may answer it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent.types import Answer
from bot.desk.accounts import accounts_named
from bot.desk.answering.batch import Batch
from bot.desk.answering.context import ContextReader
from bot.desk.chat.markup import block, inline
from bot.desk.policy import Account, Policy
from bot.desk.turns.turns import is_personal
from bot.records.database import Records
from bot.records.tables import Turn
from knowledge.knowledge_base import KnowledgeBase
from knowledge.pages import lies_in
from knowledge.scope import Scope
from knowledge.text.follow_ups import is_follow_up

_ABOUT_AN_ACCOUNT = (
    "This is no customer but a colleague, who asks about our account {names}. The private sources "
    "are its terms. We list what it asked lately under your reply, so pass over that part."
)
_TERMS_ELSEWHERE = (
    "This customer may have terms of their own, which can't be shown in this public place. Where a "
    "price or limit matters, say that theirs may differ, and that a DM to you will tell."
)
_MOST_NAMED, _LOOKED_BACK = 3, 10
_READ_TOKENS, _SHOWN_CHARACTERS = 4000, 900


@dataclass
class BatchAccounts:
    _records: Records
    _policy: Policy
    _knowledge: KnowledgeBase
    _context: ContextReader

    async def assign(self, batch: Batch) -> bool:
        """Stores the account of its channel, or else of its author's role. True if that is news."""
        lead = batch.lead
        name = self._policy.account_in(lead.channel).name or await self._by_role(lead)
        if stale := [turn.id for turn in batch.turns if turn.account != name]:
            await self._records.write(_assign, stale, name)
        return bool(stale)

    async def _by_role(self, turn: Turn) -> str:
        """Somebody with the roles of two accounts has neither's."""
        if turn.by_app or self._policy.is_staff_channel(turn.channel):
            return ""
        accounts = [a for a in self._policy.accounts.values() if turn.platform in a.groups]
        theirs = [
            a for a in accounts if await self._context.in_group(turn, a.groups[turn.platform])
        ]
        return theirs[0].name if len(theirs) == 1 else ""

    async def widen(self, batch: Batch) -> Batch:
        """Opens an account's pages to staff who name it, or to its member in a public place."""
        lead = batch.lead
        if self._policy.accounts and self._policy.is_staff_channel(lead.channel):
            return await self._for_staff(batch)
        account = self._policy.account(lead.account)
        if batch.scope.account or not account.path:
            return batch
        scope = self._policy.for_account(batch.scope, account.name)
        found = await asyncio.to_thread(self._knowledge.search, batch.text, scope=scope, limit=1)
        is_theirs = found.confident and lies_in(found.passages[0].path, account.path)
        goes_on = is_follow_up(batch.text) and await self._records.read(_was_personal, lead)
        if is_theirs or goes_on:
            return replace(batch, scope=scope, is_personal=True)
        return replace(batch, guidance=(*batch.guidance, _TERMS_ELSEWHERE))

    async def _for_staff(self, batch: Batch) -> Batch:
        lead, scope = batch.lead, replace(batch.scope, web=False)
        named = accounts_named(self._policy, batch.text)[:_MOST_NAMED]
        meant = named or await self._records.read(_named_before, self._policy, lead)
        if not (meant and await self._context.is_staff(lead, lead.author)):
            return batch
        for account in meant:
            scope = self._policy.for_account(scope, account.name)
        about = _ABOUT_AN_ACCOUNT.format(names=" and ".join(account.name for account in meant))
        # A name in a message must not bind a lookup or an action to that account.
        batch = replace(batch, scope=replace(scope, account=""), guidance=(*batch.guidance, about))
        return replace(batch, is_about_accounts=True, shows=tuple(named))


def _assign(session: Session, turn_ids: Sequence[str], account: str) -> None:
    session.execute(update(Turn).where(Turn.id.in_(turn_ids)).values(account=account))


def _was_personal(session: Session, turn: Turn) -> bool:
    """Whether the writer's last reply in the conversation went to them alone."""
    theirs = select(Turn).filter_by(conversation=turn.conversation, author=turn.author)
    last = session.scalar(theirs.where(Turn.outcome != "").order_by(Turn.sent_at.desc()).limit(1))
    return bool(last and is_personal(last))


def instead_of_unknown(answer: Answer, scope: Scope, knowledge: KnowledgeBase) -> Answer:
    """Gives staff the beginning of the accounts' pages, when no passage answers them. Blocks."""
    pages, parts = knowledge.private_pages(scope, _READ_TOKENS), []
    for path in scope.own:
        if text := "\n".join(page.text for page in pages if lies_in(page.path, path)):
            parts.append(f"{inline(path)} begins:\n{block(text, _SHOWN_CHARACTERS)}")
    body = "\n\n".join(["I found no passage that answers that.", *parts])
    return replace(answer, outcome="chat", body=body, sources=(), closest=(), closing="")


def _named_before(session: Session, policy: Policy, turn: Turn) -> list[Account]:
    """The accounts that the thread last named."""
    before = select(Turn.text).where(Turn.thread_key == turn.thread_key, Turn.outcome != "")
    texts = session.scalars(before.order_by(Turn.sent_at.desc()).limit(_LOOKED_BACK))
    return next(filter(None, (accounts_named(policy, text) for text in texts)), [])[:_MOST_NAMED]
