"""The page, its lists, the CSV and the commands count the same things."""

from types import SimpleNamespace

from agent.memory import open_memory
from bot.desk.chat.messages import Place
from bot.desk.erasure.erasure import Erasure
from bot.desk.handoffs.staff import HandoffActions
from bot.desk.policy import URGENT, Policy
from bot.desk.stats import stats_text
from bot.digest import digest
from bot.records.tables import Event
from tests.bot.desk.turns.test_resolutions import (
    ANSWER,
    PERSON,
    STAFF_WROTE,
    ago,
    event,
    handoff,
    proposal,
    story,
    vote,
)
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import turn
from tests.bot.insights.test_conversations import waiting
from tests.bot.insights.test_export import rows

POLICY = Policy(staff_channel=Place("slack", "CSTAFF"))
PAID = {"model": "m", "model_calls": 1, "input_tokens": 100, "cost": 0.25}


def stats(records):
    with records.transaction() as session:
        return stats_text(session, POLICY, "7").splitlines()


def open_list(records):
    with records.transaction() as session:
        note = HandoffActions(POLICY, None).list_open(session, SimpleNamespace(text=""))
    return note.text.splitlines()


def store_stories(records, stories):
    store(records, *(row for name, parts in stories.items() for row in story(name, *parts)))


async def forget(records):
    async with open_memory(":memory:") as memory:
        await Erasure(records, memory).forget("U1")


@on_both_databases
def test_staffs_own_questions_count_only_for_their_cost(records):
    staffs = PAID | {"channel": "CSTAFF"}
    store(records, *story("a", staffs, vote("U1", True)), *story("b", staffs | PERSON, handoff()))
    assert "m 2 200 0 0.50 0.50 in all, in" in words(drawn(records, policy=POLICY), "tokens")

    store(records, turn(id="customer", **PAID))
    document = drawn(records, policy=POLICY)
    ids = "conversations questions answered waiting-now handoffs".split()
    assert [words(document, id) for id in ids] == ["1", "1", "1", "1", "0"]
    assert "m 3 300 0 0.75" in words(document, "tokens")
    assert len(listed(drawn(records, policy=POLICY, only="model:m"))) == 3
    assert listed(document) == [row["id"] for row in rows(records, policy=POLICY)] == ["customer"]
    assert {"- Conversations: 1", "- Questions: 1", "- Outcomes: 1 docs"} < set(stats(records))
    assert open_list(records)[0] == "**Waiting for staff: 1**"  # An open card is never unlisted.


@on_both_databases
async def test_an_edited_question_counts_once_and_each_of_its_answers_counts(records):
    def versions(name, *outcomes):
        id = digest(name)
        same = PAID | {"author": "U1", "thread_key": id, "conversation": id}
        return [
            turn(id=id + str(n) * 8 * bool(n), outcome=outcome, sent_at=ago(9 - n), **same)
            for n, outcome in enumerate(outcomes)
        ]

    edited = versions("a", "docs", "unknown", "docs"), versions("b", "docs", "chat", "")
    kept = {edited[0][2].id, edited[1][0].id}
    store(records, *edited[0], *edited[1])
    for _ in ("before erasure", "after"):
        document = drawn(records)
        ids = "conversations questions answered".split()
        assert [words(document, id) for id in ids] == ["2", "2", "3"]
        assert "m 5 500" in words(document, "tokens")
        assert set(listed(document)) == {row["id"] for row in rows(records)} == kept
        assert set(listed(drawn(records, only="outcome:docs"))) == kept
        assert {"- Questions: 2", "- Outcomes: 2 docs"} < set(stats(records))
        await forget(records)


@on_both_databases
async def test_answers_are_rated_by_words_and_corrections_too_even_once_erased(records):
    approved = {"draft": "sent"}
    stories = {
        "helpful in words": [ANSWER, event("solved")],
        "helpful draft": [approved, event("solved_by_staff")],
        "helpful after all": [approved, event("rejected"), vote("U1", True), event("voted")],
        "unrated as staff solved it": [approved, event("solved_by_staff"), *STAFF_WROTE],
        "unhelpful draft": [approved, event("rejected")],
        "unhelpful after all": [ANSWER, event("solved"), vote("U1", False), event("rejected")],
        "unhelpful and corrected": [{"corrected": True}, vote("U1", True)],
        "unhelpful and retracted": [{"corrected": True, "reply": "", "shown": False}],
    }
    store_stories(records, stories)
    for _ in ("before erasure", "after"):
        for rating in ("helpful", "unrated", "unhelpful"):
            expected = {f"{name} 0" for name in stories if name.startswith(rating)}
            assert set(listed(drawn(records, only=f"rating:{rating}"))) == expected
        assert "Voted down, rejected or corrected 4 50%" in words(drawn(records), "ratings")
        assert "- Answers: 3 helpful, 4 voted down, rejected or corrected" in stats(records)
        await forget(records)


@on_both_databases
def test_hand_offs_where_staff_have_the_last_word_say_so_and_come_last(records):
    def from_card(id, _, at):
        return Event(turn_id=id.split()[0] + " 0", kind="replied", text="Done", at=at)

    replied, more = handoff(replied=True, priority=URGENT), {"outcome": ""}
    stories = {
        "card": [PERSON, replied, more, more, more, from_card],
        "typed": [PERSON, replied, more, *STAFF_WROTE],
        "again": [PERSON, replied, more, event("replied")],
        "action": [PERSON, handoff(replied=True), proposal("open")],
        "new": [PERSON, handoff()],
    }
    store_stories(records, stories)
    heading, *lines = open_list(records)
    assert heading == "**Waiting for staff: 5, of which 2 replied to**"
    assert [line.split(":")[0].replace(" 0 min", "") for line in lines] == [
        "- Urgent, waiting 4 h",
        "- Normal, waiting 3 h",
        "- Normal, waiting 2 h",
        "- Urgent, replied to, waiting 1 h for the customer",
        "- Urgent, replied to, waiting 2 h for the customer",
    ]
    document = drawn(records)
    assert waiting(document) == ["again 0", "action 0", "new 0", "card 0", "typed 0"]
    assert words(document, "w-card 0").startswith("Replied")
    assert "Waiting again after a reply" in words(document, "w-again 0")
    assert "1 urgent2 replied to" in document.text_content()
    assert stats(records)[8].endswith(": 5, of which 2 replied to")


def test_an_answer_to_older_words_and_a_cost_with_no_model_are_explained(records):
    store(records, turn(id="t", edited_at=ago(0), **PAID | {"model": ""}))
    assert "Customer, as edited later" in words(document := drawn(records), "a-t")
    assert "Later work, such as summaries 1 100" in words(document, "tokens")
