from contextlib import closing

import pytest

from bot.records.database import Records


@pytest.fixture
def records(request, tmp_path):
    """On SQLite, or with the parameter `postgres` on PostgreSQL."""
    place = tmp_path / "records.sqlite"
    if getattr(request, "param", "") == "postgres":
        place = request.getfixturevalue("postgres").new_database()
    with closing(Records(place)) as opened:
        opened.migrate()
        yield opened
