"""Says "I don't know", and offers the closest pages as no more than that."""

from agent.quotation import closest_pages
from agent.state import Run, State
from agent.tools.tool import NO_ROWS
from agent.types import Answer


async def unknown(state: State, run: Run) -> State:
    phrases, language = run.resources.phrases, state["reading"].language
    results = [message.text for message in state.get("exchange", ()) if message.type == "tool"]
    if NO_ROWS in results and all(source.kind != "tool" for source in state["sources"]):
        return State(reply=Answer("unknown", phrases.say("lookup_empty", language)))
    body = phrases.say("unknown", language)
    return State(reply=Answer("unknown", body, closest=closest_pages(state)))
