"""Handles a customer's buttons: to ask for a person, and to say afterwards how it went."""

import asyncio
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control
from bot.desk.handoffs.cards import refresh_card
from bot.desk.handoffs.handoffs import HandoffMessage, Handoffs
from bot.desk.handoffs.reasons import PRESSED, Reason, Reasons
from bot.desk.replies.compose import Composer
from bot.desk.turns.history import BAD_RATING
from bot.desk.turns.resolutions import unset_resolution
from bot.desk.turns.turns import find_turn
from bot.records.database import Records
from bot.records.tables import Handoff, Outgoing

_LOOKS = 100
_LOOK_SECONDS = 0.1


@dataclass
class CustomerButtons:
    _records: Records
    _composer: Composer
    _reasons: Reasons
    _handoffs: Handoffs

    @Control("button", "talk_to_person", who="anyone")
    async def talk_to_person(self, action: Action) -> Note:
        turn = await self._records.write(find_turn, action.ref)
        reason = await self._reasons.addressed(PRESSED, turn) if turn else PRESSED
        message = await self._records.write(self._hand_off, action.ref, reason)
        if message.condition and not await self._is_posted(message.condition.after):
            return Note(message.condition.otherwise)
        return Note(message.text)

    def _hand_off(self, session: Session, turn_id: str, reason: Reason) -> HandoffMessage:
        turn = find_turn(session, turn_id)
        if turn is None:
            return HandoffMessage(self._composer.phrase("expired"))
        return self._handoffs.start_and_tell(session, turn, reason)

    async def _is_posted(self, key: str) -> bool:
        stored = select(Outgoing).where(Outgoing.key == key)
        for _ in range(_LOOKS):
            card = await self._records.read(lambda session: session.scalar(stored))
            if card is None or card.message_ids or card.refused:
                return bool(card and card.message_ids)
            await asyncio.sleep(_LOOK_SECONDS)
        return False

    @Control("button", "went_well", who="anyone")
    @Control("button", "went_badly", who="anyone")
    def rate(self, session: Session, action: Action) -> Note:
        handoff = session.get(Handoff, action.ref, with_for_update=True)
        turn = find_turn(session, handoff.turn_id) if handoff else None
        if handoff is None or turn is None:
            return Note(self._composer.phrase("expired"))
        if action.actor != turn.author:
            return Note(self._composer.phrase("not_yours", turn))
        if handoff.satisfied != (satisfied := action.name == "went_well"):
            handoff.satisfied = satisfied
            unset_resolution(session, turn.conversation)
            self._handoffs.note(
                session, handoff, "rated", action.actor, "good" if satisfied else BAD_RATING
            )
            refresh_card(session, handoff.card)
        if satisfied:
            return Note(self._composer.phrase("vote_thanks", turn))
        person = self._composer.buttons(turn, with_votes=False)
        return Note(self._composer.offer_person(turn), buttons=tuple(person))
