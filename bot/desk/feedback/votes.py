"""Handles the Helpful and Not helpful buttons under an answer."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from agent.memory import Memory
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control
from bot.desk.replies.compose import Composer
from bot.desk.turns.turns import find_turn
from bot.desk.turns.verdicts import record_vote
from bot.records.database import Records
from bot.records.tables import Turn


@dataclass
class Feedback:
    _records: Records
    _composer: Composer
    _memory: Memory

    async def vote(self, turn_id: str, voter: str, *, helpful: bool) -> Turn | None:
        """Records a vote, and returns the answer's turn; None if there is no such answer."""
        turn = await self._records.write(_vote, turn_id, voter, helpful)
        if turn and turn.cache_key and not helpful:
            await self._memory.evict(turn.cache_key)
        return turn

    @Control("button", "helpful", who="anyone")
    @Control("button", "not_helpful", who="anyone")
    async def press_vote(self, action: Action) -> Note:
        turn = await self.vote(action.ref, action.actor, helpful=action.name == "helpful")
        if turn is None:
            return Note(self._composer.phrase("expired"))
        thanks = self._composer.phrase("vote_thanks", turn)
        offer = self._composer.offer_person(turn) if action.name == "not_helpful" else ""
        return Note(f"{thanks} {offer}".strip())


def _vote(session: Session, turn_id: str, voter: str, helpful: bool) -> Turn | None:
    if turn := find_turn(session, turn_id):
        record_vote(session, turn, voter, helpful)
    return turn
