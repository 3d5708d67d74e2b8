from contextlib import closing

import pytest

from bot.records.database import Records


@pytest.fixture
def records(request, tmp_path):
    """On SQLite, or with the parameter `postgres` on PostgreSQL."""
    on_postgres = getattr(request, "param", "") == "postgres"
    place = request.getfixturevalue("postgres").new_database() if on_postgres else tmp_path / "r.db"
    with closing(Records(place)) as opened:
        opened.migrate()
        yield opened


on_both_databases = pytest.mark.parametrize("records", ["sqlite", "postgres"], indirect=True)


def store(records, *rows):
    with records.transaction() as session:
        session.add_all(rows)
