from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, select, text
from sqlalchemy import Table as StoredTable

from bot.records.database import Records, RecordsError
from bot.records.flags import read_flag, set_flag
from bot.records.migrations import alembic_config
from bot.records.tables import GapPage, Job, Offer, Quote, Table, Turn

THEN = datetime(2026, 1, 1)  # noqa: DTZ001


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "records.sqlite"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def records(location):
    with closing(Records(location)) as opened:
        opened.migrate()
        yield opened


def test_the_migrations_make_the_tables_that_the_code_expects(records):
    with records.transaction() as session:
        options = {"version_table": "deskhand_version"}
        context = MigrationContext.configure(session.connection(), opts=options)
        assert compare_metadata(context, Table.metadata) == []


async def test_migrating_again_keeps_the_rows(records):
    await records.write(set_flag, "kept", "a\0b\ud800")
    records.migrate()
    assert await records.read(read_flag, "kept") == "ab?"


@pytest.mark.slow
def test_pages_offers_and_commands_that_were_waiting_are_kept(location):
    command_of = '{{"name": "deskhand", "actor": "U1", "text": "{}"}}'.format
    with closing(Records(location)) as records:
        with records.transaction() as session:
            command.upgrade(alembic_config(session.connection()), "0014")
            for rows in (
                "gap_pages (id, drafts, title, body, saved)"
                " VALUES ('a', 1, '', '', NULL), ('b', 1, '', '', 7)",
                "page_turns VALUES ('a', '1', 'asked'), ('a', '2', 'drawn_on'),"
                " ('a', '3', 'left_out'), ('b', '4', 'waiting')",
                "jobs (kind, subject, key, due_at, attempts, details)"
                f" VALUES ('command', 'n', '', '2020-01-01', 0, '{command_of('notice x')}'),"
                f" ('command', 'f', '', '2020-01-01', 0, '{command_of('forget')}')",
            ):
                session.execute(text(f"INSERT INTO {rows}"))
        records.migrate()
        with records.transaction() as session:
            assert dict(session.execute(select(Quote.turn_id, Quote.holder)).all()) == {
                "1": "gap:a",
                "2": "drawn_on:a",
                "3": "left_out:a",
                "4": "page_offer:b",
            }
            assert session.scalars(select(GapPage.id)).all() == ["a"]
            assert session.execute(select(Offer.id, Offer.saved)).all() == [("b", 7)]
            senders = dict(session.execute(select(Job.subject, Job.sender)).all())
            assert senders == {"n": "U1", "f": ""}


def test_a_newer_releases_database_is_refused(records):
    with records.transaction() as session:
        session.execute(text("UPDATE deskhand_version SET version_num = '9999'"))
    with pytest.raises(RecordsError, match="newer Deskhand"):
        records.migrate()


def test_replicas_that_start_together_migrate_in_turn(postgres):
    url = postgres.new_database()

    def start(_):
        with closing(Records(url)) as records:
            records.migrate()
            with records.transaction() as session:
                return set_flag(session, "first", "yes")

    with ThreadPoolExecutor(3) as replicas:
        assert sorted(replicas.map(start, range(3))) == [False, False, True]


def insert_dull(session, name, /, **values):
    """Into the table as it is in the database, with empty values for whatever is not given."""
    table = StoredTable(name, MetaData(), autoload_with=session.connection())
    needed = (c for c in table.columns if not (c.nullable or c.server_default or c.primary_key))
    empty = {datetime: THEN, str: "", bool: False, int: 0, float: 0.0}
    dull = {column.name: empty.get(column.type.python_type, []) for column in needed}
    session.execute(table.insert().values(dull | values))


@pytest.mark.slow
def test_each_form_of_the_second_releases_later_work_becomes_a_job(location):
    later, ticket = THEN + timedelta(days=1), {"ticket_due_at": THEN, "ticket_attempts": 2}
    with closing(Records(location)) as records:
        with records.transaction() as session:
            command.upgrade(alembic_config(session.connection()), "0008")
            add = partial(insert_dull, session)
            add("turns", id="asked", lane="thread", todo="answer", attempts=3)
            add("turns", id="changed", lane="thread", todo="amend", reply="Whole.")
            add("turns", id="missed", needs_staff_at=later, gap_state="new")
            add("promised", id="open", action='{"name": "send_reply", "actor": "U1", "text": ""}')
            add("promised", id="done")
            add("handoffs", id="h", **ticket)
            add("handoffs", id="over", resolved_at=THEN)
            add("events", number=5, handoff_id="h", **ticket)
            add("proposals", id="p", due_at=later)
            add("gap_pages", id="wanted", state="wanted", wanted_at=THEN, attempts=1)
            add("gap_pages", id="drafted", state="drafted")
            add("marks", name="unscrubbed", value="yes")
        records.migrate()
        with records.transaction() as session:
            jobs = session.scalars(select(Job).order_by(Job.number)).all()
            assert session.scalars(select(GapPage.id).where(GapPage.is_drafted)).all() == [
                "drafted"
            ]
            assert session.get(Turn, "changed").body == "Whole."
    assert {(job.kind, job.subject, job.key, job.attempts) for job in jobs} == {
        ("answer", "asked", "thread", 3),
        ("amend", "changed", "thread", 0),
        ("unanswered", "missed", "unanswered", 0),
        ("group gap", "missed", "gaps", 0),
        ("command", "open", "command:open", 0),
        ("reminder", "h", "reminders", 0),
        ("ticket", "h", "ticket:h", 2),
        ("ticket", "h-5", "ticket:h", 2),
        ("action", "p", "action:p", 0),
        ("draft page", "wanted", "pages", 1),
        ("scrub", "", "scrub:", 0),
    }
    assert [job.subject for job in jobs if job.kind == "ticket"] == ["h", "h-5"]
    assert [job.subject for job in jobs if job.due_at.date() == later.date()] == ["missed", "p"]
