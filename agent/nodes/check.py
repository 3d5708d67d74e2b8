"""Checks the draft in code: what is wrong, what is doubtful, and what kind of reply it is."""

from agent.checks.figures import words_of
from agent.checks.grounds import Grounds
from agent.checks.quantities import quantities
from agent.checks.roles import TALK, role_of
from agent.checks.verdict import Verdict, judge
from agent.message.intents import has_question_mark
from agent.model.output import Kind
from agent.nodes.read import is_thanks
from agent.state import Run, State
from agent.web.subject import company_score

# A model that took the passages for an answer is a second opinion, so less confidence will do.
_CONFIDENCE_BESIDE_A_DRAFT = 0.3


async def check(state: State, run: Run) -> State:
    return await run.compute(_check, state, run)


def _check(state: State, run: Run) -> State:
    grounds = grounds_of(state, run)
    verdict = judge(state["draft"], grounds)
    kind = kind_of(verdict, state, run)
    note = ": ".join(filter(None, [kind, verdict.causes]))
    found = State(grounds=grounds, verdict=verdict, kind=kind, note=note)
    # With no label, a draft from the model's own head may only mean that the docs fell short.
    is_a_guess = kind == "advice" and verdict.draft.kind != kind and not verdict.used
    needs_the_web = (kind == "not found" or is_a_guess) and not state.get("searched_web")
    return found | State(next="not found" if needs_the_web else "found")


def kind_of(verdict: Verdict, state: State, run: Run) -> Kind:
    """Returns the kind of reply, by the model's label or else by what the sentences do."""
    if verdict.draft.kind not in ("plain", "answer"):
        return verdict.draft.kind
    reading, findings, said = state["reading"], state["findings"], verdict.statements
    if verdict.draft.kind == "answer" and (verdict.used or not verdict.pieces):
        return "answer"
    # Unless they asked how to reach the team, "please write to support" is ours to pass on.
    does = {role_of(piece.partition(";")[0]) for piece, _ in verdict.sentences} - {"courtesy"}
    only_refers = does == {"refers"} and run.question.can_hand_off and not findings.confident
    if (verdict.does("passes_on") or only_refers) and not is_thanks(reading, run):
        return "handoff"
    only_talks = all(has_question_mark(p) or roles <= set(TALK) for p, roles in verdict.sentences)
    asks = has_question_mark(verdict.draft.text)
    if verdict.used and (words_of(said) or quantities(said)):
        is_meant = not verdict.does("declines") and (is_found(state) or verdict.is_translated)
        shared = words_of(said) & words_of(reading.thread)
        is_meant |= bool(verdict.draft.marks if verdict.is_translated else shared)
        is_meant |= any(source.kind == "thread" for source in verdict.used)
        return "answer" if is_meant else "not found"
    if is_thanks(reading, run):
        return "chat"
    if verdict.does("declines"):
        return "not found"
    if verdict.advice and not only_talks:
        return "advice"
    if any(words_of(p) and not (roles or has_question_mark(p)) for p, roles in verdict.sentences):
        return "answer"  # From the staff's guidance, or an earlier reply.
    if verdict.does("asks") or (asks and not verdict.does("refers")):
        return "question"
    # A courtesy is no reply to a question.
    is_asked = has_question_mark(reading.asked["text"]) or findings.confident
    return "not found" if is_asked or verdict.does("refers") else "chat"


def is_found(state: State) -> bool:
    """Returns whether a search, a tool or the web likely gave the model an answer."""
    has_looked = state.get("exchange") or state.get("searched_web") or state.get("reworded")
    return bool(has_looked) or state["findings"].confidence >= _CONFIDENCE_BESIDE_A_DRAFT


def grounds_of(state: State, run: Run) -> Grounds:
    config, reading = run.resources.config, state["reading"]
    background = [config.company, config.instructions, config.contact, *run.guidance]
    # Not the year, which would vouch for any deadline in it. Whole dates have their own check.
    background += [f"{run.today:%A}", run.question.scope.account]
    asked = [one.text for one in run.question.remembered]
    if has_question_mark(state["draft"].text):  # It may repeat a parameter's example.
        offered = (action for action in config.actions if action.name in run.question.scope.tools)
        asked += [about for action in offered for about in action.parameters.values()]
    for line in (*reading.history, reading.asked):
        if line["role"] == "assistant" and line.get("outcome", "docs") in ("docs", "tool"):
            background.append(line["text"])
        else:
            asked += [line["text"], line.get("attached", "")]
    return Grounds(
        tuple(source for source in state["sources"] if source.kind != "thread"),
        "\n".join(asked),
        "\n".join(background),
        config.company,
        run.today,
        lambda sentence: company_score([reading.asked["text"], sentence], run.resources.knowledge),
        state["sources"],
    )
