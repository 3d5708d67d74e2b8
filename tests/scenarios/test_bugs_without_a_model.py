"""With no model and no tracker, the list of bugs lives in the desk."""

import pytest

from bot.records.backup import back_up
from tests.bot.desk.erasure.test_erasure import stored
from tests.fakes.loopback import wait_until
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Customer, Office, staff_section

pytestmark = pytest.mark.slow

CRASH = "Since the last update the app crashes every time I open the {} tab."
WISH = "It would be great if you could add a dark theme."


@pytest.fixture(params=CHATS)
def desk(request, tmp_path):
    with CHATS[request.param]() as chat:
        staff = chat.add_channel()
        bot = Deskhand(tmp_path, chat, config=staff_section(staff, [chat]))
        office = Office(bot, chat, staff)
        with bot:
            yield office
            assert '"level": "error"' not in bot.log()
        assert chat.violations == []


def report(desk, text, word):
    customer = Customer(desk.staff_chat)
    customer.reply = customer.ask(text).text
    return customer, desk.wait_card("Status", word)


def test_staff_mark_it_fixed_and_tell_those_who_are_left(desk):
    chat = desk.staff_chat
    first, card = report(desk, CRASH.format("calendar"), "calendar")
    assert "the steps that lead to it" in first.reply and "possible bug" in first.reply
    assert "added that" in first.ask("It is version 4.2 on the machine called wombatbox.").text
    wait_until(lambda: "wombatbox" in card.text, "the details")
    second, same = report(desk, CRASH.format("calendar"), "2 people")
    assert same is card and "reported to our team before" in second.reply
    assert "the steps" not in second.reply

    wisher, wish = report(desk, WISH, "dark theme")
    assert "feature request" in wisher.reply and "Request" in wish.text
    assert desk.command(chat, desk.staff_channel, "/deskhand gaps") == "There are no open gaps."
    desk.press(wish, "Not a request").wait_note()
    desk.wait_card("Hand-off", wisher.id)
    wait_until(
        lambda: "dark" in desk.command(chat, desk.staff_channel, "/deskhand gaps"), "the gap"
    )

    chat.command(first.id, first.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: "1 person" in card.text and "calendar" in card.text, "a new draft")
    assert "wombatbox" not in card.text and b"wombatbox" not in stored(desk.bot.data)
    marked = desk.press(card, "Mark fixed")
    assert "not been told" in marked.wait_note()
    assert chat.press_on_note(marked, "Tell them it's fixed").wait_note(2) == "Told 1 thread."
    assert "has been fixed" in second.wait_replies(2)[1].text and len(first.replies()) == 2


def test_a_card_does_not_say_that_a_posted_reply_failed(desk):
    asker = Customer(desk.staff_chat)
    for question in ("Do you sell gift vouchers?", "Do you sponsor football clubs?"):
        asker.ask(question)
    assert "could not post" not in desk.wait_card("Hand-off", asker.id).text


def test_reporters_are_told_after_a_restore_and_past_the_retention_period(desk):
    bot = desk.bot
    back_up(bot.data, bot.folder / "copy.zip")
    reporter, card = report(desk, CRASH.format("calendar"), "calendar")
    desk.fill_in(card, "Edit", title="The calendar crashes", text="On opening.")
    wait_until(lambda: "On opening" in card.text, "the edit")
    assert "tracked here" in desk.press(card, "File").wait_note()
    desk.settle(desk.staff_chat)
    bot.kill()
    assert bot.run("restore", "copy.zip").returncode == 0
    desk.query("UPDATE turns SET sent_at = '2020-01-01 00:00:00.000000'")
    bot.restart()
    wait_until(lambda: not desk.query("SELECT 1 FROM turns WHERE NOT erased"), "the expiry")
    assert desk.query("SELECT title, body FROM problems") == [("The calendar crashes", "")]
    desk.press(card, "Mark fixed").wait_note()
    wait_until(lambda: "Tell them it's fixed" in card.buttons, "the button")
    desk.press(card, "Tell them it's fixed").wait_note(2)
    assert "has been fixed" in reporter.wait_replies(2)[1].text
