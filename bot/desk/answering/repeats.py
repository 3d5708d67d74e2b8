"""Keeps an edited message from getting the same answer a second time."""

import re
from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.types import ANSWERS, Answer, Proposed
from bot.desk.customers import RECALLED, has_recalled
from bot.desk.handoffs.reasons import Reason
from bot.desk.replies.compose import Composer, reply_key
from bot.desk.replies.outbox import find_outgoing, revise
from bot.desk.turns import states
from bot.desk.turns.history import FIRST_REPLY
from bot.desk.turns.open_parts import open_parts
from bot.desk.turns.states import IS_WATCHED
from bot.desk.turns.turns import merged_turns, turn_id, versions_of
from bot.records.tables import Event, Handoff, Proposal, Turn
from knowledge.text.words import content_words, share

_SHARED_WORDS = 0.5
"""The share of words that makes an answer a rewording. A wrong guess loses no answer."""


def settle_edit(
    session: Session, turn: Turn, answer: Answer, reason: Reason | None, composer: Composer | None
) -> Turn | None:
    """Merges an edit that would be answered as before into the earlier turn, and returns that.

    Returns None for any other turn. Without a `composer`, nothing changes in the thread.
    """
    earlier = _answered_version(session, turn)
    if earlier is None:
        return None
    is_alone = all(
        each.message_id == turn.message_id for each in (earlier, *merged_turns(session, earlier))
    )
    is_personal = any(step.is_personal for step in answer.steps)
    # An open part has a closing line, a gap and a timer, which only a new reply brings.
    was_partial = bool(open_parts(session, [earlier.id]))
    if was_partial != answer.is_partial or not _was_said(session, earlier, turn, answer, reason):
        if not is_alone:
            return None
        is_new = is_personal or was_partial or answer.is_partial
        if is_new or not (composer and _update_in_place(session, composer, earlier, answer)):
            states.drop_gap(earlier)  # It is the edit that waits now, if anything does.
            return None
    states.merge(turn, earlier)
    turn.text, turn.files = "", []  # The earlier turn has these words too.
    # The thread never saw these words. With no body, the agent's memory may still hold one.
    if is_personal or not answer.body or answer.body not in earlier.reply:
        states.replace_reply(session, turn, "")
    return earlier


def _answered_version(session: Session, turn: Turn) -> Turn | None:
    first = turn_id(turn.platform, turn.channel, turn.message_id)
    if turn.id == first or not turn.id.startswith(first):
        return None
    was_handled = (Turn.outcome != "") | (Turn.merged_into != "") | IS_WATCHED
    answered = select(Turn).where(versions_of(first), was_handled)
    latest = session.scalar(answered.order_by(Turn.sent_at.desc(), Turn.id.desc()).limit(1))
    earlier = latest and session.get_one(Turn, latest.merged_into or latest.id)
    return earlier if earlier and not earlier.erased else None


def _was_said(
    session: Session, earlier: Turn, turn: Turn, answer: Answer, reason: Reason | None
) -> bool:
    if answer.outcome != earlier.outcome or answer.outcome == "error":
        return False
    proposals = session.scalars(select(Proposal).where(Proposal.turn_id == earlier.id)).all()
    if proposals or answer.proposed:
        done = [Proposed(p.action, p.arguments) for p in proposals if p.state == "done"]
        return bool(answer.proposed) and all(one in done for one in answer.proposed)
    if answer.outcome == "handoff":
        in_thread = select(Handoff.label).where(Handoff.thread_key == turn.thread_key)
        labels = set(session.scalars(in_thread))
        return not (reason and labels) or reason.label in labels
    if answer.outcome in ("unknown", "chat"):
        return earlier.shown or (earlier.trigger == turn.trigger and not earlier.draft)
    if earlier.corrected or earlier.draft == "edited":  # Staff have replaced just this answer.
        first = select(Event.text).where(Event.turn_id == earlier.id, Event.kind == FIRST_REPLY)
        return _is_reworded(answer.body, session.scalar(first) or "")
    is_out = find_outgoing(session, reply_key(earlier)) is not None
    return is_out and bool(answer.body) and answer.body in earlier.reply


def _update_in_place(session: Session, composer: Composer, earlier: Turn, answer: Answer) -> bool:
    """Edits the posted reply if the answer only rewords it, and returns whether it did."""
    cited = [(source.path, source.url) for source in answer.sources]
    if (
        earlier.corrected
        or earlier.draft
        or answer.proposed
        or answer.outcome != earlier.outcome
        or cited != [(source["path"], source["url"]) for source in earlier.sources]
        or find_outgoing(session, reply_key(earlier)) is None
        or not _is_reworded(answer.body, earlier.body)
    ):
        return False
    earlier.reply, earlier.body = answer.text, answer.body
    # Erasure tells by these two whose words a reply may repeat.
    if not has_recalled(earlier):
        earlier.steps = [*(asdict(s) for s in answer.steps if s.name == RECALLED), *earlier.steps]
    earlier.model = answer.model or earlier.model
    buttons = composer.buttons(earlier, with_votes=earlier.outcome in ANSWERS)
    revise(session, reply_key(earlier), composer.marked(earlier, answer.text, "ai_mark"), buttons)
    return True


def _is_reworded(new: str, old: str) -> bool:
    has_new_figures = set(re.findall(r"\d+", new)) - set(re.findall(r"\d+", old))
    return not has_new_figures and share(content_words(new), content_words(old)) >= _SHARED_WORDS
