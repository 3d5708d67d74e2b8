"""Tells a problem's reporters, at staff's press, of a workaround or of how it ended."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot.desk.announcing import Announcer
from bot.desk.chat.actions import Action, Field, Form, Note, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import counted, inline
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.policy import Policy
from bot.desk.problems import cards
from bot.desk.problems.deciding import GONE, pressed, unchanged
from bot.desk.problems.filing import Filing
from bot.desk.problems.problems import reports_of
from bot.desk.problems.reporting import account_of_readers
from bot.desk.replies.outbox import News
from bot.desk.turns.turns import stand_in
from bot.records.database import Records
from bot.records.jobs import drop_job
from bot.records.tables import Problem, Report, Turn
from knowledge.text.masking import mask_secrets

_EVERYONE = "*"
_MOST_CHOICES = 24


@dataclass
class Telling:
    _records: Records
    _policy: Policy
    _announcer: Announcer
    _filing: Filing

    @Control("button", "workaround", opens_form=True)
    def workaround_form(self, session: Session, action: Action) -> Note | Form:
        if not (problem := pressed(session, action)):
            return GONE
        theirs = {turn.account for _, turn in reports_of(session, problem)}
        accounts = sorted({*theirs, *problem.workarounds} - {""})[:_MOST_CHOICES]
        choices = ((_EVERYONE, "Everyone"), *((name, f"Only {name}") for name in accounts))
        # If only one account has reported it, it may well be about their own set-up.
        chosen = "".join(theirs) if len(theirs) == 1 else ""
        fields = (
            Field("text", "The workaround, or nothing to remove it", required=False),
            Field("audience", "Who may hear it", chosen or _EVERYONE, choices=choices),
        )
        return Form("send_workaround", problem.id, "Send a workaround", fields)

    @Control("form", "send_workaround")
    def send_workaround(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)):
            return GONE
        text, account = mask_secrets(text_from(action)), action.fields["audience"].strip(_EVERYONE)
        workarounds = problem.workarounds | {account: text}
        problem.workarounds = {to: said for to, said in workarounds.items() if said}
        cards.refresh_card(session, problem)
        if not text:
            return Note("That workaround is removed.")
        meant = [t for t in _waiting(session, problem).values() if account in ("", t.account)]
        turns = [turn for turn in meant if account in ("", account_of_readers(self._policy, turn))]
        told = self._announce(session, turns, "workaround", text, action.actor)
        left = len({turn.thread_key for turn in meant}) - len(told)
        skipped = f" {left} more did not get it: others read there, or it is paused." * bool(left)
        return Note(f"Sent to {counted(len(told), 'thread')}.{skipped} Later reporters get it too.")

    @Control("button", "tell_reporters")
    async def press_tell(self, action: Action) -> Note:
        return Note("Telling them…", lambda: self._look_and_tell(action))

    async def _look_and_tell(self, action: Action) -> str:
        """Reads the issue again first: it may have been reopened."""
        problem = await self._records.read(pressed, action)
        try:
            await self._filing.look_at([problem] if problem and problem.issue else [])
        except (Refused, Unreachable) as failure:
            return f"Nobody was told, as its issue could not be read again. {failure}"
        return await self._records.write(self._tell, action)

    def _tell(self, session: Session, action: Action) -> str:
        problem = pressed(session, action)
        if not problem or action.ref != cards.tell_button(problem).ref:
            return unchanged(problem).text
        if not (waiting := _waiting(session, problem)):
            problem.announced = True
            return "Nobody is left to tell."
        done: News = "fixed" if problem.kind == "bug" else "added"
        news: News = done if problem.state == "done" else "not_planned"
        told = self._announce(session, list(waiting.values()), news, "", action.actor)
        reached = {turn.thread_key for turn in told}
        for report, turn in waiting.items():
            report.told = turn.thread_key in reached
        paused = len({turn.thread_key for turn in waiting.values()} - reached)
        problem.announced = not paused
        problem.detail = f"Sent by {inline(action.actor)}." if told else problem.detail
        cards.refresh_card(session, problem)
        later = f" {paused} more are paused or off: press again later." * bool(paused)
        return f"Told {counted(len(told), 'thread')}.{later}"

    def _announce(
        self, session: Session, turns: list[Turn], news: News, words: str, actor: str
    ) -> list[Turn]:
        """Returns those who were told. They have had staff's reply, so their timers end."""
        told = self._announcer.tell(session, turns, news, words, actor)
        reached = {turn.thread_key for turn in told}
        for turn in (turn for turn in turns if turn.thread_key in reached):
            drop_job(session, "unanswered", turn.id)
        return told


def _waiting(session: Session, problem: Problem) -> dict[Report, Turn]:
    """The reports that are owed news, each with a turn in its thread."""
    return {r: _in_thread(r, turn) for r, turn in reports_of(session, problem) if not r.told}


def _in_thread(report: Report, turn: Turn) -> Turn:
    """Returns the report's turn or, past the retention period, an unstored stand-in."""
    if not turn.erased:
        return turn
    place = Place.from_key(report.place)
    return stand_in(turn, place, id=turn.id, account=turn.account)
