"""The customer-support node: a senior colleague's review of the draft."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from agent import prompts
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import fit
from agent.model.budget import ModelFailed
from agent.model.output import admits_not_knowing, read_draft
from agent.nodes.check import only_declines
from agent.quotation import quoted
from agent.state import Run, State
from knowledge.text.sentences import split_sentences

LONGEST_CHANGE = 2000
_PREFACE = re.compile(
    r"(?is)\A.*?\b(?:correct|revis)ed (?:reply|draft|version)\**:\**"
    r"|\A\W*not ok\b[*.:,!\s—-]*(?=\w)"
)
_ABOUT_THE_DRAFT = re.compile(r"\b(?:the|this) draft\b|\bcorrected reply\b", re.IGNORECASE)
APPROVAL = re.compile(r"[\W_]*ok(?:ay)?[\W_]*", re.IGNORECASE)


async def polish(state: State, run: Run) -> State:
    if "excerpt" in state:
        reply = quoted(state["excerpt"], state, run)
        return State(reply=reply, next="reply", note="framed the quotation")
    config, model = run.resources.config, run.resources.polish_model
    reading, verdict = state["reading"], state["verdict"]
    if model is None or not config.polish:
        return State(next="reply", note="off")
    is_clean = verdict.used and not verdict.objections and not verdict.is_translated
    if config.polish == "auto" and is_clean:
        return State(next="reply", note="skipped: nothing is doubted")
    extra = prompts.WEB if state.get("searched_web") else ""
    asking = prompts.remembered(run.question.remembered)
    asking += prompts.draft_to_review(reading.asked, state["sources"], verdict)
    images = reading.attached.images if state.get("saw_images") else ()
    messages = [
        prompts.rules(prompts.REVIEW, config, run.today, extra),
        *prompts.conversation(reading.history, asking, images),
    ]
    try:
        completion = await model.complete(messages, run.meter)
    except ModelFailed as failure:
        return State(next="reply", note=str(failure), failed=True, model_failed=True)
    return State(next="reply") | await run.compute(_read_review, completion.text, state)


def _read_review(written: str, state: State) -> State:
    draft, grounds, before = state["draft"], state["grounds"], state["verdict"]
    known = f"{grounds.everything}\n{draft.text}"
    review = read_draft(_PREFACE.sub("", written), known)
    if APPROVAL.fullmatch(review.text):
        return State(review="kept", note="kept the draft")
    if review.kind in ("empty", "garbage"):
        note = f"the review was {review.kind}"
        return State(review="unusable", note=note, failed=True, model_failed=True)
    opens_with_ok = bool(review.text and APPROVAL.fullmatch(split_sentences(review.text)[0]))
    review = replace(review, text=_for_the_customer(review.text, known))
    after = judge(review, grounds)
    change = describe_change(before.pieces, after.pieces)
    corrected = State(review="corrected", note="corrected the draft", change=change)
    if review.kind == "question" and not state["reading"].was_asked_back:
        return corrected | State(draft=review, correction=after)
    if review.kind != "answer" or only_declines(after, grounds, state["reading"].query):
        change = describe_change(before.pieces, ())
        return State(review="withdrawn", next="withdrawn", note="withdrew the draft", change=change)
    if _only_repeats(before, after):
        return State(review="unusable", note="repeated the draft, which is no approval")
    if after.used:
        return corrected | State(correction=after)
    remark = State(review="unusable", note="wrote about the draft, not to the customer")
    # Code can't tell "Looks good" from "That is wrong", so the draft stays only after an OK.
    return remark if opens_with_ok else remark | State(correction=after)


def _for_the_customer(text: str, known: str) -> str:
    """Without its remarks to us, unless drafts are what the customer is asking about."""
    said = split_sentences(text)
    if said and APPROVAL.fullmatch(said[0]):
        del said[0]
    is_a_subject = bool(_ABOUT_THE_DRAFT.search(known))
    return "".join(s for s in said if is_a_subject or not _ABOUT_THE_DRAFT.search(s)).strip()


def _only_repeats(before: Verdict, after: Verdict) -> bool:
    """Word for word, perhaps among sentences that add nothing from the sources."""
    draft = _letters("".join(before.pieces))
    added = " ".join(piece for piece in after.pieces if _letters(piece) not in draft)
    adds_something = admits_not_knowing(added) or any(fit(added, s) > 0.5 for s in after.used)
    return draft in _letters("".join(after.pieces)) and not adds_something


def _letters(text: str) -> str:
    return re.sub(r"[\s*_!。]|[.,](?!\d)", "", text).casefold()


def describe_change(before: Sequence[str], after: Sequence[str]) -> str:
    old, new = ([" ".join(p.split()) for p in pieces if p.strip()] for pieces in (before, after))
    lines = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            lines += [f"- {piece}" for piece in old[start:end]]
            lines += [f"+ {piece}" for piece in new[new_start:new_end]]
    return "\n".join(lines)[:LONGEST_CHANGE]
