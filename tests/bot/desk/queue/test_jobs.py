from datetime import timedelta

from sqlalchemy import select

from bot.desk.chat.controls import job
from bot.desk.desk import MENU
from bot.records.jobs import add_job
from bot.records.tables import Job, JobKind, now
from tests.bot.desk.jobs import run_jobs


class Scripted:
    def __init__(self, *results):
        self.results, self.attempts = iter(results), []

    @job("facts", pauses=(100, 1000))
    async def handle(self, job):
        self.attempts.append(job.attempts)
        return await next(self.results)()


async def fail():
    raise ValueError("a bug")


async def succeed():
    return None


async def left(records):
    jobs = await records.read(lambda session: session.scalars(select(Job)).all())
    return [round((job.due_at - now()).total_seconds(), -2) for job in jobs]


async def test_a_failure_waits_longer_each_time_and_being_put_off_is_none(records):
    async def put_off():
        return 500

    await records.write(add_job, "facts", "turn")
    feature, waits = Scripted(fail, fail, fail, put_off, succeed), []
    for _ in range(5):
        await run_jobs(records, feature, ahead=timedelta(days=1))
        waits += await left(records)
    assert (feature.attempts, waits) == ([1, 2, 3, 4, 1], [100, 1000, 1000, 500])


async def test_a_job_that_is_stored_again_while_it_runs_runs_again(records):
    await records.write(add_job, "facts", "turn")
    await run_jobs(records, Scripted(lambda: records.write(add_job, "facts", "turn")))
    assert await left(records) == [0]


def test_each_kind_has_one_handler():
    handled = sorted(control.name for control in MENU.of_kind("job"))
    assert handled == sorted(set(JobKind.__args__) - {"answer"})
