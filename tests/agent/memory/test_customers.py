import asyncio
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.memory import open_memory
from agent.memory.customers import ONLY_THEM, QUESTION, Customer, Recollection
from agent.message.facts import read_facts

PEOPLE = [Customer(platform, id) for platform in ("slack", "api") for id in ("U1", "U1.", "U%")]
READERS = ["", ONLY_THEM, "C1", "C2"]
SOMEONE = PEOPLE[0]


def said(number, readers=""):
    return Recollection(
        QUESTION, f"q{number}", f"2026-01-01T{number:05}", readers, "t", f"m{number}"
    )


@given(
    st.lists(
        st.tuples(
            st.sampled_from(PEOPLE),
            st.sampled_from(READERS),
            st.sampled_from(["plan", "system", "clear"]),
        ),
        max_size=12,
    )
)
def test_nothing_remembered_crosses_a_person_or_an_audience(steps):
    async def play():
        origins = {}
        async with open_memory(":memory:") as memory:
            for number, (person, readers, subject) in enumerate(steps):
                if subject == "clear":
                    await memory.customers.forget(person)
                    origins = {text: at for text, at in origins.items() if at[0] != person}
                    continue
                question = said(number, readers)
                await memory.customers.note_question(person, question)
                await memory.customers.note_facts(person, question, {subject: f"f{number}"})
                origins |= dict.fromkeys((f"q{number}", f"f{number}"), (person, readers))
                assert question in await memory.customers.recall(person, readers)
            for person in PEOPLE:
                for readers in READERS:
                    for one in await memory.customers.recall(person, readers):
                        teller, heard_by = origins[one.text]
                        assert teller == person
                        assert heard_by in ("", readers) or readers == ONLY_THEM

    asyncio.run(play())


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_the_newest_stays_and_a_forgotten_message_leaves_no_fact(database, request, tmp_path):
    in_postgres = database == "postgres"
    url = request.getfixturevalue("postgres").new_database() if in_postgres else tmp_path / "m"
    async with open_memory(url) as memory:
        customers = memory.customers

        async def texts(readers=ONLY_THEM):
            return sorted(one.text for one in await customers.recall(SOMEONE, readers))

        questions = [said(n, ONLY_THEM if n == 6 else "") for n in range(7)]
        for question in (*questions, questions[-1]):
            await customers.note_question(SOMEONE, question)
        await customers.note_facts(SOMEONE, questions[4], {"plan": "Team", "system": "Windows"})
        await customers.note_facts(SOMEONE, questions[6], {"plan": "Pro"})
        await customers.note_facts(SOMEONE, questions[5], {"plan": "Free"})
        assert await texts() == ["Pro", "Windows", "q2", "q3", "q4", "q5", "q6"]
        assert await texts("") == ["Windows", "q2", "q3", "q4", "q5"]

        await customers.forget(SOMEONE, ["m4"])
        await customers.note_facts(SOMEONE, questions[4], {"region": "Norway"})
        await customers.note_facts(SOMEONE, replace(questions[3], readers="C1"), {"role": "admin"})
        assert await texts() == ["Pro", "q2", "q3", "q5", "q6"]


def test_a_fact_is_the_customers_own_words_on_a_known_subject():
    written = '- **Plan**: "the team  plan"\nsystem: macOS\ndiscount: 90% off\nNONE'
    message = "We are on the Team plan, on Windows, with 90% off."
    assert read_facts(written, message) == {"plan": "the team plan"}


def test_a_fact_that_the_model_only_considered_is_not_kept():
    written = "<think>\nplan: the Team plan\nNo, that is a wish.\n</think>\nNONE"
    assert read_facts(written, "We might move to the Team plan.") == {}
