from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from agent.suggestions import Pair
from bot.desk.chat.messages import Message, Place
from bot.desk.erasure.quotes import follow_edited_reply
from bot.desk.learning.answered import last_answered
from bot.desk.learning.comparing import compare_with_pages
from bot.desk.learning.listing import show_suggestions, sources_of, suggestions_list
from bot.desk.pages.briefs import replies_to, with_replies
from bot.desk.replies import lists
from bot.desk.replies.outbox import note_quoted
from bot.desk.turns.history import note_event
from bot.desk.turns.turns import add_turn, follow, message_of, new_turn
from bot.discord.rendering import render
from bot.records.backup import back_up, restore
from bot.records.jobs import add_job, find_job
from bot.records.tables import Outgoing, SuggestedAnswer, now
from knowledge.results import Passage
from tests.bot.desk.erasure.test_erasure import stored
from tests.bot.desk.erasure.test_restored import data, opened  # noqa: F401

STAFF = Place("slack", "CSTAFF")
ANSWER = "Vouchers last 18 months."


@pytest.fixture
def session(records):
    with records.transaction() as opened_session:
        yield opened_session


def wrote(session, author, text="", thread="1", outcome=""):
    at = now()
    message = Message(Place("slack", "C1", thread), str(at.timestamp()), author, text, at)
    follow(session, message)
    add_turn(session, turn := new_turn(message, "follow_up" if text else "aside"))
    turn.outcome = outcome
    if author == "staff":
        note_event(session, turn.id, "staff_wrote", author)
    session.flush()
    return turn


def suggested(session, thread="1", answer=ANSWER, **fields):
    turns = wrote(session, "U1", "Vouchers?", thread), wrote(session, "staff", thread=thread)
    row = {"state": "open", "audience": "everyone", "by_staff": True, "is_typed": True} | fields
    words = {"question": "Vouchers?", "answer": answer}
    session.add(SuggestedAnswer(turn_id=turns[0].id, version="", same=thread, **words, **row))
    note_quoted(session, sources_of(turns[0].id), [turn.id for turn in turns])
    show_suggestions(session, STAFF)
    return turns


def posts(session):
    return session.scalars(select(Outgoing.text).order_by(Outgoing.number)).all()


def test_replies_belong_to_the_last_real_question_until_they_are_rejected(session):
    first = wrote(session, "U1", "Do you sell gift vouchers?", outcome="unknown")
    wrote(session, "U2")
    assert last_answered(session, first.id) is None
    for author, text in (("staff", ""), ("U1", "I am on the Team plan"), ("U1", "any news?")):
        wrote(session, author, text)
    wrote(session, "staff")
    answered = last_answered(session, first.id)
    assert (answered.question, len(answered.replies)) == (first.text, 2)

    second = wrote(session, "U1", "Can invoices carry our purchase order number?")
    reply = wrote(session, "staff")
    assert last_answered(session, first.id).turn_ids == (second.id, reply.id)
    note_event(session, second.id, "rejected", "U1")
    assert last_answered(session, first.id).replies == ()


def test_an_edited_draft_answers_its_own_question(session):
    first = wrote(session, "U1", "Do you sell gift vouchers?", outcome="docs")
    wrote(session, "U1", "Can invoices carry our purchase order number?", outcome="docs")
    note_event(session, first.id, "edited", "staff", ANSWER)
    answered = last_answered(session, first.id)
    assert (answered.question, [reply.text for reply in answered.replies]) == (first.text, [ANSWER])


def test_an_answer_with_a_hole_is_not_saved_by_one_press(session):
    suggested(session, answer="Ask (…) for a voucher.")
    assert [b.label for b in suggestions_list(session).buttons] == ["Review #1", "Dismiss #1"]


@pytest.mark.parametrize(
    ("answer", "is_known", "contradicts"),
    [
        ("Gift vouchers are valid for 12 months.", True, ""),
        ("Gift vouchers are valid for 18 months.", False, "Vouchers"),
        ("Gift vouchers are not valid for 12 months.", False, "Vouchers"),
        ("Gift vouchers are not sold in shops.", False, ""),
        ("Parcels arrive within 3 days.", False, ""),
    ],
)
def test_an_answer_is_compared_with_a_page(answer, is_known, contradicts):
    page = Passage("docs", "v.md", "Vouchers", "", None, "Gift vouchers are valid 12 months.", 1)
    weighed = compare_with_pages(Pair("How long?", answer), [page])
    assert (weighed.is_known, weighed.contradicts) == (is_known, contradicts)


def test_the_list_is_one_message_and_saves_nothing_that_it_has_cut(session):
    for number, size in enumerate([20] * 8 + [1100, 3000]):
        suggested(session, str(number), "word " * (size // 5), contradicts="A page " * 30)
        assert len(render(suggestions_list(session).text)) == 1
    [text] = posts(session)
    assert "more" in text and suggestions_list(session).buttons[0].label == "Review #10"


def test_an_edit_puts_off_a_suggestion_that_is_due(session):
    wrote(session, "U1", "Vouchers?")
    reply = wrote(session, "staff")
    add_job(session, "suggest answer", reply.conversation)
    follow_edited_reply(session, replace(message_of(reply), text="Other words", edited_at=now()))
    due = find_job(session, "suggest answer", reply.conversation).due_at
    assert due > reply.edited_at + timedelta(seconds=1)


def test_news_moves_an_old_list_down(session, monkeypatch):
    suggested(session)
    monkeypatch.setattr(lists, "now", lambda: now() + timedelta(hours=2))
    show_suggestions(session)
    assert len(posts(session)) == 1
    suggested(session, "2")
    assert [text.count(ANSWER) for text in posts(session)] == [0, 2]


def test_only_what_staff_typed_and_did_not_dismiss_feeds_a_page(session):
    asked, reply = suggested(session)
    others = [suggested(session, "2", by_staff=False), suggested(session, "3", state="dismissed")]
    assert replies_to(session, [asked, *(turns[0] for turns in others)]) == {asked.id: [ANSWER]}
    assert reply.id in with_replies(session, [asked.id])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["edited", "deleted", "forgotten", "expired"])
async def test_a_reply_that_is_gone_stays_gone_after_a_restore(data, tmp_path, how):  # noqa: F811
    async with opened(data) as desk:
        _, reply = await desk.records.write(suggested)
        back_up(data, tmp_path / "copy.zip")
        if how == "edited":
            edit = replace(message_of(reply), text="Other words", edited_at=now())
            await desk.records.write(follow_edited_reply, edit)
        elif how == "deleted":
            await desk.erasure.withdraw("slack", "C1", reply.message_id)
        else:
            await (desk.erasure.forget("staff") if how == "forgotten" else desk.erasure.expire(0))
        assert ANSWER not in str(await desk.records.read(posts))
    restore(data, tmp_path / "copy.zip")
    async with opened(data) as desk:
        assert (await desk.records.read(suggestions_list)).count == 0
    assert how == "expired" or ANSWER.encode() not in stored(data)
