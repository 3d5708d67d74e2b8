"""Turns what a person answered in a thread into a suggested answer."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.message.intents import is_greeting
from agent.suggestions import Pair, Weighed, weigh
from bot.desk.chat.actions import FIELD_CHARACTERS
from bot.desk.chat.controls import job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import shorten
from bot.desk.chat.platform import Refused
from bot.desk.learning.answered import Answered, Reply, last_answered
from bot.desk.learning.comparing import compare_with_pages, repeat_of
from bot.desk.learning.listing import (
    open_groups,
    show_suggestions,
    sources_of,
)
from bot.desk.learning.worth import Worth
from bot.desk.past.channel import own_words
from bot.desk.policy import Policy
from bot.desk.replies.outbox import drop_quotes, note_quoted
from bot.desk.saved_answers.saving import EVERYONE, QUESTION_CHARACTERS
from bot.desk.turns.spend import consult_for
from bot.desk.turns.turns import find_turn
from bot.logs import LogOnce
from bot.records.database import Records
from bot.records.tables import Job, SuggestedAnswer
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Passage
from knowledge.text.anonymous import anonymous
from knowledge.text.details import EMAIL, LEFT_OUT, LINK
from knowledge.text.sentences import questions, sentences

logger = logging.getLogger(__name__)

_READ_CHARACTERS = 2 * FIELD_CHARACTERS
_PASSAGES = 4
_ADDRESSES = 5
_STAND_IN = 0xE100
"""The first of some private-use characters, which the cleaning passes over."""
_COMPARED = 300
_CHECKED_AGAIN = 50
_ADDRESS = re.compile(rf"\A(?P<hello>[\w ]{{0,20}}?)[ ,]*(?:{re.escape(LEFT_OUT)} ?)+[,.!:]\s+")
_SIGNED = re.compile(rf"(?<=[.!?\n])[ \n–—-]{{0,4}}{re.escape(LEFT_OUT)}\s*\Z")


@dataclass
class Suggester:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _knowledge: KnowledgeBase
    _agent: Agent

    def __post_init__(self) -> None:
        self._worth = Worth(self._knowledge)
        self._log = LogOnce(logger)

    @job("suggest answer")
    async def suggest(self, job: Job) -> float | None:
        if not (answered := await self._records.read(_not_yet_weighed, job.subject)):
            return None
        suggested = await self._suggestion(answered)
        if suggested.state == "open":
            others = await self._records.read(_others, suggested)
            if first := await asyncio.to_thread(repeat_of, self._knowledge, suggested, others):
                suggested.same, suggested.state = first.same, first.state
        is_stored = await self._records.write(self._store, job.subject, answered, suggested)
        return None if is_stored else 0.0

    async def compare_again(self) -> None:
        """Drops what a page or a saved answer has come to say, and marks what one contradicts."""
        for first, *_ in (await self._records.read(open_groups))[:_CHECKED_AGAIN]:
            pair = Pair(first.question, first.answer)
            weighed = compare_with_pages(pair, await self._passages(pair, first.audience))
            if weighed.is_known or (weighed.contradicts and not first.contradicts):
                await self._records.write(_note_compared, first.same, weighed)

    async def _suggestion(self, answered: Answered) -> SuggestedAnswer:
        place, replies = answered.place, answered.replies
        suggested = SuggestedAnswer(
            turn_id=answered.turn_id, version=answered.version, same=answered.version, state="none"
        )
        if not any(texts := [await self._words(answered, reply) for reply in replies]):
            return suggested
        is_typed = any(reply.message_id for reply in replies)
        by_staff = not replies[-1].message_id or await self._platforms.is_staff(
            place.platform, replies[-1].author
        )
        said = await self._cleaned(answered, list(filter(None, texts)), by_staff)
        audience = await self._audience(answered)
        weighed = await self._weigh(answered, said, audience)
        if pair := weighed.pair:
            suggested.state = "known" if weighed.is_known else "open"
            suggested.question, suggested.answer = _short(pair.question), pair.answer
            suggested.audience, suggested.by_staff = audience, by_staff
            suggested.contradicts = weighed.contradicts
            suggested.is_typed = is_typed
        return suggested

    async def _words(self, answered: Answered, reply: Reply) -> str:
        if not reply.message_id:
            return reply.text
        platform = self._platforms.platform(answered.place.platform)
        try:
            message = await platform.read_message(answered.place, reply.message_id)
        except Refused as refusal:
            self._log.warning(f"A reply can't be read, so it is not suggested: {refusal}")
            return ""
        return own_words(message) if message else ""

    async def _cleaned(self, answered: Answered, replies: list[str], by_staff: bool) -> Pair:
        platform = self._platforms.platform(answered.place.platform)
        people = [
            name for id in answered.people for name in (id, *await platform.names_of_user(id))
        ]
        texts = [text[:_READ_CHARACTERS] for text in (answered.question, *replies)]
        links = LINK.findall("\n".join(texts[1:])) if by_staff else []
        cleaned = await asyncio.to_thread(self._anonymous, texts, people, links)
        question, *answer = map(_without_name_marks, cleaned)
        return Pair(question, "\n\n".join(answer)[:_READ_CHARACTERS])

    def _anonymous(self, texts: list[str], people: list[str], links: list[str]) -> list[str]:
        """Keeps the e-mail addresses that a public page gives, which are the company's own."""
        written = list(dict.fromkeys(EMAIL.findall("\n".join(texts[1:]))))[:_ADDRESSES]
        ours = {a: chr(_STAND_IN + n) for n, a in enumerate(filter(self._is_published, written))}
        masked = [EMAIL.sub(lambda found: ours.get(found[0], found[0]), text) for text in texts]
        cleaned = anonymous(masked, people, links, self._knowledge.is_public)
        return [text.translate({ord(mark): a for a, mark in ours.items()}) for text in cleaned]

    def _is_published(self, address: str) -> bool:
        found = self._knowledge.search(address, scope=self._policy.scope()).passages
        return any(address.lower() in EMAIL.findall(passage.text.lower()) for passage in found)

    async def _audience(self, answered: Answered) -> str:
        """Those who could read it where it was said; empty if no channel is that narrow."""
        place = answered.place
        platform = self._platforms.platform(place.platform)
        private = await platform.visibility(place.channel, place.thread)
        if answered.is_for_one or private not in ("", place.channel):
            return ""
        is_private = private or self._policy.is_private(place.channel)
        return place.channel if is_private else EVERYONE

    async def _weigh(self, answered: Answered, said: Pair, audience: str) -> Weighed:
        """By the model or, if it gives no usable verdict, without it."""
        passages, limits = await self._passages(said, audience), self._policy.limits
        work = partial(weigh, said, passages)
        if weighed := await consult_for(answered.turn_id, work, self._agent, self._records, limits):
            return weighed
        if not (answer := await asyncio.to_thread(self._worth.general_part, said.answer)):
            return Weighed(None)
        return compare_with_pages(replace(said, answer=answer), passages)

    async def _passages(self, pair: Pair, audience: str) -> Sequence[Passage]:
        """The closest that its audience may see."""
        scope = self._policy.scope("" if audience == EVERYONE else audience)
        queries = pair.question, pair.answer
        found = [
            await asyncio.to_thread(self._knowledge.search, query, scope=scope, limit=_PASSAGES)
            for query in queries
        ]
        passages = (passage for findings in found for passage in findings.passages)
        return list({(passage.path, passage.text): passage for passage in passages}.values())

    def _store(
        self, session: Session, conversation: str, answered: Answered, suggested: SuggestedAnswer
    ) -> bool:
        """False if the thread has changed since it was read."""
        is_there = all(find_turn(session, id) for id in sorted(set(answered.turn_ids)))
        current = last_answered(session, conversation)
        if not (is_there and current and current.version == answered.version):
            return False
        decided = select(SuggestedAnswer.state).filter_by(same=suggested.same)
        suggested.state = session.scalar(decided.limit(1)) or suggested.state
        old = session.scalar(select(SuggestedAnswer).filter_by(turn_id=answered.turn_id))
        if old and suggested.answer and _words_of(old) == _words_of(suggested):
            old.version = answered.version  # As after a "you're welcome". Its buttons still work.
        else:
            session.execute(delete(SuggestedAnswer).filter_by(turn_id=answered.turn_id))
            session.add(suggested)
        drop_quotes(session, sources_of(answered.turn_id))
        note_quoted(session, sources_of(answered.turn_id), answered.turn_ids)
        show_suggestions(session, self._policy.staff_channel if suggested.state == "open" else None)
        return True


def _not_yet_weighed(session: Session, conversation: str) -> Answered | None:
    if (answered := last_answered(session, conversation)) is None:
        return None
    stored = select(SuggestedAnswer.version).filter_by(turn_id=answered.turn_id)
    return None if session.scalar(stored) == answered.version else answered


def _words_of(suggested: SuggestedAnswer) -> tuple[str, ...]:
    return suggested.question, suggested.answer, suggested.audience


def _others(session: Session, suggested: SuggestedAnswer) -> Sequence[SuggestedAnswer]:
    """Those that it may repeat. Its own earlier version counts only once staff have decided it."""
    others = select(SuggestedAnswer).where(
        SuggestedAnswer.audience == suggested.audience,
        SuggestedAnswer.state.in_(("open", "saved", "dismissed")),
        (SuggestedAnswer.turn_id != suggested.turn_id) | (SuggestedAnswer.state != "open"),
    )
    return session.scalars(others.order_by(SuggestedAnswer.number.desc()).limit(_COMPARED)).all()


def _note_compared(session: Session, same: str, weighed: Weighed) -> None:
    for each in session.scalars(select(SuggestedAnswer).filter_by(same=same, state="open")):
        each.state = "known" if weighed.is_known else "open"
        each.contradicts = weighed.contradicts
    show_suggestions(session)


def _without_name_marks(text: str) -> str:
    """Drops an opening such as "Hi (…),", and a last "(…)": what is left of names."""
    text = _SIGNED.sub("", text)
    found = _ADDRESS.match(text)
    is_address = found and (not found["hello"] or is_greeting(found["hello"]))
    rest = (text[found.end() :] if found and is_address else text).strip()
    return rest[0].upper() + rest[1:] if is_address and re.match(r"[a-z]+\b[ ,']", rest) else rest


def _short(question: str) -> str:
    """On one line, as the list shows it, without what its asker told of themselves."""
    if asking := questions(question):
        is_long = len(question) > QUESTION_CHARACTERS
        kept = (s for s in sentences(question) if s in asking or not (is_long or LEFT_OUT in s))
        question = " ".join(kept)
    return shorten(" ".join(question.replace("`", "'").split()), QUESTION_CHARACTERS)
