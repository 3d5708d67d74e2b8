"""Has the model put a long post in the docs' likely words, and searches for those too."""

import re
from dataclasses import replace

from agent import prompts
from agent.model.budget import ModelFailed
from agent.model.output import read_draft
from agent.nodes.retrieve import shown
from agent.state import Run, State
from knowledge.search.merging import PASSAGES_A_SEARCH, merged

SEARCHES = 3
LONGEST_SEARCH = 200
_REPLY_TOKENS = 120
_BULLET = re.compile(r"^(?:[-*•]|\d[.)])\s+")


async def reword(state: State, run: Run) -> State:
    """Adds what the model's searches find in the asker's scope. Its words are never shown."""
    reading, findings, model = state["reading"], state["findings"], run.model(state)
    assert model
    messages = prompts.searches(reading.query, run.resources.knowledge.language)
    try:
        completion = await model.complete(messages, run.meter, reply_tokens=_REPLY_TOKENS)
    except ModelFailed as failure:
        return State(model_failed=True, failed=True, note=str(failure))
    queries = searches_in(completion.text)
    more = [await run.search(query, reading.earlier, PASSAGES_A_SEARCH) for query in queries]
    found = merged([state["ranked"], *more])
    return await shown(state, run, found, wide=True) | State(
        # A quotation still comes from the passage that the confidence is about.
        findings=replace(findings, pages=found.pages),
        reworded=bool(queries),
        note=f"{len(queries)} more searches",
    )


def searches_in(written: str) -> list[str]:
    lines = (_BULLET.sub("", line.strip()) for line in read_draft(written, "").text.splitlines())
    return [line[:LONGEST_SEARCH] for line in lines if line and not line.endswith(":")][:SEARCHES]
