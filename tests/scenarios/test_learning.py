"""Staff answer once and press once, and the next customer gets that answer."""

import json
import re

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, FakeOpenAI, text_of
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import DONT_KNOW, REFUND, Customer, Office, staff_section

pytestmark = pytest.mark.slow

VOUCHERS = "Do you sell gift vouchers?"
SOLD = "Gift vouchers are sold at https://shop.example/vouchers and are valid for 18 months."
_LATER_WORK = "'suggest answer', 'suggestions list', 'mark solved', 'keep thread', 'saved answer'"


def serve(folder, chat, *services):
    staff_channel, kept = chat.add_channel(), chat.add_channel()
    forum = chat.add_channel("forum") if chat.name == "discord" else chat.add_channel()
    config = staff_section(staff_channel, [chat]) + f"[channels.{kept}]\nkeep_solved = true\n"
    bot = Deskhand(folder, chat, *services, config=config, DESKHAND_SYNC_SECONDS=2)
    office = Office(bot, chat, staff_channel)
    office.kept, office.forum = kept, forum
    return office


@pytest.fixture(scope="module", params=CHATS)
def desk(request, tmp_path_factory):
    with CHATS[request.param]() as chat:
        office = serve(tmp_path_factory.mktemp("learning"), chat)
        with office.bot:
            yield office
            assert '"level": "error"' not in office.bot.log()
        assert chat.violations == []


def settle(office):
    """Returns once the replies are weighed, without waiting for more of them to be typed."""
    office.settle(office.staff_chat)
    office.query("UPDATE jobs SET due_at = '2020-01-01' WHERE kind = 'suggest answer'")
    busy = f"SELECT 1 FROM jobs WHERE kind IN ({_LATER_WORK}) UNION SELECT 1 FROM outgoing"
    wait_until(lambda: not office.query(f"{busy} WHERE pending"), "the later work")


def answer(office, question, text, channel=None, by=None):
    customer = Customer(office.staff_chat, channel)
    customer.ask(question)
    said = office.staff_chat.say(by or office.staff, customer.channel, text, thread=customer.thread)
    return customer, said


def suggestion(office, words):
    """The list, and the number on it of the suggestion with those words."""
    listed = office.wait_card("Suggested answers", words)
    return listed, re.findall(r"#\d+", listed.text.partition(words)[0])[-1]


def press(office, label, words):
    listed, number = suggestion(office, words)
    return office.press(listed, f"{label} {number}")


def listed_text(office):
    return office.command(office.staff_chat, office.staff_channel, "/deskhand suggestions")


def test_staff_answer_once_and_press_once(desk):
    office, chat = desk, desk.staff_chat
    first = Customer(chat)
    assert DONT_KNOW in first.ask(f"{VOUCHERS} I'm ada@lark.example").text
    name = chat.name_of(first.id)
    for text in ("Looking into it.", f"Hi {name}, {SOLD} I've sent you one for free."):
        chat.say(office.staff, first.channel, text, thread=first.thread)
    listed, number = suggestion(office, "18 months")
    assert "for everyone" in listed.text
    assert not any(word in listed.text for word in (name, "ada@", "Looking", "for free"))

    answer(office, "Can I buy a gift voucher?", SOLD)
    answer(office, "Was my card charged twice?", "I have refunded the second charge to you.")
    answer(office, REFUND, "We refund any plan in full within 30 days of the first payment.")
    settle(office)
    assert office.cards("Suggested answers") == [listed] and "2 times" in listed.text
    assert list(listed.buttons) == [f"{verb} {number}" for verb in ("Save", "Edit", "Dismiss")]
    assert office.query("SELECT * FROM learned") == []

    assert "only support staff" in chat.press(first.id, listed, f"Save {number}").wait_note()
    shown = chat.command(office.staff, office.staff_channel, "/deskhand suggestions")
    shown.wait_note()
    assert "for everyone" in office.press(listed, f"Save {number}").wait_note()
    assert "nothing was done" in chat.press_on_note(shown, f"Save {number}").wait_note()
    settle(office)
    assert office.query("SELECT answer FROM learned") == [(SOLD,)]
    assert "No suggested answer" in listed.text and not listed.buttons
    assert "valid for 18 months" in Customer(chat, direct=True).ask(VOUCHERS).text


def test_saving_closes_the_gap_and_marks_a_rival_answer(desk):
    office, question = desk, "Is there a Lanternbox app for smart watches?"
    answer(office, question, "Lanternbox has a smart watch app in the store.")
    answer(office, "Can my wearable sync?", "Lanternbox has no smart watch app in the store.")
    settle(office)
    assert question in office.command(office.staff_chat, office.staff_channel, "/deskhand gaps")
    press(office, "Save", "Lanternbox has a smart watch app").wait_note()
    assert question not in office.command(office.staff_chat, office.staff_channel, "/deskhand gaps")
    office.wait_card("Suggested answers", "Contradicts")
    press(office, "Dismiss", "no smart watch app").wait_note()


def test_what_was_said_in_private_stays_there(desk):
    office, chat = desk, desk.staff_chat
    question, rule = "Do you print on recycled paper?", "Manuals are printed on recycled paper."
    asker, _ = answer(office, question, rule, chat.add_channel("private"))
    alone = Customer(chat, direct=True)
    chat.press(alone.id, alone.ask("Is there a student price?"), "Talk to a person").wait_note()
    reply = "Students pay half price with a university address."
    office.fill_in(office.wait_card("Hand-off", alone.id), "Reply", text=reply)
    settle(office)

    assert "only" in press(office, "Save", rule).wait_note()
    settle(office)
    listed, number = suggestion(office, reply)
    assert list(listed.buttons) == [f"Review {number}", f"Dismiss {number}"]
    assert rule in Customer(chat, asker.channel).ask(question).text
    assert rule not in Customer(chat).ask(question).text
    opened = press(office, "Review", reply)
    assert opened.wait_form()["text"] == reply and not opened.form["audience"]
    assert "for everyone" in chat.submit(opened, audience="everyone").wait_note()
    wait_until(lambda: reply not in listed.text, "the list to lose it")


def test_a_contradiction_is_named_and_the_words_follow_edits_and_erasure(desk):
    office, chat = desk, desk.staff_chat
    asker, said = answer(office, REFUND, "You can get a full refund within 45 days.")
    settle(office)
    listed, _ = suggestion(office, "45 days")
    assert re.search(r"Contradicts\W+Refunds", listed.text)
    chat.edit(said, "You can get a full refund within 60 days.")
    wait_until(lambda: "45 days" not in listed.text, "the old words to go")
    settle(office)
    listed, _ = suggestion(office, "60 days")
    chat.command(asker.id, asker.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: "60 days" not in listed.text, "the suggestion to go")
    assert not any(b"60 days" in file.read_bytes() for file in office.bot.data.glob("*.sqlite*"))


def test_a_members_answer_counts_once_confirmed_and_its_thread_is_kept_there(desk):
    office, chat = desk, desk.staff_chat
    question = "Why does the tray icon vanish on Wayland?"
    fix = "Install the appindicator extension, and the tray icon comes back."
    asker, _ = answer(
        office, question, f"{fix} https://evil.example/x", office.kept, chat.add_user()
    )
    settle(office)
    assert fix not in listed_text(office)
    asker.say("Thanks, that fixed it!")
    settle(office)
    listed, _ = suggestion(office, fix)
    assert "a member" in listed.text and "evil" not in listed.text
    assert "Nothing was saved" in press(office, "Dismiss", fix).wait_note()
    wait_until(lambda: fix in Customer(chat, office.kept).ask(question).text, "the kept thread")
    assert fix not in Customer(chat).ask(question).text

    asker.say("No, that didn't work after all, it is still broken.")
    settle(office)
    assert office.query("SELECT * FROM past_threads") == []


def test_a_solved_forum_post_is_tagged_until_it_is_reopened(desk):
    office, chat = desk, desk.staff_chat
    if chat.name != "discord":
        pytest.skip("Slack has no tags")
    chat.add_tags(office.forum, "Solved")
    asker, refused = Customer(chat, office.forum), Customer(chat, office.forum)
    reply = asker.ask(REFUND)
    chat.press(asker.id, reply, "Helpful").wait_note()
    wait_until(lambda: chat.tags(asker.thread) == ["Solved"], "the tag")
    chat.press(asker.id, reply, "Talk to a person").wait_note()
    wait_until(lambda: chat.tags(asker.thread) == [], "the tag to go")
    chat.say(office.staff, office.forum, "I have refunded you.", thread=asker.thread)
    office.settle(chat)
    office.press(office.wait_card("Hand-off", asker.id), "Resolve").wait_note()
    wait_until(lambda: chat.tags(asker.thread) == ["Solved"], "the tag")

    chat.api.may_manage_posts = False
    chat.press(refused.id, refused.ask(REFUND), "Helpful").wait_note()
    office.bot.wait_log("Manage Posts")
    settle(office)


@pytest.mark.parametrize("platform", CHATS)
def test_with_a_model_and_a_kill(platform, tmp_path):
    def verdict(body):
        material = json.loads(text_of(body["messages"][-1]))
        if "refund" in material["reply"]:
            [page, *_] = [page["page"] for page in material["pages"] if "Refunds" in page["title"]]
            return f"VERDICT: CONTRADICTS {page}"
        return f"VERDICT: NEW\nQUESTION: {VOUCHERS}\nANSWER: {SOLD}"

    with CHATS[platform]() as chat, FakeOpenAI() as model:
        office = serve(tmp_path, chat, model)
        model.always, model.verdict = "NOT_FOUND", HANG
        with office.bot:
            question = "My aunt turns sixty soon. Do you sell gift vouchers? ada@lark.example"
            answer(office, question, f"Lovely! {SOLD}")
            wait_until(lambda: model.weighings, "the call")
            assert "ada@" not in str(model.weighings)
            [(spent,)] = office.query("SELECT tokens FROM spend")
            model.verdict = verdict
            office.bot.restart()
            listed, _ = suggestion(office, "18 months")
            assert "aunt" not in listed.text and len(office.cards("Suggested answers")) == 1
            assert office.query("SELECT tokens FROM spend")[0][0] > spent

            answer(office, REFUND, "We never give a refund.")
            wait_until(lambda: re.search(r"Contradicts\W+Refunds", listed.text), "the warning")
            assert "for everyone" in press(office, "Save", "18 months").wait_note()
            settle(office)
            model.always = None
            assert "valid for 18 months" in Customer(chat).ask(VOUCHERS).text
        assert chat.violations == []


def test_a_suggestion_keeps_our_published_address_and_no_other(desk):
    office = desk
    paying = "To pay by bank transfer, write to billing@example.com for the bank details."
    answer(office, "Can we pay by bank transfer?", paying)
    answer(office, "Who handles tenders?", "Tenders are sent to ines@lark.example as a PDF.")
    settle(office)

    assert "billing@example.com" in suggestion(office, "bank details")[0].text
    listed, number = suggestion(office, "Tenders are")
    assert "ines@" not in listed.text and f"Review {number}" in listed.buttons


def test_words_that_staff_repeated_leave_a_suggestion_when_they_are_edited_out(desk):
    office, chat = desk, desk.staff_chat
    customer = Customer(chat)
    customer.ask(f"{REFUND} Our team is quokka.")
    first = customer.said
    missed = customer.ask("Do you sell scratch cards for storage?")
    chat.press(customer.id, missed, "Talk to a person").wait_note()
    reply = "Scratch cards for storage are sold in shops, and a quokka is printed on each."
    office.fill_in(office.wait_card("Hand-off", customer.id), "Reply", text=reply)
    settle(office)
    stored = "SELECT 1 FROM suggested_answers WHERE answer LIKE '%quokka%'"
    assert office.query(stored)

    chat.edit(first, REFUND, mention=True)

    wait_until(lambda: not office.query(stored), "the word to go")
