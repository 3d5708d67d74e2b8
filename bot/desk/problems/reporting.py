"""Takes a message as a report of a bug or a request, and words what its writer is told."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.message.intents import has_question_mark
from agent.model.output import ReportKind
from agent.reports import Known, recognise
from agent.types import ANSWERS, Answer
from bot.desk.gaps.matching import COMPARED_CHARACTERS, COMPARED_QUESTIONS, Gaps, Matcher
from bot.desk.gaps.names import names_differ
from bot.desk.policy import Policy
from bot.desk.problems.cards import post_news, post_problem, post_report
from bot.desk.problems.erased import replace_report
from bot.desk.problems.problems import draft_later, find_problem, open_problem
from bot.desk.replies.compose import Composer
from bot.desk.triage.triage import Triage
from bot.desk.turns.turns import HTTP, place_of
from bot.records.database import Records
from bot.records.tables import Problem, ProblemKind, Report, Turn

SAME_PROBLEM = 0.65
"""The closeness that has to do without a model. benchmarks/problems.py measures it."""
CANDIDATES, MAY_BE_SAME = 8, 0.15
"""How many problems a model is shown, and from what closeness."""


@dataclass(frozen=True)
class Reported:
    kind: ProblemKind
    problem: str
    """The id of the known problem that it is; empty for a new one."""
    adds_details: bool
    """Its writer has reported that problem in this conversation already."""
    by_model: bool
    is_repeat: bool
    """It is an edit which changes nothing for them."""


@dataclass(frozen=True)
class _Earlier:
    """The writer's last report in the conversation."""

    problem: Problem
    is_last: bool
    """Nothing else of theirs has been answered since."""


@dataclass
class Reporting:
    _records: Records
    _policy: Policy
    _agent: Agent
    _triage: Triage
    _composer: Composer

    def __post_init__(self) -> None:
        self._matcher = Matcher(self._agent.resources.knowledge)
        self._lock = asyncio.Lock()

    def takes(self, turn: Turn) -> bool:
        policy = self._policy
        return bool(policy.staff_channel) and not policy.is_staff_channel(turn.channel)

    async def kind_of(
        self, turn: Turn, text: str, answer: Answer, follows_a_report: bool
    ) -> ReportKind:
        """Returns what the message reports, by the model's label or else by triage."""
        if answer.report is not None or answer.outcome not in (*ANSWERS, "unknown", "clarify"):
            return answer.report or ""
        earlier = await self._records.read(_earlier, turn) if follows_a_report else None
        is_other = has_question_mark(text) or (turn.direct and answer.sources)
        if earlier and earlier.is_last and earlier.problem.kind == "bug" and not is_other:
            return "bug"  # The details that were asked for.
        return await self._triage.report_in(text, is_answered=answer.outcome != "unknown")

    @asynccontextmanager
    async def recognised(
        self, kind: ReportKind, turn: Turn, text: str, answer: Answer
    ) -> AsyncIterator[tuple[Reported | None, Answer]]:
        """Gives the report, and the answer as it is to be sent. Store them within the block, so
        that two people who report one thing at once get one card."""
        if not kind:
            yield None, answer
            return
        async with self._lock:
            earlier = await self._records.read(_earlier, turn)
            problem, answer = await self._known_as(kind, turn, text, earlier, answer)
            same = await self._records.read(_kept_by_an_edit, turn, problem)
            problem, is_repeat = same or problem, bool(same)
            is_theirs = is_repeat or bool(earlier and earlier.problem.id == problem)
            reported = Reported(kind, problem, is_theirs, answer.report is not None, is_repeat)
            yield reported, _worded(reported, answer)

    async def _known_as(
        self, kind: ProblemKind, turn: Turn, text: str, earlier: _Earlier | None, answer: Answer
    ) -> tuple[str, Answer]:
        known, asked = await self._records.read(_known, turn), text[:COMPARED_CHARACTERS]
        theirs = earlier.problem.id if earlier and earlier.problem.id in known else ""
        if answer.report is not None:
            near = await asyncio.to_thread(
                self._matcher.nearest, asked, known, CANDIDATES, MAY_BE_SAME
            )
            ids = list(dict.fromkeys(filter(None, [theirs, *near])))
            same, answer = await self._ask(
                text, [Known(known[i][0], i == theirs) for i in ids], answer
            )
            if same is not None:
                return "".join(ids[place] for place in same), answer
        if earlier and theirs and earlier.is_last and earlier.problem.kind == kind:
            is_another = turn.direct and await self._triage.report_in(text, is_answered=True)
            if not is_another:
                return theirs, answer
        return await asyncio.to_thread(twin_of, self._matcher, asked, known), answer

    async def _ask(
        self, text: str, known: list[Known], answer: Answer
    ) -> tuple[list[int] | None, Answer]:
        if not known:
            return [], answer
        same, used = await self._agent.consult(partial(recognise, text, known))
        return same, answer.with_calls(used.model_calls, used.input_tokens, used.output_tokens)

    def record(self, session: Session, turn: Turn, reported: Reported) -> str:
        """Adds the turn to its problem, which it opens if need be. Returns what to tell them."""
        if not reported.is_repeat:
            withdraw_report(session, turn)
        known = find_problem(session, reported.problem) if reported.problem else None
        lines = []
        if known and known.announced and known.state == "done":  # It is back, or was never gone.
            lines.append(self._composer.phrase("done_before", turn))
            problem = open_problem(session, reported.kind, known.id)
        else:
            problem = known or open_problem(session, reported.kind)
        is_told = turn.platform == HTTP or problem.announced
        place = place_of(turn).key
        session.merge(Report(turn_id=turn.id, problem=problem.id, place=place, told=is_told))
        draft_later(session, problem)
        post_problem(session, self._policy, problem, turn.account)
        if problem is not known:
            state = f"{problem.kind}_recorded"
        else:
            post_report(session, problem, turn)
            if problem.state == "done":
                problem.detail = "Somebody has written of it since: read under its card first."
                post_news(session, self._policy, problem, turn.id)
            if reported.adds_details:
                return self._composer.phrase("details_recorded", turn)
            state = "known_not_planned" if problem.announced else "known_tracked"
            state = "known" if problem.state in ("new", "filing") else state
        lines.append(self._composer.phrase(state, turn))
        if not is_told:
            lines.append(self._composer.phrase("will_tell", turn))
        said = " ".join(lines)
        account = account_of_readers(self._policy, turn)
        if workaround := problem.workarounds.get(account) or problem.workarounds.get(""):
            return f"{said}\n\n{self._composer.phrase('workaround', turn)}\n\n{workaround}"
        return said


def _worded(reported: Reported, answer: Answer) -> Answer:
    """Keeps what the docs say, and asks for details only of a bug's first reporter, once."""
    is_sourced = bool(answer.sources) and answer.outcome != "unknown"
    is_needless = reported.adds_details and (
        has_question_mark(answer.body) or not reported.by_model
    )
    if reported.problem and (is_needless or not is_sourced):
        answer = replace(answer, outcome="handoff", body="", sources=(), closest=())
    elif not (reported.by_model or answer.outcome in ANSWERS):
        answer = replace(answer, outcome="handoff", body="", sources=())
    asks = reported.kind == "bug" and not (reported.problem or (reported.by_model and answer.body))
    return replace(
        answer, closing=answer.phrases.say("bug_details", answer.language) if asks else ""
    )


def withdraw_report(session: Session, edit: Turn) -> None:
    """Takes a message off its problem, if it was a report before it was edited."""
    versions = select(Turn.id).where(_is_version_of(edit))
    for id in session.scalars(select(Report.turn_id).where(Report.turn_id.in_(versions))).all():
        replace_report(session, id)


def twin_of(matcher: Matcher, text: str, known: Gaps) -> str:
    """Returns the problem that a report is so like that no model need be asked. Blocks."""
    near = matcher.nearest(text, known, 1, SAME_PROBLEM)
    return next((id for id in near if not names_differ(text, known[id][-1])), "")


def account_of_readers(policy: Policy, turn: Turn) -> str:
    """Returns the account that all who read the turn's thread belong to; empty if there is none."""
    return turn.account if turn.direct else policy.account_in(turn.channel).name


def _is_version_of(turn: Turn) -> ColumnElement[bool]:
    return (Turn.thread_key == turn.thread_key) & (Turn.message_id == turn.message_id)


def _kept_by_an_edit(session: Session, turn: Turn, problem: str) -> str:
    """Returns the problem of an edited report, if it stays there and its writer has heard so."""
    reports = select(Report.problem, Turn.shown).join(Turn, Turn.id == Report.turn_id)
    was, is_shown = session.execute(reports.where(_is_version_of(turn)).limit(1)).first() or ("", 0)
    others = reports.where(Report.problem == was, Turn.thread_key != turn.thread_key).limit(1)
    is_same = problem == was or not (problem or session.execute(others).first())
    return was if is_shown and is_same else ""


def _earlier(session: Session, turn: Turn) -> _Earlier | None:
    theirs = select(Turn.id).filter_by(conversation=turn.conversation, author=turn.author)
    answered = theirs.where(Turn.outcome != "", ~_is_version_of(turn)).order_by(Turn.sent_at.desc())
    reports = answered.add_columns(Problem).join(Report, Report.turn_id == Turn.id)
    found = session.execute(reports.join(Problem, Problem.id == Report.problem).limit(1)).first()
    return _Earlier(found[1], found[0] == session.scalar(answered.limit(1))) if found else None


def _known(session: Session, turn: Turn) -> dict[str, list[str]]:
    """Each problem's title, and then the words that opened each of its latest reports."""
    latest = select(Problem).order_by(Problem.opened_at.desc()).limit(COMPARED_QUESTIONS)
    problems = session.scalars(latest).all()
    # One that came back after it was done has taken the place of the old one.
    replaced = {problem.follows for problem in problems}
    texts = defaultdict(list, {p.id: [p.title] for p in problems if p.title})
    said = select(Report.problem, Report.place, Turn.text).join(Turn, Turn.id == Report.turn_id)
    said = (
        said.where(Turn.text != "", ~_is_version_of(turn))
        .order_by(Turn.sent_at.desc())
        .limit(COMPARED_QUESTIONS)
    )
    for (id, _), text in {(id, at): text for id, at, text in session.execute(said)}.items():
        texts[id].append(text[:COMPARED_CHARACTERS])
    return {id: found for id, found in texts.items() if id not in replaced}
