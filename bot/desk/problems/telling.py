"""Tells a problem's reporters, at staff's press, of a workaround or of how it ended."""

from dataclasses import asdict, dataclass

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
from bot.desk.problems.reporting import may_hear
from bot.desk.replies.outbox import News
from bot.desk.turns.turns import thread_key_of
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
        theirs = [problem.workaround_for, *(t.account for _, t in reports_of(session, problem))]
        accounts = list(dict.fromkeys(filter(None, theirs)))[:_MOST_CHOICES]
        is_one = len(set(theirs[1:])) == 1  # Then it may well be about their own set-up.
        chosen = problem.workaround_for if problem.workaround else theirs[-1] * is_one
        choices = ((_EVERYONE, "Everyone"), *((name, f"Only {name}") for name in accounts))
        fields = (
            Field("text", "For its reporters, now and later", problem.workaround, required=False),
            Field("audience", "Who may hear it", chosen or _EVERYONE, choices=choices),
        )
        return Form("send_workaround", problem.id, "Send a workaround", fields)

    @Control("form", "send_workaround")
    def send_workaround(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)):
            return GONE
        problem.workaround = mask_secrets(text_from(action))
        problem.workaround_for = action.fields["audience"].removeprefix(_EVERYONE)
        cards.refresh_card(session, problem)
        if not problem.workaround:
            return Note("It has no workaround now.")
        waiting = _waiting(session, problem).values()
        turns = [turn for turn in waiting if may_hear(self._policy, problem, turn)]
        told = self._announce(session, turns, "workaround", problem.workaround, action.actor)
        return Note(f"Sent to {counted(len(told), 'thread')}. Later reporters get it too.")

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
        problem.announced, problem.detail = not paused, f"Sent by {inline(action.actor)}."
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
    """The turn or, past the retention period, an unstored stand-in."""
    if not turn.erased:
        return turn
    place = Place.from_key(report.place)
    kept = {"direct": turn.direct, "language": turn.language, "account": turn.account}
    return Turn(id=turn.id, text="", thread_key=thread_key_of(place), **kept, **asdict(place))
