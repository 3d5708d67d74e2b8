"""Says "I don't know", and offers the closest pages as no more than that."""

from agent.conversation import Citation
from agent.sources import Source
from agent.state import Reply, State, Turn

CLOSEST_PAGES = 3
OFF_TOPIC_BELOW = 0.1


async def unknown(state: State, turn: Turn) -> State:
    findings = state["findings"]
    passages = findings.passages if findings.confidence >= OFF_TOPIC_BELOW else ()
    pages: dict[str, Citation] = {}
    for passage in passages:
        pages.setdefault(passage.path, Source.from_passage(passage).citation)
    body = turn.resources.phrases.say("unknown", state["reading"].language)
    return State(reply=Reply("unknown", body, closest=tuple(pages.values())[:CLOSEST_PAGES]))
