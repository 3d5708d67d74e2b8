from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from sqlalchemy import select, update

from bot.desk.chat.actions import Action
from bot.desk.chat.messages import Place
from bot.desk.policy import Policy
from bot.desk.problems import cards
from bot.desk.problems.deciding import ProblemActions
from bot.desk.problems.erased import withdraw_draft
from bot.desk.problems.filing import Filing
from bot.desk.problems.problems import find_problem
from bot.records.tables import Outgoing, Problem, Report, now
from tests.bot.desk.jobs import run_jobs
from tests.bot.insights.month import turn
from tests.fakes.loopback import wait_until
from tests.fakes.trackers import FAKE_TRACKERS

STAFF = Place("slack", "CSTAFF")


@pytest.fixture(params=FAKE_TRACKERS)
async def desk(request, records):
    with FAKE_TRACKERS[request.param]() as tracker:
        policy = Policy(staff_channel=STAFF, tracker=tracker.config())
        filing, id, asked = Filing(records, policy), uuid4().hex, turn()
        rows = Problem(id=id, kind="bug", title="It crashes", body="At once."), asked
        report = Report(turn_id=asked.id, problem=id, place="slack:C1:1")
        await records.write(lambda session: session.add_all([*rows, report]))

        async def problem():
            return await records.read(find_problem, id)

        async def press_file(ref=""):
            action = Action("file_issue", "USTAFF", STAFF, ref or cards.draft_ref(await problem()))
            return (await records.write(ProblemActions(records, policy, filing).file, action)).text

        async def work(*, settled=False):
            if settled:
                earlier = update(Problem).values(tried_at=now() - timedelta(minutes=1))
                await records.write(lambda session: session.execute(earlier))
            await run_jobs(records, filing, ahead=timedelta(hours=1))

        yield SimpleNamespace(**locals())


@pytest.mark.parametrize("fault", ["lose_response", "error_after", "error_before", "rate_limit"])
async def test_it_is_filed_once_whatever_became_of_the_first_try(desk, fault):
    desk.tracker.pause_seconds = 0
    desk.tracker.script(fault)
    await desk.press_file()
    for settled in (False, False, True, True):
        assert "Nothing was changed" in await desk.press_file()
        await desk.work(settled=settled)
    [issue] = desk.tracker.issues
    assert ((await desk.problem()).state, (await desk.problem()).issue) == ("tracked", issue.key)


async def test_a_request_that_arrives_late_is_waited_for(desk):
    desk.tracker.late_seconds = 0.3
    desk.tracker.script("late")
    await desk.press_file()
    await desk.work()
    await desk.work()
    wait_until(lambda: desk.tracker.issues, "the late issue")
    await desk.work(settled=True)
    assert len(desk.tracker.issues) == 1 and (await desk.problem()).state == "tracked"


async def test_a_restore_that_forgot_the_issue_does_not_file_it_again(desk, records):
    for _ in range(2):
        forgotten = update(Problem).values(state="new", issue="", tried_at=None)
        await records.write(lambda session, forgotten=forgotten: session.execute(forgotten))
        await desk.press_file()
        await desk.work()
    assert len(desk.tracker.issues) == 1 and (await desk.problem()).state == "tracked"


async def test_only_the_draft_that_was_shown_is_filed(desk, records):
    assert "has changed" in await desk.press_file(f"{desk.id}-stale")
    await desk.press_file()
    await records.write(withdraw_draft, desk.id, is_expired=False)
    await desk.work()
    assert desk.tracker.issues == [] and (await desk.problem()).state == "new"


async def test_a_refusal_goes_back_to_staff(desk, records):
    desk.tracker.script("refuse")
    await desk.press_file()
    await desk.work()
    [text] = await records.read(lambda session: session.scalars(select(Outgoing.text)).all())
    assert "Filing failed" in text and (await desk.problem()).state == "new"


@pytest.mark.parametrize(
    ("how", "state"), [("done", "done"), ("not_planned", "not_planned"), ("duplicate", "tracked")]
)
async def test_only_an_issue_that_is_done_counts_as_fixed(desk, how, state):
    await desk.press_file()
    await desk.work()
    key = desk.tracker.issues[0].key
    desk.tracker.close(key, how)
    await desk.filing.look_at([await desk.problem()])
    assert (await desk.problem()).state == state
    desk.tracker.reopen(key)
    await desk.filing.look_at([await desk.problem()])
    assert (await desk.problem()).state == "tracked"
