"""Has the model review the draft as a senior colleague would, or frames a quotation."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from agent import prompts
from agent.checks.figures import words_of
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import fit
from agent.model.budget import ModelFailed
from agent.model.output import Draft, read_draft
from agent.nodes.check import kind_of
from agent.quotation import quoted
from agent.state import Run, State
from knowledge.text.sentences import split_sentences
from knowledge.text.words import share

LONGEST_CHANGE = 2000
_A_WORD = 8
_KEPT_WORDS = 0.4
"""A correction with no label and no source is known by this share of the draft's words."""
_PREFACE = re.compile(
    r"(?is)\A.*?\b(?:correct|revis)ed (?:reply|draft|version)\**:\**"
    r"|\A\W*not ok\b[*.:,!\s—-]*(?=\w)"
)
_ABOUT_THE_DRAFT = re.compile(r"\b(?:the|this) draft\b|\bcorrected reply\b", re.IGNORECASE)
APPROVAL = re.compile(r"[\W_]*ok(?:ay)?[\W_]*", re.IGNORECASE)


async def polish(state: State, run: Run) -> State:
    if "excerpt" in state:
        reply = quoted(state["excerpt"], state, run)
        return State(reply=reply, note="framed the quotation")
    config, model = run.resources.config, run.resources.polish_model
    verdict = state["verdict"]
    if not verdict.draft.text:
        return State(note="nothing to review")
    if model is None or not config.polish:
        return State(note="off")
    is_clean = verdict.used and not (verdict.objections or verdict.advice or verdict.is_translated)
    if config.polish == "auto" and is_clean and not verdict.draft.reaction:
        return State(note="skipped: nothing is doubted")
    messages = prompts.messages(state, run, state["sources"], prompts.review(verdict))
    try:
        completion = await model.complete(messages, run.meter)
    except ModelFailed as failure:
        return State(note=str(failure), failed=True, model_failed=True)
    return await run.compute(_read_review, completion.text, state, run)


def _read_review(written: str, state: State, run: Run) -> State:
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
    if review.kind == "plain" and draft.kind == "handoff":
        review = replace(review, kind=draft.kind, report=draft.report)
    if review.kind == "plain":
        review = replace(review, omits_a_part=draft.omits_a_part)
    review = replace(review, open_part=review.open_part or draft.open_part)
    after = judge(replace(review, marks=review.marks or draft.marks), grounds)
    if _only_repeats(before, after):
        return State(review="unusable", note="repeated the draft, which is no approval")
    kind = kind_of(after, state, run)
    change = describe_change(before.pieces, after.pieces)
    corrected = State(correction=after, kind=kind, change=change)
    declines = review.kind != "plain" or (after.does("declines") and len(review.text) > _A_WORD)
    if kind == "not found" != state["kind"] and declines:
        return corrected | State(review="withdrawn", note="withdrew the draft")
    is_a_reply = after.used or share(words_of(review.text), words_of(draft.text)) >= _KEPT_WORDS
    if is_a_reply or review.kind != "plain" or kind == "question":
        return corrected | State(review="corrected", note="corrected the draft")
    remark = State(review="unusable", note="wrote about the draft, not to the customer")
    # Code can't tell "Looks good" from "That is wrong", so the draft stays only after an OK.
    nothing = State(correction=judge(Draft("answer"), grounds), kind="answer")
    return remark if opens_with_ok else remark | nothing


def _for_the_customer(text: str, known: str) -> str:
    """Without its remarks to us, unless drafts are what the customer is asking about."""
    said = split_sentences(text)
    if said and APPROVAL.fullmatch(said[0]):
        del said[0]
    is_a_subject = bool(_ABOUT_THE_DRAFT.search(known))
    return "".join(s for s in said if is_a_subject or not _ABOUT_THE_DRAFT.search(s)).strip()


def _only_repeats(before: Verdict, after: Verdict) -> bool:
    """Word for word, perhaps among sentences that add nothing from the sources."""
    draft = _letters(before.draft.text)
    if "plain" not in (before.draft.kind, after.draft.kind) and draft == _letters(after.draft.text):
        return _letters(before.draft.written) == _letters(after.draft.written)
    added = " ".join(piece for piece in after.pieces if _letters(piece) not in draft)
    declines = after.does("declines") and not before.does("declines")
    adds_something = declines or any(fit(added, s) > 0.5 for s in after.used)
    return draft in _letters(after.draft.text) and not adds_something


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
