"""Code reads the draft: what is wrong in it, what is doubtful, and whether it answers at all."""

from agent.checks.grounds import Grounds
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import fit, statement, words_of
from agent.model.output import admits_not_knowing
from agent.nodes.research import not_found
from agent.state import Run, State
from knowledge.text.words import share

# A model that took the passages for an answer is a second opinion, so less confidence will do.
CONFIDENCE_BESIDE_A_DRAFT = 0.3
WORDS_OF_AN_ANSWER = 6


async def check(state: State, run: Run) -> State:
    return await run.compute(_check, state, run)


def _check(state: State, run: Run) -> State:
    grounds = _grounds(state, run)
    verdict = judge(state["draft"], grounds)
    found = State(grounds=grounds, verdict=verdict, note=verdict.causes)
    if state["draft"].kind == "question":
        return found | State(next="question back", note="a question back")
    if only_declines(verdict, grounds, state["reading"].query):
        return not_found(state)
    if _is_from_its_own_head(verdict, state, run):
        return not_found(state) | State(note="the draft rests on no source", failed=True)
    return found | State(next="found")


def only_declines(verdict: Verdict, grounds: Grounds, question: str) -> bool:
    """Whether it says "I don't know", and the rest is only a courtesy or a pointer to support."""
    said = [statement(piece, grounds) for piece in verdict.pieces]
    if not any(admits_not_knowing(p) and p != s for p, s in zip(verdict.pieces, said, strict=True)):
        return False
    rest = "".join(said)
    sourced = [words_of(rest) & words_of(source.whole) for source in verdict.used]
    is_to_the_point = any(w & words_of(question) or len(w) >= WORDS_OF_AN_ANSWER for w in sourced)
    return not (is_to_the_point or (verdict.is_translated and verdict.used and words_of(rest)))


def _is_from_its_own_head(verdict: Verdict, state: State, run: Run) -> bool:
    """If so the docs fell short, and the review's call is better spent on the web."""
    findings, text = state["findings"], state["draft"].text
    if findings.confident or state.get("searched_web"):
        return False
    if not verdict.used:
        return True
    if state.get("exchange") or findings.confidence >= CONFIDENCE_BESIDE_A_DRAFT:
        return False
    best = max(fit(text, source) for source in verdict.used)
    if verdict.is_translated:
        return not best
    # An answer fitted to the asker is unlike its source. If it cites one, the review decides.
    if state["draft"].marks and run.resources.config.polish:
        added = words_of(text) - words_of(state["reading"].query)
        if any(share(added, words_of(source.whole)) >= 0.25 for source in verdict.used):
            return False
    return bool(verdict.objections) and best < 0.5


def _grounds(state: State, run: Run) -> Grounds:
    config, reading, text = run.resources.config, state["reading"], state["draft"].text
    # Unless a date is meant, today's day and month would vouch for two arbitrary numbers.
    is_dated = str(run.today.year) in text or f"{run.today:%B}" in text
    background = [config.company, config.instructions, run.today.isoformat() * is_dated]
    asked = [one.text for one in run.question.remembered]
    if state["draft"].kind == "question":  # It may repeat a parameter's example.
        offered = (action for action in config.actions if action.name in run.question.scope.tools)
        background += [about for action in offered for about in action.parameters.values()]
    for line in (*reading.history, reading.asked):
        if line["role"] == "assistant" and line.get("outcome") != "web":
            background.append(line["text"])
        else:
            asked += [line["text"], line.get("attached", "")]
    return Grounds(state["sources"], "\n".join(asked), "\n".join(background))
