"""Works out whose questions a new answer settles, since sharing a gap is not enough."""

from collections.abc import Sequence

from agent.types import Answer
from bot.desk.gaps.names import names_differ
from bot.desk.gaps.replay import Replayer, answer_digest
from bot.records.tables import Turn

_MOST_WORDINGS = 40
"""Each costs a search. The rest get the next card."""
_SEARCHED_PASSAGES = 20


def is_news(turn: Turn, answer: Answer) -> bool:
    known = ("", *turn.gap_baseline.split())
    return answer_digest(answer) not in known and _fits(turn, answer)


async def askers_answered(
    replayer: Replayer, turns: Sequence[Turn], sample_turn: Turn, answer: Answer
) -> dict[str, str]:
    """Returns the turns that the answer is news to, each with its own answer's digest."""
    quoted = {source.path for source in answer.sources}
    may_see: dict[str, bool] = {}
    own: dict[tuple[str, str], Answer | None] = {(sample_turn.text, sample_turn.channel): answer}
    readers = {}
    for turn in turns:
        wording = turn.text, turn.channel
        if wording not in own and len(own) < _MOST_WORDINGS:
            if turn.channel not in may_see:
                pages = await replayer.pages(sample_turn, _SEARCHED_PASSAGES, reader=turn)
                may_see[turn.channel] = quoted <= set(pages)
            if may_see[turn.channel]:
                own[wording] = await _own_answer(replayer, turn, sample_turn, answer)
        if (theirs := own.get(wording)) and is_news(turn, theirs) and is_news(turn, answer):
            readers[turn.id] = answer_digest(theirs)
    return readers


async def _own_answer(
    replayer: Replayer, turn: Turn, sample_turn: Turn, answer: Answer
) -> Answer | None:
    """What the docs now give this wording, if it comes from the same place."""
    quoted = {source.path for source in answer.sources}
    own = await replayer.quotation(turn)
    if answer_digest(own):
        return own if quoted.intersection(source.path for source in own.sources) else None
    # The search is less sure of some wordings, though it leads to the same page.
    leads_there = quoted.intersection(await replayer.pages(turn, 1))
    return answer if leads_there and not names_differ(turn.text, sample_turn.text) else None


def _fits(turn: Turn, answer: Answer) -> bool:
    """A saved "yes" about HIPAA is no answer to the same question about GDPR."""
    saved_for = [source.title for source in answer.sources if source.kind == "learned"]
    return not any(names_differ(turn.text, question) for question in saved_for)
