from datetime import timedelta

from sqlalchemy import select

from agent.memory import open_memory
from bot.desk.erasure.erasure import Erasure
from bot.desk.handoffs.waiting import who_waits
from bot.desk.turns.resolutions import IS_LAST_QUESTION, RESOLUTION
from bot.records.tables import Event, Handoff, Proposal, Turn, Vote, now
from tests.bot.desk.jobs import timer
from tests.bot.insights.conftest import on_both_databases, store
from tests.bot.insights.month import turn


def ago(hours):
    return now() - timedelta(hours=hours)


def story(name, *parts):
    """The rows of a conversation whose name starts with the resolution that it should have.

    A dict is a turn, and a function makes a row for the turn before it. Each is an hour later.
    """
    rows, id = [], ""
    for hour, part in enumerate(parts):
        at = ago(len(parts) - hour)
        if isinstance(part, dict):
            id = f"{name} {hour}"
            fields = {
                "author": "U1",
                "sent_at": at,
                "thread_key": name,
                "conversation": name,
                **part,
            }
            rows.append(turn(id=id, **fields))
        else:
            rows.append(part(id, name, at))
    return rows


def vote(voter, helpful):
    return lambda id, *_: Vote(turn_id=id, voter=voter, helpful=helpful)


def event(kind):
    return lambda id, *_: Event(turn_id=id, kind=kind)


def handoff(*, replied=False, resolved=False, **fields):
    return lambda id, thread_key, at: Handoff(
        id=id,
        card=id,
        turn_id=id,
        thread_key=thread_key,
        reason="",
        opened_at=at,
        first_reply_at=at if replied else None,
        resolved_at=at if resolved else None,
        **fields,
    )


def proposal(state):
    blank = dict.fromkeys(("action", "server", "user", "link", "customer_name", "channel_name"), "")
    return lambda id, thread_key, _: Proposal(
        id=id, turn_id=id, thread_key=thread_key, state=state, arguments={}, **blank
    )


ANSWER, MISS, PERSON = {}, {"outcome": "unknown"}, {"outcome": "handoff"}
STAFF_WROTE = {"outcome": "", "text": "", "author": "U9"}, event("staff_wrote")
HELPED = handoff(replied=True, resolved=True)
STORIES = {
    "confirmed by its asker": [ANSWER, vote("U1", True), {"outcome": "chat"}],
    "confirmed at the second try": [ANSWER, vote("U1", False), ANSWER, vote("U1", True)],
    "confirmed before staff wrote": [ANSWER, vote("U1", True), *STAFF_WROTE],
    "assumed with a bystander's vote": [ANSWER, vote("U2", True)],
    "assumed after an earlier vote": [ANSWER, vote("U1", True), ANSWER],
    "assumed after a hand-off had ended": [PERSON, HELPED, ANSWER],
    "assumed after staff wrote": [MISS, *STAFF_WROTE, ANSWER],
    "person after a vote": [ANSWER, vote("U1", True), HELPED],
    "person in the thread": [MISS, *STAFF_WROTE],
    "person in the thread, past a draft": [{"draft": "open", "shown": False}, *STAFF_WROTE],
    "person approved": [{"draft": "sent"}],
    "person corrected": [{"corrected": True}, vote("U1", False)],
    "person followed up": [MISS, event("followed_up")],
    "person carried it out": [{"outcome": "tool"}, proposal("done")],
    "person_confirmed by a rating": [PERSON, handoff(replied=True, resolved=True, satisfied=True)],
    "community by the asker's word": [MISS | {"resolution": "community"}],
    "waiting after a vote": [ANSWER, vote("U1", True), handoff()],
    "waiting after a bystander's vote": [ANSWER, vote("U2", True), handoff()],
    "waiting a second time": [PERSON, HELPED, PERSON, handoff()],
    "waiting though a later question was answered": [{"outcome": ""}, handoff(), ANSWER],
    "waiting as a draft": [{"draft": "open", "shown": False}],
    "waiting for the timer": [{"outcome": ""}, timer],
    "waiting for an approval": [{"outcome": "tool"}, proposal("open")],
    "closed with no reply": [PERSON, handoff(resolved=True)],
    "asked_back": [{"outcome": "clarify"}],
    "partly": [ANSWER, event("answered_in_part")],
    "unhelpful to its asker": [ANSWER, vote("U1", False)],
    "unhelpful to a colleague": [ANSWER, vote("U1", True), vote("U2", False)],
    "unhelpful, and the next answer is unrated": [ANSWER, vote("U1", False), ANSWER],
    "unhelpful though approved": [{"draft": "sent"}, vote("U1", False)],
    "unhelpful staff": [PERSON, handoff(replied=True, resolved=True, satisfied=False)],
    "nothing after an answer": [ANSWER, vote("U1", True), MISS],
    "nothing with no staff channel": [PERSON],
    "nothing once retracted": [{"corrected": True, "reply": "", "shown": False}],
    "nothing once discarded": [{"draft": "discarded", "shown": False}],
    "nothing once expired": [{"outcome": "tool"}, proposal("expired")],
}


def resolutions(session):
    found = session.execute(select(Turn.conversation, RESOLUTION).where(IS_LAST_QUESTION)).all()
    waiting = [wait.turn.conversation for wait in who_waits(session)]
    assert sorted(waiting) == sorted(name for name, resolution in found if resolution == "waiting")
    assert len(found) == len(dict(found))
    return dict(found)


@on_both_databases
async def test_each_conversation_has_one_state_which_outlasts_its_erasure(records):
    rows = [row for name, parts in STORIES.items() for row in story(name, *parts)]
    store(records, *rows, *story("small talk", {"outcome": "chat"}))
    before = await records.read(resolutions)
    assert before == {name: name.split()[0].strip(",") for name in STORIES}

    async with open_memory(":memory:") as memory:
        await Erasure(records, memory).forget("U1")
    withdrawn = ("waiting as a draft", "waiting for the timer", "waiting for an approval")
    assert await records.read(resolutions) == before | dict.fromkeys(withdrawn, "nothing")
