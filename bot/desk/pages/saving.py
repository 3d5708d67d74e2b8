"""Staff save a drafted page. That closes its gap, and offers it to those who were waiting."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from agent.message.masking import mask_secrets
from agent.pages.markdown import open_points
from agent.types import Answer
from bot.desk.chat.actions import Action, Field, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import counted, inline
from bot.desk.gaps.follow_up import FollowUps
from bot.desk.pages import cards
from bot.desk.pages.briefs import is_private
from bot.desk.policy import Policy
from bot.desk.replies.outbox import revise, say
from bot.desk.saved_answers.saving import EVERYONE, add_answer, saved_note
from bot.desk.turns import states
from bot.desk.turns.turns import find_turn
from bot.records.tables import GapPage, SavedAnswer, Turn

_GONE = Note("That draft has been saved, replaced or erased.")


@dataclass
class PageSaving:
    _policy: Policy
    _follow_ups: FollowUps

    @Control("button", "edit_page", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        page = session.get(GapPage, action.ref)
        if page is None or not page.is_drafted:
            return _GONE
        choices = [(EVERYONE, "Everyone")]
        channel, *others = {turn.channel for turn in cards.gap_turns(session, page)} or {""}
        if not others and is_private(self._policy, channel):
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
        if page is None or page.saved:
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
        outcome = f"**Page saved** as answer {saved.number}: {what}"
        cards.drop_draft(session, page, outcome)
        revise(session, cards.gap_key(page), f"**Gap closed** by answer {saved.number}.")
        readers = [t for t in cards.gap_turns(session, page) if saved.audience in ("", t.channel)]
        for turn in _locked(session, readers):
            states.close_gap(turn)
        page.saved = saved.number
        cards.unlink(session, page)
        cards.link(session, page, (turn.id for turn in readers if turn.waiting), "waiting")
        if cards.waiting_turns(session, page) and (channel := self._policy.staff_channel):
            card = cards.offer_card(session, page, saved)
            say(session, cards.offer_key(page), channel, *card, is_card=True)
        else:
            cards.close(session, page, "")

    @Control("button", "send_page")
    @Control("button", "dismiss_page")
    def decide(self, session: Session, action: Action) -> Note:
        page = session.get(GapPage, action.ref, with_for_update=True)
        if page is None or not page.saved:
            return Note("That card has already been dealt with.")
        saved = session.get(SavedAnswer, page.saved)
        waiting = [t for t in _locked(session, cards.waiting_turns(session, page)) if t.waiting]
        paused: list[Turn] = []
        if saved is None:
            outcome = "The page has been removed, so nothing was sent."
        elif action.name == "dismiss_page":
            outcome = f"Dismissed by {inline(action.actor)}. The page stays saved."
        else:
            threads, answer = cards.one_a_thread(waiting), Answer("docs", saved.answer)
            paused = self._follow_ups.send(session, threads, answer, action.actor)
            sent = counted(len(threads) - len(paused), "waiting thread")
            outcome = f"Sent to {sent} by {inline(action.actor)}."
        for turn in waiting:
            if turn not in paused:
                states.stop_waiting(turn)
        if paused:
            return Note(f"{outcome} {len(paused)} more are paused or off: press again later.")
        cards.close(session, page, outcome)
        return Note(outcome)


def _locked(session: Session, turns: Sequence[Turn]) -> list[Turn]:
    return [found for turn in turns if (found := find_turn(session, turn.id))]
