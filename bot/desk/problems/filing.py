"""Files the issues that staff approved, exactly once, and watches what becomes of them.

No tracker but Linear drops a repeated request. So each try is booked before it is made, begins by
looking for the issue, and waits until an earlier try that got no answer can no longer turn up.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.alerts import tell_once
from bot.desk.chat.controls import every, job
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.policy import Policy
from bot.desk.problems import cards
from bot.desk.problems.problems import draft_later, find_problem, turns_of
from bot.desk.trackers.tracker import CALL_SECONDS, Issue, NewIssue, Tracker, open_tracker
from bot.logs import LogOnce
from bot.records.database import Records
from bot.records.jobs import add_job, is_current, one_of
from bot.records.tables import Job, Problem, Report, now

logger = logging.getLogger(__name__)

_FILED_AT_ONCE = 3
_PAUSES = (2, 5, 15, 30, 60, 120, 300)
_TRIED_FOR = timedelta(days=1)
_WATCHED_AT_A_TIME = 100
"""In one interval, which keeps within every tracker's hourly quota."""
_ATTENTION = {
    "closed": "Its issue was closed as a duplicate, or with no reason. Link or mark it yourself.",
    "gone": "Its issue was deleted or can't be read. Link or mark it yourself.",
}


def file_later(session: Session, problem: Problem) -> None:
    add_job(session, "file issue", problem.id, key=one_of(_FILED_AT_ONCE, "file issue", problem.id))


@dataclass
class Filing:
    _records: Records
    _policy: Policy

    def __post_init__(self) -> None:
        self._log = LogOnce(logger)

    @job("file issue", _PAUSES)
    async def file(self, job: Job) -> float | None:
        problem, config = await self._records.read(find_problem, job.subject), self._policy.tracker
        if problem is None or problem.state != "filing":
            return None
        try:
            if config is None or config.location != problem.tracker:
                raise Refused("The tracker that it was meant for has left the settings.")
            if now() - problem.checked_at > _TRIED_FOR:
                raise Refused("The tracker has given no clear answer for a day.")
            return await self._try(open_tracker(config), problem, job)
        except Refused as refusal:
            doubt = " An earlier try may have arrived: File looks for it first."
            why = f"Filing failed. {refusal}{doubt * bool(problem.tried_at)}"
            await self._records.write(self._give_back, problem.id, why)
        except Unreachable as failure:
            await self._records.write(_note, problem.id, f"{failure} Trying again.")
            if not failure.retry_after:
                raise
            return failure.retry_after
        return None

    async def _try(self, tracker: Tracker, problem: Problem, job: Job) -> float | None:
        # Taken before the look, since only a look that began after that time proves anything.
        unsure_for = tracker.settle_seconds + CALL_SECONDS * bool(tracker.settle_seconds)
        left = unsure_for - (now() - problem.tried_at).total_seconds() if problem.tried_at else 0
        # Also on a first try: a restore may have undone an earlier one.
        if not (issue := await tracker.find(problem.id, problem.opened_at)):
            if left > 0:
                return min(left, CALL_SECONDS)
            if not (new := await self._records.write(self._book, job, problem)):
                return None
            issue = await tracker.create(new)
        await self._records.write(_filed, problem.id, issue)
        return None

    def _book(self, session: Session, job: Job, read: Problem) -> NewIssue | None:
        problem = find_problem(session, read.id)
        if not (problem and problem.state == "filing" and is_current(session, job)):
            return None
        if problem.tried_at != read.tried_at:
            raise Unreachable("Another replica is filing it.")
        if not problem.title:
            self._give_back(session, problem.id, "Not filed, as a report changed or was erased.")
            return None
        problem.tried_at = now()
        return NewIssue(problem.id, problem.kind, problem.title, problem.body)

    def _give_back(self, session: Session, id: str, why: str) -> None:
        if (problem := find_problem(session, id)) and problem.state == "filing":
            problem.state, problem.detail, problem.checked_at = "new", why, now()
            draft_later(session, problem)
            cards.post_news(session, self._policy, problem, uuid4().hex)

    @every("watch the tracker's issues", 2)
    async def watch(self) -> None:
        if not (config := self._policy.tracker):
            return
        if not (due := await self._records.read(_due, config.location, config.seconds)):
            return
        try:
            await self.look_at(due)
        except Refused as refusal:
            await self._records.write(self._tell_of_tracker, str(refusal))
        except Unreachable as failure:
            self._log.warning(f"The tracker's issues could not be read. {failure}")
        else:
            await self._records.write(self._tell_of_tracker, "")

    async def look_at(self, problems: Sequence[Problem]) -> None:
        """Brings them into line with their issues. Raises `Refused` or `Unreachable`."""
        config = self._policy.tracker
        if config and (keys := {p.id: p.issue for p in problems if p.tracker == config.location}):
            await self._records.write(_checked, list(keys))
            issues = await open_tracker(config).read(list(set(keys.values())))
            for id, key in keys.items():
                await self._records.write(self.follow, id, key, issues[key])

    def follow(self, session: Session, id: str, key: str, issue: Issue) -> None:
        """Acts on a change of the issue's state. Until one, what staff have marked stands."""
        problem = find_problem(session, id)
        if not problem or problem.issue != key or problem.announced:
            return
        was, problem.issue_state = problem.issue_state, issue.state
        problem.issue, problem.url = issue.key, issue.url or problem.url
        if issue.state != was:
            problem.state = issue.state if issue.state in ("done", "not_planned") else "tracked"
            problem.detail, problem.checked_at = _ATTENTION.get(issue.state, ""), now()
            if not was:  # It has just been linked.
                cards.refresh_handoffs(session, turns_of(session, problem))
            if issue.state == "open":
                cards.refresh_card(session, problem)
            else:
                cards.post_news(session, self._policy, problem, uuid4().hex)

    def _tell_of_tracker(self, session: Session, fault: str) -> None:
        text = (
            f"**The tracker can't be read.** {fault}" if fault else "**The tracker works again.**"
        )
        tell_once(session, self._policy, "tracker", fault, text)


def _note(session: Session, id: str, detail: str) -> None:
    if (problem := find_problem(session, id)) and problem.detail != detail:
        problem.detail = detail
        cards.refresh_card(session, problem)


def _filed(session: Session, id: str, issue: Issue) -> None:
    if (problem := find_problem(session, id)) and problem.state == "filing":
        problem.state, problem.detail, problem.checked_at = "tracked", "", now()
        problem.issue, problem.url, problem.issue_state = issue.key, issue.url, "open"
        cards.refresh_card(session, problem)
        cards.refresh_handoffs(session, turns_of(session, problem))


def _due(session: Session, tracker: str, seconds: float) -> Sequence[Problem]:
    """Those with reporters to tell, the longest unseen first, as far as the interval has room."""
    is_awaited = Problem.id.in_(select(Report.problem).where(~Report.told))
    watched = select(Problem).where(is_awaited, ~Problem.announced, Problem.issue != "")
    watched = watched.where(Problem.tracker == tracker)
    recent = watched.where(Problem.checked_at > now() - timedelta(seconds=seconds))
    room = _WATCHED_AT_A_TIME - len(session.scalars(recent.limit(_WATCHED_AT_A_TIME)).all())
    due = watched.where(Problem.checked_at <= now() - timedelta(seconds=seconds))
    return session.scalars(due.order_by(Problem.checked_at).limit(room)).all()


def _checked(session: Session, ids: Sequence[str]) -> None:
    for problem in filter(None, (find_problem(session, id) for id in sorted(ids))):
        problem.checked_at = now()
