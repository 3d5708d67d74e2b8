import json

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import Status
from tests.scenarios.faults.moves import RESTORE, RESTORE_ANSWER, wait_idle
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow

QUOTATION = "Here is what our docs say"


def test_a_message_past_the_limit_gets_one_clear_reply(office, chat):
    customer = Customer(chat, direct=True)
    assert REFUND_ANSWER in customer.ask(f"{REFUND} " * 1000).text
    office.model.reset()
    assert "30,000 characters" in customer.ask("Why is that? " * 2400).text
    wait_idle(office.bot)
    assert (len(customer.replies()), office.model.requests) == (2, [])


def test_attachments_past_the_limits_are_not_read_and_it_says_so(office, chat):
    too_large = [("huge.log", "text/plain", b"walrus\n" * 1_500_000)]
    too_many = [(f"{n}.log", "text/plain", b"walrus" if n == 5 else b"otter") for n in range(6)]
    for files in (too_large, too_many):
        reply = Customer(chat).ask(REFUND, files=files)
        assert "couldn't read an attached file" in reply.text
    assert "otter" in office.model.sent()
    assert "walrus" not in office.model.sent()


def test_a_flood_is_refused_once_and_others_pass_it(office, chat):
    flooder, channel, other = chat.add_user(), chat.add_channel(), Customer(chat)
    office.model.hold_until(100)
    for number in range(60):
        chat.say(flooder, channel, f"{RESTORE} This is try {number}.", mention=True)
    other.ask("hello")
    [refusal] = chat.wait_posts(channel)
    assert "more than 5 questions in a minute" in refusal.text
    office.model.hold_until(0)
    stored = "SELECT 1 FROM turns WHERE author = ?"
    wait_until(lambda: len(office.query(stored, flooder)) == 60, "the whole flood")
    wait_idle(office.bot)
    assert [RESTORE_ANSWER in post.text for post in chat.posts(channel)] == [False] + [True] * 5
    assert office.model.most_at_once <= 4


def told_once(office, *alerts):
    office.wait_card(alerts[-1])
    wait_idle(office.bot)
    assert [len(office.cards(alert)) for alert in alerts] == [1] * len(alerts)


def test_past_the_days_spend_come_quotations_and_staff_are_told_once(shared, office):
    customers = [Customer(chat) for chat in shared.chats.values()]
    assert QUOTATION not in customers[0].ask(f"{RESTORE} It was a photo.").text
    office.query("UPDATE spend SET cost = cost + 1000")
    office.model.reset()
    assert [QUOTATION in customer.ask(RESTORE).text for customer in customers] == [True, True]
    assert office.model.requests == []
    office.wait_card("spend is reached")
    office.query("UPDATE spend SET day = '2020-01-01'")
    told_once(office, "spend is reached", "in use again")
    assert QUOTATION not in customers[1].ask(RESTORE).text


def test_staff_are_told_once_that_the_model_is_down_and_once_that_it_is_back(shared, office):
    office.model.always = 500
    for chat in [*shared.chats.values()] * 2:
        assert QUOTATION in Customer(chat).ask(f"{RESTORE} It was a song.").text
    office.wait_card("model is down")
    office.model.always = None
    told_once(office, "model is down", "model is back")


def test_staff_are_told_once_that_syncs_fail_and_once_that_they_work(office):
    away = office.bot.docs.rename(office.bot.folder / "away")
    try:
        office.wait_card("Syncs keep failing")
        assert REFUND_ANSWER in Customer(office.staff_chat).ask(REFUND).text
    finally:
        away.rename(office.bot.docs)
    told_once(office, "Syncs keep failing", "Syncs work again")


def test_the_log_is_json_with_turn_ids_and_holds_no_secret_or_message_text(office, chat):
    key = office.bot.env["OPENAI_API_KEY"]
    office.model.script(Status(500, f"could not parse 'marmalade' with the key {key}"))
    chat.lose_post_responses(1)
    customer = Customer(chat)
    customer.ask(f"{RESTORE} It is called marmalade.")
    wait_idle(office.bot)
    log = office.bot.log()
    secrets = [v for name, v in office.bot.env.items() if name.endswith(("_TOKEN", "_API_KEY"))]
    private = ["marmalade", "deleted file", REFUND_ANSWER, *filter(None, secrets)]
    assert [words for words in private if words in log] == []
    lines = [json.loads(line) for line in log.splitlines() if not line.startswith("Invite")]
    [(turn,)] = office.query("SELECT id FROM turns WHERE author = ?", customer.id)
    loggers = {line["logger"] for line in lines if line.get("turn") == turn}
    assert loggers >= {"agent.model", "bot.desk.metrics"}
    assert lines[0]["level"] == "warning" and "Did you mean DESKHAND_TONE?" in lines[0]["message"]
