"""Blanks erased words wherever a model may have repeated them: in replies and in arguments."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from agent.memory.removed import blanking
from bot.desk.actions.cards import refresh_card
from bot.desk.actions.voiding import keep_fingerprint, void
from bot.desk.chat.messages import Place
from bot.desk.customers import has_recalled, sharing_memory
from bot.desk.drafts import redraw_draft
from bot.desk.erasure.quotes import EDITED, ERASED, redraw_holders
from bot.desk.handoffs.erased import erase_summaries
from bot.desk.turns import states
from bot.desk.turns.turns import thread_key_of
from bot.records.personal import clean_rows_of, cleaned
from bot.records.tables import ContextMessage, Event, Outgoing, Proposal, Turn, VoidedBecause

Clean = Callable[[str], str]


def blank_echoes(
    session: Session, sources: Sequence[Turn], old: str, new: str, why: VoidedBecause
) -> None:
    """Blanks the repeats of the words in `old` but not in `new`, one person's in `sources`.

    They were in view later in those threads, and in others through customer memory.
    A word stays in a thread where another message has it too.
    """
    thread_keys, ids = {turn.thread_key for turn in sources}, {turn.id for turn in sources}
    leads = {turn.merged_into for turn in sources} - {""}
    first = min(turn.sent_at for turn in sources)
    is_later = _answered_since(first) | Turn.id.in_(leads)
    since = select(Turn).where(is_later, ~Turn.erased)
    theirs = session.scalars(since.where(sharing_memory(sources)))
    recalled = {t.thread_key for t in theirs if has_recalled(t)}
    for thread_key in sorted(thread_keys | recalled):
        others = session.scalars(
            select(Turn.text).where(Turn.thread_key == thread_key, Turn.id.not_in(ids))
        )
        clean = blanking(old, "\n".join([new, *others]))
        turns = session.scalars(since.where(Turn.thread_key == thread_key)).all()
        for turn in _clean_turns(session, turns, clean, why):
            if thread_key not in thread_keys:
                states.amend(session, turn)
        erase_summaries(session, Turn.thread_key == thread_key)


def blank_context(session: Session, heard: ContextMessage, new: str, why: VoidedBecause) -> None:
    """Blanks the repeats of a message that was read as context, once its row is deleted."""
    thread_key = thread_key_of(Place.from_key(heard.place))
    others = [
        *session.scalars(select(Turn.text).where(Turn.thread_key == thread_key)),
        *session.scalars(select(ContextMessage.text).where(ContextMessage.place == heard.place)),
    ]
    clean = blanking(heard.text, "\n".join([new, *others]))
    later = select(Turn).where(
        Turn.thread_key == thread_key, _answered_since(heard.heard_at), ~Turn.erased
    )
    _clean_turns(session, session.scalars(later).all(), clean, why)


def _answered_since(moment: datetime | None) -> ColumnElement[bool]:
    """An older message can be answered late, or again after an edit."""
    posted = select(Outgoing.key).where(Outgoing.turn_id == Turn.id, Outgoing.written_at >= moment)
    return (Turn.sent_at >= moment) | posted.exists()


def _clean_reply(session: Session, turn: Turn, clean: Clean) -> bool:
    """Whether it held any. A quotation can't have."""
    if not turn.model:
        return False
    turn.steps = [step | {"change": clean(step.get("change", ""))} for step in turn.steps]
    if (reply := clean(turn.reply)) == turn.reply:
        return False
    turn.reply, turn.body = reply, clean(turn.body)
    redraw_draft(session, turn)
    return True


def _clean_turns(
    session: Session, turns: Sequence[Turn], clean: Clean, why: VoidedBecause
) -> list[Turn]:
    """Cleans their replies and all that followed. Returns those whose reply has changed."""
    changed = [turn for turn in turns if _clean_reply(session, turn, clean)]
    authors = {turn.id: turn.author for turn in turns}
    proposals = session.scalars(select(Proposal).where(Proposal.turn_id.in_(authors)))
    altered = [each for each in proposals if cleaned(each.arguments, clean) != each.arguments]
    for proposal in altered:
        keep_fingerprint(proposal, authors[proposal.turn_id])
    events = session.execute(select(Event.turn_id, Event.text).where(Event.turn_id.in_(authors)))
    repeated_in = [turn_id for turn_id, text in events if clean(text) != text]
    clean_rows_of(session, list(authors), clean)
    if repeated_in:  # A reply from staff may have become a suggested answer or a page.
        redraw_holders(session, repeated_in, EDITED if why == "edited" else ERASED)
    for proposal in altered:
        if not proposal.voided:
            void(session, proposal, why)
        refresh_card(session, proposal)
    return changed
