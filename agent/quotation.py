"""Answers in a source's own words, for when no model's words can be used."""

import asyncio
from dataclasses import replace
from functools import partial

from agent.checks.verdict import judge
from agent.citations import Citation, in_markdown
from agent.evidence import Evidence
from agent.model.output import Draft
from agent.nodes.check import grounds_of
from agent.state import Run, State
from agent.threads import SIMILAR, quotable
from agent.types import Answer
from agent.web.policy import clear_match, may_concern_company, web_query
from knowledge.pages import lies_in_any

CLOSEST_PAGES = 3
OFF_TOPIC_BELOW = 0.1


async def docs_excerpt(state: State, run: Run) -> Evidence | None:
    reading = state["reading"]
    replies = [line["text"] for line in reading.history if line["role"] == "assistant"]
    quotation = await asyncio.to_thread(
        run.resources.knowledge.quote,
        reading.query,
        state["findings"],
        scope=run.question.scope,
        earlier=reading.earlier,
        replied="".join(replies[-1:]),
    )
    if not quotation:
        return None
    return replace(Evidence.from_passage(quotation.passage), text=quotation.text)


def web_excerpt(state: State) -> Evidence | None:
    question = state["reading"].asked["text"]
    if may_concern_company(question, state["findings"]):
        return None
    results = [source for source in state["sources"] if source.kind == "web"]
    return clear_match(web_query(question), results)


async def similar_thread(state: State, run: Run) -> Evidence | None:
    """Picks a thread to offer: one with a link, or with an answer in which code finds no fault."""
    for retold in await run.retold(state, SIMILAR):
        answer, reader, language = "", run.resources.judge, run.resources.knowledge.language
        if reader and run.resources.config.advice:
            answer = await run.compute(quotable, retold.answer, reader, language)
        draft = Draft("advice", answer, advice=answer)
        grounds = grounds_of(state | State(draft=draft, sources=(retold.evidence,)), run)
        verdict = await run.compute(judge, draft, grounds)
        answer = "" if verdict.faulty else answer  # What is left would point at nothing.
        if answer or retold.evidence.citation.url:
            return replace(retold.evidence, text=answer)
    return None


def closest_pages(state: State) -> tuple[Citation, ...]:
    """Returns the pages to name beside "I don't know"; none for a question that is off topic."""
    findings, pages = state["findings"], dict[str, Citation]()
    for passage in findings.passages if findings.confidence >= OFF_TOPIC_BELOW else ():
        pages.setdefault(passage.path, Evidence.from_passage(passage).citation)
    return tuple(pages.values())[:CLOSEST_PAGES]


def _block_quote(text: str) -> str:
    # Inside one, a code block would lose its form on both platforms.
    if "```" in (text := text.strip()):
        return text
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def quoted(excerpt: Evidence, state: State, run: Run) -> Answer:
    text = _block_quote(excerpt.text)
    if excerpt.kind == "thread":
        say = partial(run.resources.phrases.say, language=state["reading"].language)
        body = f"{say('unknown')}\n\n{say('similar_thread')}\n\n{text}".strip()
        return Answer("unknown", body, (excerpt.citation,), closest=closest_pages(state))
    if excerpt.kind == "web":
        return Answer("web", text, (excerpt.citation,))
    phrase = "quoted_staff" if excerpt.kind == "learned" else "quoted"
    lead = run.resources.phrases.say(phrase, state["reading"].language)
    answer = Answer("docs", f"{lead}\n\n{text}", (excerpt.citation,))
    return _with_the_other_side(answer, excerpt, state, run)


def _with_the_other_side(answer: Answer, excerpt: Evidence, state: State, run: Run) -> Answer:
    """Names the public page beside a private one, or the reverse: either may be the one meant."""
    findings, granted = state["findings"], run.question.scope.granted
    phrases, language = run.resources.phrases, state["reading"].language
    if lies_in_any(excerpt.citation.path, granted):
        public = [p for p in findings.passages[:2] if not lies_in_any(p.path, granted)]
        return replace(answer, closest=tuple(Evidence.from_passage(p).citation for p in public))
    if not findings.private or run.question.only_if_confident:  # That one may be sent to others.
        return answer
    page = in_markdown(Evidence.from_passage(findings.private[0]).citation, phrases, language)
    theirs = phrases.say("own_terms", language, page=page)
    body = f"{answer.body}\n\n{theirs}\n\n{_block_quote(findings.private_line)}"
    return replace(answer, body=body)
