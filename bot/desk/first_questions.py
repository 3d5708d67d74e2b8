"""Chooses the questions that a platform suggests to someone who opens a DM."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from async_lru import alru_cache
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.phrases import Phrases
from bot.desk.policy import FIRST_QUESTION_CHARACTERS, FIRST_QUESTIONS, Policy
from bot.records.database import Records, RecordsError
from bot.records.tables import Turn
from knowledge.errors import KnowledgeError
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Passage
from knowledge.scope import Scope

logger = logging.getLogger(__name__)

_PAGES_TRIED = 20
_TURNS_COUNTED = 1000
_KEPT_SECONDS = 3600


@dataclass
class FirstQuestions:
    _records: Records
    _policy: Policy
    _knowledge: KnowledgeBase
    _phrases: Phrases
    _follow_settings: Callable[[], Awaitable[None]]

    def __post_init__(self) -> None:
        self._drawn = alru_cache(1, ttl=_KEPT_SECONDS)(self._draw)

    async def choose(self) -> Sequence[str]:
        """Returns the company's own, or else some that its public pages answer."""
        await self._follow_settings()
        policy = self._policy
        if (policy.dm_mode or policy.default_mode) == "off":
            return ()
        if policy.first_questions is not None:
            return policy.first_questions
        try:
            return await self._drawn(self._knowledge.generation, policy.revision)
        except (KnowledgeError, RecordsError) as failure:
            logger.warning("No first questions were suggested. %s", failure)
            return ()

    async def _draw(self, *_versions: object) -> list[str]:
        answered = self._answered(await self._records.read(_most_cited), self._policy.scope())
        return await asyncio.to_thread(lambda: list(islice(answered, FIRST_QUESTIONS)))

    def _answered(self, cited: Sequence[str], public: Scope) -> Iterator[str]:
        """Yields a question for each page, if asking it leads there: none may be a dead end."""
        knowledge = self._knowledge
        for page in knowledge.leading_pages(public, cited, _PAGES_TRIED):
            for question in self._questions_for(page):
                found = knowledge.search(question, scope=public)
                quoted = found.confident and knowledge.quote(question, found, scope=public)
                if quoted and quoted.passage.path == page[0].path:
                    yield question
                    break

    def _questions_for(self, page: Sequence[Passage]) -> list[str]:
        """Returns its first heading that is a question, and then one made from its title."""
        title = page[0].title
        headings = (title, *(passage.heading.rpartition(" > ")[2] for passage in page))
        asked = [heading for heading in headings if heading.endswith(("?", "？"))]
        made = self._phrases.say("first_question", self._knowledge.language, topic=title)
        return [each for each in (*asked[:1], made) if len(each) <= FIRST_QUESTION_CHARACTERS]


def _most_cited(session: Session) -> list[str]:
    latest = select(Turn.sources).where(Turn.outcome == "docs").order_by(Turn.sent_at.desc())
    cited = Counter(
        source["path"]
        for sources in session.scalars(latest.limit(_TURNS_COUNTED))
        for source in sources
    )
    return [path for path, _ in cited.most_common()]
