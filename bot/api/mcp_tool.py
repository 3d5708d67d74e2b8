"""The MCP tool `search_docs`, which gives what anyone may read and keeps nothing."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, Literal

from fastapi import HTTPException
from mcp import MCPError
from mcp.server import Server
from mcp_types import (
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    ListToolsResult,
    TextContent,
    Tool,
    ToolAnnotations,
)
from pydantic import BaseModel, Field, ValidationError

from agent.quotation import OFF_TOPIC_BELOW
from bot.api.work import Work
from bot.desk.channels.modes import PAUSED_EVERYWHERE
from bot.desk.desk import Desk
from bot.desk.policy import MESSAGE_CHARACTERS
from bot.records.database import RecordsError
from bot.records.flags import read_flag
from bot.settings.environment import Settings
from knowledge.errors import KnowledgeError
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Passage
from knowledge.scope import Scope
from knowledge.text.masking import mask_secrets
from knowledge.text.sentences import questions
from knowledge.text.words import content_words, share

_NAME = "search_docs"
_TOKENS = 3000
_SEARCH_SECONDS = 30
_KNOWS_IT, _SAME_SUBJECT = 0.75, 0.5
"""The share of a saved question's words that the caller must know, and of the query's in it."""
_ONE_WORD_FIRST = re.compile(r"\W*\w{1,8}[,.!，。]")
"""The shape of a yes or a no, in any language."""
_NOTHING = "The docs have nothing on this."
_UNSURE = "These sections are only the closest, and may not hold the answer."
_UNAVAILABLE = "The docs can't be searched just now. Try again in a moment."


class Arguments(BaseModel):
    query: str = Field(
        max_length=MESSAGE_CHARACTERS,
        pattern=r"\S",
        description="One question, an error message or a few keywords.",
    )


class Section(BaseModel):
    kind: Literal["docs", "learned"] = Field(description="A page, or an answer that staff saved.")
    path: str
    title: str
    heading: str
    url: str | None
    text: str = Field(description="In Markdown.")


class Found(BaseModel):
    note: str = Field(description="Empty if the sections probably hold the answer.")
    sections: list[Section] = Field(description="The best page first.")


class DocsTool:
    """Searches one query at a time, so that its callers leave the index free for answers."""

    def __init__(
        self, settings: Settings, desk: Desk, knowledge: KnowledgeBase, work: Work
    ) -> None:
        self._desk, self._knowledge, self._work = desk, knowledge, work
        self._passages = settings.deskhand_passages
        self._thread = ThreadPoolExecutor(1)
        self._tool = Tool(
            name=_NAME,
            description=f"Searches the public docs of {settings.deskhand_company or 'the product'} "
            "and its support team's saved answers. Returns whole sections, with links to cite.",
            input_schema=Arguments.model_json_schema(),
            output_schema=Found.model_json_schema(),
            annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
        )
        # The SDK's higher-level server also offers subscriptions, which hold a connection open.
        self.server: Server[Any] = Server(
            "deskhand",
            version=version("deskhand"),
            on_list_tools=self._list,
            on_call_tool=self._call,
        )

    async def _list(self, _context: object, _page: object) -> ListToolsResult:
        return ListToolsResult(tools=[self._tool])

    async def _call(self, _context: object, call: CallToolRequestParams) -> CallToolResult:
        if call.name != _NAME:
            raise MCPError(INVALID_PARAMS, f"The only tool is {_NAME}.")
        try:
            query = Arguments.model_validate(call.arguments).query
        except ValidationError:
            return _failure(f"Give `query` as text of 1 to {MESSAGE_CHARACTERS:,} characters.")
        try:
            found = await self._search(query)
        except (HTTPException, KnowledgeError, RecordsError, TimeoutError):
            found = None  # Their words are for the operator, and may name a private path.
        if found is None:
            return _failure(_UNAVAILABLE)
        text = TextContent(text=found.model_dump_json())
        return CallToolResult(content=[text], structured_content=found.model_dump())

    async def _search(self, query: str) -> Found | None:
        """Searches again if the settings were edited, since a page may be private now."""
        await self._work.wait_until_open()
        policy = self._desk.policy
        while True:
            revision = policy.revision
            search = asyncio.wrap_future(self._thread.submit(self._find, query, policy.scope()))
            found = await asyncio.wait_for(search, _SEARCH_SECONDS)
            await self._desk.follow_settings()
            if policy.revision == revision:
                return found

    def _find(self, query: str, scope: Scope) -> Found | None:
        """Returns None while the desk is paused or has no index. Blocks."""
        knowledge = self._knowledge
        with self._desk.records.transaction(writes=False) as session:
            if read_flag(session, PAUSED_EVERYWHERE) or not knowledge.ready:
                return None
        # Masked, because the embedder may be an outside service.
        findings = knowledge.search(mask_secrets(query), scope=scope, limit=self._passages)
        if findings.confidence < OFF_TOPIC_BELOW:
            return Found(note=_NOTHING, sections=[])
        passages = knowledge.widen(findings, scope, _TOKENS)
        sections = [_section(passage) for passage in passages if _is_clear(passage, query)]
        is_sure = findings.confident and _is_clear(findings.passages[0], query)
        return Found(note="" if is_sure else _UNSURE if sections else _NOTHING, sections=sections)


def _is_clear(passage: Passage, query: str) -> bool:
    """Without its question, a saved "Yes, if…" would seem to answer whatever was asked."""
    if passage.kind != "learned":
        return True
    question = content_words(" ".join(questions(passage.title)) or passage.title)
    answer, asked = content_words(passage.text), content_words(query)
    if _ONE_WORD_FIRST.match(passage.text):
        return share(question, answer | asked) >= _KNOWS_IT
    return share(question, answer) >= _KNOWS_IT or share(asked, question | answer) > _SAME_SUBJECT


def _section(passage: Passage) -> Section:
    section = Section.model_validate(passage, from_attributes=True)
    if section.kind == "learned":
        section.title = "Staff answer"  # Its own title is the question, often as a customer put it.
    return section


def _failure(why: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=why)], is_error=True)
