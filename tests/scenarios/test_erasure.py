"""Deleted messages and forgotten people."""

import json
import re

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


def is_stored(office, text):
    return any(text.encode() in file.read_bytes() for file in office.bot.data.glob("*.sqlite*"))


def questions_counted(office, chat):
    return re.search(
        r"Questions: (\d+)", office.command(chat, chat.add_channel(), "/deskhand stats")
    )[1]


def test_a_message_deleted_in_chat_leaves_the_records_and_the_memory(office, chat):
    customer = Customer(chat, direct=True)
    customer.ask(f"{REFUND} I live in Quillhaven.")
    chat.delete(customer.said)
    wait_until(lambda: not office.query("SELECT 1 FROM turns WHERE author = ?", customer.id), "it")
    wait_until(lambda: not is_stored(office, "Quillhaven"), "its words to leave the files")
    office.model.reset()
    customer.ask(f"How do I install the app on Linux, from {chat.name}?")
    assert "Linux" in office.model.sent()
    assert "Quillhaven" not in office.model.sent()


def test_forget_erases_a_person_everywhere_and_leaves_the_totals(office, chat):
    word = f"Zanzibar{chat.name}"
    customer = Customer(chat)
    reply = customer.ask(f"{REFUND} I am in {word}.")
    chat.press(customer.id, reply, "Not helpful").wait_note()
    chat.press(customer.id, reply, "Talk to a person").wait_note()
    card = office.wait_card("Hand-off", customer.id)
    overheard = chat.say(
        customer.id, customer.channel, f"My backups in {word} stop with ERR_CONN_42"
    )
    chat.say(chat.add_user(), customer.channel, "why?", thread=overheard.thread, mention=True)
    chat.wait_posts(customer.channel, overheard.thread)
    office.settle(chat)
    counted = questions_counted(office, chat)
    assert is_stored(office, word)

    line = f"/deskhand forget {chat.mention(customer.id)}"
    erased = chat.command(office.staff_on[chat], chat.add_channel(), line).wait_note(2)
    # Messages, threads, cached answers, votes, and the hand-off that stays open.
    assert re.findall(r"\d+", erased) == ["2", "2", "1", "1", "1"]
    assert not is_stored(office, word)
    assert not is_stored(office, customer.id)
    assert questions_counted(office, chat) == counted
    wait_until(lambda: word not in card.text, "the card to be blanked")
    chat.redeliver(customer.said)
    office.settle(chat)
    assert len(customer.replies()) == 2
    assert "no longer on record" in chat.press(customer.id, reply, "Helpful").wait_note()


def test_a_later_mention_does_not_read_a_forgotten_persons_words_back(office, chat):
    word = f"Kiribati{chat.name}"
    customer, other = Customer(chat), chat.add_user()
    thread = customer.say(f"Our office in {word} is closed today.").thread
    chat.say(other, customer.channel, "Ours in Tuvalu is open.", thread=thread)
    office.settle(chat)
    chat.command(customer.id, chat.add_channel(), "/deskhand forget").wait_note(2)
    chat.say(other, customer.channel, REFUND, thread=thread, mention=True)
    chat.wait_posts(customer.channel, thread)
    assert "Tuvalu" in office.model.sent()
    assert word not in office.model.sent()
    assert not is_stored(office, word)


def test_people_can_forget_themselves(office, chat):
    customer = Customer(chat, direct=True)
    customer.ask(REFUND)
    assert "1 message" in chat.command(
        customer.id, chat.add_channel(), "/deskhand forget"
    ).wait_note(2)
    assert not is_stored(office, customer.id)


def test_the_forget_command_works_beside_the_server(office):
    customer = Customer(office.staff_chat, direct=True)
    customer.ask(f"{REFUND} I am in Timbuktu.")
    forgotten = office.bot.run("forget", customer.id, "--json")
    assert json.loads(forgotten.stdout)["messages"] == 1
    assert not is_stored(office, "Timbuktu")


def test_words_that_are_edited_out_go_and_the_request_stays(office, chat):
    word = f"Wombat{chat.name}"
    customer = Customer(chat)
    office.model.script(f"In {word} too, you can get a full refund within 30 days. [1]", "OK")
    reply = customer.ask(f"{REFUND} I live in {word}.")
    first = customer.said
    customer.ask("Which payment methods do you accept?")
    chat.press(customer.id, reply, "Talk to a person").wait_note()
    card = office.wait_card("Hand-off", word)
    chat.edit(first, REFUND, mention=True)
    wait_until(lambda: word not in card.text, "the words to leave the card")
    office.settle(chat)
    wait_until(lambda: not is_stored(office, word), "the words to leave the files")
    assert REFUND in card.text and "Resolve" in card.buttons

    office.press(card, "Resolve").wait_note()
    office.settle(chat)
    office.model.reset()
    customer.ask("How do I install the app on Linux?", mention=True)
    assert "payment methods" in office.model.sent() and word not in office.model.sent()


def test_an_edit_reaches_what_was_only_read_as_context(office, chat):
    word = f"Numbat{chat.name}"
    said = Customer(chat).say(f"Our office in {word} is closed today.")
    chat.say(chat.add_user(), said.channel, REFUND, thread=said.thread, mention=True)
    chat.wait_posts(said.channel, said.thread)
    assert is_stored(office, word)
    chat.edit(said, "Our office is closed today.")
    wait_until(lambda: not is_stored(office, word), "the words to leave the files")


def test_words_that_were_only_context_go_from_the_reply_that_repeats_them(office, chat):
    first, second, third = (f"{word}{chat.name}" for word in ("Bilby", "Dunnart", "Quoll"))
    bystanders = [Customer(chat) for _ in range(3)]
    said = []
    for bystander, word in zip(bystanders, (first, second, third), strict=True):
        bystander.channel, bystander.thread = bystanders[0].channel, bystanders[0].thread
        said.append(bystander.say(f"Our office in {word} is closed today."))
    asker = Customer(chat, said[0].channel)
    asker.thread = said[0].thread
    echo = f"You can get a full refund within 30 days, in {first}, {second} or {third} too. [1]"
    office.model.script(echo, "OK")
    assert third in asker.ask(REFUND, mention=True).text

    chat.delete(said[0])  # Which drops the thread's memory of all three.
    chat.edit(said[1], "Our office is closed today.")
    office.command(chat, chat.dm(office.staff_on[chat]), f"/deskhand forget {bystanders[2].id}")
    for word in (first, second, third):
        wait_until(lambda word=word: not is_stored(office, word), f"{word} to leave the files")
    [(reply,)] = office.query("SELECT reply FROM turns WHERE author = ?", asker.id)
    assert REFUND_ANSWER in reply
