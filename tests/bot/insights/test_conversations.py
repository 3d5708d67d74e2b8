from datetime import date

from agent.memory import open_memory
from bot.desk.erasure.erasure import Erasure
from bot.desk.handoffs.waiting import who_waits
from bot.desk.policy import Policy
from bot.desk.stats import stats_text
from bot.records.tables import Channel, Handoff, now
from tests.bot.desk.jobs import timer
from tests.bot.desk.turns.test_resolutions import (
    ANSWER,
    HELPED,
    MISS,
    PERSON,
    STORIES,
    ago,
    event,
    handoff,
    story,
    vote,
)
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import turn
from tests.bot.insights.test_export import rows


def waiting(document):
    return [id.removeprefix("w-") for id in document.xpath("//*[@id='waiting']//tr/@id")]


def test_headlines_count_conversations_and_only_what_was_confirmed(records):
    store(
        records,
        *story("a", ANSWER, ANSWER, ANSWER, vote("U1", True), {"outcome": "chat"}),
        *story("b", ANSWER, ANSWER),
        *story("c", ANSWER, vote("U2", True)),
        *story("d", ANSWER, vote("U1", False), ANSWER),
        *story("e", MISS | {"resolution": "community"}),
        *story("f", PERSON, HELPED),
        *story("g", ANSWER, vote("U1", True), handoff()),
        *story("h", MISS),
        *story("small talk", {"outcome": "chat", "channel": "C2"}),
    )
    document = drawn(records)
    ids = "conversations questions resolved by-people waiting-now unsolved".split()
    assert [words(document, id) for id in ids] == ["8", "14", "12%", "12%", "1", "25%"]
    assert "1 confirmed by the customer2 only assumed" in document.text_content()
    assert "Channel C1 8 12% 25% 12% 12% 12% 0% 25%" in words(document, "channels")
    assert listed(drawn(records, only="resolved")) == ["a 2"]
    assert {
        (row["conversation"], row["fate"]) for row in rows(records) if row["id"][0] in "ad"
    } == {
        ("a", "confirmed"),
        ("a", "chat"),
        ("d", "unhelpful"),
    }
    with records.transaction() as session:
        assert stats_text(session, Policy(), "7").splitlines()[1:10] == [
            "- Conversations: 8",
            "- Solved by Deskhand: 1 confirmed (2 more assumed)",
            "- Solved by staff: 0 confirmed (1 more assumed)",
            "- Solved by the community: 1",
            "- Solved by the customer: 0",
            "- Reported a bug or a wish: 0",
            "- Ended unsolved: 2, of which 1 got nothing",
            "- Waiting for staff now, whenever they asked: 1",
            "- Questions: 14",
        ]


@on_both_databases
def test_the_page_and_the_csv_list_those_whom_the_desk_has_waiting(records):
    store(records, *(row for name, parts in STORIES.items() for row in story(name, *parts)))
    with records.transaction() as session:
        expected = [wait.turn.id for wait in who_waits(session)]
    assert len(expected) == sum(name.startswith("waiting") for name in STORIES)
    assert waiting(drawn(records, only="fate:waiting")) == waiting(drawn(records)) == expected
    assert [row["id"] for row in rows(records, only="fate:waiting")] == expected
    assert f"Waiting for staff {len(expected)} " in words(drawn(records), "resolutions")


def test_a_waiting_customer_has_one_row_whatever_the_dates(records):
    link = "https://chat.example/C1/old"
    old = {"thread_key": "old", "conversation": "old", "author": "U04AB12CD"}
    person = {"reason": "they asked for a person", "customer_name": "Ada", "claimed_by": "USTAFF"}
    store(
        records,
        Channel(id="C1", platform="slack", name="help"),
        turn(id="old", text="Charged twice?", outcome="unknown", sent_at=ago(24 * 40 + 1), **old),
        turn(id="person", text="A person!", outcome="handoff", sent_at=ago(24 * 40), **old),
        turn(text="Anyone? It is order 7731", outcome="", **old),
        Handoff(id="abcdef01", turn_id="person", thread_key="old", link=link, priority=2, **person),
        turn(id="dm", channel="D77", direct=True, link="https://x/D77"),
        timer("dm"),
    )
    for served in (True, False):
        for days in ((None, None), (date(2020, 1, 1), date(2020, 1, 2))):
            document = drawn(records, *days, served=served)
            assert waiting(document) == ["person", "dm"]
            row = words(document, "w-person")
            assert row.startswith("40.0 days") and row.endswith(
                "Charged twice? they asked for a person #help Open in Slack "
                "Claimed, no reply yet Hand-off abcdef · urgent"
            )
            assert document.xpath("//*[@id='waiting']//a[@rel='noreferrer']/@href") == [link]
            assert not any(private in document.text_content() for private in ("Ada", "USTAFF"))
    assert waiting(drawn(records, only="fate:waiting", channel="dm")) == ["dm"]
    for find in ("charged", "7731 twice"):
        assert waiting(drawn(records, only="fate:waiting", find=find)) == ["person"]


def test_an_urgent_wait_is_never_folded_away(records):
    asked = [turn(sent_at=ago(n + 1)) for n in range(6)]
    store(records, *asked, *(timer(each.id) for each in asked))
    assert drawn(records).xpath("//*[@id='waiting']//details")
    urgent = turn(id="new", outcome="handoff", sent_at=now())
    store(
        records,
        urgent,
        Handoff(id="abcdef01", turn_id="new", thread_key=urgent.thread_key, reason="", priority=2),
    )
    assert waiting(document := drawn(records))[-1] == "new"
    assert not document.xpath("//*[@id='waiting']//details")


async def test_erasing_neither_ends_a_wait_nor_makes_a_wrong_answer_look_right(records):
    asked = PERSON | {"text": "I am Ada"}
    store(records, *story("a", ANSWER, asked, handoff()), *story("b", ANSWER, vote("U1", False)))
    async with open_memory(":memory:") as memory:
        await Erasure(records, memory).forget("U1")
    document = drawn(records)
    assert [words(document, id) for id in ("conversations", "unsolved")] == ["2", "50%"]
    [id] = waiting(document)
    assert "Their words were erased" in words(document, f"w-{id}")
    assert words(drawn(records, conversation=id), "resolution") == "Waiting for staff"
    assert "Ada" not in document.text_content()


def test_a_conversation_is_listed_by_how_it_began_and_told_whole(records):
    parts = (
        {"text": "Price?"},
        event("rejected"),
        MISS | {"text": "Sure?", "resolution": "community"},
    )
    store(records, *story("s", *parts, event("solved_by_community")))
    document = drawn(records, only="fate:community")
    assert document.xpath("//*[contains(@class, 'asked')]/text()") == ["Price?"]
    told = words(document, "a-s 2")
    assert all(part in told for part in ("rejected in words", "Sure?", "another customer solved"))
    assert words(drawn(records, conversation="s 0"), "resolution") == "Solved by the community"
