"""What a restore does with all that happened after the backup."""

import shutil
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from agent.config import ActionConfig
from agent.memory import open_memory
from agent.memory.customers import ONLY_THEM, QUESTION, Customer, Recollection
from agent.phrases import Phrases
from agent.types import Proposed
from bot.desk.actions.proposals import PROPOSED, Proposals, move
from bot.desk.customers import RECALLED
from bot.desk.erasure.erasure import Erasure
from bot.desk.erasure.restored import finish_restore
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import PRESSED
from bot.desk.handoffs.waiting import who_waits
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import find_outgoing, say
from bot.desk.turns.turns import message_of
from bot.records.backup import back_up, restore
from bot.records.database import Records
from bot.records.flags import read_flag, set_flag
from bot.records.jobs import find_job
from bot.records.tables import Channel, Handoff, Outgoing, Proposal, Turn, now
from bot.records.unfinished import replaced
from tests.bot.desk.erasure.test_erasure import POLICY, asked, post_cards, stored

ACTIONS = {"extend": ActionConfig("extend", "Extend a trial.", url="http://127.0.0.1/unused")}


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@asynccontextmanager
async def opened(data):
    with closing(Records(data / "records.sqlite")) as records:
        records.migrate()
        async with open_memory(data / "memory.sqlite") as memory:
            await finish_restore(records, memory, data)
            yield SimpleNamespace(
                records=records, memory=memory, erasure=Erasure(records, memory, data)
            )


def propose(session, author, state="open"):
    turn = asked(session, author, f"Extend {author}-ltd")
    proposals = Proposals(replace(POLICY, actions=ACTIONS), Composer(Phrases()))
    wanted = [Proposed("extend", {"account": f"{author}-ltd"})]
    _, [proposed] = proposals.propose(session, turn, author, wanted, PROPOSED)
    card = session.scalar(select(Outgoing).where(Outgoing.key == f"action:{proposed.id}"))
    card.message_ids, card.pending, card.text = [author], False, ""
    if state != "open":
        decide(session, proposed.id, state)
    return proposed.id


def decide(session, id, state):
    move(session, session.get_one(Proposal, id), state, "USTAFF")


def shown(session, id):
    card = session.scalar(select(Outgoing).where(Outgoing.key == f"action:{id}"))
    assert card.pending and card.message_ids
    return card.text, [button["label"] for button in card.buttons]


async def test_what_was_erased_since_the_backup_does_not_come_back(data, tmp_path):
    async with opened(data) as desk:
        words = {"U1": "Oslo", "U2": "Lima", "U3": "Refund? From Quito", "U4": "Accra"}
        turns = [await desk.records.write(asked, *each) for each in words.items()]
        back_up(data, tmp_path / "copy.zip")
        await desk.erasure.forget("U1")
        await desk.erasure.withdraw("slack", "DU2", "1.0")
        await desk.erasure.reword(replace(message_of(turns[2]), text="Refund?", edited_at=now()))
        await desk.erasure.scrub()
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        texts = await desk.records.read(lambda session: set(session.scalars(select(Turn.text))))
        assert texts == {"", "Refund?", "Accra"}
        assert not any(word in stored(data) for word in (b"Oslo", b"Lima", b"Quito"))

        await desk.erasure.withdraw("slack", "DU4", "1.0")
        await desk.erasure.scrub()
        assert b"Accra" not in stored(data)  # Nor in the databases that were replaced.


HANDOFFS = Handoffs(POLICY, Composer(Phrases()))


def hand_off(session, author):
    turn = asked(session, author, f"Help {author}-ltd")
    HANDOFFS.start(session, turn, PRESSED)
    card = session.scalar(select(Outgoing).where(Outgoing.turn_id == turn.id))
    card.message_ids, card.pending, card.text = [author], False, ""


def resolve(session, author):
    theirs = select(Handoff).join(Turn, Turn.id == Handoff.turn_id).where(Turn.author == author)
    HANDOFFS.resolve(session, session.scalar(theirs), "USTAFF")


def waiting(session):
    return {wait.turn.author for wait in who_waits(session)}


def card_of(session, author):
    return next(
        post.text for post in session.scalars(select(Outgoing)) if post.message_ids == [author]
    )


async def test_a_restore_neither_ends_a_wait_nor_starts_one_again(data, tmp_path):
    async with opened(data) as desk:
        for author in ("Ustill", "Uhelped"):
            await desk.records.write(hand_off, author)
        back_up(data, tmp_path / "copy.zip")
        for author in ("Ulater", "Uover"):
            await desk.records.write(hand_off, author)
        await desk.records.write(asked, "Utimer", "Hello?", watched=True)
        for author in ("Uhelped", "Uover"):
            await desk.records.write(resolve, author)
        await desk.records.write(set_flag, "heard:slack", "2020-01-01T00:00:00+00:00")
        await desk.records.write(set_flag, "paused", "yes")
        await desk.records.write(lambda s: s.add(Channel(id="C1", platform="slack", mode="draft")))
        before = now()
    for _ in range(2):
        restore(data, tmp_path / "copy.zip")
        async with opened(data) as desk:
            assert await desk.records.read(waiting) == {"Ustill", "Ulater", "Utimer"}
            assert "restored from" in await desk.records.read(card_of, "Uover")
            assert await desk.records.read(read_flag, "paused") == "yes"
            assert await desk.records.read(lambda s: s.get_one(Channel, "C1").mode) == "draft"
            heard = datetime.fromisoformat(await desk.records.read(read_flag, "heard:slack"))
            assert abs(heard - before) < timedelta(minutes=5)
    async with opened(data) as desk:
        await desk.erasure.forget("Ulater")
        card = await desk.records.read(card_of, "Ulater")
        assert "data was erased" in card and b"Ulater-ltd" not in stored(data)


async def test_an_untold_request_and_the_source_of_an_echo_are_carried_over(data, tmp_path):
    def go_on(session):
        propose(session, "Udraft")
        asked(session, "U1", "I am in Oslo", thread_key="elsewhere", minutes_ago=5)
        echo = {"model": "m", "reply": "In Oslo, yes.", "steps": [{"name": RECALLED}]}
        asked(session, "U1", "Refund?", "2.0", watched=True, **echo)

    async with opened(data) as desk:
        back_up(data, tmp_path / "copy.zip")
        await desk.records.write(go_on)
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        assert await desk.records.read(waiting) == {"Udraft", "U1"}
        await desk.erasure.withdraw("slack", "DU1", "1.0")
        await desk.erasure.scrub()
        assert b"Oslo" not in stored(data)


async def test_a_carried_conversation_keeps_no_words_that_are_deleted_later(data, tmp_path):
    def go_on(session):
        first = session.scalar(select(Turn))
        asked(
            session,
            "U1",
            "I am in Oslo",
            "2.0",
            5,
            thread_key="old",
            conversation=first.conversation,
        )
        echo = {"model": "m", "reply": "In Oslo, yes.", "steps": [{"name": RECALLED}]}
        asked(session, "U1", "Refund?", "3.0", watched=True, conversation="new", **echo)
        asked(session, "U2", "I am in Bergen", "2.0", 5, thread_key="apart", conversation="apart")
        HANDOFFS.start(session, asked(session, "U2", "Help"), replace(PRESSED, remembered="Bergen"))

    async with opened(data) as desk:
        await desk.records.write(asked, "U1", "Hello", "1.0", 9, thread_key="old")
        back_up(data, tmp_path / "copy.zip")
        await desk.records.write(go_on)
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        for channel in ("DU1", "DU2"):
            await desk.erasure.withdraw("slack", channel, "2.0")
        await desk.erasure.scrub()
        assert await desk.records.read(waiting) == {"U1", "U2"}
        assert b"Oslo" not in stored(data) and b"Bergen" not in stored(data)


async def test_the_restored_memory_learns_what_became_of_a_carried_reply(data, tmp_path):
    def reply(session):
        return session.scalar(select(Turn).where(Turn.message_id == "1.0"))

    async with opened(data) as desk:
        await desk.records.write(asked, "U1", "Price?", reply="It is free.", watched=True)
        back_up(data, tmp_path / "copy.zip")
        await desk.records.write(lambda session: setattr(reply(session), "reply", "It is $5."))
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        turn = await desk.records.read(reply)
        assert turn.reply == "It is $5." and await desk.records.read(find_job, "amend", turn.id)


async def test_a_memory_that_was_cleared_stays_cleared(data, tmp_path):
    people = [Customer("slack", id) for id in ("U1", "U2")]
    async with opened(data) as desk:
        for person in people:
            turn = await desk.records.write(asked, person.id, "Refund?")
            said = Recollection(QUESTION, turn.text, now().isoformat(), "", "thread", turn.id)
            await desk.memory.customers.note_question(person, said)
        back_up(data, tmp_path / "copy.zip")
        await desk.memory.customers.forget(people[0])
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        assert [len(await desk.memory.customers.recall(p, ONLY_THEM)) for p in people] == [0, 1]


async def test_each_card_says_how_its_proposal_stands(data, tmp_path):
    async with opened(data) as desk:
        waiting, declined = [await desk.records.write(propose, user) for user in ("U1", "U2")]
        withdrawn = await desk.records.write(propose, "U3", "approved")
        back_up(data, tmp_path / "copy.zip")
        await desk.records.write(decide, declined, "declined")
        await desk.erasure.withdraw("slack", "DU3", "1.0")
        newer = await desk.records.write(propose, "U4")
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        for id, words, buttons in [
            (waiting, "restored from a backup", ["Approve", "Decline"]),
            (declined, "declined by", []),
            (withdrawn, "withdrawn. Nothing was called", []),
            (newer, "older than the request", []),
        ]:
            text, labels = await desk.records.read(shown, id)
            assert words in text and labels == buttons
        lost = await desk.records.read(lambda session: session.get_one(Proposal, newer))
        assert lost.place == "slack:DU4:"
        assert await desk.records.read(find_job, "action", newer)  # The runner tells its customer.


async def test_with_nothing_to_compare_an_approved_action_takes_a_new_press(data, tmp_path):
    async with opened(data) as desk:
        id = await desk.records.write(propose, "U1", "approved")
        back_up(data, tmp_path / "copy.zip")
    shutil.rmtree(data)
    data.mkdir()
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        text, labels = await desk.records.read(shown, id)
    assert "unknown" in text and labels == ["Try again", "It was done", "It was not done"]


async def test_a_second_restore_keeps_what_someone_asked_after_being_forgotten(data, tmp_path):
    async with opened(data) as desk:
        await desk.records.write(asked, "U1", "I am in Oslo")
        back_up(data, tmp_path / "before.zip")
    restore(data, tmp_path / "before.zip")
    async with opened(data) as desk:
        await desk.erasure.forget("U1")
        await desk.records.write(asked, "U1", "Hello?", "2.0", watched=True)
        back_up(data, tmp_path / "after.zip")
    for backup in ("after.zip", "before.zip"):
        restore(data, tmp_path / backup)
        async with opened(data) as desk:
            assert await desk.records.read(waiting) == {"U1"}
            assert b"Oslo" not in stored(data)


async def test_restores_within_a_second_keep_their_order(data, tmp_path):
    async with opened(data):
        back_up(data, tmp_path / "copy.zip")
    assert [restore(data, tmp_path / "copy.zip") for _ in range(6)] == replaced(data)


async def test_a_page_drafted_since_the_backup_loses_its_file_and_its_key(data, tmp_path):
    def post_page(session):
        file = ("vouchers.md", "For Oslo.")
        say(session, "page:gap:1", POLICY.staff_channel, "Drafted page", is_card=True, file=file)
        find_outgoing(session, "page:gap:1").message_ids = ["posted"]

    async with opened(data) as desk:
        back_up(data, tmp_path / "copy.zip")
        await desk.records.write(post_page)
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        [card] = await desk.records.read(lambda session: session.scalars(select(Outgoing)).all())
        assert (card.message_ids, card.drops_file, card.file_text) == (["posted"], True, "")
        assert await desk.records.read(find_outgoing, "page:gap:1") is None


async def test_a_restored_offer_loses_the_question_of_someone_forgotten_since(data, tmp_path):
    async with opened(data) as desk:
        await desk.records.write(post_cards)
        back_up(data, tmp_path / "copy.zip")
        await desk.erasure.forget("ULima")
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        offers = select(Outgoing.text).where(Outgoing.key.startswith("offer:"))
        card = await desk.records.read(lambda session: session.scalar(offers))
        assert "Oslo" in card and "Lima" not in card
