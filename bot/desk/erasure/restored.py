"""After a restore, does again what the replaced databases know was erased, edited or decided."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.memory import Memory
from agent.memory.customers import ONLY_THEM, Customer
from bot.desk.actions.restored import copy_endings, later_proposals, redraw_unfinished
from bot.desk.customers import clear_memory_on_cards
from bot.desk.erasure.carry_over import carry_over
from bot.desk.erasure.copies import in_each_copy
from bot.desk.erasure.erasure import Erasure
from bot.desk.gaps.gaps import GAPS
from bot.desk.learning.listing import SUGGESTIONS
from bot.desk.past.erasing import erase_again, erased_posts
from bot.desk.replies.lists import remove_list
from bot.desk.turns.edits import was_heard_before
from bot.desk.turns.forgotten import forgotten_since, people_forgotten
from bot.desk.turns.turns import message_of
from bot.records.backup import RESTORED
from bot.records.database import Records
from bot.records.flags import read_flag, set_flag
from bot.records.jobs import add_job
from bot.records.personal import everyone
from bot.records.scrubbing import note_deletion
from bot.records.tables import ContextMessage, Conversation, Flag, Turn

_AT_A_TIME = 500


async def finish_restore(records: Records, memory: Memory, data: Path) -> list[str]:
    """Finishes a restore, if one is unfinished. Returns a warning for each unreadable folder."""
    if not await records.read(read_flag, RESTORED):
        return []
    erasure = Erasure(records, memory)
    is_newest = True

    async def catch_up(later: Records, later_memory: Memory) -> None:
        nonlocal is_newest
        await _catch_up_with(records, memory, erasure, later, later_memory)
        if is_newest:  # What waited in an older copy has been carried into this one.
            await carry_over(records, later)
        is_newest = False

    unopened = await in_each_copy(data, catch_up)
    await records.write(_finished)
    await erasure.scrub()
    return [
        f"The databases in {name} can't be opened, so what was erased since the backup may be back."
        for name in unopened
    ]


async def _catch_up_with(
    records: Records, memory: Memory, erasure: Erasure, later: Records, later_memory: Memory
) -> None:
    # First, since erasing would take a proposal that has ended for one that is in doubt.
    await records.write(copy_endings, await later.read(later_proposals))
    forgotten = await later.read(people_forgotten)
    for person, when in (await records.read(_forgotten_since, forgotten)).items():
        await erasure.forget(person, by_themselves=True, at=when)
    await records.write(_note_forgotten, forgotten)
    await records.write(erase_again, await later.read(erased_posts))
    erased = iter(await later.read(_ids, True) & await records.read(_ids, False))
    while some := list(islice(erased, _AT_A_TIME)):
        await erasure.erase_messages(some)
    followed = {turn.id: turn.edited_at for turn in await records.read(_edited)}
    for turn in await later.read(_edited):
        # A reply's turn has no words, and following its edit twice would blank all of them.
        if turn.text or followed.get(turn.id) != turn.edited_at:
            await erasure.reword(replace(message_of(turn), edited_at=turn.edited_at))
    for id in await later.read(_no_longer_heard, await records.read(_context)):
        await erasure.erase_messages([], context=[id])
    known = await later.read(_ids, False)
    for customer in await records.read(_customers):
        if restored := await _recalled(memory, customer) & known:
            cleared = restored - await _recalled(later_memory, customer)
            if await memory.customers.forget(customer, cleared):
                await records.write(clear_memory_on_cards, [customer.id])
                await records.write(note_deletion)


async def _recalled(memory: Memory, customer: Customer) -> set[str]:
    """The ids of the turns that their memory holds something of."""
    return {one.message for one in await memory.customers.recall(customer, ONLY_THEM)}


def _customers(session: Session) -> list[Customer]:
    authors = select(Turn.platform, Turn.author).where(~Turn.erased).distinct()
    return [Customer(*row) for row in session.execute(authors)]


def _forgotten_since(session: Session, forgotten: dict[str, str]) -> dict[str, str]:
    people = everyone(session) if forgotten else ()
    return {who: when for who in people if (when := forgotten_since(session, who, forgotten))}


def _note_forgotten(session: Session, forgotten: dict[str, str]) -> None:
    for flag, when in forgotten.items():
        set_flag(session, flag, max(when, read_flag(session, flag)))


def _ids(session: Session, erased: bool) -> set[str]:
    return set(session.scalars(select(Turn.id).where(Turn.erased == erased)))


def _edited(session: Session) -> Sequence[Turn]:
    """The last version of each message, with the time of its last edit."""
    turns = session.scalars(select(Turn).where(Turn.edited_at.is_not(None), ~Turn.erased)).all()
    worded = select(Turn).where(
        Turn.thread_key.in_({turn.thread_key for turn in turns}), Turn.text != ""
    )
    words = {(turn.channel, turn.message_id): turn for turn in session.scalars(worded)}
    session.expunge_all()
    for turn in turns:
        now_reads = words.get((turn.channel, turn.message_id), turn)
        turn.text, turn.files = now_reads.text, now_reads.files
    return turns


def _context(session: Session) -> Sequence[ContextMessage]:
    return session.scalars(select(ContextMessage)).all()


def _no_longer_heard(session: Session, restored: Sequence[ContextMessage]) -> list[str]:
    """Those that these records are late enough to have had, and have dropped or heard anew."""
    followed = dict(session.execute(select(Conversation.place, Conversation.active_at)).all())
    versions = dict(session.execute(select(ContextMessage.id, ContextMessage.edited_at)).all())

    def is_gone(heard: ContextMessage) -> bool:
        if heard.id in versions:
            return was_heard_before(heard, versions[heard.id])
        active_at = followed.get(heard.place)
        return bool(active_at and active_at >= (heard.heard_at or active_at))

    return [heard.id for heard in restored if is_gone(heard)]


def _finished(session: Session) -> None:
    redraw_unfinished(session)
    # Their posts may show what these records never had.
    remove_list(session, GAPS)
    if remove_list(session, SUGGESTIONS):
        add_job(session, "suggestions list", "restored")
    session.execute(delete(Flag).where(Flag.name == RESTORED))
