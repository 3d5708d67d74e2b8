"""Handles a card that can't be posted yet: alerts staff, and tells the customer once it is."""

import logging
from dataclasses import dataclass
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import inline
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused
from bot.desk.handoffs.cards import open_on_card
from bot.desk.handoffs.handoffs import Handoffs, set_silent
from bot.desk.handoffs.summary_jobs import ask_for_summary
from bot.desk.policy import Policy
from bot.desk.replies.outbox import find_outgoing, say
from bot.desk.turns.turns import thread_key_of
from bot.records.database import Records, wake
from bot.records.flags import read_flag, set_flag
from bot.records.tables import Outgoing, Turn, now

logger = logging.getLogger(__name__)


def refusal_flag(place: Place) -> str:
    return f"refuses:{place.platform}:{place.channel}"


def _wake_waiting_posts(session: Session, card: Outgoing) -> list[Outgoing]:
    waiting = list(session.scalars(select(Outgoing).where(Outgoing.after == card.key)))
    for post in waiting:
        post.due_at = now()
        wake(session, post.thread_key)
    return waiting


@dataclass
class StaffReach:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _handoffs: Handoffs

    def card_posted(self, session: Session, card: Outgoing) -> None:
        if read_flag(session, flag := refusal_flag(Place.from_key(card.place))):
            # An edit can get through where a new card can't.
            kept_out = select(Outgoing.key).filter_by(place=card.place, refused=True, pending=True)
            if session.scalar(kept_out.where(Outgoing.key != card.key).limit(1)) is None:
                set_flag(session, flag, "")
        for handoff in open_on_card(session, card):
            if not handoff.summary_attempts:  # Only now, since it may have to go under the card.
                ask_for_summary(session, handoff)
        told_to_wait = [post for post in _wake_waiting_posts(session, card) if not post.otherwise]
        for post in told_to_wait:
            post.after = ""
        for handoff in open_on_card(session, card) if told_to_wait else ():
            if any(post.thread_key == handoff.thread_key for post in told_to_wait):
                turn = session.get_one(Turn, handoff.turn_id)
                set_silent(session, handoff.thread_key, True)
                message = self._handoffs.announcement(turn, handoff.card)
                self._handoffs.tell(session, f"reached:{handoff.id}", turn, message)

    def card_delayed(self, session: Session, card: Outgoing) -> None:
        for handoff in open_on_card(session, card):
            if handoff.first_reply_at is None:
                set_silent(session, handoff.thread_key, False)

    async def card_refused(self, card: Outgoing, refusal: Refused) -> None:
        place, main = Place.from_key(card.place), self._policy.staff_channel
        is_main = main is None or place.channel == main.channel
        is_news = not await self._records.read(read_flag, refusal_flag(place))
        others = [other for other in self._policy.staff_channels if other.channel != place.channel]
        told = [*others, *await self._platforms.admins_dms()] if is_news and is_main else others[:1]
        await self._records.write(self._divert, card, None if is_main else main, told, refusal)

    def _divert(
        self, session: Session, card: Outgoing, to: Place | None, told: list[Place], why: Refused
    ) -> None:
        place = Place.from_key(card.place)
        if to and (stored := find_outgoing(session, card.key)):
            stored.place, stored.thread_key, stored.parts = to.key, thread_key_of(to), []
            stored.refused, stored.due_at = False, now()
            wake(session, stored.thread_key)
        else:
            _wake_waiting_posts(session, card)
        if set_flag(session, refusal_flag(place), "yes"):
            wait = "wait, and `/deskhand open` lists the hand-offs"
            then = "go to the staff channel" if to else wait
            text = (
                f"**Deskhand can't post in {inline(place.channel)}:** {inline(str(why), 300)} "
                f"Until it can, cards for that channel {then}."
            )
            logger.warning("%s", text.replace("*", ""))
            for listener in told:
                say(session, f"alert:{uuid4().hex}", listener, text)
