"""Lets staff edit or retract an answer that has been posted."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import revise, said_in
from bot.desk.saved_answers.saving import offer_to_save
from bot.desk.turns import states
from bot.desk.turns.history import change_reply
from bot.desk.turns.turns import find_turn
from bot.records.tables import Turn

_ANSWER_KINDS = ("reply", "follow_up")
_NOT_AN_ANSWER = Note("That message is not an answer of Deskhand's that is still on record.")


@dataclass
class Corrections:
    _composer: Composer

    @Control(
        "shortcut",
        "correct",
        "Edit or retract a reply of Deskhand's",
        label="Correct this answer",
        opens_form=True,
    )
    def correction_form(self, session: Session, action: Action) -> Note | Form:
        outgoing = said_in(session, action.place, action.ref)
        turn = find_turn(session, outgoing.turn_id) if outgoing else None
        kind = outgoing.key.partition(":")[0] if outgoing else ""
        if turn is None or kind not in _ANSWER_KINDS:
            return _NOT_AN_ANSWER
        fields = text_fields("Answer (leave empty to retract it)", turn.reply, required=False)
        return Form("send_correction", f"{turn.id}-{kind}", "Correct this answer", fields)

    @Control("form", "send_correction")
    def correct(self, session: Session, action: Action) -> Note:
        id, _, kind = action.ref.partition("-")
        turn = find_turn(session, id)
        if turn is None or kind not in _ANSWER_KINDS:
            return _NOT_AN_ANSWER
        text = text_from(action)
        shown = (
            self._composer.marked(turn, text, "corrected_mark")
            if text
            else self._composer.phrase("retracted", turn)
        )
        revise(session, f"{kind}:{turn.id}", shown, self._composer.buttons(turn, with_votes=False))
        body = _without_frame(text, turn)
        change_reply(session, turn, "corrected" if text else "retracted", action.actor, text)
        turn.body = body
        states.correct(turn)
        done = (
            f"The answer is {'corrected' if text else 'retracted'}, and the old one leaves "
            "Deskhand's memory and cache. If it came from a wrong page, mend that page too."
        )
        return offer_to_save(session, turn, done)


def _without_frame(text: str, turn: Turn) -> str:
    """The corrected text, less the notices and sources that staff left around the answer."""
    frame = set(turn.reply.split("\n\n")) - set(turn.body.split("\n\n"))
    return "\n\n".join(paragraph for paragraph in text.split("\n\n") if paragraph not in frame)
