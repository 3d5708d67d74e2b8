"""Customers ask, on both platforms."""

import random

from tests.fakes.loopback import wait_until
from tests.scenarios.office import ANSWER_BUTTONS, DONT_KNOW, REFUND, REFUND_ANSWER, Customer
from tests.scenarios.recorded import task_of


def test_a_mention_gets_a_sign_of_life_and_a_cited_answer_in_its_thread(chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    assert reply.thread == customer.said.id
    assert REFUND_ANSWER in reply.text
    assert "billing/refunds.md" in reply.text
    assert "Written by AI" in reply.text
    assert list(reply.buttons) == ANSWER_BUTTONS
    wait_until(lambda: customer.said.signs_of_life, "a sign of life")


def test_a_dm_is_answered_in_the_dm_with_memory(office, chat):
    customer = Customer(chat, direct=True)
    assert customer.ask("Which plan has 10 TB of storage?").thread == ""
    office.model.script("It costs ₹7999 a month. [1]")
    assert "7999" in customer.ask("and how much is that one?").text
    assert "Which plan has 10 TB" in str(office.model.requests[-2])


def test_the_asker_follows_up_without_a_mention_and_others_are_left_alone(office, chat):
    customer, colleague = Customer(chat), chat.add_user()
    customer.ask(REFUND)
    chat.say(
        colleague, customer.channel, "How do I install the app on Linux?", thread=customer.thread
    )
    customer.say(f"{chat.mention(colleague)} did you download the invoice?")
    chat.say(customer.id, customer.channel, "How do I reset my password?")
    office.settle(chat)
    assert len(chat.posts(customer.channel)) == 1
    assert "Visa" in customer.ask("Which payment methods do you accept?").text


def test_mentioned_in_the_middle_it_reads_the_thread_from_its_first_message(office, chat):
    customer, colleague = Customer(chat), chat.add_user()
    customer.say("My backup stops with ERR_CONN_43")
    for number in range(40):
        chat.say(colleague, customer.channel, f"remark number {number}", thread=customer.thread)
    reply = customer.ask("any idea?", mention=True)
    asked = str(office.model.requests[0])
    assert "My backup stops with ERR_CONN_43" in asked
    assert "remark number 39" in asked
    assert "error-codes.md" in reply.text


def test_repeats_unfurls_and_bots_get_no_reply(office, chat):
    customer = Customer(chat)
    customer.ask(f"{REFUND} See https://example.com/order")
    chat.redeliver(customer.said)
    chat.unfurl(customer.said)
    robot = chat.add_user(bot=True)
    chat.say(robot, customer.channel, REFUND, mention=True)
    chat.say(robot, customer.channel, REFUND, thread=customer.thread, mention=True)
    office.settle(chat)
    assert len(chat.posts(customer.channel)) == 1


def test_a_threads_messages_are_answered_in_order(office, chat):
    office.model.delay = 0.1
    channel, answers = chat.add_channel(), ["refunds.md", "install.md", "sign-in.md"]
    questions = [REFUND, "How do I install the app on Linux?", "How do I reset my password?"]
    thread = ""
    for question in questions:
        thread = chat.say(chat.add_user(), channel, question, thread=thread, mention=True).thread
    replies = chat.wait_posts(channel, thread, 3)
    assert [page in reply.text for page, reply in zip(answers, replies, strict=True)] == [True] * 3


def test_the_web_answers_only_when_the_docs_fall_short_and_says_so(office, chat):
    office.search.add(
        "Zstandard", "https://example.org/zstd", "Zstandard is a lossless compression algorithm."
    )
    Customer(chat).ask(REFUND)
    assert office.search.queries == []
    office.model.script("NOT_FOUND", "Zstandard is a lossless compression algorithm. [1]")
    reply = Customer(chat).ask("What is the Zstandard compression algorithm?")
    assert "not from our docs" in reply.text
    assert "https://example.org/zstd" in reply.text


def test_it_says_when_it_does_not_know(office, chat):
    office.model.always = "NOT_FOUND"
    reply = Customer(chat).ask("Who painted the ceiling of the Sistine Chapel?")
    assert DONT_KNOW in reply.text
    assert list(reply.buttons) == ["Talk to a person"]


def test_a_long_reply_is_split_cleanly_and_pings_nobody(office, chat):
    user = chat.add_user()
    pings = f"Tell @everyone, @here, <!channel>, <!here>, <@{user}> and <@&{chat.staff_group}>."
    letters = random.Random(1)  # The same lines again and again would be taken for a loop.
    lines = [f"lamp polish --wick {''.join(letters.choices('abcdefgh', k=20))}" for _ in range(96)]
    blocks = ["\n".join(lines[n::8]) for n in range(8)]
    steps = [f"Polish lamp {n}. {pings * (n == 0)}\n\n```sh\n{blocks[n]}\n```" for n in range(8)]
    table = "| Lamp | Polish |\n|---|---|\n| Brass | Weekly |\n| Tin | Never |"
    text = "\n\n".join([*steps, table])
    office.bot.write_page("lamps.md", f"# Polishing lamps\n\n{text}")
    office.reindex(chat)
    office.model.always = f"{text}\n\n[1]"
    customer = Customer(chat)
    customer.ask(f"How do I polish lamps in {chat.name}?")
    office.settle(chat)
    parts = customer.replies()
    assert len(parts) > 1
    assert all(part.text.count("```") % 2 == 0 for part in parts)
    assert all(f"Polish lamp {n}." in "".join(part.text for part in parts) for n in range(8))
    assert "@" in parts[0].text
    assert [part.pings for part in parts] == [[]] * len(parts)
    assert [bool(part.buttons) for part in parts] == [False] * (len(parts) - 1) + [True]
    assert any("Brass" in part.text and "|---" not in part.text for part in parts)


def test_a_pasted_key_is_masked_before_it_is_stored_or_sent(office, chat):
    key = "sk-proj-" + "Zx81" * 10
    log = (f"{key}.log", "text/plain", f"token={key}\nfatal: ERR_CONN_42".encode())
    reply = Customer(chat).ask(f"My key is {key} and the backup fails, why?", files=[log])
    assert "replace that secret" in reply.text
    assert "fatal: ERR_CONN_42" in office.model.sent()
    assert key not in office.model.sent()
    stored = b"".join(file.read_bytes() for file in office.bot.data.glob("*.sqlite*"))
    assert b"and the backup fails" in stored
    assert key.encode() not in stored


def test_a_screenshot_that_was_not_read_is_mentioned(chat):
    reply = Customer(chat).ask(REFUND, files=[("screen.png", "image/png", b"\x89PNG\r\n\x1a\n")])
    assert "couldn't read the image" in reply.text


def test_chinese_gets_chinese_phrases_and_buttons(office, chat):
    office.model.always = "NOT_FOUND"
    reply = Customer(chat).ask("你们公司的食堂今天供应什么菜？")
    assert "我不知道" in reply.text
    assert list(reply.buttons) == ["转人工"]


def test_thanks_in_their_own_words_need_no_search_unless_the_bot_asked_something(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    assert "anything else" in customer.ask("thanks, works now").text
    assert not office.search.queries

    office.model.script("CLARIFY: Do you mean to cancel?")
    customer.ask("How do I change my plan?")
    office.model.script("nothing")
    assert "anything else" not in customer.ask("no, thanks mate, all good").text


def test_advice_that_nobody_asked_for_goes_to_staff_to_send(office, chat, channels):
    advice = "The parser stops at the trailing comma in your file."
    office.model.always = lambda body: {"triage": "answer", "review": "OK"}.get(
        task_of(body), f"ADVICE: {advice}"
    )
    customer = Customer(chat, channels["help"])
    customer.say("Why does my JSON config fail to parse? It ends with a comma.")
    card = office.wait_card("Draft", customer.id, advice)
    assert customer.replies() == []
    office.press(card, "Send").wait_note()
    [reply] = customer.wait_replies(1)
    assert advice in reply.text and "not from our docs" in reply.text
    assert office.watched(customer) == []


def test_a_refund_demand_gets_the_rule_and_a_person(office, chat):
    rule = "You can get a full refund within 30 days of your first payment."
    office.model.always = lambda body: {"triage": "billing_dispute", "review": "OK"}.get(
        task_of(body), rule
    )
    customer = Customer(chat)
    reply = customer.ask("never used it since August, just refund those 5 months")
    assert rule in reply.text and "A person will reply here" in reply.text
    office.wait_card("Hand-off", customer.id)


def test_a_request_for_a_person_is_met_in_its_language_and_remembered(office, chat):
    office.model.always = lambda body: "person" if task_of(body) == "triage" else None
    customer = Customer(chat)
    assert "Una persona le responderá" in customer.ask("Necesito hablar con una persona").text
    office.settle(chat)
    customer.ask(REFUND, mention=True)
    assert all(words in office.model.sent() for words in ("Necesito hablar", "le responderá"))


def test_after_the_model_passes_something_on_it_goes_on_answering(office, chat):
    office.model.always = lambda body: {"triage": "answer", "review": "OK"}.get(
        task_of(body), "HANDOFF: Thanks for the idea!"
    )
    customer = Customer(chat)
    reply = customer.ask("It would be great if you added a dark theme")
    assert "Thanks for the idea!" in reply.text and "A person will reply here" in reply.text
    office.wait_card("Hand-off", customer.id, "Deskhand passed it on")
    office.model.always = None
    assert REFUND_ANSWER in customer.ask(REFUND).text


def test_a_miss_says_what_happens_next(office, chat):
    office.model.always = "NOT_FOUND COMPANY"
    reply = Customer(chat).ask("Do you sell gift vouchers?")
    assert "if you would like our team to look into it" in reply.text
    assert "Talk to a person" in reply.buttons


def test_a_bug_to_pass_on_gets_the_draft_and_a_card(office, chat):
    draft = "Sorry about that. Write to support@example.com; we reply within one working day."
    office.model.always = lambda body: {"triage": "answer", "review": "OK"}.get(
        task_of(body), draft
    )
    customer = Customer(chat)
    assert (
        "one working day" in customer.ask("the app crashes every time, can you pass that on?").text
    )
    office.wait_card("Hand-off", customer.id)


def test_a_complaint_solves_nothing_whatever_the_model_says(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    office.model.always = lambda body: {"triage": "rejected", "review": "OK"}.get(
        task_of(body), "SOLVED: Glad it works!"
    )
    assert "Talk to a person" in customer.ask("that's wrong").buttons
    resolutions = office.query(
        "SELECT resolution FROM turns WHERE author = ? AND resolution != ''", customer.id
    )
    assert resolutions == [("unhelpful",)]
