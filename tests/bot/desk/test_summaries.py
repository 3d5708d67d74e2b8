"""What the model is asked for a hand-off, what that costs, and what outlasts an erasure."""

import asyncio
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from agent.handoff import Summary
from agent.memory import open_memory
from bot.desk.customers import RECALLED
from bot.desk.erasure.erasure import Erasure
from bot.desk.handoffs.cards import OUTAGE
from bot.desk.handoffs.reach import StaffReach
from bot.desk.handoffs.reasons import PRESSED
from bot.desk.policy import Limits
from bot.desk.summaries.writing import SummaryWriter
from bot.records.backup import back_up, restore
from bot.records.database import Records
from bot.records.tables import Handoff, Outgoing, Spend, Turn
from tests.bot.desk.erasure.test_erasure import POLICY, asked, stored
from tests.bot.desk.erasure.test_restored import HANDOFFS, card_of, opened, resolve
from tests.bot.desk.jobs import run_jobs


@dataclass
class Parrot:
    model_down: bool = False
    questions: list = field(default_factory=list)

    async def summarise(self, question):
        self.questions.append(question)
        await asyncio.sleep(0.1)
        said = " ".join(each.text for each in (*question.earlier, question))
        return Summary() if self.model_down else Summary(f"Gist: {said}", f"Hello: {said}", 90, 10)


def hand_off(session, author="U1", words="Help acme42", reason=PRESSED, **fields):
    HANDOFFS.start(session, asked(session, author, words, "9.0", **fields), reason)
    deliver(session, author)


def deliver(session, message_id="U1"):
    for post in session.scalars(select(Outgoing).where(Outgoing.pending)):
        post.message_ids, post.pending, post.text = post.message_ids or [message_id], False, ""
        StaffReach(None, POLICY, None, HANDOFFS).card_posted(session, post)


def rows(session, table):
    return session.scalars(select(table)).all()


async def test_the_model_gets_what_the_customer_saw_and_may_see(records):
    def talk(session):
        same = {"conversation": "c", "channel": "CP", "direct": False}
        asked(session, "U1", "One?", "1.0", 3, reply="Shown.", body="Shown.", shown=True, **same)
        asked(session, "U1", "Two?", "2.0", 2, reply="A draft.", body="A draft.", **same)
        own = {"shown": True, "steps": [{"name": "tool", "is_personal": True}]}
        asked(
            session,
            "U1",
            "Three?",
            "3.0",
            1,
            reply="Their balance.",
            body="Their balance.",
            **own,
            **same,
        )
        hand_off(session, **same)

    await records.write(talk)
    policy = replace(POLICY, private={"ours": ("CP",), "theirs": ("CX",)}, tools={"orders": None})
    await run_jobs(records, SummaryWriter(records, policy, agent := Parrot()))
    [question] = agent.questions
    assert [remark.text for remark in question.earlier] == ["One?", "Shown.", "Two?", "Three?"]
    assert (question.text, question.thread) == ("Help acme42", "")
    assert question.scope == replace(policy.scope("CP"), tools=frozenset(), web=False)


async def test_it_counts_in_the_spend_and_stops_at_the_days_limit(records):
    policy = replace(POLICY, limits=Limits(daily_tokens=100, output_price=1e6))
    writer = SummaryWriter(records, policy, agent := Parrot())
    for author in ("U1", "U2"):
        await records.write(hand_off, author)
        await run_jobs(records, writer)
    assert len(agent.questions) == 1
    assert sorted(turn.cost for turn in await records.read(rows, Turn)) == [0, 10]
    assert [day.tokens for day in await records.read(rows, Spend)] == [100]


async def test_a_model_that_stays_down_is_given_up(records):
    writer = SummaryWriter(records, POLICY, agent := Parrot(model_down=True))
    await records.write(hand_off)
    for _ in range(10):
        await run_jobs(records, writer, ahead=timedelta(days=1))
    assert len(agent.questions) == 8
    assert await records.read(card_of, "U1") == ""


async def test_a_report_that_joins_an_outage_gets_none(records):
    for author in ("U1", "U2"):
        await records.write(hand_off, author, f"Down for {author}", replace(PRESSED, label=OUTAGE))
    await run_jobs(records, SummaryWriter(records, POLICY, agent := Parrot()))
    assert [question.text for question in agent.questions] == ["Down for U1"]


@pytest.mark.parametrize("is_resolved", [False, True])
async def test_retention_takes_it_off_the_card(tmp_path, is_resolved):
    async with opened(tmp_path) as desk:
        await desk.records.write(hand_off, minutes_ago=3 * 24 * 60)
        await run_jobs(desk.records, SummaryWriter(desk.records, POLICY, Parrot()))
        if is_resolved:
            await desk.records.write(resolve, "U1")
        await desk.records.write(deliver)
        await desk.erasure.expire(2)
        redrawn = await desk.records.read(card_of, "U1")
        assert redrawn and "acme42" not in redrawn
        assert [(h.summary, h.suggested) for h in await desk.records.read(rows, Handoff)] == [
            ("", "")
        ]


async def test_a_word_recalled_from_another_thread_leaves_the_summary_and_the_reply(tmp_path):
    def send(session):
        [handoff] = rows(session, Handoff)
        HANDOFFS.reply(session, handoff, "USTAFF", handoff.suggested, "reviewed_mark")
        deliver(session)

    async with opened(tmp_path) as desk:
        await desk.records.write(
            asked, "U1", "We are acme42", minutes_ago=9, thread_key="elsewhere"
        )
        echo = {
            "reply": "Yes, acme42",
            "body": "Yes, acme42",
            "shown": True,
            "model": "m",
            "steps": [{"name": RECALLED}],
        }
        await desk.records.write(hand_off, words="Refund?", **echo)
        await run_jobs(desk.records, SummaryWriter(desk.records, POLICY, Parrot()))
        await desk.records.write(send)
        await desk.erasure.withdraw("slack", "DU1", "1.0")
        await desk.erasure.scrub()
        assert b"acme42" not in stored(tmp_path)


async def test_a_restore_does_not_bring_an_erased_summary_back(tmp_path):
    data = tmp_path / "data"
    async with opened(data) as desk:
        await desk.records.write(asked, "U1", "I am in Oslo", minutes_ago=1, conversation="c")
        await desk.records.write(hand_off, conversation="c")
        await run_jobs(desk.records, SummaryWriter(desk.records, POLICY, Parrot()))
        back_up(data, tmp_path / "copy.zip")
        await desk.erasure.withdraw("slack", "DU1", "1.0")
        await desk.erasure.scrub()
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        assert b"Oslo" not in stored(data)
        await run_jobs(desk.records, SummaryWriter(desk.records, POLICY, Parrot()))
        assert "Gist: Help acme42" in await desk.records.read(card_of, "U1")


async def test_two_replicas_write_it_once_and_either_can_erase_it(postgres, tmp_path):
    url, agent = postgres.new_database(), Parrot()
    with closing(Records(url)) as one, closing(Records(url)) as other:
        one.migrate()
        await one.write(hand_off)
        for replica in (one, other):
            await run_jobs(replica, SummaryWriter(replica, POLICY, agent))
        assert len(agent.questions) == 1 and "Gist" in await one.read(card_of, "U1")
        async with open_memory(tmp_path / "memory.sqlite") as memory:
            await Erasure(other, memory).forget("U1")
        assert "acme42" not in await one.read(card_of, "U1")
