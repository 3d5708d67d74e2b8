import shutil
import time
from contextlib import ExitStack, closing

import pytest

from bot.records.database import Records
from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG
from tests.postgres import PASSWORD
from tests.scenarios.faults.moves import (
    RESTORE,
    RESTORE_ANSWER,
    signed,
    wait_idle,
    wait_model_hears,
)
from tests.scenarios.harness import HELP_CENTRE, Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


@pytest.fixture
def start_replica(tmp_path, chats, model, postgres):
    """Each starts on an empty disk, as on a Procfile host."""
    settings = {
        "DATABASE_URL": postgres.new_database(),
        "DESKHAND_DOCS": shutil.copytree(HELP_CENTRE, tmp_path / "docs"),
        "DYNO": "web.1",
    }
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Deskhand(tmp_path / name, *chats, model, **settings))


def test_replicas_share_the_work_and_ride_out_a_database_restart(
    start_replica, chats, model, postgres
):
    first = start_replica("first")
    old_hands = [Customer(chat) for chat in chats]
    for customer in old_hands:
        customer.ask(f"{RESTORE} It is called {customer.chat.name}-marmalade.")
    second = start_replica("second")
    wait_until(lambda: [chat.connections() for chat in chats] == [2, 2], "both to connect")
    assert "disk does not last" not in first.log() + second.log()

    each_question_gets_one_reply(first, chats)
    a_message_that_no_replica_heard_is_not_overtaken(first, chats[0])
    a_sync_waits_for_the_one_in_progress(first, chats[0])
    a_database_restart_loses_nothing(first, old_hands, model, postgres)
    assert "The database failed" in first.log() + second.log()
    assert PASSWORD not in first.log() + second.log()

    assert first.terminate() == 0
    for customer in old_hands:
        model.reset()
        customer.ask("How long are old versions of it kept?")
        assert f"{customer.chat.name}-marmalade" in model.sent()


def each_question_gets_one_reply(bot, chats):
    customers = [Customer(chat) for chat in chats for _ in range(4)]
    for customer in customers:
        customer.say(REFUND, mention=True)
    for customer in customers:
        customer.wait_replies(1)
    wait_idle(bot)
    assert [len(customer.replies()) for customer in customers] == [1] * 8


def a_message_that_no_replica_heard_is_not_overtaken(bot, slack):
    customer = Customer(slack, direct=True)
    customer.ask("hello")
    slack.space.add_message(customer.channel, user=customer.id, text=REFUND)
    reply = customer.ask(RESTORE)
    assert reply.text.index(REFUND_ANSWER) < reply.text.index(RESTORE_ANSWER)


def a_sync_waits_for_the_one_in_progress(bot, chat):
    with closing(Records(bot.env["DATABASE_URL"])) as records:
        with records.try_lock("sync") as held:
            assert held
            reindex = chat.command(chat.add_user(admin=True), chat.add_channel(), "/reindex")
            reindex.wait_note()
            time.sleep(1)
            assert len(reindex.notes) == 1
        assert "10 unchanged" in reindex.wait_note(2)


def a_database_restart_loses_nothing(bot, known, model, postgres):
    model.reset()
    model.hold_until(3)
    stored, unstored = ([Customer(c.chat, c.channel) for c in known] for _ in range(2))
    for customer in stored:
        customer.say(signed(REFUND, customer), mention=True)
        wait_model_hears(model, customer.id)
    postgres.stop()
    try:
        model.hold_until(0)
        said = [customer.say(REFUND, mention=True) for customer in unstored]
        bot.wait_log("The database failed")
        assert said[0].acked_in is None
    finally:
        postgres.start()
    for customer in stored + unstored:
        customer.wait_replies(1)
    wait_idle(bot)
    texts = [[reply.text for reply in customer.replies()] for customer in stored + unstored]
    assert [[REFUND_ANSWER in text for text in replies] for replies in texts] == [[True]] * 4


def test_a_dead_replicas_questions_are_taken_over_within_a_minute(start_replica, chats, model):
    doomed = start_replica("doomed")
    doomed.env["DESKHAND_MODEL_SECONDS"] = doomed.env["DESKHAND_TURN_SECONDS"] = "600"
    doomed.restart()
    model.always = HANG
    customers = [Customer(chat) for chat in chats]
    for customer in customers:
        customer.say(signed(REFUND, customer), mention=True)
        wait_model_hears(model, customer.id)
    model.reset()
    heir = start_replica("heir")
    time.sleep(3)
    assert model.requests == [], "it took work from a living replica"
    doomed.kill()
    wait_until(lambda: all(customer.replies() for customer in customers), "the take-over", 60)
    wait_idle(heir)
    assert [[REFUND_ANSWER in r.text for r in c.replies()] for c in customers] == [[True]] * 2


def test_sigterm_ends_it_in_25_seconds_while_the_database_is_down(
    start_replica, chats, model, postgres
):
    bot = start_replica("only")
    model.delay = 2
    Customer(chats[0]).say(REFUND, mention=True)
    wait_model_hears(model, REFUND)
    postgres.stop()
    try:
        signalled = time.monotonic()
        assert bot.terminate() == 0
        assert time.monotonic() - signalled < 25
    finally:
        postgres.start()


def test_answers_go_on_soon_after_the_database_was_away_for_a_minute(
    start_replica, chats, model, postgres
):
    bot = start_replica("only")
    stored, unstored = ([Customer(chat, direct=True) for chat in chats * 2] for _ in range(2))
    for customer in unstored:
        customer.ask("hello")
    model.hold_until(99)
    for customer in stored:
        customer.say(signed(REFUND, customer))
        wait_model_hears(model, customer.id)
    postgres.stop()
    try:
        model.hold_until(0)
        for customer in unstored:
            customer.say(REFUND)
        time.sleep(60)
    finally:
        postgres.start()
    back = time.monotonic()

    def answers():
        return [sum(REFUND_ANSWER in r.text for r in c.replies()) for c in stored + unstored]

    wait_until(lambda: all(answers()), "the answers", 30)
    print(f"All answered {time.monotonic() - back:.1f} s after the database's return")
    wait_idle(bot)
    assert answers() == [1] * 8
