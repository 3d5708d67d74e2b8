import time

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.faults.moves import (
    RESTORE,
    RESTORE_ANSWER,
    signed,
    wait_idle,
    wait_model_hears,
)
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


def known_customer(chat, **options):
    customer = Customer(chat, **options)
    customer.ask("hello")
    return customer


def asks_and_gets_one_reply(office, customer):
    before = len(customer.replies())
    assert REFUND_ANSWER in customer.ask(REFUND).text
    wait_idle(office.bot)
    assert len(customer.replies()) == before + 1


def test_a_post_whose_response_was_lost_is_not_repeated(office, chat):
    customer = known_customer(chat)
    wait_idle(office.bot)
    chat.lose_post_responses(1)
    asks_and_gets_one_reply(office, customer)


def test_a_429_is_waited_out(office, chat):
    customer = known_customer(chat)
    chat.rate_limit_posts(1, 1)
    asked = time.monotonic()
    asks_and_gets_one_reply(office, customer)
    assert customer.replies()[-1].at - asked >= 1


def test_what_is_said_while_a_socket_is_dropped_is_not_overtaken(office, chat):
    customer = Customer(chat, known_customer(chat).channel)
    if chat.name == "discord":
        chat.delays["GET /channels/{channel}/messages"] = 0.2
    chat.drop_sockets(**{"resumable": False} if chat.name == "discord" else {})
    customer.say(REFUND, mention=True)
    customer.say("How do I change my plan?")
    wait_until(chat.connections, "a new socket")
    customer.say(RESTORE, mention=True)
    customer.wait_replies(1)
    getattr(chat, "delays", {}).clear()
    office.settle(chat)
    text = "".join(reply.text for reply in customer.replies())
    pages = ["refunds.md", "pricing.md", RESTORE_ANSWER]
    assert [text.count(page) for page in pages] == [1, 1, 1]
    assert sorted(pages, key=text.index) == pages


def test_a_download_that_is_retried_counts_as_no_crash(shared, office):
    discord = shared.chats["discord"]
    customer, before = Customer(discord), discord.calls["file"]
    discord.failures["file"] = 503
    customer.say(REFUND, mention=True, files=[("sync.log", "text/plain", b"otter")])
    wait_until(lambda: discord.calls["file"] > before + 1, "a second download")
    assert office.query("SELECT attempts FROM jobs WHERE kind = 'answer'") == [(0,)]
    discord.failures.clear()
    customer.wait_replies(1)
    assert "otter" in office.model.sent()


def test_a_refreshed_socket_is_replaced(shared, office):
    slack = shared.chats["slack"]
    customer, old = known_customer(slack), list(slack.delivery.ready)
    slack.refresh_sockets()
    asks_and_gets_one_reply(office, customer)
    wait_until(lambda: any(socket not in old for socket in slack.delivery.ready), "a new socket")
    slack.drop_sockets()
    wait_until(slack.connections, "a new socket")


def test_a_silently_dead_socket_is_noticed(office, chat):
    customer = known_customer(chat)
    chat.silence_sockets()
    asks_and_gets_one_reply(office, customer)


def test_messages_that_wait_together_get_one_reply(office, chat):
    customer = Customer(chat, direct=True)
    office.model.hold_until(2)
    customer.say(signed(RESTORE, customer))
    wait_model_hears(office.model, customer.id)
    for words in ("One more thing.", "I paid last week.", REFUND):
        customer.say(words)
    stored = "SELECT 1 FROM turns WHERE author = ?"
    wait_until(lambda: len(office.query(stored, customer.id)) == 4, "all four to be stored")
    office.model.hold_until(0)
    wait_idle(office.bot)
    first, second = customer.replies()
    assert RESTORE_ANSWER in first.text
    assert REFUND_ANSWER in second.text
    assert f"One more thing.\\nI paid last week.\\n{REFUND}" in office.model.sent()


def test_a_missing_permission_is_logged_once_with_its_remedy(office, chat):
    channel = chat.add_channel()
    chat.forbid(channel)
    for customer in [Customer(chat, channel) for _ in range(3)]:
        customer.say(REFUND, mention=True)
    office.settle(chat)
    [line] = [line for line in office.bot.log().splitlines() if channel in line]
    assert "permissions" in line
    assert chat.posts(channel) == []


def test_a_question_deleted_while_it_is_answered_blocks_nothing(office, chat):
    customer = known_customer(chat)
    office.model.hold_until(2)
    said = customer.say(signed(RESTORE, customer))
    wait_model_hears(office.model, customer.id)
    chat.delete(said)
    wait_until(
        lambda: not office.query("SELECT 1 FROM jobs WHERE kind IN ('answer', 'amend')"),
        "its erasure",
    )
    office.model.hold_until(0)
    asks_and_gets_one_reply(office, customer)


def test_a_locked_thread_is_logged_once_and_an_archived_one_is_reopened(shared, office):
    discord = shared.chats["discord"]
    locked, archived = known_customer(discord), known_customer(discord)
    office.model.hold_until(3)
    for customer in (locked, archived):
        customer.say(REFUND)
    wait_until(lambda: len(office.model.requests) == 2, "both to reach the model")
    discord.archive(locked.thread, locked=True)
    discord.archive(archived.thread)
    office.model.hold_until(0)
    wait_idle(office.bot)
    assert (len(locked.replies()), len(archived.replies())) == (1, 2)
    [line] = [line for line in office.bot.log().splitlines() if locked.channel in line]
    assert "Unlock the thread" in line


def test_one_platforms_outage_leaves_the_other_running(shared, office, chat):
    [other] = [each for each in shared.chats.values() if each is not chat]
    waiting = known_customer(chat)
    chat.set_outage(True)
    try:
        waiting.say(REFUND)
        assert RESTORE_ANSWER in Customer(other).ask(RESTORE).text
    finally:
        chat.set_outage(False)
    assert REFUND_ANSWER in waiting.wait_replies(2)[1].text
    wait_until(chat.connections, "a new socket")
