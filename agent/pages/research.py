"""The nodes that gather customers' questions, plan a page and find its sources."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import TypedDict

from agent.citations import Citation
from agent.evidence import Evidence
from agent.model.budget import ModelFailed
from agent.pages import prompts
from agent.pages.state import Context, Drafting, PageState
from agent.pages.types import Exchange
from agent.private_pages import not_public, repeats_private_page
from agent.web.engines import SearchFailed
from agent.web.policy import web_query
from agent.web.subject import is_company_business
from knowledge.encoders.embedder import closeness_of
from knowledge.text.details import CONTACT, LEFT_OUT, LINK, REFERENCE, details_in, redact, without
from knowledge.text.names import people_in, with_their_parts
from knowledge.text.sentences import questions, sentences
from knowledge.text.words import content_words

MOST_QUESTIONS = 6
_MOST_EXCHANGES = 12
_MOST_REPLIES = 6
_MOST_DETAILS = 40
_SAID_CHARACTERS = 1500
_QUESTION_CHARACTERS = 300
_ON_TOPIC = 0.45
_ASKERS_OF_A_SUBJECT = 3
_PASSAGES, _TOKENS = 3, 900
"""For each question."""
_SOURCE_CHARACTERS = 20_000
"""So that seven calls stay within the meter's tokens."""
_STAFF_REPLY = Citation("learned", None, "A reply from staff to a customer", None)
_PLANNED = re.compile(r"(?im)^[\W\d]*(?:Q\d*\W*?[:：]\W*?(\w.*)|(\w.*[?？])\W*$)")
_PRIVATE = re.compile(r"(?im)^\W*PRIVATE\W*?:[ *]*(.*)")


class Assigned(TypedDict):
    question: str
    may_use_web: bool


def gather(state: PageState, runtime: Context) -> PageState:
    """Collects questions and replies without customers' details. LangGraph runs it in a thread."""
    run = runtime.context
    brief, knowledge = run.brief, run.knowledge
    exchanges = sorted(
        [*brief.asked, *_on_topic(run)], key=lambda each: (each.is_private, not each.replies)
    )[:_MOST_EXCHANGES]
    in_public = [each for each in exchanges if not each.is_private]
    asked, in_private = _questions(in_public), _questions(exchanges[len(in_public) :])
    replied = dict.fromkeys(text[:_SAID_CHARACTERS] for each in in_public for text in each.replies)
    replies = [*filter(None, brief.chosen.split("\n\n")), *list(replied)[:_MOST_REPLIES]]
    details = with_their_parts(brief.people).union(
        *map(details_in, asked + in_private), *map(_details_in_reply, replies)
    )
    details = not_public(details, knowledge, brief.scope)

    def public(texts: Sequence[str]) -> list[str]:
        clean = (redact(text, details) for text in texts)
        return [t for t in clean if not repeats_private_page(t, knowledge, brief.scope)]

    return PageState(
        topic=redact(brief.topic, details),
        asked=public(asked),
        asked_in_private=public(in_private),
        replies=[Evidence(_STAFF_REPLY, text) for text in public(replies)],
        drawn_from=[each.id for each in exchanges],
        details=details,
        sent_back=0,
    )


def _details_in_reply(reply: str) -> set[str]:
    """Staff's links are what a page needs, unless they lead to one customer's order or account."""
    links = {link for link in details_in(reply, [LINK]) if re.search(r"[?]|\d{4}", link)}
    return details_in(reply, [CONTACT, REFERENCE]) | links


def _questions(exchanges: Sequence[Exchange]) -> list[str]:
    return list(dict.fromkeys(each.question[:_SAID_CHARACTERS] for each in exchanges))


def _on_topic(run: Drafting) -> list[Exchange]:
    """The nearest first."""
    brief = run.brief
    own = [brief.topic] * bool(brief.topic) + [each.question for each in brief.asked[:5]]
    if not (own and brief.others):
        return []
    texts = [*own, *(each.question for each in brief.others)]
    vectors = run.knowledge.embed([text[:_QUESTION_CHARACTERS] for text in texts])
    floor = run.knowledge.unrelated_cosine()
    closeness = closeness_of((vectors[len(own) :] @ vectors[: len(own)].T).max(axis=1), floor)
    return [brief.others[n] for n in (-closeness).argsort() if closeness[n] >= _ON_TOPIC]


async def plan(state: PageState, runtime: Context) -> PageState:
    run = runtime.context
    has_subject = state["topic"] or state["asked"]
    if not (has_subject or state["asked_in_private"]):
        return PageState(questions=[], no_model="the questions are about private pages")
    why = "no model is set up" if run.brief.use_model else "today's budget is spent"
    if run.model and not has_subject:
        why = "every question was asked in private"
    elif run.model:
        try:
            material = prompts.material(state["topic"], state["asked"], state["replies"])
            planned = await run.ask(prompts.PLAN, material)
            return await asyncio.to_thread(_read_plan, planned.text, state, run)
        except ModelFailed as failure:
            why = f"the model failed: {failure}"
    everything = state | PageState(asked=[*state["asked"], *state["asked_in_private"]])
    return await asyncio.to_thread(_as_they_asked, everything, run) | PageState(no_model=why)


def _read_plan(text: str, state: PageState, run: Drafting) -> PageState:
    planned = [marked or bare for marked, bare in _PLANNED.findall(_PRIVATE.sub("", text))]
    if not planned:
        return _as_they_asked(state, run)
    said = "\n".join([*state["asked"], *(reply.text for reply in state["replies"])]).casefold()
    listed = (part.strip(" .\"'*") for line in _PRIVATE.findall(text) for part in line.split(";"))
    named = [part for part in listed if part.casefold() in said][:_MOST_DETAILS]
    return _planned(planned, with_their_parts(named), state, run)


def _as_they_asked(state: PageState, run: Drafting) -> PageState:
    said = [*state["asked"], *(reply.text for reply in state["replies"])]
    # What many questions name is their subject.
    named = {
        name
        for text in said
        for name in people_in(text)
        if sum(name in other for other in state["asked"]) < _ASKERS_OF_A_SUBJECT
    }
    # People tell their own story in the sentences around the question.
    asked = [" ".join(questions(text) or sentences(text)) for text in state["asked"]]
    return _planned(asked or [state["topic"]], with_their_parts(named), state, run)


def _planned(planned: list[str], names: set[str], state: PageState, run: Drafting) -> PageState:
    names = {name for name in names if name.casefold() not in state["topic"].casefold()}
    details = state["details"] | not_public(names, run.knowledge, run.brief.scope)
    scrub = partial(without, details)
    general = dict.fromkeys(scrub(text).strip(" *")[:_QUESTION_CHARACTERS] for text in planned)
    return PageState(
        questions=list(general)[:MOST_QUESTIONS],
        asked=list(map(scrub, state["asked"])),
        replies=[Evidence(reply.citation, scrub(reply.text)) for reply in state["replies"]],
        details=details,
    )


async def research(state: Assigned, runtime: Context) -> PageState:
    """Searches the docs and saved answers for one question, and the web if they fall short."""
    run, question = runtime.context, state["question"]
    knowledge, scope = run.knowledge, run.brief.scope
    findings = await asyncio.to_thread(knowledge.search, question, scope=scope, limit=_PASSAGES)
    passages = await asyncio.to_thread(knowledge.widen, findings, scope, _TOKENS)
    # One that was widened to several sections has their headings in its text.
    passages = tuple(replace(p, heading="") if "\n## " in p.text else p for p in passages)
    found = list(map(Evidence.from_passage, passages))
    query = web_query(question.replace(LEFT_OUT, " "))
    if (
        run.web
        and state["may_use_web"]
        and not findings.confident
        and content_words(query)
        and not await asyncio.to_thread(
            is_company_business, question, run.config.company, knowledge
        )
        and not await asyncio.to_thread(repeats_private_page, query, knowledge, scope)
    ):
        with suppress(SearchFailed):  # The point then stays open.
            found[1:1] = (await run.web.search(query, run.meter.seconds_left))[:_PASSAGES]
    return PageState(found=[found])


def sources_of(state: PageState) -> tuple[Evidence, ...]:
    """Picks the sources that fit the prompt, every question's best before any second best."""
    ranked = (source for rank in zip_longest(*state["found"]) for source in rank if source)
    kept: list[Evidence] = []
    room = _SOURCE_CHARACTERS
    for source in [*state["replies"], *ranked]:
        # Two questions often lead to the same page, by different headings.
        if len(source.text) <= room and not any(source.text in other.text for other in kept):
            kept.append(source)
            room -= len(source.text)
    return tuple(kept)
