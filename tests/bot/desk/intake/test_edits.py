from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from bot.desk.chat.messages import File, Message, Place
from bot.desk.turns import states
from bot.desk.turns.edits import in_order, new_turn_id, outdated_versions
from bot.desk.turns.turns import new_turn
from bot.records.tables import Turn, now

ASKED = Message(Place("slack", "C1", "1"), "1", "U1", "Can I export my notes?", now())


@pytest.fixture
def session():
    engine = create_engine("sqlite://")
    Turn.metadata.create_all(engine)
    with Session(engine) as session:
        yield session
    engine.dispose()


def edited(minutes, text=ASKED.text, **changes):
    at = ASKED.sent_at + timedelta(minutes=minutes)
    return replace(ASKED, text=text, edited_at=at, **changes)


def store(session, message, trigger="asked"):
    if id := new_turn_id(session, message):
        session.add(turn := new_turn(in_order(session, message), trigger, id))
        session.flush()
        return turn
    return None


def test_late_and_repeated_versions_are_dropped_and_a_change_back_is_not(session):
    second = edited(2, "What does it cost?")
    assert store(session, ASKED) and store(session, second)
    assert not any(store(session, late) for late in (ASKED, edited(1, "Is it free?"), second))
    assert store(session, edited(3))


@pytest.mark.parametrize("answered", [True, False])
def test_an_added_mention_counts_only_if_there_was_no_answer(session, answered):
    store(session, ASKED, "unasked").shown = answered
    assert bool(store(session, edited(1, mentions_bot=True))) != answered


def test_a_linked_message_that_appeared_meanwhile_is_no_change(session):
    store(session, ASKED)
    assert not store(session, edited(1, f"{ASKED.text}\n\nOther words", linked="Other words"))


def test_an_erased_message_stays_erased(session):
    states.erase(store(session, ASKED))
    assert not store(session, edited(1, "What does it cost?"))


def test_tidying_an_old_message_asks_nothing(session):
    assert not store(session, edited(3 * 24 * 60))
    assert store(session, edited(3 * 24 * 60, mentions_bot=True))


def test_an_edit_that_is_found_days_later_changes_the_words_and_asks_nothing(session):
    old = replace(ASKED, sent_at=now() - timedelta(days=9))
    first = store(session, old)
    found = replace(old, text="Can I export?", edited_at=now() - timedelta(days=8))
    assert outdated_versions(session, found) == [first]
    assert not store(session, found)


def test_removing_a_file_is_a_change(session):
    store(session, replace(ASKED, files=(File("F1", "passport.png", "image/png", 1),)))
    assert outdated_versions(session, edited(1))


@pytest.mark.parametrize("begins_with_edit", [False, True])
def test_edits_of_a_refused_message_are_each_read_once_and_in_order(session, begins_with_edit):
    second = ASKED.sent_at.replace(microsecond=0) + timedelta(seconds=5)

    def refused(text, seconds):
        at = second + timedelta(seconds=seconds)
        if turn := store(session, replace(ASKED, text=text, edited_at=at)):
            turn.text = ""
        return turn is not None

    if not begins_with_edit:
        store(session, ASKED).text = ""
    assert refused("One", 0) and not refused("One", 0)
    assert refused("Three", 2) and not refused("Two", 1)
    assert refused("Four", 2) and not refused("Four", 2)
