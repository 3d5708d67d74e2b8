"""Requests that nobody answers, staff who are away, and a staff channel that refuses the bot."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.tickets import FakeTickets
from tests.scenarios.harness import CHATS, Deskhand, free_port
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer, Office, staff_section

pytestmark = pytest.mark.slow

TODAY = datetime.now(UTC).date()
BACK = TODAY + timedelta(days=2)
CONFIG = f"""
[handoff]
unanswered_minutes = 0.1
contact = "help@example.com"
webhook = "${{TICKET_WEBHOOK}}"

[hours]
timezone = "UTC"
open = ["Mon-Sun 09:00-17:00"]
holidays = [{TODAY}, {TODAY + timedelta(days=1)}]
"""
UNKNOWN = "Do you sell gift vouchers for weddings?"


@pytest.fixture(scope="module", params=CHATS)
def desk(request, tmp_path_factory):
    with ExitStack() as stack:
        chat, tickets = (
            stack.enter_context(fake()) for fake in (CHATS[request.param], FakeTickets)
        )
        staff_channel, channel, admin = chat.add_channel(), chat.add_channel(), chat.add_user()
        config = (
            f'{staff_section(staff_channel, [chat])}{CONFIG}[channels.{channel}]\nmode = "auto"'
        )
        settings = {"DESKHAND_ADMINS": admin, "PORT": free_port(), "DESKHAND_API_TOKEN": "t" * 32}
        bot = Deskhand(tmp_path_factory.mktemp("away"), chat, tickets, config=config, **settings)
        office = Office(stack.enter_context(bot), chat, staff_channel)
        yield SimpleNamespace(
            office=office, chat=chat, channel=channel, admin=admin, tickets=tickets
        )


def test_what_staff_have_not_answered_makes_one_list(desk):
    office, chat = desk.office, desk.chat
    ignored, by_a_neighbour, helped, in_thread, by_name, to_staff, to_a_friend = customers = [
        Customer(chat, desk.channel) for _ in range(7)
    ]
    for customer in customers[:5]:
        customer.say(UNKNOWN)
    to_staff.say(f"Could you check why my exports fail, {chat.mention(office.staff)}?")
    to_a_friend.say(f"Did your exports work in the end, {chat.mention(chat.add_user())}?")
    wait_until(lambda: office.watched(by_name), "the question to be read")
    for customer in (by_a_neighbour, helped):
        chat.say(chat.add_user(), desk.channel, "I believe they do", thread=customer.thread)
    helped.say("thanks!")
    chat.say(office.staff, desk.channel, "We do.", thread=in_thread.thread)
    chat.say(office.staff, desk.channel, f"{chat.mention(by_name.id)} we do.")

    card = office.wait_card("3 requests", ignored.id, by_a_neighbour.id, to_staff.id)
    assert str(BACK) in ignored.wait_replies(1)[0].text
    office.settle(chat)
    assert office.cards("Hand-off") == [card]
    assert [c.replies() for c in (helped, in_thread, by_name, to_a_friend)] == [[]] * 4


def test_an_urgent_message_in_someone_elses_thread_reaches_staff(desk):
    first, second = Customer(desk.chat, desk.channel), Customer(desk.chat, desk.channel)
    assert REFUND_ANSWER in first.ask(REFUND, mention=False).text
    second.thread = first.thread
    second.say("Somebody has hacked my account and changed the password")
    desk.office.wait_card("urgent", second.id)


def ask_over_http(desk, question, thread):
    env = desk.office.bot.env
    return httpx.post(
        f"http://127.0.0.1:{env['PORT']}/query",
        json={"question": question, "thread": thread},
        headers={"Authorization": f"Bearer {env['DESKHAND_API_TOKEN']}"},
        timeout=30,
    ).json()


def test_a_report_over_http_gets_the_contact(desk):
    answer = ask_over_http(desk, "The app crashes when I open the calendar.", "visitor-6")["answer"]
    assert "possible bug" in answer and "help@example.com" in answer


def test_a_hand_off_over_http_makes_a_card_and_a_ticket(desk):
    response = ask_over_http(desk, "Please let a human handle this", "visitor-7")
    assert (response["outcome"], "help@example.com" in response["answer"]) == ("handoff", True)
    assert "Reply" not in desk.office.wait_card("visitor-7", "over HTTP").buttons
    wait_until(lambda: [t for t in desk.tickets.tickets if t["user"] == "visitor-7"], "a ticket")


def test_nobody_is_promised_while_the_staff_channel_refuses_the_card(desk):
    office, chat = desk.office, desk.chat
    ask_over_http(desk, "I need a human", "visitor-8")
    older = office.wait_card("visitor-8")
    chat.forbid(office.staff_channel)
    customer = Customer(chat, direct=True)
    told = customer.ask("I want to talk to a human").text
    assert ("couldn't reach" in told, "help@example.com" in told, "will reply" in told) == (
        True,
        True,
        False,
    )
    assert "can't post" in chat.wait_posts(chat.dm(desk.admin))[0].text
    assert REFUND_ANSWER in customer.ask(REFUND).text
    office.press(older, "Claim").wait_note()
    wait_until(lambda: chat.name == "discord" or "claimed by" in older.text, "the edit")
    assert "can't post" in office.command(chat, desk.channel, "/deskhand open")

    chat.allow(office.staff_channel)
    office.wait_card("Hand-off", customer.id)
    assert "will reply" in customer.wait_replies(3)[2].text
