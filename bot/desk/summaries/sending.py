"""Lets staff send a hand-off's suggested reply, as it stands or edited."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control
from bot.desk.drafts import Drafts
from bot.desk.handoffs.cards import on_card, refresh_card
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.summary import suggestion, suggestion_ref
from bot.records.scrubbing import note_deletion
from bot.records.tables import Handoff, Turn

_GONE = Note("That suggestion is no longer offered, so nothing was sent.")


@dataclass
class Suggestions:
    _handoffs: Handoffs
    _drafts: Drafts

    @Control("button", "send_suggestion")
    def send(self, session: Session, action: Action) -> Note:
        if not (handoff := _offering(session, action)):
            return _GONE
        if action.ref != suggestion_ref(handoff):
            return Note("The suggestion has changed, so nothing was sent. Read the new one first.")
        return self._send(session, action, handoff, handoff.suggested)

    @Control("button", "edit_suggestion", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        if not (handoff := _offering(session, action)):
            return _GONE
        fields = text_fields("Your reply", handoff.suggested)
        return Form("send_suggestion_edited", _form_ref(handoff), "Edit and send", fields)

    @Control("form", "send_suggestion_edited")
    def send_edited(self, session: Session, action: Action) -> Note:
        """Sends the edit, even if a newer suggestion has come, but not after an erasure."""
        handoff = _offering(session, action)
        if handoff is None or action.ref != _form_ref(handoff):
            note_deletion(session)  # The form was stored before it was read.
            return _GONE
        if not (text := text_from(action)):
            return Note("The reply was empty, so nothing was sent.")
        return self._send(session, action, handoff, text)

    def _send(self, session: Session, action: Action, handoff: Handoff, text: str) -> Note:
        drafts = _open_drafts(session, handoff)
        for id in drafts:
            self._drafts.discard(session, replace(action, ref=id))
        self._handoffs.reply(session, handoff, action.actor, text, "reviewed_mark")
        discarded = " It takes the place of their draft, which is discarded."
        return Note("The reply is on its way to the customer." + discarded * bool(drafts))


def _form_ref(handoff: Handoff) -> str:
    return f"{handoff.id}-{handoff.revision}"


def _offering(session: Session, action: Action) -> Handoff | None:
    """Returns the hand-off, locked, if it still has a suggestion. If not, redraws its card."""
    if (handoff := session.get(Handoff, action.ref.partition("-")[0])) is None:
        return None
    _open_drafts(session, handoff)  # Waits for a colleague who is sending one.
    if handoff in on_card(session, handoff.card) and suggestion(session, handoff):
        return handoff
    refresh_card(session, handoff.card)
    return None


def _open_drafts(session: Session, handoff: Handoff) -> list[str]:
    """Locks this customer's open drafts in the conversation, and returns their turns' ids."""
    turn = session.get_one(Turn, handoff.turn_id)
    theirs = select(Turn.id).filter_by(conversation=turn.conversation, author=turn.author)
    return list(session.scalars(theirs.filter_by(draft="open").with_for_update()))
