"""Takes the words that were edited out of a message out of everything that was made from it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.memory import Memory
from agent.memory.customers import Customer
from agent.memory.removed import reworded
from agent.types import ANSWERS
from bot.desk.actions.proposals import refresh_all
from bot.desk.actions.voiding import proposals_resting_on, void
from bot.desk.chat.messages import Message
from bot.desk.customers import clear_memory_on_cards
from bot.desk.drafts import redraw_draft
from bot.desk.erasure.echoes import blank_echoes
from bot.desk.erasure.quotes import EDITED, redraw_holders
from bot.desk.handoffs.card_thread import reword_addition
from bot.desk.handoffs.cards import cards_of_threads, refresh_card
from bot.desk.handoffs.erased import erase_summaries
from bot.desk.replies.compose import reply_key
from bot.desk.replies.outbox import find_outgoing
from bot.desk.turns import states
from bot.desk.turns.open_parts import forget_open_part
from bot.desk.turns.states import IS_QUEUED
from bot.desk.turns.turns import merged_turns, place_of, question_of
from bot.records.database import Records, lock_for_transaction
from bot.records.jobs import find_job
from bot.records.scrubbing import note_deletion
from bot.records.tables import Turn


def reword(
    session: Session, versions: Sequence[Turn], message: Message, *, is_read_again: bool
) -> None:
    """Gives a message's stored versions its new words. Their hand-offs and timers go on.

    `is_read_again` is whether the edit has a turn of its own, which is waiting for an answer.
    """
    thread_keys = sorted({turn.thread_key for turn in versions})
    ids = {turn.id for turn in versions}
    for thread_key in thread_keys:
        lock_for_transaction(session, thread_key)
    leads = [session.get_one(Turn, id) for id in sorted({t.merged_into or t.id for t in versions})]
    for turn in versions:
        for proposal in proposals_resting_on(session, turn):
            void(session, proposal, "edited")
    old = "\n".join(_words(turn.text, turn.files) for turn in versions)
    files = [asdict(file) for file in message.files]
    new = _words(message.text, files)
    has_lost_words = any(_words(turn.text, turn.files) not in new for turn in versions)
    for turn in versions:
        _replace(session, turn, message, files, is_read_again)
        forget_open_part(session, turn)
        if is_read_again and not (turn.merged_into or _answers_others(session, turn, ids)):
            _take_back_unsent(session, turn)
    for thread_key in thread_keys:
        answer_afresh(session, thread_key)
    erase_summaries(session, Turn.id.in_(ids))
    if has_lost_words:
        note_deletion(session)
        blank_echoes(session, versions, old, new, "edited")
        clear_memory_on_cards(session, [message.author])
        redraw_holders(session, sorted(ids), EDITED)
    for lead in leads:
        redraw_draft(session, lead)
    for id in ids:
        reword_addition(session, id, message)
    for thread_key in thread_keys:
        refresh_all(session, thread_key)
    for card in cards_of_threads(session, thread_keys):
        refresh_card(session, card)


def answer_afresh(session: Session, thread_key: str) -> None:
    """Makes the thread's answers that are under way start again, since they saw the old words."""
    for turn in session.scalars(select(Turn).where(Turn.thread_key == thread_key, IS_QUEUED)):
        turn.revision += 1


async def reword_memory(records: Records, memory: Memory, turn: Turn) -> None:
    """Gives memory an edited turn's words. No answer may be under way in its thread."""
    if texts := await records.read(_remembered, turn):
        if await memory.customers.forget(Customer(turn.platform, turn.author), [turn.id]):
            # A card may have been made meanwhile.
            await records.write(clear_memory_on_cards, [turn.author])
            await records.write(note_deletion)
        change = partial(reworded, texts=texts, keep_reply=turn.corrected)
        if await memory.rewrite(place_of(turn).key, change):
            await records.write(note_deletion)


def _words(text: str, files: Sequence[dict[str, Any]]) -> str:
    return "\n".join([text, *(file["name"] for file in files)])


def _replace(
    session: Session, turn: Turn, message: Message, files: list[dict[str, Any]], is_read_again: bool
) -> None:
    is_waiting = find_job(session, "answer", turn.id) is not None
    turn.edited_at = message.edited_at
    if is_waiting and is_read_again:  # The edit takes its place in the queue.
        turn.text, turn.files = "", []
    elif turn.text or turn.files:
        turn.text, turn.files = message.text, files
    if is_read_again or not is_waiting:
        states.amend(session, turn)


def _answers_others(session: Session, turn: Turn, ids: set[str]) -> bool:
    return any(merged.id not in ids for merged in merged_turns(session, turn))


def _take_back_unsent(session: Session, turn: Turn) -> None:
    """Drops an answer to the old words that the customer has not seen. The edit gets its own."""
    post = find_outgoing(session, reply_key(turn))
    if turn.draft == "open":
        states.move_draft(turn, "discarded")
        states.replace_reply(session, turn, "")
    elif post and turn.outcome in ANSWERS and not (post.message_ids or post.unsure_since):
        session.delete(post)


def _remembered(session: Session, edited: Turn) -> dict[str, str]:
    """What memory should hold under the id of each message that shared this one's reply."""
    lead = session.get_one(Turn, edited.merged_into or edited.id)
    if lead.erased:  # Then the others are remembered each by itself.
        return {edited.id: edited.text}
    merged = {turn.id: "" for turn in merged_turns(session, lead)}
    return merged | {lead.id: question_of(session, lead)}
