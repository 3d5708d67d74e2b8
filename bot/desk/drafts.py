"""Holds replies for staff to approve: all of them in draft mode, and advice nobody asked for."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import block, inline, open_link
from bot.desk.chat.messages import Button
from bot.desk.handoffs.cards import of_account, refresh_card
from bot.desk.handoffs.handoffs import open_handoffs
from bot.desk.notices.notices import has_ended_notice
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import revise, say
from bot.desk.turns import states
from bot.desk.turns.clocks import start_clock
from bot.desk.turns.history import change_reply, note_event
from bot.desk.turns.turns import find_turn, question_of
from bot.records.tables import Conversation, DraftState, Turn

_LABELS = {"send_draft": "Send", "edit_draft": "Edit", "discard_draft": "Discard"}
_DECIDED = Note("That draft has already been dealt with.")


@dataclass
class Drafts:
    _policy: Policy
    _composer: Composer

    def offer(self, session: Session, turn: Turn, link: str) -> None:
        assert self._policy.staff_channel, "without one, draft mode counts as off"
        states.move_draft(turn, "open")
        turn.link = link
        start_clock(session, self._policy, turn, turn.sent_at)
        card = _card(session, turn)
        say(session, _key(turn), self._policy.staff_channel, *card, turn_id=turn.id, is_card=True)

    @Control("button", "send_draft")
    def send(self, session: Session, action: Action) -> Note:
        turn = _open_draft(session, action)
        if turn is None:
            return _DECIDED
        if session.get_one(Conversation, turn.thread_key).silent:
            return Note("That conversation is now with staff. Use Edit to send this anyway.")
        if has_ended_notice(session, turn):
            return Note("Its notice has ended. Use Edit to take that out, or Discard.")
        return self._send(session, action, turn, "sent")

    @Control("button", "edit_draft", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        turn = _open_draft(session, action)
        if turn is None:
            return _DECIDED
        return Form("send_edited", turn.id, "Edit and send", text_fields("Answer", turn.reply))

    @Control("form", "send_edited")
    def send_edited(self, session: Session, action: Action) -> Note:
        turn = _open_draft(session, action)
        if turn is None:
            return _DECIDED
        text = text_from(action)
        if not text:
            return Note("The answer was empty, so nothing was sent.")
        if text.split() == turn.reply.split():
            return self._send(session, action, turn, "sent")
        change_reply(session, turn, "edited", action.actor, text)
        states.stop_waiting(turn)
        return self._send(session, action, turn, "edited")

    @Control("button", "discard_draft")
    def discard(self, session: Session, action: Action) -> Note:
        turn = _open_draft(session, action)
        if turn is None:
            return _DECIDED
        change_reply(session, turn, "discarded", action.actor, "")
        states.move_draft(turn, "discarded")
        redraw_draft(session, turn, f"**Draft discarded** by {inline(action.actor)}")
        return Note("Discarded. The customer saw nothing.")

    def _send(self, session: Session, action: Action, turn: Turn, state: DraftState) -> Note:
        states.move_draft(turn, state)
        if turn.outcome == "advice":
            states.unwatch(turn)
        if state == "sent":
            note_event(session, turn.id, state, action.actor)
        done = "edited and sent" if state == "edited" else state
        redraw_draft(session, turn, f"**Draft {done}** by {inline(action.actor)}")
        session.get_one(Conversation, turn.thread_key).joined = True
        self._composer.reply(session, turn, "reviewed_mark")
        for handoff in open_handoffs(session, turn.thread_key):  # Its suggested reply is outdated.
            refresh_card(session, handoff.card)
        return Note("Sent to the customer.")


def redraw_draft(session: Session, turn: Turn, heading: str = "") -> None:
    """Updates the card of the turn's draft, if it has one."""
    if turn.draft:
        revise(session, _key(turn), *_card(session, turn, heading))


def _key(turn: Turn) -> str:
    return f"draft:{turn.id}"


def _card(session: Session, turn: Turn, heading: str = "") -> tuple[str, list[Button]]:
    body = f"{block(question_of(session, turn), 1000)}\n\n{turn.reply}"
    if turn.draft != "open":
        return f"{heading or f'**Draft {turn.draft}**'}\n\n{body}", []
    buttons = [Button(action, turn.id, label) for action, label in _LABELS.items()]
    who = inline(turn.author) + of_account(turn)
    return f"**Draft** for {who}{open_link(turn.link)}\n\n{body}", buttons


def _open_draft(session: Session, action: Action) -> Turn | None:
    turn = find_turn(session, action.ref)
    return turn if turn and turn.draft == "open" else None
