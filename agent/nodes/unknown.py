"""Says "I don't know", and offers the closest pages as no more than that."""

from agent.citations import Citation
from agent.evidence import Evidence
from agent.state import Run, State
from agent.tools.tool import NO_ROWS
from agent.types import Answer

CLOSEST_PAGES = 3
OFF_TOPIC_BELOW = 0.1


async def unknown(state: State, run: Run) -> State:
    phrases, language = run.resources.phrases, state["reading"].language
    results = [message.text for message in state.get("exchange", ()) if message.type == "tool"]
    if NO_ROWS in results and all(source.kind != "tool" for source in state["sources"]):
        return State(reply=Answer("unknown", phrases.say("lookup_empty", language)))
    findings = state["findings"]
    passages = findings.passages if findings.confidence >= OFF_TOPIC_BELOW else ()
    pages: dict[str, Citation] = {}
    for passage in passages:
        pages.setdefault(passage.path, Evidence.from_passage(passage).citation)
    body = phrases.say("unknown", language)
    return State(reply=Answer("unknown", body, closest=tuple(pages.values())[:CLOSEST_PAGES]))
