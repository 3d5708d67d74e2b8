from contextlib import closing

import pytest

from bot.records.database import Records


@pytest.fixture
def records(tmp_path):
    with closing(Records(tmp_path / "records.sqlite")) as opened:
        opened.migrate()
        yield opened
