"""Writes in the thread under a card: what the customer adds, and a warning to staff."""

from sqlalchemy.orm import Session

from bot.desk.chat.markup import block, inline
from bot.desk.chat.messages import Message
from bot.desk.handoffs import cards
from bot.desk.replies.outbox import revise, said_in, say
from bot.desk.turns.turns import new_turn
from bot.digest import digest
from bot.records.tables import Outgoing, Turn

_RELAYED_CHARACTERS = 6000
_UNSEEN = (
    "**The customer can't see this thread.** To reach them, use the card's buttons, "
    "or write in their own thread."
)


def post_addition(session: Session, card: Outgoing, turn: Turn) -> None:
    """Copies a customer's later message under their card."""
    key, text = _addition_key(turn.id), _addition_text(turn, "added")
    say(session, key, cards.under(card), text, turn_id=turn.id, title="Hand-off", is_card=True)


def reword_addition(session: Session, turn_id: str, edited: Message) -> None:
    """Gives the copy of a message, if it has one, the words and files of its edit."""
    text = _addition_text(new_turn(edited, "asked"), "added, and then edited")
    revise(session, _addition_key(turn_id), text)


def warn_under_card(session: Session, message: Message) -> None:
    """Warns staff who type under an open card that the customer can't see it."""
    place, above = message.place, message.replies_to or message.place.thread
    card = said_in(session, place, above) if above != message.id else None
    if card and cards.open_on_card(session, card):
        say(session, f"unseen:{digest(card.key, message.author)}", place, _UNSEEN, title="Hand-off")


def _addition_key(turn_id: str) -> str:
    return f"relay:{turn_id}"


def _addition_text(turn: Turn, verb: str) -> str:
    added = block(turn.text, _RELAYED_CHARACTERS) + cards.attachments([turn])
    return f"{inline(turn.author)} {verb}:\n{added}"
