"""Answers in a source's own words, for when no model's words can be used."""

import asyncio
from dataclasses import replace

from agent.evidence import Evidence
from agent.state import Run, State
from agent.types import Answer
from agent.web.policy import clear_match, may_concern_company, web_query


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


def quoted(excerpt: Evidence, state: State, run: Run) -> Answer:
    # Inside a block quote, a code block would lose its form on both platforms.
    text = excerpt.text.strip()
    if "```" not in text:
        text = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
    if excerpt.kind == "web":
        return Answer("web", text, (excerpt.citation,))
    phrase = "quoted_staff" if excerpt.kind == "learned" else "quoted"
    lead = run.resources.phrases.say(phrase, state["reading"].language)
    return Answer("docs", f"{lead}\n\n{text}", (excerpt.citation,))
