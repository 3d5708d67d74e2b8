"""Silence is never the end: a request that nobody has answered goes to staff."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.handoffs.cards import ON_ONE_CARD
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import NO_ANSWER, Reason, Reasons
from bot.desk.turns.turns import find_turn
from bot.records.database import Records
from bot.records.tables import Turn, now

_NOT_TO_THE_BOT = ("aside", "unasked")


@dataclass
class Unanswered:
    _records: Records
    _reasons: Reasons
    _handoffs: Handoffs
    _is_caught_up: Callable[[str], bool]

    @job("pass on unanswered requests", 1)
    async def pass_on(self) -> None:
        # After a restart, an answer that staff gave meanwhile has to be read first.
        due = [t for t in await self._records.read(_due) if self._is_caught_up(t.platform)]
        reasons = {turn.id: await self._reasons.addressed(NO_ANSWER, turn) for turn in due}
        if reasons:
            await self._records.write(self._hand_off, reasons)

    def _hand_off(self, session: Session, reasons: dict[str, Reason]) -> None:
        for id, reason in reasons.items():
            turn = find_turn(session, id)
            if turn and turn.needs_staff_at:
                self._handoffs.pass_on(session, turn, reason)


def _due(session: Session) -> list[Turn]:
    """Not in a thread with a message still unread, which may be an answer from staff."""
    unread = select(Turn.thread_key).where(Turn.todo == "answer", Turn.trigger.in_(_NOT_TO_THE_BOT))
    due = select(Turn).where(Turn.needs_staff_at <= now(), Turn.thread_key.not_in(unread))
    return list(session.scalars(due.order_by(Turn.sent_at).limit(ON_ONE_CARD)))
