"""Puts a stored question to today's index, as its asker may see it. Never calls a model."""

import asyncio
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.types import Answer, Question
from bot.desk.channels.modes import scope_of
from bot.desk.policy import Policy
from bot.desk.turns.open_parts import open_question
from bot.digest import digest
from bot.records.database import Records
from bot.records.tables import Turn
from knowledge.knowledge_base import KnowledgeBase
from knowledge.scope import Scope

_EARLIER_TURNS = 2


def answer_digest(answer: Answer) -> str:
    return digest(answer.text) if answer.outcome == "docs" else ""


@dataclass
class Replayer:
    _records: Records
    policy: Policy
    _knowledge: KnowledgeBase
    _agent: Agent

    async def quotation(self, turn: Turn) -> Answer:
        """Returns the docs' own words, which carry nothing of one asker's to another."""
        text, _, scope = await self._records.read(self._asked, turn)
        scope = replace(scope, web=False, tools=frozenset())
        question = Question(turn.id, "", text, scope, use_model=False, only_if_confident=True)
        return await self._agent.answer(question)

    async def pages(self, turn: Turn, limit: int, reader: Turn | None = None) -> tuple[str, ...]:
        """Returns the pages that the question finds, for its asker or as if `reader` had asked."""
        text, earlier, scope = await self._records.read(self._asked, turn)
        if reader:
            earlier, scope = [], await self._records.read(scope_of, self.policy, reader)
        findings = await asyncio.to_thread(
            self._knowledge.search, text, scope=scope, earlier=earlier, limit=limit
        )
        return findings.pages

    def _asked(self, session: Session, turn: Turn) -> tuple[str, list[str], Scope]:
        """The question, those before it in its thread, and what its asker may see."""
        before = select(Turn.text).where(
            Turn.thread_key == turn.thread_key, Turn.sent_at < turn.sent_at, Turn.text != ""
        )
        earlier = session.scalars(before.order_by(Turn.sent_at.desc()).limit(_EARLIER_TURNS)).all()
        return (
            open_question(session, turn),
            list(earlier)[::-1],
            scope_of(session, self.policy, turn),
        )
