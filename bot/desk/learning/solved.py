"""Gives a solved thread its platform's tag, and keeps it searchable where the channel says so."""

import asyncio
import logging
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused
from bot.desk.past.channel import read_thread
from bot.desk.past.threads import delete_threads, keep_threads
from bot.desk.policy import Policy
from bot.desk.turns.resolutions import last_question, resolutions_of
from bot.desk.turns.states import IS_QUEUED
from bot.desk.turns.turns import place_of
from bot.desk.turns.verdicts import SOLVED_EVENTS
from bot.logs import LogOnce
from bot.records.database import Records, lock_for_transaction
from bot.records.jobs import add_job, is_current
from bot.records.tables import Conversation, Handoff, Job, PastThread, Turn
from knowledge.knowledge_base import KnowledgeBase
from knowledge.sources.history import bounded
from knowledge.text.anonymous import anonymous_thread
from knowledge.threads import Solved, Thread

logger = logging.getLogger(__name__)

_UNTIL_READ_SECONDS = 2.0


@dataclass
class SolvedThreads:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _knowledge: KnowledgeBase

    def __post_init__(self) -> None:
        self._log = LogOnce(logger)

    @job("mark solved")
    async def mark(self, job: Job) -> float | None:
        if await self._records.read(_has_unread, job.subject):
            return _UNTIL_READ_SECONDS
        if not (change := await self._records.write(self._begin, job.subject)):
            return None
        place, solved = change
        try:
            await self._platforms.platform(place.platform).mark_solved(place, bool(solved))
        except Refused as refusal:
            self._log.warning(f"A thread's solved tag was left as it is: {refusal}")
        if not solved:
            await self._records.write(_unmark, job)
        return None

    def _begin(self, session: Session, conversation: str) -> tuple[Place, Solved] | None:
        """Returns a thread that is solved or was, noted first so that a kill can't hide its tag."""
        turn = last_question(session, conversation)
        if turn is None or turn.erased or turn.direct or not turn.thread:
            return None
        lock_for_transaction(session, turn.thread_key)
        thread, place = session.get(Conversation, turn.thread_key), place_of(turn)
        solved = _how_solved(session, turn)
        if thread is None or not (solved or thread.is_solved):
            return None
        thread.is_solved = True
        if self._policy.solved_source(place.channel):
            add_job(session, "keep thread", conversation, key="kept threads")
        return place, solved

    @job("keep thread")
    async def keep(self, job: Job) -> None:
        turn = await self._records.read(last_question, job.subject)
        if turn is None or turn.erased or not (source := self._policy.solved_source(turn.channel)):
            return
        place, thread = place_of(turn), None
        if solved := await self._records.read(_how_solved, turn):
            thread = await self._read(place, solved)
        await self._records.write(_keep, job, source, place, thread)

    async def _read(self, place: Place, solved: Solved) -> Thread | None:
        """Gives None for a private thread, which not all of its channel can read."""
        try:
            thread = await read_thread(self._platforms, place)
        except Refused as refusal:
            self._log.warning(f"A solved thread can't be read, so it is not kept: {refusal}")
            return None
        if thread is None:
            return None
        thread = bounded(replace(thread, solved=solved))
        return await asyncio.to_thread(anonymous_thread, thread, self._knowledge.is_public)


def _how_solved(session: Session, asked: Turn) -> Solved:
    """The asker confirmed it, or staff resolved a hand-off in which somebody had replied."""
    resolution = resolutions_of(session, [asked.id])[asked.id]
    if resolution in SOLVED_EVENTS or asked.resolution in SOLVED_EVENTS:
        return "confirmed"
    resolved = select(Handoff.id).filter_by(thread_key=asked.thread_key)
    replied = select(Turn.id).filter_by(thread_key=asked.thread_key)
    replied = replied.where(Turn.author != asked.author, Turn.sent_at > asked.sent_at)
    is_helped = resolution == "person" or (resolution == "closed" and session.scalar(replied))
    is_resolved = session.scalar(resolved.where(Handoff.resolved_at >= asked.sent_at))
    return "tagged" if is_helped and is_resolved else ""


def _has_unread(session: Session, conversation: str) -> bool:
    return bool(session.scalar(select(Turn.id).where(Turn.conversation == conversation, IS_QUEUED)))


def _unmark(session: Session, job: Job) -> None:
    thread = session.get(Conversation, session.get_one(Turn, job.subject).thread_key)
    if thread and is_current(session, job):
        thread.is_solved = False


def _keep(session: Session, job: Job, source: str, place: Place, thread: Thread | None) -> None:
    if not is_current(session, job):
        return
    if thread:
        keep_threads(session, source, [thread])
    else:
        kept = select(PastThread.path).filter_by(source=source, place=place.key)
        delete_threads(session, session.scalars(kept).all())
