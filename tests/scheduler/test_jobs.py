import asyncio

from scheduler.jobs import ClockJob, Schedule


async def test_a_failing_job_is_reported_and_runs_again():
    failures = asyncio.Queue()

    async def fail():
        raise OSError("no room")

    schedule = Schedule(
        [ClockJob("write", 0.01, fail)], lambda *failure: failures.put_nowait(failure)
    )
    schedule.start()
    heard = [await failures.get() for _ in range(2)]
    schedule.stop()
    assert [(job.name, str(error)) for job, error in heard] == [("write", "no room")] * 2


async def test_a_slow_job_neither_overlaps_itself_nor_holds_up_another():
    slow_runs, failures, ticks = [], [], asyncio.Queue()

    async def slow():
        slow_runs.append(1)
        await asyncio.Event().wait()

    jobs = [
        ClockJob("slow", 0.01, slow),
        ClockJob("quick", 0.01, lambda: ticks.put("quick")),
        ClockJob("later", 0.01, lambda: ticks.put("later"), first_after=60),
    ]
    schedule = Schedule(jobs, lambda *failure: failures.append(failure))
    schedule.start()
    heard = [await ticks.get() for _ in range(5)]
    schedule.stop()
    await asyncio.sleep(0.05)
    assert (heard, slow_runs, failures) == (["quick"] * 5, [1], [])
