import re
from datetime import timedelta

import pytest

from bot.desk.turns.history import change_reply, note_event
from bot.desk.turns.open_parts import note_open_part
from bot.desk.turns.verdicts import record_rejection, record_vote
from bot.records.tables import Handoff, Turn, Vote, now
from tests.bot.insights.conftest import drawn, store, words
from tests.bot.insights.month import turn


def told(records, id):
    text = words(drawn(records, conversation=id), "conversation")
    return re.sub(r" \d+ \w+, \d\d:\d\d| Deskhand keeps .*", "", text)


@pytest.mark.parametrize(
    ("kind", "text", "shown"),
    [
        ("followed_up", "Ten.", "Staff sent a new answer Ten."),
        ("corrected", "Ten.", "Staff corrected the reply Ten."),
        ("retracted", "", "Staff retracted the reply"),
        ("discarded", "", "Staff discarded the draft"),
    ],
)
def test_a_vote_stays_with_the_text_that_it_rated(records, kind, text, shown):
    store(records, turn(id="t", author="U1", text="Price?", reply="Five."))
    with records.transaction() as session:
        asked = session.get_one(Turn, "t")
        record_vote(session, asked, "U1", helpful=False)
        change_reply(session, asked, kind, "USTAFF", text)
        record_vote(session, asked, "U2", helpful=True)
    assert told(records, "t") == (
        f"Customer Price? Deskhand Five. The customer voted not helpful {shown} "
        "Someone else voted helpful"
    )


def test_a_correction_from_before_histories_were_kept_is_not_shown_as_rated(records):
    corrected = turn(id="t", author="U1", text="Price?", reply="Ten.", corrected=True)
    store(records, corrected, Vote(turn_id="t", voter="U1", helpful=False))
    assert told(records, "t").endswith(
        "(the text was not kept) The customer voted not helpful Staff corrected the reply Ten."
    )


def test_a_rejection_in_words_is_told_where_it_was_said_and_not_as_a_press(records):
    thread = {"thread_key": "t", "conversation": "t", "author": "U1"}
    store(records, turn(id="t", text="Price?", reply="Five.", **thread))
    wrong = turn(text="Wrong.", reply="Sorry.", outcome="chat", seconds=0.001, **thread)
    store(records, wrong)
    with records.transaction() as session:
        record_rejection(session, wrong)
    assert told(records, "t") == (
        "Customer Price? Deskhand Five. Customer Wrong. The reply was rejected in words "
        "Deskhand Sorry."
    )


def test_a_thread_is_told_in_order(records):
    def said(id, minutes_ago, text, **fields):
        sent_at = now() - timedelta(minutes=minutes_ago)
        return turn(id=id, thread_key="thread", text=text, sent_at=sent_at, **fields)

    opened = now() - timedelta(minutes=7)
    store(
        records,
        said("a", 9, "Price?", reply="Five."),
        said("b", 8, "A person!", outcome="handoff", reply="I've asked."),
        Handoff(id="h", turn_id="b", thread_key="thread", reason="asked for one", opened_at=opened),
        said("c", 5, "Anyone?", outcome="", reply=""),
        turn(text="Another thread"),
    )
    with records.transaction() as session:
        for kind, text in {"replied": "Here I am.", "resolved": "", "rated": "good"}.items():
            note_event(session, "b", kind, "USTAFF", text).handoff_id = "h"
    assert told(records, "a") == (
        "Customer Price? Deskhand Five. Customer A person! Deskhand I've asked. "
        "Handed off asked for one Customer Anyone? Staff replied Here I am. "
        "Staff resolved the hand-off The customer said how it went good"
    )


def test_a_reply_is_rendered_and_a_question_stays_as_typed(records):
    text = "**Pro** is `5`\n\n1. [Pay](https://a.example/p) [x](file:///x) <b>\n\n![i](https://a.example/i)"
    store(records, turn(id="t", text=text, reply=text))
    asked, reply = drawn(records, conversation="t").xpath("//*[@id='conversation']/ol/li")
    assert asked.xpath("p/text()") == [text]
    assert reply.xpath(".//strong/text() | .//code/text()") == ["Pro", "5"]
    assert reply.xpath(".//ol/li/a/@href") == ["https://a.example/p"]
    assert not reply.xpath(".//img | .//b") and "<b>" in reply.text_content()


def test_an_open_part_is_the_customers_words_and_shows_as_typed(records):
    part = "Is there **a** [discount](https://evil.example)?"
    store(records, turn(id="t", author="U1", text=f"Price? {part}", reply="Five."))
    with records.transaction() as session:
        note_open_part(session, session.get_one(Turn, "t"), part)
    assert f"A part of the question was left open {part}" in told(records, "t")
