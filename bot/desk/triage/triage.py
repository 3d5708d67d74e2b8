"""Decides by meaning what a message needs: an answer, a person, urgent attention or nothing."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from agent.agent import Agent
from agent.message.intents import is_greeting
from agent.message.needs import Opinion, ask_need
from agent.model.output import ReportKind
from bot.desk.chat.markup import inline
from bot.desk.policy import Policy
from bot.desk.triage.conversation import AMID_TALK, Said, context_log_odds
from bot.desk.triage.labels import URGENT, WISHES
from bot.desk.triage.model import TriageModel, TriageModels
from bot.desk.triage.reactions import (
    Reaction,
    Taken,
    Thanks,
    is_worded_like_thanks,
    judge_reaction,
    may_be_thanks,
    thanks_in,
)
from bot.desk.triage.reading import Reading, opening, prose, read
from bot.desk.triage.reports import A_REPORT, SURELY_A_REPORT, likeliest_report
from bot.desk.triage.topics import named_topic
from knowledge.errors import KnowledgeError
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.language import language_of
from knowledge.text.sentences import sentences

__all__ = ["Need", "Said", "Triage"]

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Scores, by the classifier.
_NEEDS_STAFF = 0.31
_NEEDS_STAFF_IF_TALK = 0.55
_DOUBTFUL_STAFF = (0.15, 0.65)
_DOUBTFUL_REQUEST = (-1.5, 1.5)
_WANTS_IT_DONE = -1.0
# Closeness in meaning.
_RAISES_TOPIC = 0.55
_FITS_ROUTE = 0.33
_NAMES_ROUTE = 0.5
"""Bare words lie closer together than sentences do: "outage" fits "billing" by the lower bar."""
_SAME_SUBJECT = 0.38
_FITS_ACTION = 0.33


@dataclass(frozen=True)
class Need:
    kind: Literal["answer", "person", "nothing", "urgent"]
    reason: str = ""
    """For a staff card; empty unless a person is needed."""
    label: str = ""
    """`person`, or a key of `URGENT`; empty unless a person is needed."""
    topic: str = ""
    """The hand-off topic that it raises. That makes a question's kind `person`."""
    is_thanks: bool = False
    """It only thanks, acknowledges, says goodbye or says that it is solved. It needs no search."""
    is_grateful: bool = False
    """It `is_thanks`, and is more than an "ok", a goodbye or a promise to try."""
    reaction: Reaction = ""
    """How the writer took a reply. What is `solved` asks nothing more; `rejected` is a request."""
    credits_the_reply: bool = False
    """Clear words or the model make sure that it was the reply which solved it."""
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class _Verdict:
    label: str
    topic: str = ""
    is_doubtful: bool = False


class Triage:
    """Sorts messages by what they need. No method raises when the embedder or the model fails."""

    def __init__(
        self, knowledge: KnowledgeBase, agent: Agent, policy: Policy, cache_folder: Path
    ) -> None:
        self._agent = agent
        self._policy = policy
        self._models = TriageModels(knowledge, policy.examples, cache_folder)

    def reconfigure(self) -> None:
        self._models.learn_from(self._policy.examples)

    async def prepare(self) -> None:
        await self._with_model(
            lambda model: (model.needs, model.reactions, model.wishes, model.reports)
        )

    async def need(
        self,
        text: str,
        *,
        addressed: bool,
        before: Sequence[Said] = (),
        use_model: bool,
        after_a_reply: bool = False,
    ) -> Need:
        """Returns what a message needs: never nothing, if `addressed`. `before` is oldest first."""
        thanks = await self._with_model(partial(thanks_in, text))
        verdict = await self._with_model(
            lambda model: self._judge(prose(text), addressed, before, thanks, model)
        )
        taken = Taken()
        if after_a_reply:
            taken = await self._with_model(lambda model: judge_reaction(prose(text), model, thanks))
        opinion = Opinion()
        is_doubtful = verdict.is_doubtful or taken.is_doubtful
        if use_model and is_doubtful and (chat := self._agent.resources.model):
            earlier = [] if addressed else [(said.same_author, said.text) for said in before]
            opinion = await ask_need(chat, text, earlier, self._policy.examples, after_a_reply)
        label, said = verdict.label, opinion.label.removesuffix("_alone")
        # A rejection says nothing against a wish for a person, and a sure verdict stands.
        if verdict.is_doubtful and said and (said != "rejected" or (addressed and label in URGENT)):
            label = {"solved": "nothing", "rejected": "answer"}.get(said, said)
        need = replace(
            _need("answer" if addressed and label == "nothing" else label, verdict.topic),
            credits_the_reply=opinion.label == "solved",
            model_calls=opinion.model_calls,
            input_tokens=opinion.input_tokens,
            output_tokens=opinion.output_tokens,
        )
        agrees = said in ("", "nothing", "solved")
        return _reacting(need, taken.settled_by(said), thanks if agrees else None)

    async def is_thanks(self, text: str) -> bool:
        """Returns whether it is only thanks, for a caller that has not waited for `prepare`.

        Cheap tests come first, so that an ordinary question waits for no examples to be embedded.
        """
        if not (may_be_thanks(text) and await asyncio.to_thread(is_worded_like_thanks, text)):
            return False
        return bool(await self._with_model(partial(thanks_in, text)))

    async def asks_for_action(self, text: str, descriptions: Sequence[str]) -> bool:
        """Returns whether it wants a described thing done, not explained. True in doubt."""

        def match(model: TriageModel) -> bool:
            pieces = read(prose(text), model).pieces
            odds = model.wishes.judge(pieces, model.embed(pieces)).odds[:, WISHES.index("do")]
            if odds.max() < _WANTS_IT_DONE:
                return False
            return not model.knowledge or bool(_closest(pieces, descriptions, _FITS_ACTION, model))

        return bool(descriptions and text.strip()) and await self._with_model(match)

    async def report_in(self, text: str, *, is_answered: bool) -> ReportKind:
        """Returns whether it reports a bug or a wish. If the docs had an answer, only when sure."""
        kind, odds = await self._with_model(partial(likeliest_report, prose(text)))
        return kind if odds >= (SURELY_A_REPORT if is_answered else A_REPORT) else ""

    async def topic_of(self, text: str, topics: Sequence[str], label: str = "") -> str:
        """Returns the closest topic that fits a text with that label, or an empty string."""
        # By loose likeness, "account takeover" would take every complaint about an account.
        subjects = [topic for topic in topics if topic.replace(" ", "_") not in URGENT]

        def route(model: TriageModel) -> str:
            words = prose(text)
            urgency = URGENT.get(label)
            return (
                named_topic(words, topics)
                or (urgency and _closest([urgency.subject], topics, _NAMES_ROUTE, model))
                or _closest(read(words, model).pieces, subjects, _FITS_ROUTE, model)
            )

        return await self._with_model(route) if topics and text.strip() else ""

    async def notices_about(self, text: str, notices: Sequence[str]) -> list[str]:
        def match(model: TriageModel) -> list[str]:
            reading = read(prose(text), model)
            # "We are on it" in a second sentence dilutes the subject, so the first is tried alone.
            subjects = [next(iter(sentences(notice)), notice) for notice in notices]
            both = model.closeness(reading.pieces[:1], [*notices, *subjects])
            return [
                notice
                for notice, close in zip(notices, both.reshape(2, -1).max(axis=0), strict=True)
                if close >= _SAME_SUBJECT or reading.is_general_outage
            ]

        return await self._with_model(match) if notices and text.strip() else []

    async def alike(self, text: str, others: Sequence[str]) -> list[int]:
        """Returns the places of the reports that are about the same outage as this one."""

        def match(model: TriageModel) -> list[int]:
            this, *rest = (read(prose(report), model) for report in (text, *others))
            close = model.closeness(this.pieces[:1], [other.pieces[0] for other in rest])
            return [
                place
                for place, other in enumerate(rest)
                if (close[place] >= _SAME_SUBJECT and _is_legible(text, model))
                or _one_covers_the_other(this, other)
            ]

        return await self._with_model(match) if others and text.strip() else []

    async def _with_model(self, work: Callable[[TriageModel], T]) -> T:
        def attempt() -> T:
            try:
                return work(self._models.current())
            except KnowledgeError as error:
                logger.warning("A message is judged by its spelling alone: %s", error)
                return work(self._models.by_spelling)

        return await asyncio.to_thread(attempt)

    def _judge(
        self,
        words: str,
        addressed: bool,
        before: Sequence[Said],
        thanks: Thanks | None,
        model: TriageModel,
    ) -> _Verdict:
        if (thanks and thanks.is_clear) or is_greeting(words) or not any(map(str.isalpha, words)):
            return _Verdict("answer" if addressed else "nothing")
        reading = read(words, model)
        topics = self._policy.handoff_topics
        topic = named_topic(words, topics) or _closest(reading.pieces, topics, _RAISES_TOPIC, model)
        is_doubtful = _DOUBTFUL_STAFF[0] < reading.staff < _DOUBTFUL_STAFF[1]
        lean = 0.0 if addressed else context_log_odds(words, before, model)
        is_talk = not addressed and (lean < AMID_TALK or reading.asks < 0)
        if reading.staff >= (_NEEDS_STAFF_IF_TALK if is_talk else _NEEDS_STAFF):
            return _Verdict(reading.label, topic, is_doubtful or not _is_legible(words, model))
        if addressed:
            return _Verdict("answer", topic, is_doubtful)
        request = reading.asks + lean
        is_doubtful |= _DOUBTFUL_REQUEST[0] < request < _DOUBTFUL_REQUEST[1]
        if request >= 0 and not thanks:
            return _Verdict("answer", topic, is_doubtful)
        # Most examples are English, so silence in another language is never certain.
        return _Verdict("nothing", topic, is_doubtful or language_of(opening(words)) != "en")


def _is_legible(text: str, model: TriageModel) -> bool:
    """The embedder of English docs finds any two texts in another language alike."""
    is_english_only = model.knowledge and model.knowledge.language == "en"
    return not is_english_only or language_of(opening(text)) == "en"


def _need(label: str, topic: str) -> Need:
    if label == "nothing":
        return Need("nothing")
    if label in URGENT:
        return Need("urgent", URGENT[label].reason, label, topic)
    if label == "person":
        return Need("person", "asked for a person", label, topic)
    if topic:
        return Need("person", f"raised the topic {inline(topic)}", "person", topic)
    return Need("answer")


def _reacting(need: Need, reaction: Reaction, thanks: Thanks | None) -> Need:
    if reaction == "rejected":
        kind = "answer" if need.kind == "nothing" else need.kind
        return replace(need, kind=kind, reaction=reaction)
    if need.label or not (reaction or thanks):
        return need
    return replace(
        need,
        reaction=reaction,
        is_thanks=True,
        is_grateful=bool(thanks and thanks.is_grateful),
        credits_the_reply=need.credits_the_reply or bool(thanks and thanks.credits_the_reply),
    )


def _closest(pieces: Sequence[str], topics: Sequence[str], least: float, model: TriageModel) -> str:
    if not topics:
        return ""
    close = model.closeness(pieces, topics)
    return topics[int(close.argmax())] if close.max() >= least else ""


def _one_covers_the_other(one: Reading, other: Reading) -> bool:
    """A report that names nothing, as in "it's all down", goes with any other."""
    return any(
        general.is_general_outage and report.label == "outage" and report.staff >= _NEEDS_STAFF
        for general, report in ((one, other), (other, one))
    )
