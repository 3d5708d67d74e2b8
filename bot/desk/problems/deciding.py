"""Handles staff's presses on a problem's card. A press on File is the only way to an issue."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Field, Form, Note, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import inline
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.policy import Policy
from bot.desk.problems import cards
from bot.desk.problems.cards import BODY_CHARACTERS, TITLE_CHARACTERS, draft_ref, refresh_card
from bot.desk.problems.drafting import set_draft
from bot.desk.problems.erased import remove_problem, withdraw_draft
from bot.desk.problems.filing import Filing, file_later
from bot.desk.problems.problems import (
    CLOSED,
    draft_later,
    find_problem,
    open_problem,
    problem_by_code,
    reports_of,
    turns_of,
)
from bot.desk.trackers.tracker import Issue, open_tracker
from bot.desk.turns import states
from bot.desk.turns.turns import HTTP
from bot.records.database import Records
from bot.records.tables import Problem, Report, Turn, now

GONE = Note("That problem is no longer on record. `/deskhand bugs` lists the others.")
_OPEN = ("new", "tracked")


def pressed(session: Session, action: Action) -> Problem | None:
    return find_problem(session, action.ref.partition("-")[0])


def unchanged(problem: Problem | None) -> Note:
    return Note(f"Nothing was changed. It is {cards.status(problem)}") if problem else GONE


@dataclass
class ProblemActions:
    _records: Records
    _policy: Policy
    _filing: Filing

    @Control("subcommand", "bugs", "List bugs and requests", argument="a code, or where to begin")
    @Control("button", "show_problem")
    def show(self, session: Session, action: Action) -> Note:
        if not action.ref and len(action.text) < 6:
            first = int(action.text) if action.text.isdecimal() else 1
            return cards.problems_list(session, max(first - 1, 0)).note
        if not (problem := problem_by_code(session, action.ref or action.text)):
            return GONE
        text, buttons = cards.card(session, problem)
        return Note(text, buttons=tuple(buttons))

    @Control("button", "file_issue")
    def file(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)) or problem.issue or problem.state not in _OPEN:
            return unchanged(problem)
        if action.ref != draft_ref(problem):
            return Note("The draft has changed since. Nothing was filed: read it and press again.")
        if tracker := self._policy.tracker:
            problem.state, problem.tracker = "filing", tracker.location
            file_later(session, problem)
        else:
            problem.state = "tracked"
        problem.detail, problem.checked_at = "", now()
        refresh_card(session, problem)
        here = "No tracker is set, so it is tracked here: `/deskhand bugs`."
        return Note("Filing. The card will link to the issue." if tracker else here)

    @Control("button", "edit_issue", opens_form=True)
    def edit_form(self, session: Session, action: Action) -> Note | Form:
        if not (problem := pressed(session, action)) or problem.issue or problem.state not in _OPEN:
            return unchanged(problem)
        label = f"Description, up to {BODY_CHARACTERS:,} characters"
        fields = Field("title", "Title", problem.title), Field("text", label, problem.body, False)
        return Form("save_issue", draft_ref(problem), "Edit the issue", fields)

    @Control("form", "save_issue")
    def save(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)) or problem.issue or problem.state not in _OPEN:
            return unchanged(problem)
        title, body = action.fields.get("title", "").strip(), text_from(action)
        if action.ref != draft_ref(problem):  # The form may hold words that have been erased.
            why = "The draft has changed since you opened it."
        elif not 0 < len(title) <= TITLE_CHARACTERS or len(body) > BODY_CHARACTERS:
            why = (
                f"A title has up to {TITLE_CHARACTERS} characters, and a text {BODY_CHARACTERS:,}."
            )
        else:
            set_draft(problem, title, body)
            problem.is_edited = True
            refresh_card(session, problem)
            return Note("Saved. Press File on the card to file it.")
        return Note(f"Nothing was saved. {why} You wrote:\n{cards.as_drafted(title, body)}")

    @Control("button", "link_issue", opens_form=True)
    async def link_form(self, action: Action) -> Form:
        label = "An issue's key or link, or a card's code" if self._policy.tracker else "Its code"
        return Form("send_link", action.ref, "Join another", (Field("text", label),))

    @Control("form", "send_link")
    async def link(self, action: Action) -> Note:
        typed, config = text_from(action), self._policy.tracker
        if other := await self._records.read(problem_by_code, typed):
            return await self._records.write(_merge, action, other.id)
        tracker = config and open_tracker(config)
        if not (config and tracker and (key := tracker.key_in(typed))):
            what = f"an issue in your {tracker.title} nor " if tracker else ""
            return Note(f"{inline(typed)} is {'neither' if what else 'not'} {what}a card's code.")
        try:
            issue = (await tracker.read([key]))[key]
        except (Refused, Unreachable) as failure:
            return Note(f"Nothing was linked. {failure}")
        if issue.state == "gone":
            return Note(f"Nothing was linked: {tracker.title} has no issue {inline(key)}.")
        return await self._records.write(self._link, action, config.location, issue)

    def _link(self, session: Session, action: Action, tracker: str, issue: Issue) -> Note:
        same = select(Problem.id).filter_by(tracker=tracker, issue=issue.key, announced=False)
        if other := session.scalar(same.limit(1)):
            return _merge(session, action, other)
        if not (problem := pressed(session, action)) or problem.state not in _OPEN:
            return unchanged(problem)
        problem.tracker, problem.issue, problem.issue_state = tracker, issue.key, ""
        self._filing.follow(session, problem.id, issue.key, issue)
        return Note(f"Linked. It is {cards.status(problem)}")

    @Control("button", "mark_done")
    @Control("button", "mark_not_planned")
    def mark(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)) or problem.state not in _OPEN:
            return unchanged(problem)
        problem.state = "done" if action.name == "mark_done" else "not_planned"
        problem.detail = ""
        refresh_card(session, problem)
        text = f"It is {cards.status(problem)} Its reporters have not been told yet."
        return Note(text, buttons=(cards.tell_button(problem),))

    @Control("button", "reopen_problem")
    def reopen(self, session: Session, action: Action) -> Note:
        if not (problem := pressed(session, action)) or problem.state not in CLOSED:
            return unchanged(problem)
        problem.state, problem.announced, problem.detail = "tracked", False, ""
        for report, turn in reports_of(session, problem):
            report.told = turn.platform == HTTP
        refresh_card(session, problem)
        return Note("It is open again. Nobody was told.")

    @Control("button", "split_report")
    def split(self, session: Session, action: Action) -> Note:
        """Gives the report, with what its writer added in that thread, a problem of its own."""
        report = session.get(Report, action.ref)
        if not (report and (problem := find_problem(session, report.problem))):
            return GONE
        reports, first = reports_of(session, problem), session.get_one(Turn, report.turn_id)
        theirs = [
            each
            for each, turn in reports
            if (each.place, turn.author) == (report.place, first.author)
            and turn.sent_at >= first.sent_at
        ]
        if len(theirs) == len(reports):
            return Note(f"It has a card of its own already: {problem.id[:6]}.")
        own = open_problem(session, problem.kind)
        for each in theirs:
            each.problem, each.told = own.id, first.platform == HTTP
        if problem.state == "new" and not problem.is_edited:
            withdraw_draft(session, problem.id, is_expired=False)
        refresh_card(session, problem)
        draft_later(session, own)
        cards.post_problem(session, self._policy, own, first.account)
        return Note(f"It has a card of its own now: {own.id[:6]}.")

    @Control("button", "not_a_problem")
    def dismiss(self, session: Session, action: Action) -> Note:
        """Removes the problem, and treats its reports as questions that have had no answer."""
        if not (problem := pressed(session, action)) or problem.state != "new":
            return unchanged(problem)
        first = {turn.thread_key: turn for _, turn in reports_of(session, problem)[::-1]}
        for turn in (turn for turn in first.values() if not turn.erased):
            states.note_gap(turn)
            if turn.platform != HTTP:
                states.watch(turn, now())
        remove_problem(session, problem, f"Not a {problem.kind}, says {inline(action.actor)}.")
        return Note("Its reports are now gaps in the docs, and come to you as hand-offs.")


def _merge(session: Session, action: Action, into: str) -> Note:
    """Moves the pressed problem's reporters to another, whose card is then theirs."""
    locked = {id: find_problem(session, id) for id in sorted({action.ref, into})}
    problem, other = locked[action.ref], locked[into]
    if not (problem and other) or problem is other or problem.state not in _OPEN:
        return unchanged(problem)
    moved = turns_of(session, problem)
    session.execute(update(Report).where(Report.problem == problem.id).values(problem=other.id))
    other.workarounds = problem.workarounds | other.workarounds
    other.announced = False
    remove_problem(session, problem, f"{problem.id[:6]} has joined {other.id[:6]}.")
    draft_later(session, other)
    refresh_card(session, other)
    cards.refresh_handoffs(session, moved)
    return Note(f"It has joined {other.id[:6]}, which is {cards.status(other)}")
