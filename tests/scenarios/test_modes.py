"""Auto, draft and off; pausing; notices."""

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


def in_mode(office, chat, mode):
    channel = chat.add_channel()
    assert mode in office.command(chat, channel, f"/deskhand mode {mode}")
    return channel


def test_auto_answers_new_questions_with_or_without_a_question_mark(chat, channels):
    assert REFUND_ANSWER in Customer(chat, channels["help"]).ask(REFUND, mention=False).text
    customer = Customer(chat, channels["help"])
    assert "sign-in.md" in customer.ask("i forgot my password", mention=False).text
    assert "install.md" in customer.ask("How do I install the app on Linux?").text


def test_auto_answers_a_forum_post_by_its_title(shared, office):
    discord = shared.chats["discord"]
    forum = discord.add_channel("forum")
    post = discord.say(discord.add_user(), forum, "Hello", title="First post")
    staff = office.staff_on[discord]
    discord.command(staff, forum, "/deskhand mode auto", thread=post.thread).wait_note()
    reply = Customer(discord, forum).ask(
        "Thanks in advance.", mention=False, title="Install on Linux"
    )
    assert "install.md" in reply.text


def test_auto_shows_nothing_when_unsure_and_records_a_gap(office, chat):
    channel = in_mode(office, chat, "auto")
    office.search.add("Tides", "https://example.org/tides", "The moon causes the tides.")
    office.model.always = "NOT_FOUND"
    said = [Customer(chat, channel).say("What causes the tides of the ocean?") for _ in range(4)]
    office.settle(chat)
    assert (chat.posts(channel), office.search.queries) == ([], [])
    assert [message.signs_of_life for message in said] == [0] * 4
    assert "tides of the ocean" in office.command(chat, channel, "/deskhand gaps")


def test_auto_leaves_chatter_announcements_staff_and_helped_threads_alone(office, chat):
    channel = in_mode(office, chat, "auto")
    for text in ("Got my refund today, thanks all", "Announcement: how refunds work has changed"):
        Customer(chat, channel).say(text)
    chat.say(office.staff_on[chat], channel, REFUND)
    helped = Customer(chat, channel)
    helped.say("What causes thunder and lightning?")
    chat.say(chat.add_user(), channel, "Let me look into that", thread=helped.thread)
    helped.say(REFUND)
    office.settle(chat)
    assert chat.posts(channel) == []


def test_off_is_silent_until_the_default_is_back(office, chat):
    channel = in_mode(office, chat, "off")
    Customer(chat, channel).say(REFUND, mention=True)
    office.settle(chat)
    assert chat.posts(channel) == []
    assert "mention" in office.command(chat, channel, "/deskhand mode default")
    assert REFUND_ANSWER in Customer(chat, channel).ask(REFUND).text


def drafted(office, chat):
    customer = Customer(chat, in_mode(office, chat, "draft"))
    said = customer.say(REFUND, mention=True)
    card = office.wait_card("Draft", customer.id)
    assert (REFUND in card.text, REFUND_ANSWER in card.text) == (True, True)
    assert list(card.buttons) == ["Send", "Edit", "Discard"]
    assert (customer.replies(), said.signs_of_life) == ([], 0)
    return customer, card


def test_a_draft_reaches_the_customer_once_when_sent(office, chat):
    customer, card = drafted(office, chat)
    presses = [office.press(card, "Send"), office.press(card, "Send")]
    assert sorted(press.wait_note()[:4] for press in presses) == ["Sent", "That"]
    office.settle(chat)
    assert [REFUND_ANSWER in reply.text for reply in customer.replies()] == [True]
    assert card.buttons == {}


def test_an_edited_draft_is_what_the_customer_and_the_memory_get(office, chat):
    customer, card = drafted(office, chat)
    office.fill_in(card, "Edit", text="Yes, at the kiosk by the pier.")
    [reply] = customer.wait_replies(1)
    assert ("kiosk by the pier" in reply.text, REFUND_ANSWER in reply.text) == (True, False)
    customer.say("Which payment methods do you accept?")
    office.wait_card("Draft", customer.id, "payment methods")
    assert "kiosk by the pier" in office.model.sent()


def test_a_discarded_draft_is_never_seen(office, chat):
    customer, card = drafted(office, chat)
    office.press(card, "Discard").wait_note()
    office.settle(chat)
    assert customer.replies() == []


def test_pause_stops_a_channel_or_everything(office, chat):
    here, elsewhere = chat.add_channel(), chat.add_channel()
    office.command(chat, here, "/deskhand pause")
    Customer(chat, here).say(REFUND, mention=True)
    office.settle(chat)
    office.command(chat, here, "/deskhand pause all")
    unheard = Customer(chat, elsewhere).say(REFUND, mention=True)
    read = "SELECT 1 FROM turns, jobs WHERE message_id = ? AND subject = id AND kind = 'unanswered'"
    wait_until(lambda: office.query(read, unheard.id), "it to be left for staff")
    office.command(chat, here, "/deskhand resume all")
    office.settle(chat)
    assert chat.posts(here) == chat.posts(elsewhere) == []
    assert REFUND_ANSWER in Customer(chat, here).ask(REFUND).text


def test_pause_holds_back_an_answer_that_is_being_written(office, chat):
    customer = Customer(chat)

    def pause_then_answer(_request):
        office.query("UPDATE channels SET paused = 1 WHERE id = ?", customer.channel)

    office.model.script(pause_then_answer)
    customer.say(REFUND, mention=True)
    office.settle(chat)
    assert office.model.requests
    assert customer.replies() == []


def test_a_notice_leads_replies_on_its_subject_until_it_expires(office, chat):
    channel, notice = chat.add_channel(), "Signing in is down. We are on it."
    office.command(chat, channel, f"/deskhand notice 2h {notice}")
    reply = Customer(chat).ask("I can't log in to my account")
    assert notice in reply.text.partition("\n")[0]
    assert notice not in Customer(chat).ask(REFUND).text
    office.query("UPDATE notices SET expires_at = '2020-01-01 00:00:00'")
    assert notice not in Customer(chat).ask("I can't log in to my account").text


def test_a_draft_is_held_once_a_person_has_taken_over(office, chat):
    customer, card = drafted(office, chat)
    chat.say(office.staff_on[chat], customer.channel, "No refund, sorry", thread=customer.thread)
    office.settle(chat)
    assert "now with staff" in office.press(card, "Send").wait_note()
    assert customer.replies() == []


def test_removing_a_notice_leaves_the_others(office, chat):
    def command(words):
        return office.command(chat, channel, words)

    channel = chat.add_channel()
    command("/deskhand notice clear")
    for text in ("Signing in is down.", "Invoices are late."):
        command(f"/deskhand notice 2h {text}")
    [(number,)] = office.query("SELECT number FROM notices WHERE text LIKE 'Signing%'")
    assert "no notice with that number" in command("/deskhand notice remove 99")
    command(f"/deskhand notice remove {number}")
    listed = command("/deskhand notice list")
    assert ("Signing in" in listed, "Invoices" in listed) == (False, True)
    command("/deskhand notice clear")
    assert office.query("SELECT text FROM notices") == []


def test_in_auto_the_model_gets_a_question_with_typos_or_in_another_language(
    office, chat, channels
):
    for text in ("how do i get a refnud for my plann", "¿Cómo puedo pedir un reembolso?"):
        office.model.reset()
        Customer(chat, channels["help"]).say(text)
        wait_until(lambda text=text: text in office.model.sent(), "the model to be asked")
        office.settle(chat)
