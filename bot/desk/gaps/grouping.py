"""Puts each new gap with the earlier ones that mean the same. Staff's questions are none."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.gaps.matching import COMPARED_CHARACTERS, COMPARED_QUESTIONS, Matcher
from bot.desk.gaps.replay import Replayer, answer_digest
from bot.desk.turns import states
from bot.desk.turns.open_parts import open_questions
from bot.desk.turns.turns import find_turn
from bot.records.database import Records
from bot.records.jobs import add_job
from bot.records.tables import Job, Offer, Turn
from knowledge.knowledge_base import KnowledgeBase

_AT_A_TIME = 50


@dataclass
class GapGrouper:
    _records: Records
    _knowledge: KnowledgeBase
    _replayer: Replayer

    def __post_init__(self) -> None:
        self._lock = asyncio.Lock()
        self._matcher = Matcher(self._knowledge)

    @job("group gap")
    async def group_new(self, _job: Job | None = None) -> None:
        async with self._lock:
            new = await self._records.read(_new_gaps)
            if not new:
                return
            gaps = await self._records.read(_latest_gaps)
            for turn, text in new:
                if self._replayer.policy.is_staff_channel(turn.channel):
                    await self._records.write(_drop, turn.id)
                    continue
                found = await asyncio.to_thread(self._matcher.matches, text, gaps)
                gap, *same = found or [turn.id]
                gaps.setdefault(gap, []).extend([text, *(t for id in same for t in gaps.pop(id))])
                await self._records.write(_assign, turn.id, gap, same, await self._baseline(turn))

    async def _baseline(self, turn: Turn) -> str:
        """What the docs already gave, and the asker had no use for, is no news later."""
        had_a_page = turn.confidence >= 0.5 or turn.outcome == "docs"
        return answer_digest(await self._replayer.quotation(turn)) if had_a_page else ""


def _new_gaps(session: Session) -> list[tuple[Turn, str]]:
    new = select(Turn).where(Turn.gap_state == "new").order_by(Turn.sent_at).limit(_AT_A_TIME)
    turns = session.scalars(new).all()
    texts = open_questions(session, [turn.id for turn in turns])
    return [(turn, texts[turn.id][:COMPARED_CHARACTERS]) for turn in turns]


def _latest_gaps(session: Session) -> dict[str, list[str]]:
    query = select(Turn.id, Turn.gap).where(Turn.gap_state == "open").order_by(Turn.sent_at.desc())
    latest = dict(session.execute(query.limit(COMPARED_QUESTIONS)).all())
    gaps = defaultdict(list)
    for id, text in open_questions(session, list(latest)).items():
        gaps[latest[id]].append(text[:COMPARED_CHARACTERS])
    return gaps


def _drop(session: Session, turn_id: str) -> None:
    if turn := find_turn(session, turn_id):
        states.drop_gap(turn)


def _assign(session: Session, turn_id: str, gap: str, same: list[str], baseline: str) -> None:
    if turn := find_turn(session, turn_id):
        states.group_gap(turn, gap, baseline)
        add_job(session, "gap card", gap, key="gaps")
    if same:
        open_turns = update(Turn).where(Turn.gap_state == "open", Turn.gap.in_(same))
        session.execute(open_turns.values(gap=gap))
        session.execute(update(Offer).where(Offer.gap.in_(same)).values(gap=gap))
