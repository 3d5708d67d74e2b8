"""The card that offers staff to send a new answer, from the docs or a saved page, to its askers."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy.orm import Session

from bot.desk.announcing import one_a_thread
from bot.desk.chat.markup import bullets, inline
from bot.desk.chat.messages import Button
from bot.desk.policy import Policy
from bot.desk.replies import outbox
from bot.desk.turns.open_parts import open_question
from bot.desk.turns.turns import find_turn
from bot.records.database import insert_new
from bot.records.tables import Conversation, Offer, SavedAnswer, Turn

_LISTED = 10
_NOT_STORED = "A question on this card was erased. Press Send to see the answer again first."


def offer_key(offer: Offer) -> str:
    return f"page_offer:{offer.id}" if offer.saved else f"offer:{offer.id}"


def open_offer(session: Session, id: str) -> Offer | None:
    """Returns the offer, locked for this transaction, unless it has been dealt with."""
    offer = session.get(Offer, id, with_for_update=True)
    return None if offer is None or offer.closed else offer


def locked_turns(session: Session, ids: Iterable[str]) -> list[Turn]:
    return [turn for id in ids if (turn := find_turn(session, id))]


def post_offer(
    session: Session, policy: Policy, turns: Sequence[Turn], answer: str, **columns: Any
) -> bool:
    """Stores an offer and posts its card, once. False if nobody waits or there are no staff."""
    if policy.staff_channel is None or not any(turn.waiting for turn in turns):
        return False
    if insert_new(session, Offer, **columns):
        offer = session.get_one(Offer, columns["id"])
        key, card = offer_key(offer), offer_card(session, offer, turns, answer)
        outbox.say(session, key, policy.staff_channel, *card, turn_id=offer.turn_id, is_card=True)
    return True


def offer_card(session: Session, offer: Offer, turns: Sequence[Turn], answer: str) -> outbox.Card:
    """Returns the card for those of the turns that are waiting, and records that it quotes them."""
    waiting = [turn for turn in turns if turn.waiting]
    outbox.note_quoted(session, offer_key(offer), [turn.id for turn in waiting])
    lines = [
        inline(open_question(session, turn))
        + " (a person has taken over there)" * session.get_one(Conversation, turn.thread_key).silent
        for turn in one_a_thread(waiting)
    ]
    questions = bullets(list(dict.fromkeys(lines)), _LISTED)
    what = "page" if offer.saved else "offer"
    return f"**A gap is filled.** {len(lines)} waiting:\n{questions}\n\n{answer}", [
        Button(f"send_{what}", offer.id, "Send to those waiting"),
        Button(f"dismiss_{what}", offer.id, "Dismiss"),
    ]


def redraw_offer(session: Session, key: str) -> outbox.Card | None:
    """Returns an offer's card after a question on it changed. If nobody waits, it closes it."""
    if (offer := open_offer(session, key.partition(":")[2])) is None:
        return None
    waiting = [turn for turn in outbox.quoted_turns(session, key) if turn.waiting]
    if waiting and not offer.saved:  # The docs' answer isn't stored, so a press has to fetch it.
        offer.turn_id, offer.answer_digest = waiting[0].id, ""
        if card := outbox.find_outgoing(session, key):
            card.turn_id = offer.turn_id
        return offer_card(session, offer, waiting, _NOT_STORED)
    if waiting and (saved := session.get(SavedAnswer, offer.saved)):
        return offer_card(session, offer, waiting, saved.answer)
    offer.closed = True
    outbox.drop_quotes(session, key)
    return None


def close_offer(session: Session, offer: Offer, outcome: str, sent: str = "") -> str:
    """Puts the outcome in the card's place, and returns it."""
    offer.closed = True
    outbox.drop_quotes(session, offer_key(offer))
    outbox.revise(session, offer_key(offer), f"{outcome}:\n\n{sent}" if sent else outcome)
    return outcome
