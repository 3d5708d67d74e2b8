"""The state and the collaborators that the nodes of a page's graph share."""

import operator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated, TypedDict

from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.runtime import Runtime

from agent.config import AgentConfig
from agent.evidence import Evidence
from agent.model.budget import Meter, ModelFailed
from agent.model.output import Draft, read_draft
from agent.pages.checks import Checked
from agent.pages.types import Brief, DraftedPage
from agent.web.engines import WebSearch
from knowledge.knowledge_base import KnowledgeBase

if TYPE_CHECKING:
    from agent.model.client import ChatModel

_PAGE_TOKENS = 4096


class PageState(TypedDict, total=False):
    topic: str
    asked: list[str]
    """Customers' messages, without their details."""
    asked_in_private: list[str]
    """Likewise, but only for an outline."""
    replies: list[Evidence]
    drawn_from: list[str]
    details: set[str]
    questions: list[str]
    """What the page must answer."""
    found: Annotated[list[list[Evidence]], operator.add]
    """For each question, best first."""
    draft: Draft
    checked: list[Checked]
    objections: list[str]
    """The reviewer's, to this draft."""
    approved: bool
    sent_back: int
    no_model: str
    """Why the model is not asked again."""
    page: DraftedPage


@dataclass(frozen=True)
class Drafting:
    brief: Brief
    knowledge: KnowledgeBase
    config: AgentConfig
    web: WebSearch | None
    model: "ChatModel | None"
    meter: Meter
    today: date = field(default_factory=lambda: datetime.now(UTC).date())

    async def ask(self, template: str, text: str) -> Draft:
        """Calls the model with these rules and this text. Raises `ModelFailed`."""
        assert self.model, "without one, the graph goes to the outline"
        company, tone = self.config.company or "a company", self.config.tone
        rules = template.format(company=company, today=self.today, tone=tone)
        messages = [
            SystemMessage(f"{rules}\n{self.config.instructions}".strip()),
            HumanMessage(text),
        ]
        completion = await self.model.complete(messages, self.meter, reply_tokens=_PAGE_TOKENS)
        reply = read_draft(completion.text, text)
        if not reply.text:
            raise ModelFailed("its reply was of no use")
        return reply


Context = Runtime[Drafting]
