"""Lets staff save an answer for the next customer. Nothing is learned any other way."""

import re

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import (
    FIELD_CHARACTERS,
    Action,
    Field,
    Form,
    Note,
    text_fields,
    text_from,
)
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import bullets, inline, shorten
from bot.desk.chat.messages import Button
from bot.desk.gaps.gaps import turns_in
from bot.desk.handoffs.cards import main_turn
from bot.desk.replies.compose import reply_key
from bot.desk.replies.outbox import said_in
from bot.desk.saved_answers.source import cited_answers, saved_answers
from bot.desk.turns import states
from bot.desk.turns.turns import find_turn, question_of, thread_key_of
from bot.records.jobs import add_job
from bot.records.tables import Handoff, SavedAnswer, SuggestedAnswer, Turn
from knowledge.text.masking import mask_secrets

EVERYONE = "everyone"
_LISTED = 25
QUESTION_CHARACTERS = 300
_NO_CORRECTION = Note("That correction is no longer on record.")


class SavedAnswers:
    @Control(
        "shortcut", "save", "Teach Deskhand this answer", label="Save as answer", opens_form=True
    )
    def save_form(self, session: Session, action: Action) -> Form:
        """Opens the form for a message that staff picked, with the thread's last question."""
        outgoing = said_in(session, action.place, action.ref)
        if outgoing and not outgoing.is_card and (turn := find_turn(session, outgoing.turn_id)):
            text = turn.body if outgoing.key == reply_key(turn) else action.text
            return _form(session, turn, turn.channel, text)
        thread_key = thread_key_of(action.place)
        latest = select(Turn).where(Turn.thread_key == thread_key, Turn.outcome != "")
        turn = session.scalar(latest.order_by(Turn.sent_at.desc()).limit(1))
        return _form(session, turn, action.place.channel, action.text)

    @Control("button", "save_reply", opens_form=True)
    def save_reply_form(self, session: Session, action: Action) -> Note | Form:
        """Opens the form for the reply that staff sent from a hand-off's card."""
        handoff = session.get(Handoff, action.ref)
        turn = find_turn(session, handoff.turn_id) if handoff else None
        if handoff is None or turn is None:
            return Note("That conversation is no longer on record.")
        return _form(session, turn, turn.channel, handoff.last_reply)

    @Control("button", "edit_correction", opens_form=True)
    def correction_form(self, session: Session, action: Action) -> Note | Form:
        turn = find_turn(session, action.ref)
        return _form(session, turn, turn.channel, turn.body) if turn else _NO_CORRECTION

    @Control("button", "save_correction")
    @Control("button", "save_correction_for_all")
    def save_correction(self, session: Session, action: Action) -> Note:
        """Saves a corrected reply, in place of any answer to the same question and audience."""
        turn = find_turn(session, action.ref)
        if turn is None or not turn.body:
            return _NO_CORRECTION
        audience = turn.channel if action.name == "save_correction" else EVERYONE
        saved = add_answer(session, question_of(session, turn), turn.body, audience, action.actor)
        same = delete(SavedAnswer).filter_by(question=saved.question, audience=saved.audience)
        session.execute(same.where(SavedAnswer.number != saved.number))
        lines = [
            f"The wrong reply cited answer {old.number}. If that is wrong too, remove it: "
            f"`/deskhand learned remove {old.number}`."
            for old in cited_answers(session, turn)
        ]
        return Note("\n".join([saved_note(saved).text, *lines]))

    @Control("form", "save_answer")
    def save(self, session: Session, action: Action) -> Note:
        question = action.fields.get("question", "").strip()
        answer = text_from(action)
        audience = action.fields.get("audience", "")
        if not (question and answer and audience):
            return Note(
                "An answer needs its question, its text and an audience. Nothing was saved."
            )
        settle_question(session, action.ref)
        return saved_note(add_answer(session, question, answer, audience, action.actor))

    @Control(
        "subcommand",
        "learned",
        "List the saved answers",
        argument="words to look for; or: remove NUMBER",
    )
    def list_or_remove(self, session: Session, action: Action) -> Note:
        if removal := re.fullmatch(r"(?:remove|delete)\b\s*#?(\d{1,9})?", action.text, re.I):
            saved = session.get(SavedAnswer, int(removal[1] or 0))
            if saved is None:
                return Note("There is no answer with that number. `/deskhand learned` lists them.")
            session.delete(saved)
            _index_later(session, saved)
            return Note(f"Removed answer {saved.number}: {inline(saved.question)}")
        words = "" if action.text.casefold() == "list" else action.text.casefold()
        lines = [
            f"**{saved.number}** {inline(saved.question, 80)} → {inline(saved.answer, 80)} "
            f"({_audience(saved)})"
            for saved in reversed(saved_answers(session))
            if words in f"{saved.question} {saved.answer}".casefold()
        ]
        listed = f"**Saved answers**\n{bullets(lines, _LISTED)}"
        return Note(listed if lines else "No saved answer was found.")


def add_answer(session: Session, question: str, text: str, audience: str, by: str) -> SavedAnswer:
    saved = SavedAnswer(
        question=shorten(mask_secrets(question), QUESTION_CHARACTERS),
        answer=mask_secrets(text),
        audience="" if audience == EVERYONE else audience,
        saved_by=by,
    )
    session.add(saved)
    session.flush()
    _index_later(session, saved)
    return saved


def settle_question(session: Session, turn_id: str) -> None:
    """Notes that the answer to a turn was saved: nobody waits for it, and it is not suggested."""
    same = select(SuggestedAnswer.same).filter_by(turn_id=turn_id).correlate(None)
    repeats = select(SuggestedAnswer).filter_by(state="open").where(SuggestedAnswer.same.in_(same))
    suggestions = session.scalars(repeats).all()
    settled = {turn_id, *(suggested.turn_id for suggested in suggestions)}
    for id in sorted(settled):
        if turn := find_turn(session, id):
            states.stop_waiting(turn)
            # With others in its gap, it stays as the wording that finds the answer for them.
            if settled.issuperset(each.id for each in turns_in(session, turn.gap)):
                states.close_gap(turn)
    for suggested in suggestions:
        suggested.state = "saved"
    if suggestions:
        add_job(session, "suggestions list")


def _index_later(session: Session, saved: SavedAnswer) -> None:
    add_job(session, "saved answer", str(saved.number), key="saved answers")


def offer_to_save(session: Session, turn: Turn, lead: str) -> Note:
    """Returns a note that begins with `lead`, with buttons to save the turn's corrected reply."""
    question = question_of(session, turn)
    # What was looked up for one asker is no answer for the next.
    if not (question and turn.body) or any(step.get("is_personal") for step in turn.steps):
        return Note(lead)
    here = "this DM" if turn.direct else "this channel"
    return Note(
        f"{lead}\n\nSave it, so that the next asker gets it too? They will also see its question: "
        f"{inline(question, QUESTION_CHARACTERS)}",
        buttons=(
            Button("save_correction", turn.id, f"Save for {here}"),
            Button("save_correction_for_all", turn.id, "Save for everyone"),
            Button("edit_correction", turn.id, "Edit and save"),
        ),
    )


def saved_note(saved: SavedAnswer) -> Note:
    return Note(f"Saved as answer {saved.number}, for {_audience(saved)}.")


def _form(session: Session, turn: Turn | None, channel: str, answer: str) -> Form:
    turn = turn and main_turn(session, turn)
    question = shorten(question_of(session, turn), FIELD_CHARACTERS) if turn else ""
    return answer_form(turn, channel, question, answer)


def answer_form(turn: Turn | None, channel: str, question: str, answer: str) -> Form:
    """Returns the form that saves an answer. Its last field is the audience."""
    here = "Only that DM" if turn and turn.direct else "Only the channel it came from"
    choices = ((channel, here), (EVERYONE, "Everyone"))
    fields = (
        Field("question", "Question", question),
        *text_fields("Answer", answer),
        Field("audience", "Who may be given this answer", channel, choices=choices),
    )
    return Form("save_answer", turn.id if turn else "none", "Save as answer", fields)


def _audience(saved: SavedAnswer) -> str:
    return f"channel {inline(saved.audience)} only" if saved.audience else "everyone"
