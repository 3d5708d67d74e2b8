import sqlite3
import time
from contextlib import ExitStack, closing
from itertools import permutations

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG
from tests.scenarios.faults.moves import (
    RESTORE,
    RESTORE_ANSWER,
    signed,
    unreadable_history,
    wait_idle,
    wait_model_hears,
)
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow

COLOURS = ["red", "green", "blue", "amber", "violet", "silver", "golden", "white"]
LAMP_PAGE = "# Polishing lamps\n\n" + " ".join(f"Polish the {c} lamp." for c in COLOURS)
# The same sentence again and again would be taken for a loop.
CLOTHS = ["".join(letters) for letters in permutations("cloth")][:35]
LONG_ANSWER = "\n\n".join(
    "".join(f"Polish {colour} lamp {cloth}. " for cloth in CLOTHS) + "[1]" for colour in COLOURS
)


def test_after_kill_9_everything_is_answered_once(tmp_path, chats, model):
    bot = Deskhand(tmp_path, *chats, model)
    bot.write_page("lamps.md", LAMP_PAGE)
    with bot:
        in_threads = [Customer(chat) for chat in chats]
        in_dms = [Customer(chat, direct=True) for chat in chats]
        for customer in in_threads + in_dms:
            customer.ask("hello")
        wait_idle(bot)
        mid_answer = [leave_the_model_thinking(chat, model) for chat in chats]
        with ExitStack() as faults:

            def long_answer(_request):  # By now the history before the question has been read.
                faults.enter_context(unreadable_history(*chats))
                return LONG_ANSWER

            between_parts = [get_one_part_of_many(chat, model, long_answer) for chat in chats[::-1]]
            bot.kill()
        chats[1].lapse_nonces()
        model.reset()

        newcomers = [Customer(known.chat, known.channel) for known in in_threads]
        for newcomer, in_thread, in_dm in zip(newcomers, in_threads, in_dms, strict=True):
            newcomer.say(REFUND, mention=True)
            newcomer.say(RESTORE)
            for words in ("One more thing.", "I paid last week.", REFUND):
                in_thread.say(words)
            in_dm.say(RESTORE)
        bot.restart()

        for customer in mid_answer + newcomers:
            customer.wait_replies(1)
        for customer in in_threads + in_dms:
            customer.wait_replies(2)
        wait_idle(bot)
        for customer in between_parts:
            parts = customer.replies()
            text = "".join(part.text for part in parts)
            assert [text.count(f"{colour} lamp") for colour in COLOURS] == [35] * len(COLOURS)
            assert sorted(COLOURS, key=text.index) == COLOURS
            assert [bool(part.buttons) for part in parts[-2:]] == [False, True]
        assert_last_reply(mid_answer, 1, REFUND_ANSWER)
        assert_last_reply(newcomers, 1, REFUND_ANSWER, RESTORE_ANSWER)
        assert_last_reply(in_threads, 2, REFUND_ANSWER)
        assert_last_reply(in_dms, 2, RESTORE_ANSWER)

        sigterm_finishes_the_answers_in_hand(bot, chats, model)


def get_one_part_of_many(chat, model, answer):
    model.script(answer, "OK")
    chat.lose_post_responses(1)
    customer = Customer(chat)
    assert not customer.ask(f"How do I polish a lamp in {chat.name}?").buttons
    return customer


def leave_the_model_thinking(chat, model):
    model.always = HANG
    customer = Customer(chat)
    customer.say(f"{REFUND} I am on {chat.name} now.", mention=True)
    wait_model_hears(model, f"I am on {chat.name} now")
    return customer


def assert_last_reply(customers, count, *words):
    for customer in customers:
        assert len(customer.replies()) == count
        assert all(word in customer.replies()[-1].text for word in words)


def sigterm_finishes_the_answers_in_hand(bot, chats, model):
    model.delay = 1
    customers = [Customer(chat) for chat in chats]
    for customer in customers:
        customer.say(signed(RESTORE, customer), mention=True)
    for customer in customers:
        wait_model_hears(model, customer.id)
    assert bot.terminate() == 0
    assert_last_reply(customers, 1, RESTORE_ANSWER)
    assert '"Stopped"' in bot.log()
    assert '"level": "error"' not in bot.log()


def test_sigterm_hands_over_what_it_cannot_finish_in_25_seconds(tmp_path, chats, model):
    with Deskhand(tmp_path, *chats, model) as bot:
        customers = [leave_the_model_thinking(chat, model) for chat in chats]
        signalled = time.monotonic()
        assert bot.terminate() == 0
        assert time.monotonic() - signalled < 25
        assert [customer.replies() for customer in customers] == [[], []]
        model.reset()
        bot.restart()
        wait_idle(bot)
        assert_last_reply(customers, 1, REFUND_ANSWER)


def test_catching_up_keeps_to_its_window_and_needs_no_queue_file(tmp_path, chats, model):
    with Deskhand(tmp_path, *chats, model) as bot:
        stored = [leave_the_model_thinking(chat, model) for chat in chats]
        bot.kill()
        model.reset()
        for file in bot.data.glob("queue.sqlite*"):
            file.unlink()
        too_old = [Customer(known.chat, known.channel) for known in stored]
        for customer in too_old:
            customer.say(RESTORE, mention=True)
        bot.env["DESKHAND_CATCH_UP_HOURS"] = str(0.5 / 3600)
        bot.restart()
        for known in stored:
            Customer(known.chat, known.channel).ask(RESTORE)
        wait_idle(bot)
        assert_last_reply(stored, 1, REFUND_ANSWER)
        assert [customer.replies() for customer in too_old] == [[], []]
        admin = chats[0].add_user(admin=True)
        waiting = chats[0].command(admin, stored[0].channel, "/deskhand open").wait_note()
        assert all(customer.id in waiting for customer in too_old)


def test_a_message_that_keeps_crashing_the_server_gets_an_apology(tmp_path, chats, model):
    with Deskhand(tmp_path, *chats, model) as bot:
        customer = leave_the_model_thinking(chats[0], model)
        bot.kill()
        with closing(sqlite3.connect(bot.data / "records.sqlite")) as records, records:
            assert records.execute("SELECT attempts FROM jobs").fetchall() == [(1,)]
            records.execute("UPDATE jobs SET attempts = 8")
        bot.restart()
        assert "something went wrong" in wait_until(customer.replies, "an apology")[0].text
