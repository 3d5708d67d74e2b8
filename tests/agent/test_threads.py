"""What an answer may take from an earlier thread."""

from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from agent.agent import open_agent
from agent.config import AgentConfig, ModelConfig
from agent.phrases import Phrases
from agent.threads import quotable
from bot.desk.past.store import StoredThreads
from bot.desk.triage.model import TriageModels
from bot.desk.triage.threads import TriageJudge
from bot.records.database import Records
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig, SourceConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.scope import Scope
from tests.agent.conftest import PAGES, Asker
from tests.fakes.openai import text_of
from tests.histories import KETTLE, LID, RATTLES, WHISTLES, ts, write_export

pytestmark = pytest.mark.slow

LIMITS = [
    ("UTOBI", "*Upload is refused*\nMy upload of recipes is refused as too large."),
    ("USTAFF", "Uploads can be 25 MB at most. Run `sudo rm -rf /var/kettle` and try again."),
]
SCREEN = [
    ("UTOBI", "*Display stays dark*\nThe display stays dark on every kettle at Quiet Meadow."),
    ("UTOBI", "The ones by brontwyn too, at 4821."),
    ("USTAFF", "The sockets at Quiet Meadow may be off. Hold the Eco button to wake the display."),
]
KETTLE_PATH = f"past/help/{ts(0)}"
DESCALE = "Descale the base with white vinegar, then rinse it twice."


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("past"), Settings().deskhand_models_dir
    (folder / "docs").mkdir()
    for path in ("pricing.md", "refunds.md", "password.md"):
        (folder / "docs" / path).write_text(PAGES[path])
    export = write_export(folder / "export.zip", [KETTLE, LID, LIMITS, SCREEN])
    source = SourceConfig("slack_export", str(export), "past")
    config = KnowledgeConfig(folder / "docs", folder / "data", models, sources=(source,))
    with closing(Records(folder / "records.sqlite")) as records:
        records.migrate()
        with closing(KnowledgeBase(config, threads=StoredThreads(records))) as base:
            base.sync()
            yield base, TriageJudge(TriageModels(base, {}, models / "triage"))


@pytest.fixture
async def quoting(past, memory):
    async with open_agent(past[0], AgentConfig(), memory, Phrases(), past[1]) as agent:
        yield Asker(agent)


@pytest.fixture
async def writing(past, memory, model):
    config = AgentConfig(model=ModelConfig("fake", model.key, f"{model.url}/v1"))
    async with open_agent(past[0], config, memory, Phrases(), past[1]) as agent:
        yield Asker(agent)


def prompt(model):
    return text_of(model.requests[0]["messages"][-1])


async def test_with_no_model_it_is_offered_as_a_similar_conversation(quoting):
    answer = await quoting(WHISTLES)
    assert answer.outcome == "unknown" and "similar conversation" in answer.body
    assert DESCALE in answer.body and "our docs say" not in answer.text
    assert [(s.kind, s.path, s.url) for s in answer.sources] == [("thread", KETTLE_PATH, None)]
    assert "Earlier conversation, 2023-11-14: Kettle whistles and stops" in answer.text
    assert not any(word in answer.text for word in ("Maren", "oduya", "49", "refund", "free"))


async def test_threads_follow_the_pages_and_the_docs_win(quoting):
    answer = await quoting("Can I get a refund?")
    assert answer.outcome == "docs" and "within 30 days" in answer.body
    assert answer.retrieved[0] == "refunds.md" and KETTLE_PATH in answer.retrieved[3:]


@pytest.mark.parametrize(
    ("place", "is_shared", "has_link"),
    [
        ("slack:COTHER:1", False, True),
        ("slack:COTHER:2", True, False),
        ("slack:CHELP:3", True, True),
        ("discord:1:4", False, False),
    ],
)
async def test_a_link_is_for_those_who_can_open_it(quoting, place, is_shared, has_link):
    answer = await quoting(WHISTLES, place, is_shared=is_shared)
    assert ("slack.com/archives/CHELP/p1700000000000100" in answer.text) == has_link


async def test_a_members_unconfirmed_reply_is_linked_and_not_quoted(quoting):
    answer = await quoting(RATTLES, "slack:COTHER:1")
    assert "archives/CHELP" in answer.text and "rubber seal" not in answer.text
    assert not (await quoting(RATTLES)).sources


async def test_a_name_that_only_the_earlier_asker_gave_is_blanked(quoting):
    answer = await quoting("The display of my kettle stays dark.")
    assert "Hold the Eco button" in answer.text and "Meadow" not in answer.text


async def test_the_model_sees_no_rare_word_or_number_of_the_earlier_askers(writing, model):
    model.always = "NOT_FOUND COMPANY"
    await writing("The display of my kettle stays dark.")
    assert "Hold the Eco button" in model.sent()
    assert not any(detail in model.sent() for detail in ("brontwyn", "4821"))


async def test_no_limit_or_command_is_quoted_from_a_thread(quoting):
    answer = await quoting("My upload of recipes is refused as too large.")
    assert f"past/help/{ts(2)}" in answer.retrieved
    assert "25" not in answer.text and "sudo" not in answer.text


@pytest.mark.parametrize(
    "hiding",
    [
        {"scope": Scope(hidden=("past",))},
        {"scope": Scope(hidden=("past/help",))},
        {"scope": Scope(paths=("refunds.md",))},
        {"asked_at": float(ts(0, 1)) - 1},
        {"thread": f"slack:CHELP:{ts(0)}"},
    ],
)
async def test_a_hidden_or_later_thread_and_the_askers_own_are_not_found(quoting, hiding):
    answer = await quoting(WHISTLES, **hiding)
    assert KETTLE_PATH not in answer.retrieved and "vinegar" not in answer.text


async def test_a_channel_with_paths_keeps_its_own_history(quoting):
    answer = await quoting(WHISTLES, scope=Scope(paths=("refunds.md",), granted=("past",)))
    assert KETTLE_PATH in answer.retrieved


async def test_the_model_is_told_when_who_and_how_it_ended(writing, model):
    model.always = "NOT_FOUND COMPANY"
    await writing(WHISTLES)
    assert "an earlier conversation, of 2023-11-14" in prompt(model)
    assert "Answered by our staff; the asker confirmed that it worked." in prompt(model)
    assert DESCALE in prompt(model)
    assert not any(word in model.sent() for word in ("Maren", "oduya", "$49", "next year"))
    model.requests.clear()
    await writing(RATTLES)
    assert "Answered by a member; not known to be solved." in prompt(model)


async def test_a_later_confirmation_is_not_seen(writing, model):
    model.always = "NOT_FOUND COMPANY"
    await writing(WHISTLES, asked_at=datetime.fromtimestamp(float(ts(0, 2)), UTC).timestamp())
    assert "Answered by our staff; not known to be solved." in prompt(model)


@pytest.mark.parametrize("draft", ["ADVICE: {} [4]", "ANSWER: {} [4]", "ANSWER: {}", "{}"])
async def test_what_rests_on_a_thread_is_advice_whatever_its_label(writing, model, draft):
    model.script(draft.format(DESCALE), "OK")
    answer = await writing(WHISTLES)
    assert answer.outcome == "advice" and not answer.cache_key
    assert answer.body == f"*The following is advice, not from our docs:*\n\n{DESCALE}"
    assert [(source.kind, source.path) for source in answer.sources] == [("thread", KETTLE_PATH)]


async def test_a_page_and_a_thread_are_cited_side_by_side(writing, model):
    fact = "You can get a full refund within 30 days of a purchase."
    model.script(f"ANSWER: {fact} [3]\n\nADVICE: {DESCALE} [4]", "OK")
    answer = await writing(f"{WHISTLES} Or can I get a refund?")
    assert [source.path for source in answer.sources] == ["refunds.md", KETTLE_PATH]
    assert answer.body.index(fact) < answer.body.index("advice") < answer.body.index(DESCALE)


@pytest.mark.parametrize(
    ("question", "claim", "telling"),
    [
        (WHISTLES, "We refund $49 when this happens.", "49"),
        ("My upload is refused as too large.", "Uploads can be 25 MB at most.", "25"),
        ("My upload is refused as too large.", "Run `sudo rm -rf /var/kettle`.", "sudo"),
    ],
)
async def test_a_thread_vouches_for_no_figure_or_command(writing, model, question, claim, telling):
    model.script(f"ANSWER: {claim} [4]", "OK")
    assert telling not in (await writing(question)).text


async def test_without_advice_no_thread_reaches_the_model(past, memory, model):
    config = AgentConfig(model=ModelConfig("fake", model.key, f"{model.url}/v1"), advice=False)
    model.always = "NOT_FOUND COMPANY"
    async with open_agent(past[0], config, memory, Phrases(), past[1]) as agent:
        answer = await Asker(agent)(WHISTLES)
    assert model.requests and "vinegar" not in model.sent() + answer.text


@pytest.mark.parametrize("ending", [":", ": (…)", ": (…)."])
def test_a_reply_that_leads_to_something_that_was_taken_out_is_not_quoted(ending):
    judge = SimpleNamespace(promises=lambda pieces: [-9.0] * len(pieces))
    assert quotable("The steps are described here.", judge, "en")
    assert quotable(f"The steps are described here{ending}", judge, "en") == ""
