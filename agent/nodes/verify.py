"""Lets out the reply, without any sentence that fails. If too little is left, a quotation."""

from dataclasses import replace

from agent.checks.figures import DOCS_DISAGREE, words_of
from agent.checks.promises import with_promises
from agent.checks.roles import TALK
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import FOREIGN_WORDING, LEAST_ALLOWED, fit
from agent.evidence import Evidence
from agent.message.intents import has_question_mark
from agent.model.output import Kind
from agent.nodes.check import is_found
from agent.nodes.polish import describe_change
from agent.nodes.read import fixed_reply, is_thanks
from agent.quotation import docs_excerpt, quoted, similar_thread, web_excerpt
from agent.state import Run, State
from agent.types import Answer, Outcome
from knowledge.text.language import language_of

MOST_QUESTIONS_BACK = 3
_OUTCOMES: dict[Kind, Outcome] = {"chat": "chat", "question": "clarify", "not found": "unknown"}


async def verify(state: State, run: Run) -> State:
    if "reply" in state:
        return State(next="passed", note="a quotation")
    verdict, kind = state.get("correction", state["verdict"]), state["kind"]
    if kind == "question" and state["reading"].asked_back >= MOST_QUESTIONS_BACK:
        return State(next="nothing to quote", note="it has asked back often enough")
    is_report = _is_report(verdict, run)
    if is_report and verdict.draft.advice and not run.question.can_hand_off:  # Nobody asked for it.
        text = verdict.draft.text.removesuffix(verdict.draft.advice).strip()
        verdict = await run.compute(
            judge, replace(verdict.draft, text=text, advice=""), state["grounds"]
        )
    if verdict.draft.report or run.question.follows_a_report:
        verdict = await run.compute(with_promises, verdict, run.resources.judge)
    if sent := await run.compute(_what_passes, verdict, kind, state, run):
        passed = _reply(sent, kind, state, run) | State(next="passed")
        if change := describe_change(verdict.pieces, sent.pieces):
            passed |= State(note=f"dropped a sentence: {verdict.causes}", change=change)
        return passed
    rejected = State(note=f"draft rejected: {verdict.causes or 'no approval'}", failed=True)
    rejected = rejected if verdict.draft.text else State(note="nothing to send")
    if kind == "handoff" and (is_report or run.question.can_hand_off):
        return rejected | State(reply=Answer("handoff", ""), next="passed")
    if reply := fixed_reply(state["reading"], run):
        return rejected | State(reply=reply, next="passed")
    if verdict.draft.kind in ("not found", "handoff") or verdict.does("declines"):
        return rejected | State(next="nothing to quote")
    return rejected | await _quote_instead(verdict, state, run)


def _what_passes(verdict: Verdict, kind: Kind, state: State, run: Run) -> Verdict | None:
    """What may be sent of it. Unreviewed, only sourced words, a question or plain talk."""
    is_reviewed = _is_reviewed(state)
    to_answer = state["reading"].query if kind in ("answer", "advice") else ""
    text = verdict.without(_failing(verdict, kind, state, run), to_answer)
    if text and text != verdict.draft.text:
        kept = (piece for n, piece in enumerate(verdict.pieces) if n in verdict.advice)
        advice = next((text[text.find(p.strip()) :] for p in kept if p.strip() in text), "")
        verdict = judge(replace(verdict.draft, text=text, advice=advice), state["grounds"])
        # One invention seldom comes alone, so what nobody approved must keep close to the sources.
        if not is_reviewed and kind != "question" and verdict.novelty > LEAST_ALLOWED:
            return None
    if not text or (
        kind in ("answer", "advice") and not (verdict.used or words_of(verdict.statements))
    ):
        return None
    if is_reviewed or kind == "question":
        return verdict
    only_talks = not (words_of(verdict.statements) or verdict.used)
    if is_thanks(state["reading"], run):
        return verdict if only_talks and kind == "chat" else None
    if only_talks:
        return verdict if verdict.does("declines") else None
    is_tied = is_found(state) or any(fit(text, source) for source in verdict.used)
    return verdict if kind in ("answer", "advice") and verdict.used and is_tied else None


def _failing(verdict: Verdict, kind: Kind, state: State, run: Run) -> set[int]:
    """The numbers of the pieces that can't be sent."""
    failed = verdict.faulty
    talk = {n for n, roles in enumerate(verdict.roles) if roles and roles <= set(TALK)}
    # The desk says that it was passed on, once that is true.
    failed |= {n for n in talk if kind == "handoff" and verdict.roles[n] == {"passes_on"}}
    is_report = _is_report(verdict, run)
    if is_report and not run.question.can_hand_off:
        failed |= verdict.advice
    if not _is_reviewed(state):
        asks = {n for n, piece in enumerate(verdict.pieces) if has_question_mark(piece)}
        doubted = {n for n, _ in verdict.objections} | verdict.advice
        return failed | (doubted - asks if kind == "question" or is_report else doubted)
    if state["review"] != "kept" and kind == "answer":
        # A review stands by its own reply too, but a weak model invents there as anywhere.
        foreign = {n for n, objection in verdict.objections if objection.cause == FOREIGN_WORDING}
        failed |= foreign - talk - (verdict.advice if verdict.draft.advice else set())
    return failed if run.resources.config.advice else failed | verdict.advice


def _is_report(verdict: Verdict, run: Run) -> bool:
    return bool(verdict.draft.report) and run.question.can_report


def _is_reviewed(state: State) -> bool:
    return state.get("review") in ("kept", "corrected", "withdrawn")


def _reply(verdict: Verdict, kind: Kind, state: State, run: Run) -> State:
    """The reply with its outcome, its citations and the mark before any advice."""
    text, reading = verdict.draft.text, state["reading"]
    # A reply is longer than "gracias", and so tells the customer's language better.
    language = found if (found := language_of(text)) != "en" else reading.language
    origins = {source.kind for source in verdict.used}
    outcome: Outcome = "web" if "web" in origins else "tool" if "tool" in origins else "docs"
    outcome = _OUTCOMES.get(kind, outcome)
    if kind == "handoff":
        outcome = "handoff" if _is_report(verdict, run) or run.question.can_hand_off else "unknown"
    if verdict.advice and (verdict.draft.advice or kind not in ("chat", "question")):
        start = len("".join(verdict.pieces[: min(verdict.advice)]))
        start = text.rfind("\n\n", 0, start) + 1 if not verdict.draft.advice else start
        mark = run.resources.phrases.say("advice", language)
        before, after = (
            part.replace(f"*{mark}*", "").strip() for part in (text[:start], text[start:])
        )
        text = f"{before}\n\n*{mark}*\n\n{after}".strip()
        is_a_gap = kind == "not found" and verdict.draft.subject != "general"
        outcome = "advice" if outcome in ("docs", "tool", "unknown") and not is_a_gap else outcome
    is_cited = verdict.draft.marks or not (kind in (*_OUTCOMES, "handoff") or verdict.draft.report)
    cited = tuple(s.citation for s in verdict.used if is_cited and not _is_alike(s, verdict, state))
    is_plain = not (state.get("exchange") or state.get("searched_web") or state.get("model_failed"))
    reaction = verdict.draft.reaction if _is_reviewed(state) else ""
    reply = Answer(outcome, text, cited, reaction=reaction)
    cacheable = is_plain and outcome == "docs"
    return State(reply=reply, cacheable=cacheable, reading=replace(reading, language=language))


def _is_alike(source: Evidence, verdict: Verdict, state: State) -> bool:
    """Whether an uncited page only shares words with what an earlier reply or guidance said."""
    if verdict.draft.marks or source.kind != "docs":
        return False
    said, before = words_of(verdict.statements), words_of(state["grounds"].background)
    return said & words_of(source.whole) < said & before


async def _quote_instead(verdict: Verdict, state: State, run: Run) -> State:
    excerpt = None
    if state.get("searched_web") and DOCS_DISAGREE not in verdict.causes:
        excerpt = web_excerpt(state)
    elif state["findings"].confident or (state["verdict"].used and is_found(state)):
        excerpt = await docs_excerpt(state, run)
    excerpt = excerpt or await similar_thread(state, run)
    if excerpt:
        return State(reply=quoted(excerpt, state, run), next="passed")
    return State(next="nothing to quote")
