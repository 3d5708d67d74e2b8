"""Saves a drafted page, closes its gap, and offers to send it to those who were waiting."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from agent.pages.markdown import open_points
from bot.desk.chat.actions import Action, Field, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import counted, inline
from bot.desk.gaps import offers
from bot.desk.pages import cards
from bot.desk.policy import Policy
from bot.desk.replies.outbox import revise
from bot.desk.saved_answers.saving import EVERYONE, add_answer, saved_note
from bot.desk.turns import states
from bot.records.tables import GapPage, SavedAnswer
from knowledge.text.masking import mask_secrets

_GONE = Note("That draft has been saved, replaced or erased.")


@dataclass
class PageSaving:
    _policy: Policy

    @Control("button", "edit_page", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        page = session.get(GapPage, action.ref)
        if page is None or not page.is_drafted:
            return _GONE
        choices = [(EVERYONE, "Everyone")]
        channel, *others = {turn.channel for turn in cards.gap_turns(session, page)} or {""}
        if not others and self._policy.is_private(channel):
            choices.insert(0, (channel, "Only the channel it came from"))
        fields = (
            Field("title", "Title", page.title),
            *text_fields("Page: settle each [OPEN] point", page.body),
            Field("audience", "Who may be given this page", choices[0][0], choices=tuple(choices)),
        )
        return Form("save_page", page.id, "Save the page", fields)

    @Control("form", "save_page")
    def save(self, session: Session, action: Action) -> Note:
        page = session.get(GapPage, action.ref, with_for_update=True)
        if page is None:
            return Note(f"{_GONE.text} Nothing was saved.")
        title, body = action.fields.get("title", "").strip(), text_from(action)
        audience = action.fields.get("audience", "")
        if not (title and body and audience):
            return Note("A page needs its title, its text and an audience. Nothing was saved.")
        if left := open_points(f"{title}\n{body}"):
            is_kept = page.is_drafted
            if is_kept:
                page.title, page.body = mask_secrets(title), mask_secrets(body)
            return Note(
                f"Nothing was saved, because the page has {counted(len(left), 'open point')}, "
                f"such as {inline(left[0])}. Settle or delete each."
                + " Your edits are kept: press **Edit and save** again."
                * is_kept
            )
        saved = add_answer(session, title, body, audience, action.actor)
        note = saved_note(saved)
        self._close_gap(session, page, saved, f"{inline(saved.question)} by {inline(action.actor)}")
        return note

    def _close_gap(self, session: Session, page: GapPage, saved: SavedAnswer, what: str) -> None:
        readers = [
            t.id for t in cards.gap_turns(session, page) if saved.audience in ("", t.channel)
        ]
        cards.delete_page(session, page, f"**Page saved** as answer {saved.number}: {what}")
        revise(session, cards.gap_key(page), f"**Gap closed** by answer {saved.number}.")
        turns = offers.locked_turns(session, readers)
        for turn in turns:
            states.close_gap(turn)
        offers.post_offer(
            session, self._policy, turns, saved.answer, id=page.id, saved=saved.number
        )
