"""The agent for commands, whose messages pass no desk and so no triage."""

from collections.abc import Callable
from dataclasses import replace

from agent.agent import Agent
from agent.types import Answer, Question, Step
from bot.app import App
from bot.desk.triage.triage import Triage
from knowledge.knowledge_base import KnowledgeBase


class TerminalAgent(Agent):
    """An agent that first asks triage whether a message is thanks, as the desk does."""

    def __init__(self, agent: Agent, knowledge: KnowledgeBase, app: App) -> None:
        super().__init__(agent.resources)
        self._triage = Triage(knowledge, agent, app.policy, app.models_config.models / "triage")

    async def answer(
        self, question: Question, on_step: Callable[[Step], None] | None = None
    ) -> Answer:
        question = replace(question, is_thanks=await self._triage.is_thanks(question.text))
        return await super().answer(question, on_step)
