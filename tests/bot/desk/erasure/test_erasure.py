"""After `forget`, a person's words are in no byte of the data folder."""

import asyncio
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from random import Random
from types import SimpleNamespace

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select, text
from sqlalchemy.orm import Session

from agent.memory import open_memory
from agent.memory.customers import QUESTION, Customer, Recollection
from agent.phrases import Phrases
from agent.types import Answer
from bot.desk.chat.messages import Message, Place
from bot.desk.customers import RECALLED
from bot.desk.drafts import Drafts
from bot.desk.erasure.edited import reword_memory
from bot.desk.erasure.erasure import Erasure
from bot.desk.gaps.follow_up import FollowUps
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import PRESSED
from bot.desk.intake.receive import Receiver
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import say
from bot.desk.stats import Stats
from bot.desk.sync import lost_sources
from bot.desk.triage.recent import RecentPosts
from bot.desk.turns import states
from bot.desk.turns.edits import first_id
from bot.desk.turns.turns import follow, message_of, new_turn
from bot.records import scrubbing
from bot.records.backup import back_up, restore
from bot.records.flags import set_flag
from bot.records.jobs import subjects
from bot.records.tables import ContextMessage, Handoff, Offer, Outgoing, Turn, now

POLICY = Policy(staff_channel=Place("slack", "CSTAFF"))


@pytest.fixture
async def erasure(records, tmp_path):
    async with open_memory(tmp_path / "memory.sqlite") as memory:
        yield Erasure(records, memory, tmp_path)


def stored(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return b"".join(file.read_bytes() for file in files)


def asked(session, author, words, id="1.0", minutes_ago=0, *, watched=False, **fields):
    sent_at = now() - timedelta(minutes=minutes_ago)
    message = Message(Place("slack", f"D{author}"), id, author, words, sent_at, direct=True)
    follow(session, message)
    session.add(turn := new_turn(message, "asked"))
    if watched:
        states.watch(turn, now())
    for name, value in fields.items():
        setattr(turn, name, value)
    session.flush()
    return turn


async def test_a_deleted_word_goes_from_the_replies_that_repeat_it(records, erasure, tmp_path):
    def talk(session):
        repeats = {"model": "m", "reply": "Yes, acme42 can get a refund."}
        asked(session, "U1", "Can acme42 get a refund?", minutes_ago=9)
        asked(session, "U1", "And a refund by card?", "2.0", **repeats)
        recalled = {"thread_key": "elsewhere", "steps": [{"name": RECALLED}]}
        late = asked(session, "U1", "Is a refund possible?", "3.0", 60, **repeats, **recalled)
        say(session, "reply", Place("slack", "C1"), "", turn_id=late.id)
        asked(
            session,
            "U1",
            "Prices?",
            "4.0",
            thread_key="apart",
            model="m",
            reply="See the refund page.",
        )

    await records.write(talk)
    await erasure.withdraw("slack", "DU1", "1.0")
    await erasure.scrub()
    left = (
        select(Turn.reply, Turn.id.in_(subjects("amend")))
        .where(~Turn.erased)
        .order_by(Turn.message_id)
    )
    assert await records.read(lambda session: session.execute(left).all()) == [
        ("Yes, … can get a refund.", False),
        ("Yes, … can get a refund.", True),  # So that its thread's memory loses the word too.
        ("See the refund page.", False),
    ]
    assert b"acme42" not in stored(tmp_path)


async def test_a_card_made_just_after_an_edit_loses_the_old_words(records, tmp_path):
    def hand_off(session):
        turn = asked(session, "U1", "We are on the Pro plan")
        Handoffs(POLICY, Composer(Phrases())).start(session, turn, replace(PRESSED, remembered=old))
        return turn

    old, card = "We are on the Family plan", select(Outgoing.text).where(Outgoing.is_card)
    turn = await records.write(hand_off)
    assert "Family" in await records.read(lambda session: session.scalar(card))
    async with open_memory(tmp_path / "memory.sqlite") as memory:
        said = Recollection(QUESTION, old, now().isoformat(), "", "thread", turn.id)
        await memory.customers.note_question(Customer("slack", "U1"), said)
        await reword_memory(records, memory, turn)
    assert "Family" not in await records.read(lambda session: session.scalar(card))


def post_cards(session):
    gap = {"gap": "g", "gap_state": "open", "waiting": True}
    page = [{"kind": "docs", "path": "a.md"}]
    turns = [asked(session, f"U{city}", city, sources=page, **gap) for city in ("Oslo", "Lima")]
    ids = [turn.id for turn in turns]
    follow_ups = FollowUps(None, POLICY, None, None, None, None)
    follow_ups._offer(session, "g", turns[0], Answer("docs", "Yes."), ids)
    lost_sources._record(session, POLICY, dict.fromkeys(ids, True))
    set_flag(session, "digest", "2020-W01")
    Stats(POLICY).post_digest_if_due(session)
    for post in session.scalars(select(Outgoing)):
        assert "Oslo" in post.text and "Lima" in post.text
        post.message_ids = ["9.9"]


@pytest.mark.parametrize(("gone", "other"), [("Oslo", "Lima"), ("Lima", "Oslo")])
async def test_posts_about_several_people_keep_only_the_others(
    records, erasure, tmp_path, gone, other
):
    def posts(session):
        return {post.key.partition(":")[0]: post for post in session.scalars(select(Outgoing))}

    await records.write(post_cards)
    await erasure.forget(f"U{gone}")
    assert gone.encode() not in stored(tmp_path)
    left = await records.read(posts)
    assert {kind: post.revision > 0 and other in post.text for kind, post in left.items()} == {
        "offer": True,
        "lost": True,
        "digest": False,
    }
    assert left["offer"].buttons
    assert await records.read(lambda session: session.scalar(select(Offer.closed))) is False

    await erasure.forget(f"U{other}")
    assert other.encode() not in stored(tmp_path)
    assert all("erased" in post.text for post in (await records.read(posts)).values())


async def test_cards_from_before_quotes_were_noted_are_found(records, erasure):
    def migrate_again(session):
        session.execute(text("DROP TABLE quotes"))
        with Operations.context(MigrationContext.configure(session.connection())):
            import_module("bot.records.migrations.versions.0008_erasure").upgrade()
        session.execute(text("ALTER TABLE quotes RENAME post TO holder"))

    await records.write(post_cards)
    await records.write(migrate_again)
    await erasure.forget("ULima")
    quoting = select(Outgoing.key).where(Outgoing.text.contains("Lima"))
    [key] = await records.read(lambda session: session.scalars(quoting).all())
    assert key.startswith("digest:")  # What an old digest quoted can't be worked out.


async def test_a_draft_loses_a_deleted_message_and_stays_open(records, erasure):
    def draft(session):
        lead = asked(session, "U1", "Refund?", reply="Yes.")
        asked(session, "U1", "I live in Oslo.", "2.0", merged_into=lead.id)
        Drafts(POLICY, Composer(Phrases())).offer(session, lead, "")
        assert "Oslo" in session.scalar(select(Outgoing.text))

    await records.write(draft)
    await erasure.withdraw("slack", "DU1", "2.0")
    card = await records.read(lambda session: session.scalar(select(Outgoing)))
    assert "Refund?" in card.text and "Oslo" not in card.text and card.buttons


@pytest.mark.slow
async def test_rows_that_moved_between_pages_leave_no_copy(records, erasure, tmp_path):
    def grow(session):
        random, first = Random(0), asked(session, "U0", "")
        row = {column.name: getattr(first, column.name) for column in Turn.__table__.columns}
        for n in range(1, 1200):
            author = "UGONE" if random.random() < 0.08 else "U0"
            words = f"from {author} " + "q" * random.randint(20, 200)
            own = {"id": str(n), "author": author, "text": words}
            session.execute(Turn.__table__.insert(), row | own)
            answered = {"reply": "r" * random.randint(200, 1500), "id": str(n - 5)}
            session.execute(text("UPDATE turns SET reply = :reply WHERE id = :id"), answered)

    await records.write(grow)
    assert (await erasure.forget("UGONE")).messages > 50
    assert re.findall(rb"UGONE", stored(tmp_path)) == []


async def test_a_long_read_stalls_no_write_and_keeps_no_words(records, erasure, tmp_path):
    await records.write(asked, "U1", "Oslo")
    with closing(sqlite3.connect(records.file)) as page:
        page.executescript("BEGIN; SELECT * FROM turns")
        forgetting = asyncio.create_task(erasure.forget("U1"))
        for n in range(5):
            await asyncio.sleep(0.1)
            # A write that waited for the reader would wait for 20 s.
            await asyncio.wait_for(records.write_urgently(asked, "U2", "Lima", f"{n}.0"), 10)
        assert not forgetting.done()
    assert (await forgetting).lingers == ()
    assert b"Oslo" not in stored(tmp_path)


async def test_a_deleted_message_is_scrubbed_even_after_a_restart(records, erasure, tmp_path):
    await records.write(asked, "U1", "Oslo")
    await erasure.withdraw("slack", "DU1", "1.0")
    assert b"Oslo" in stored(tmp_path)
    await scrubbing.Scrubber(records).scrub()
    assert b"Oslo" not in stored(tmp_path)


async def test_an_edit_scrubs_words_that_had_been_dropped_already(records, erasure, tmp_path):
    def pass_over(session):
        session.scalar(select(Turn)).text = ""

    turn = await records.write(asked, "U1", "Oslo", minutes_ago=1)
    await records.write(pass_over)
    assert b"Oslo" in stored(tmp_path)
    intake = SimpleNamespace(admit=lambda *_, too_long: False)
    receiver = Receiver(records, None, intake, RecentPosts(), erasure)
    await receiver.store(replace(message_of(turn), text="Hello", edited_at=now()))
    await erasure.scrub()
    assert b"Oslo" not in stored(tmp_path)


@pytest.mark.parametrize(("text", "stays"), [("I live in Oslo", True), ("I live here", False)])
async def test_context_follows_a_second_edit_in_the_same_second(records, erasure, text, stays):
    place, at = Place("slack", "C1", "1.0"), now().replace(microsecond=0)
    edit = Message(place, "1.0", "U1", text, at - timedelta(minutes=1), edited_at=at)
    heard = {"place": place.key, "author": "U1", "text": "I live in Oslo", "edited_at": at}
    await records.write(Session.add, ContextMessage(id=first_id(edit), heard_at=at, **heard))
    await erasure.follow_edit(edit)
    assert bool(await records.read(Session.get, ContextMessage, first_id(edit))) == stays


@pytest.mark.parametrize(("minutes_ago", "waits"), [(0, True), (10, False)])
async def test_a_large_file_is_rewritten_when_nobody_is_asking(
    records, erasure, monkeypatch, minutes_ago, waits
):
    monkeypatch.setattr(scrubbing, "SMALL_BYTES", 0)
    await records.write(asked, "U1", "Oslo", minutes_ago=60 * 48)
    await records.write(asked, "U2", "Lima", minutes_ago=minutes_ago)
    assert ("quiet moment" in str(await erasure.forget("U1"))) == waits


async def test_what_a_restore_or_a_killed_backup_left_is_reached(records, erasure, tmp_path):
    await records.write(asked, "U1", "Oslo")
    elsewhere = tmp_path.with_name(f"{tmp_path.name}-other")
    elsewhere.mkdir()
    back_up(tmp_path, elsewhere / "copy.zip")
    restore(elsewhere, elsewhere / "copy.zip")
    for name in ("replaced-1", "restoring-now"):
        shutil.copytree(elsewhere, tmp_path / name)
    (tmp_path / "replaced-2").mkdir()
    (tmp_path / "replaced-2" / "records.sqlite").write_text("damaged " * 99)

    [lingers] = (await erasure.forget("U1")).lingers
    assert "replaced-2" in lingers
    assert b"Oslo" not in stored(tmp_path)


async def test_a_post_that_staff_never_got_loses_an_expired_question(records, erasure):
    def age(session):
        for post in session.scalars(select(Outgoing)):
            post.message_ids = []
        session.scalar(select(Turn).where(Turn.text == "Lima")).sent_at -= timedelta(days=40)

    await records.write(post_cards)
    await records.write(age)
    await erasure.expire(30)
    left = " ".join(await records.read(lambda s: s.scalars(select(Outgoing.text)).all()))
    assert "Oslo" in left and "Lima" not in left


async def test_the_hand_off_of_a_dm_loses_the_name_of_its_channel(records, erasure, tmp_path):
    def hand_off(session):
        turn = asked(session, "U1", "Help")
        Handoffs(POLICY, Composer(Phrases())).start(session, turn, PRESSED)
        session.scalar(select(Handoff)).channel_name = "mpdm-oslo--lima"

    await records.write(hand_off)
    await erasure.forget("U1")
    assert b"mpdm-oslo" not in stored(tmp_path)
