"""Words an action's result for the customer: a draft, the review and the checks, as ever."""

import re
from dataclasses import replace

from agent import prompts
from agent.citations import Citation
from agent.evidence import Evidence
from agent.model.budget import ModelFailed
from agent.model.output import read_draft
from agent.nodes.check import check
from agent.nodes.polish import polish
from agent.nodes.read import read
from agent.nodes.verify import verify
from agent.state import Run, State
from agent.types import Answer
from knowledge.results import Findings

_FIGURE_CODE_OR_LINK = re.compile(
    r"https?://\S*[\w/]|(?a:[\w-]*\d[\w-]*)|(?a:\b[A-Z][A-Z_-]{3,}\b)"
)


async def word_result(run: Run, action: str, result: str) -> State:
    """Words the result. It goes out as it stands unless the draft passes and loses nothing."""
    source = Evidence(Citation("tool", None, action, None), result)
    state = await read(State(), run)
    state.pop("reply", None)
    state |= State(findings=Findings((), (), 1.0), sources=(source,))
    body = await _checked_draft(state, run)
    if not body or any(fact not in body for fact in _FIGURE_CODE_OR_LINK.findall(result)):
        body = result
    return state | State(reply=Answer("tool", body, (source.citation,)))


async def _checked_draft(state: State, run: Run) -> str:
    if not (model := run.model(state)):
        return ""
    # The review must hear it too, or it would strike out the claim that something was done.
    run = replace(
        run, question=replace(run.question, guidance=(*run.question.guidance, prompts.RESULT))
    )
    try:
        asking = prompts.messages(state, run, state["sources"], prompts.WRITE)
        written = (await model.complete(asking, run.meter)).text
    except ModelFailed:
        return ""
    state = state | State(draft=read_draft(written, state["sources"][0].text))
    for node in (check, polish, verify):
        state |= await node(state, run)
    return state["reply"].body if "reply" in state and state["reply"].outcome == "tool" else ""
