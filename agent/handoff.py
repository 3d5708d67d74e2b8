"""Writes a hand-off's summary for staff, and a reply that they may send."""

import re
from dataclasses import dataclass, replace

from agent import prompts
from agent.checks.verdict import judge
from agent.model.budget import ModelFailed
from agent.model.output import read_draft
from agent.nodes.check import grounds_of
from agent.nodes.read import read
from agent.nodes.retrieve import retrieve, shown
from agent.state import Run, State

_PART = re.compile(r"(?i)[*#]* ?\b(?:summary|suggested(?: reply)?)\**:\**")


@dataclass(frozen=True)
class Summary:
    text: str = ""
    suggested_reply: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


async def summarise(run: Run) -> Summary:
    if not (model := run.model(State())):
        return Summary()
    run = replace(run, question=replace(run.question, use_cache=False))
    state = await read(State(), run)
    state |= await retrieve(state, run)
    if state["next"] == "long post":  # A summary is not worth a call to reword it.
        state |= await shown(state, run, state["findings"])
    task = prompts.SUMMARY.format(language=run.resources.knowledge.language)
    try:
        asking = prompts.messages(state, run, state["sources"], task)
        written = read_draft((await model.complete(asking, run.meter)).text).text
    except ModelFailed:
        return Summary()
    _, summary, suggested, *_ = *_PART.split(written, 2), "", ""
    state["draft"] = read_draft(suggested)
    # Staff are its review, but they can't be asked to know an invented link from a real one.
    verdict = await run.compute(judge, state["draft"], grounds_of(state, run))
    text = verdict.without(verdict.faulty, "")
    return Summary(summary.strip(), text, run.meter.input_tokens, run.meter.output_tokens)
