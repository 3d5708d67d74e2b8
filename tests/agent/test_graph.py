import asyncio
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from agent.graph import diagram
from agent.types import Question
from tests.agent.conftest import index
from tests.fakes.openai import Cut, text_of

PRO = "How much does the Pro plan cost?"
DRAFT = "The Pro plan costs $2,999 a month. [1]"


def names(answer):
    return [step.name for step in answer.steps]


async def test_with_no_model_the_docs_are_quoted_and_cited(start):
    answer = await (await start())(PRO)
    assert (answer.outcome, answer.model_calls) == ("docs", 0)
    assert "> The Pro plan costs $2,999 a month" in answer.text
    assert answer.text.endswith("(`pricing.md`)")
    assert answer.retrieved[0] == answer.sources[0].path == "pricing.md"


async def test_a_form_is_answered_whatever_its_heading_and_labels(start):
    form = f"Ticket 5512 opened by @U0123ABCD\n**Describe your enquiry in detail**\n{PRO}"
    assert "$2,999" in (await (await start())(form)).text


async def test_a_docs_answer_is_drafted_reviewed_and_recorded(start, model):
    model.script("Happy to help! Pro is $2999 per month. [1]", "OK")
    ask = await start(model, company="Kettle", tone="warm", instructions="Never use slang.")
    seen = []
    answer = await ask.agent.answer(Question("1", "t", PRO), seen.append)
    assert answer.text.startswith("Happy to help! Pro is $2999 per month.\n\nSources:")
    assert (answer.outcome, answer.model_calls, answer.model) == ("docs", 2, "fake")
    assert names(answer) == ["read", "retrieve", "research", "check", "polish", "verify", "reply"]
    assert tuple(seen) == answer.steps
    assert answer.input_tokens > answer.output_tokens > 0
    assert answer.prompts_hash
    research, polish = (text_of(request["messages"][0]) for request in model.requests)
    assert str(datetime.now(UTC).date()) in research
    for setting in ("Kettle", "warm", "Never use slang."):
        assert setting in research and setting in polish


async def test_polish_can_be_off_or_left_to_a_smaller_model(start, model):
    assert (await (await start(model, polish=False))(PRO)).model_calls == 1
    await (await start(model, chat={"polish_name": "small"}))(PRO)
    assert [request["model"] for request in model.requests] == ["fake", "fake", "small"]


@pytest.mark.parametrize("mark", ["", " [2]", " [9]", " [Source 1]"])
async def test_a_draft_is_attributed_to_the_page_it_draws_on(start, model, mark):
    model.script(f"You can get a full refund within 30 days.{mark}")
    answer = await (await start(model))(PRO)
    assert [source.path for source in answer.sources] == ["refunds.md"]
    assert answer.text.startswith("You can get a full refund within 30 days.\n")


@pytest.mark.parametrize(
    "invention",
    [
        "The Pro plan costs $49 a month. [1]",
        "Our engineers personally deliver hardware to every office. [1]",
    ],
)
async def test_an_invented_draft_gives_way_to_the_quoted_passage(start, model, invention):
    model.always = invention
    answer = await (await start(model))(PRO)
    assert answer.text.startswith("Here is what our docs say:")
    assert "$2,999" in answer.text
    assert not any(part in answer.text for part in ("49", "hardware"))
    assert (answer.model_calls, answer.cache_key) == (2, "")


async def test_an_invention_about_something_else_ends_in_i_dont_know(start, model):
    model.always = "Penguins mostly eat krill and squid."
    answer = await (await start(model))("What do penguins eat?")
    assert (answer.outcome, answer.sources) == ("unknown", ())
    assert answer.body == "I don't know. I couldn't find the answer in our docs."


async def test_not_found_offers_the_closest_pages_as_such(start, model):
    model.script("NOT_FOUND")
    answer = await (await start(model))("Does the Pro plan cost less for students?")
    assert (answer.outcome, answer.sources, answer.model_calls) == ("unknown", (), 1)
    assert "may not answer it:\n- Pricing" in answer.text


async def test_reasoning_and_half_sentences_never_reach_the_customer(start, model):
    model.script(
        f"<think>Maybe $5?</think>{DRAFT}", Cut("The Pro plan costs $2,999 a month. It is")
    )
    answer = await (await start(model))(PRO)
    assert answer.text.startswith("The Pro plan costs $2,999 a month.\n\nSources:")


async def test_unless_confident_no_model_is_called(start, model, engine):
    answer = await (await start(model, engine))("What do penguins eat?", only_if_confident=True)
    assert (answer.outcome, model.requests, engine.queries) == ("unknown", [], [])


async def test_the_caller_can_withhold_the_model(start, model):
    answer = await (await start(model))(PRO, use_model=False)
    assert (answer.outcome, model.requests) == ("docs", [])


async def test_a_hundred_turns_wait_for_the_model_together(start, model):
    ask = await start(model, polish=False)
    model.hold_until(100)
    answers = await asyncio.gather(*(ask(PRO, f"t{n}", use_cache=False) for n in range(100)))
    assert model.most_at_once == 100
    assert {answer.model_calls for answer in answers} == {1}


async def test_nothing_is_traced_whatever_the_environment_says(start, model, monkeypatch):
    from langchain_core.tracers.langchain import LangChainTracer
    from langsmith.utils import get_env_var

    tracers = []
    monkeypatch.setattr(LangChainTracer, "__init__", lambda *_, **__: tracers.append(1))
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", model.url)
    get_env_var.cache_clear()
    try:
        assert (await (await start(model))(PRO, "t")).outcome == "docs"
    finally:
        get_env_var.cache_clear()
    assert not tracers


def test_the_diagram_is_the_real_graph():
    assert "research -. draft .-> check" in diagram()
    assert "web -. draft .-> polish" in diagram()
    assert "check -. not found .-> web" in diagram()


def test_heavy_libraries_wait_until_they_are_used():
    heavy = "{'openai', 'langchain_community', 'mcp', 'sqlalchemy', 'psycopg'}"
    program = f"import sys, agent.agent; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


async def test_the_operators_words_and_earlier_replies_may_be_repeated(start, model):
    ask = await start(model, passages=1, instructions="End with: Write to care@kettle.example.")
    await ask(PRO, "t")
    model.script("You can get a full refund of the $2,999. Write to care@kettle.example.")
    assert "care@kettle.example" in (await ask("Can I get a refund of a purchase?", "t")).text


@pytest.mark.parametrize("month", range(1, 13))
async def test_neither_todays_date_nor_a_count_vouches_for_a_time_span(start, model, month):
    model.script(f"The Pro plan includes {month} years.")
    assert "years" not in (await (await start(model))(PRO)).text


@pytest.mark.parametrize("when", ["October {}", "{}", "the second half of {}", "Q3 {}"])
async def test_todays_year_vouches_for_no_deadline(start, model, when):
    year = str(datetime.now(UTC).year)
    model.script(f"{DRAFT} The Pro plan ends in {when.format(year)}.", "OK")
    answer = await (await start(model))(PRO)
    assert "$2,999" in answer.text and year not in answer.text


async def test_todays_date_may_be_told(start, model):
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    model.script(f"As of {today}, the Pro plan costs $2,999 a month. [1]", "OK")
    assert today in (await (await start(model))(PRO)).text


async def test_a_translation_that_nothing_ties_to_the_docs_is_not_sent(start, model):
    model.script("企鹅主要吃磷虾和小鱼。[1]")
    assert (await (await start(model))("企鹅吃什么东西？")).outcome == "unknown"


async def test_a_sources_own_denial_is_not_taken_for_not_knowing(start, model, tmp_path):
    denial = "Search results do not include archived files."
    with closing(index(tmp_path, {"search.md": f"# Search\n\n{denial}"})) as base:
        model.script(denial, "OK")
        assert (await (await start(model, base=base))("Does search find archives?")).body == denial
