"""Lets staff list the suggested answers, and save, edit or dismiss each."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.controls import Control, job
from bot.desk.chat.markup import inline
from bot.desk.learning.listing import ref_of, show_suggestions, suggestions_list
from bot.desk.policy import Policy
from bot.desk.saved_answers.saving import add_answer, answer_form, saved_note, settle_question
from bot.desk.turns.turns import find_turn
from bot.records.tables import Job, SuggestedAnswer, Turn

_GONE = Note("That suggestion has been saved, dismissed or changed, so nothing was done.")


@dataclass
class SuggestedAnswers:
    _policy: Policy

    @Control("subcommand", "suggestions", "List the answers from solved threads, to save")
    def list_open(self, session: Session, _action: Action) -> Note:
        show_suggestions(session, self._policy.staff_channel)
        return suggestions_list(session).note

    @job("suggestions list")
    def redraw(self, session: Session, job: Job) -> None:
        """Redraws the list of suggestions, and posts it anew if the job has a subject."""
        show_suggestions(session, self._policy.staff_channel if job.subject else None)

    @Control("button", "save_suggested")
    def save(self, session: Session, action: Action) -> Note:
        if not (shown := _pressed(session, action)) or not shown.audience:
            return _GONE
        saved = add_answer(session, shown.question, shown.answer, shown.audience, action.actor)
        settle_question(session, shown.turn_id)
        mend = f" It contradicts {inline(shown.contradicts)}: mend that too."
        return Note(saved_note(saved).text + mend * bool(shown.contradicts))

    @Control("button", "edit_answer", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        if not (shown := _pressed(session, action)):
            return _GONE
        turn = session.get_one(Turn, shown.turn_id)
        form = answer_form(turn, turn.channel, shown.question, shown.answer)
        *texts, audience = form.fields
        return replace(form, fields=(*texts, replace(audience, value=shown.audience)))

    @Control("button", "dismiss_answer")
    def dismiss(self, session: Session, action: Action) -> Note:
        if not (shown := _pressed(session, action)):
            return _GONE
        for each in session.scalars(select(SuggestedAnswer).filter_by(same=shown.same)):
            each.state = "dismissed"
        show_suggestions(session)
        return Note(f"Dismissed #{shown.number}. Nothing was saved.")


def _pressed(session: Session, action: Action) -> SuggestedAnswer | None:
    """Returns the suggestion if it is still open and reads as it was shown."""
    found = session.get(SuggestedAnswer, int(action.ref.partition("-")[0]))
    if found and find_turn(session, found.turn_id):  # Its lock comes first, as in an erasure.
        found = session.get(SuggestedAnswer, found.number, populate_existing=True)
    return found if found and found.state == "open" and ref_of(found) == action.ref else None
