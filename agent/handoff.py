"""Writes a hand-off's summary for staff, and a reply that they may send."""

from dataclasses import dataclass

from langchain_core.messages import HumanMessage

from agent.model.budget import ModelFailed
from agent.state import Run, State


@dataclass(frozen=True)
class Summary:
    text: str = ""
    suggested_reply: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


async def summarise(run: Run) -> Summary:
    if not (model := run.model(State())):
        return Summary()
    said = "\n".join([*(remark.text for remark in run.question.earlier), run.question.text])
    try:
        asking = HumanMessage(f"{said}\n\nReply with SUMMARY: and SUGGESTED:")
        written = (await model.complete([asking], run.meter)).text
    except ModelFailed:
        return Summary()
    text, _, suggested = written.partition("SUMMARY:")[2].partition("SUGGESTED:")
    return Summary(text.strip(), suggested.strip(), run.meter.input_tokens, run.meter.output_tokens)
