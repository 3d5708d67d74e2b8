"""A new release finishes what an old one accepted."""

import hashlib
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic import command

from bot.records.database import Records
from bot.records.migrations import alembic_config
from tests.fakes.loopback import wait_until
from tests.scenarios.faults.moves import wait_idle
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow

ROWS = Path(__file__).with_name("first_release.sql")


def digest(*parts):
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:20]


def leave_work(path, customer):
    said, platform = customer.say(REFUND, mention=True), customer.chat.name
    place = f"{platform}:{said.channel}:{said.thread}"
    values = {
        **{
            "turn": digest(platform, said.channel, said.id),
            "lane": digest(place),
            "place": place,
        },
        **{"platform": platform, "channel": said.channel, "thread": said.thread},
        **{"author": customer.id, "sent_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"},
    }
    with closing(sqlite3.connect(path)) as database, database:
        for statement in ROWS.read_text().split(";"):
            database.execute(statement, values)
    return said


def test_the_first_releases_work_is_finished(tmp_path, chats, model):
    bot = Deskhand(tmp_path, *chats, model)
    path = bot.data / "records.sqlite"
    with closing(Records(path)) as records, records.transaction() as session:
        command.upgrade(alembic_config(session.connection()), "0001")
    customers = [Customer(chat) for chat in chats]
    questions = [leave_work(path, customer) for customer in customers]
    model.hold_until(3)
    chats[0].rate_limit_posts(1, 0.1)  # One failure must not end a post that has waited long.
    with bot:
        wait_until(lambda: len(model.requests) == 2, "both questions to reach the model")
        model.hold_until(0)
        for chat, said in zip(chats, questions, strict=True):
            chat.redeliver(said)
            Customer(chat).ask("hello")
        wait_idle(bot)
    for customer in customers:
        two, three, answer = customer.replies()
        assert (two.text, three.text, list(three.buttons)) == ("Two.", "Three.", ["Helpful"])
        assert REFUND_ANSWER in answer.text
    key = {"key": f"{digest('reply:slack')}-1"}
    metadata = customers[0].replies()[0].sent["metadata"]
    assert metadata == {"event_type": "deskhand_post", "event_payload": key}
