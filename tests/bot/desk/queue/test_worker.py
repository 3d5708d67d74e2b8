import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from sqlalchemy import select, update

from agent.phrases import Phrases
from agent.waiting import OldestFirst
from bot.desk.answering.accounts import BatchAccounts
from bot.desk.answering.chat import ChatQuestions
from bot.desk.answering.status import PaneStatus
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place
from bot.desk.intake.admit import Intake
from bot.desk.policy import Policy
from bot.desk.queue.worker import Worker
from bot.desk.replies.compose import Composer
from bot.desk.triage.triage import Need
from bot.desk.turns import states
from bot.desk.turns.turns import thread_key_of
from bot.records.tables import Job, Turn, now


@pytest.fixture
def ask(records):
    async def ask(author, id):
        message = Message(Place("slack", "C1", id), id, author, "Refund?", now(), mentions_bot=True)
        await records.write(Intake(Policy(), Composer(Phrases())).admit, message, too_long=False)
        return thread_key_of(message.place)

    return ask


def worker_that(records, take):
    catch_up = SimpleNamespace(
        read_first=AsyncMock(return_value=False), is_too_late=lambda _: False
    )
    return Worker(records, Policy(), SimpleNamespace(take=take), None, catch_up, None)


async def test_a_bug_is_logged_with_its_trace_and_the_question_goes_to_staff(records, ask, caplog):
    worker = worker_that(records, lambda _: records.read(lambda s: s.get_one(Turn, "missing")))
    assert await worker.attend(await ask("U1", "1")) is None
    job = await records.read(lambda session: session.scalars(select(Job)).one())
    assert (job.kind, job.due_at <= now()) == ("unanswered", True)
    assert ("NoResultFound" in caplog.text, "database failed" in caplog.text) == (True, False)


@pytest.mark.parametrize("suspected_of_a_crash", [False, True])
async def test_a_fifth_thread_holds_no_worker_and_is_woken(records, ask, suspected_of_a_crash):
    """One person has one share of the workers, and so have all suspects together."""
    authors = [f"S{n}" for n in range(5)] if suspected_of_a_crash else ["U1"] * 5
    started, may_finish, woken = asyncio.Queue(), asyncio.Event(), []

    async def take(batch):
        started.put_nowait(batch.lead.author)
        await may_finish.wait()
        await records.write(lambda s: states.finish(s.get_one(Turn, batch.lead.id)))

    worker = worker_that(records, take)
    *thread_keys, fifth = [await ask(author, str(id)) for id, author in enumerate(authors)]
    if suspected_of_a_crash:
        await records.write(lambda session: session.execute(update(Job).values(attempts=2)))
    thread_keys.append(await ask("U2", "9"))
    records.on_work = woken.append
    work = asyncio.gather(*map(worker.attend, thread_keys))
    assert sorted([await started.get() for _ in thread_keys]) == [*authors[:4], "U2"]
    assert await worker.attend(fifth) > 0
    may_finish.set()
    await work
    assert woken == [fifth]


async def test_a_question_that_has_not_begun_cannot_be_blamed_for_a_crash(records, ask):
    line, is_waiting = OldestFirst(1), asyncio.Event()

    def cpu_slot(asked_at):
        is_waiting.set()
        return line.hold(asked_at)

    async def respond(batch, *_):
        assert await attempts() == 1
        await records.write(lambda s: states.finish(s.get_one(Turn, batch.lead.id)))
        return SimpleNamespace(text="")

    def attempts():
        return records.read(lambda session: session.scalar(select(Job.attempts)))

    agent = SimpleNamespace(cpu_slot=cpu_slot)
    responder = SimpleNamespace(triage=AsyncMock(return_value=Need("answer")), respond=respond)
    responder.check_settings = AsyncMock()
    accounts = BatchAccounts(records, Policy(), None, None)
    status = PaneStatus(records, Platforms(()), None)
    chat = ChatQuestions(
        records, agent, AsyncMock(), responder, None, None, Mock(), None, None, accounts, status
    )
    async with line.hold(0):
        work = asyncio.create_task(worker_that(records, chat.take).attend(await ask("U1", "1")))
        await is_waiting.wait()
        assert await attempts() == 0
    await work
    assert await records.read(lambda session: session.scalars(select(Job)).all()) == []
