"""Lets out the reply, without any sentence that fails. If too little is left, a quotation."""

from dataclasses import replace

from agent.checks.figures import DOCS_DISAGREE
from agent.checks.grounds import Objection
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import FOREIGN_WORDING, LEAST_ALLOWED
from agent.nodes.polish import describe_change
from agent.quotation import docs_excerpt, quoted, web_excerpt
from agent.state import Reply, Run, State
from agent.types import Outcome


async def verify(state: State, run: Run) -> State:
    if "reply" in state:
        return State(next="passed", note="a quotation")
    verdict = state.get("correction", state["verdict"])
    if state["draft"].kind == "question":
        if not any(objection.is_fault for _, objection in verdict.objections):
            return State(reply=Reply("clarify", state["draft"].text), next="passed")
    elif sent := await run.compute(_what_passes, verdict, state):
        passed = State(reply=_reply(sent, state), next="passed")
        if change := describe_change(verdict.pieces, sent.pieces):
            passed |= State(note=f"dropped a sentence: {verdict.causes}", change=change)
        return passed
    rejected = State(note=f"draft rejected: {verdict.causes or 'no source'}", failed=True)
    return rejected | await _quote_instead(verdict, state, run)


def _what_passes(verdict: Verdict, state: State) -> Verdict | None:
    review = state.get("review")

    def fails(objection: Objection) -> bool:
        # A review stands by its own reply too, but a weak model invents there as anywhere.
        is_approved = review == "corrected" and objection.cause != FOREIGN_WORDING
        return objection.is_fault or not (review == "kept" or is_approved)

    text = verdict.without(fails, state["reading"].query)
    if text and text != "".join(verdict.pieces):
        verdict = judge(replace(state["draft"], text=text), state["grounds"])
        # One invention seldom comes alone, so what nobody approved must keep close to the sources.
        if review not in ("kept", "corrected") and verdict.novelty > LEAST_ALLOWED:
            return None
    return verdict if text and verdict.used else None


def _reply(verdict: Verdict, state: State) -> Reply:
    kinds = {source.kind for source in verdict.used}
    outcome: Outcome = "web" if "web" in kinds else "tool" if "tool" in kinds else "docs"
    docs_alone = not state.get("exchange") and not state.get("searched_web")
    cited = tuple(source.citation for source in verdict.used)
    cacheable = docs_alone and not state.get("model_failed")
    return Reply(outcome, "".join(verdict.pieces), cited, cacheable=cacheable)


async def _quote_instead(verdict: Verdict, state: State, run: Run) -> State:
    excerpt = None
    if state.get("searched_web") and DOCS_DISAGREE not in verdict.causes:
        excerpt = web_excerpt(state)
    elif state["draft"].kind == "answer" or state["findings"].confident:
        excerpt = await docs_excerpt(state, run)
    if excerpt:
        return State(reply=quoted(excerpt, state, run), next="passed")
    return State(next="nothing to quote")
