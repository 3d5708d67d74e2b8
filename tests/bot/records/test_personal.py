"""What a column declares is all that erasing and exporting need to know of it."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from sqlalchemy import JSON, String, select
from sqlalchemy.orm import Mapped, mapped_column

from agent.memory import open_memory
from bot.desk.chat.actions import Action
from bot.desk.chat.messages import Place
from bot.desk.erasure.erasure import Erasure
from bot.desk.pending import store_command
from bot.desk.turns.history import note_event
from bot.desk.turns.turns import message_of
from bot.records import tables
from bot.records.personal import columns, export_person
from bot.records.tables import Job, Table, Vote, now
from tests.bot.desk.erasure.test_erasure import asked, stored


def test_every_text_column_declares_whose_it_is():
    undeclared = [
        str(column)
        for table in Table.metadata.sorted_tables
        for column in table.columns
        if isinstance(getattr(column.type, "impl", column.type), String | JSON)
        and "holds" not in column.info
    ]
    assert undeclared == []


def test_erasing_can_find_every_row_with_personal_data():
    out_of_reach = [
        table
        for table in (mapper.class_ for mapper in Table.registry.mappers)
        if columns(table, "author", "words", "notes", "detail", "derived")
        and not (columns(table, "turn") or table.has_own_erasure)
        and not (columns(table, "author") and columns(table, "since"))
    ]
    assert out_of_reach == []


@pytest.fixture
async def erasure(records, tmp_path):
    async with open_memory(tmp_path / "memory.sqlite") as memory:
        yield Erasure(records, memory)


@pytest.fixture
def left(records):
    """Adds two tables that no code knows, with rows of U1 and U2. Gives the text left in them."""

    class BugReport(Table):
        __tablename__ = "bug_reports"

        turn_id: Mapped[tables.TurnId] = mapped_column(primary_key=True)
        steps: Mapped[tables.Words[str]]
        verdict: Mapped[tables.Notes[str]]
        triaged_by: Mapped[tables.Actor]

    class Wish(Table):
        __tablename__ = "wishes"

        author: Mapped[tables.Author] = mapped_column(primary_key=True)
        text: Mapped[tables.Words[str]]
        at: Mapped[tables.Since[datetime]]

    def texts():
        with records.transaction() as session:
            reports = session.execute(select(BugReport.steps, BugReport.triaged_by))
            return {*map(" by ".join, reports), *session.scalars(select(Wish.text))}

    Table.metadata.create_all(records.engine, [BugReport.__table__, Wish.__table__])
    with records.transaction() as session:
        for user, city, days in (("U1", "Oslo", 9), ("U2", "Lima", 0)):
            turn = asked(session, user, f"It fails in {city}", minutes_ago=days * 24 * 60)
            session.add(BugReport(turn_id=turn.id, steps=city, verdict="rude", triaged_by="U9"))
            session.add(Wish(author=user, text=f"{city} office", at=now() - timedelta(days)))
    yield texts
    for table in (BugReport, Wish):
        Table.metadata.remove(table.__table__)
        Table.registry._dispose_cls(table)  # SQLAlchemy has no public way to unmap one class.
        del Table.registry._managers[table._sa_class_manager]


OF_U2 = {"Lima by U9", "Lima office"}


async def test_forget_covers_a_new_table(left, erasure, tmp_path):
    await erasure.forget("U1")
    assert left() == OF_U2
    assert b"Oslo" not in stored(tmp_path)
    await erasure.forget("U9")
    assert left() == {"Lima by ", "Lima office"}


async def test_retention_covers_a_new_table(left, erasure):
    await erasure.expire(5)
    assert left() == OF_U2


async def test_a_deleted_message_covers_a_new_table(left, erasure):
    await erasure.withdraw("slack", "DU1", "1.0")
    assert left() == {"Oslo office", *OF_U2}


async def test_an_edit_covers_a_new_table(left, records, erasure):
    turn = await records.read(lambda s: s.scalar(select(tables.Turn).filter_by(author="U1")))
    await erasure.reword(replace(message_of(turn), text="It fails", edited_at=now()))
    assert left() == {"… by U9", "Oslo office", *OF_U2}


async def test_export_covers_a_new_table(left, records):
    exported = await records.read(export_person, "U1")
    assert [row["steps"] for row in exported["records"]["bug_reports"]] == ["Oslo"]
    assert [row["text"] for row in exported["records"]["wishes"]] == ["Oslo office"]
    assert not any(word in json.dumps(exported) for word in ("Lima", "rude", "U9"))


async def test_an_export_has_no_draft_and_nobody_elses_words(records):
    def talk(session):
        sent = asked(session, "U1", "Refund?", minutes_ago=1, reply="Yes.", shown=True)
        asked(session, "U1", "By card?", "2.0", reply="An unsent draft", body="An unsent draft")
        note_event(session, sent.id, "replied", "U9", "From staff")
        session.add(Vote(turn_id=asked(session, "U2", "Lima").id, voter="U1", helpful=False))

    await records.write(talk)
    exported = await records.read(export_person, "U1")
    turns = [(turn["text"], turn.get("reply")) for turn in exported["records"]["turns"]]
    assert turns == [("Refund?", "Yes."), ("By card?", None)]
    assert exported["acted_on"]["votes"] == [{"helpful": False}]
    assert not any(word in json.dumps(exported) for word in ("draft", "From staff", "U9", "Lima"))


async def test_forget_drops_their_waiting_commands_but_no_forget(records, erasure, tmp_path):
    place = Place("slack", "C1")
    for action in (
        Action("reply", "U1", place, fields={"text": "Oslo"}, id="form"),
        Action("deskhand", "U1", place, text="Forget U3", id="typed"),
        Action("forget", "U1", place, id="pressed"),
        Action("reply", "U2", place, id="another's"),
    ):
        await records.write(store_command, action, 60)
    await erasure.forget("U1")
    waiting = await records.read(lambda session: set(session.scalars(select(Job.subject))))
    assert waiting == {"typed", "pressed", "another's"}
    assert b"Oslo" not in stored(tmp_path)
