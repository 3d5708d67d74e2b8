from contextlib import closing

import pytest

from agent.nodes.reword import searches_in
from knowledge.scope import Scope
from tests.agent.conftest import PAGES, index
from tests.fakes.openai import Status

pytestmark = pytest.mark.slow

TEAS = {f"tea-{n}.md": f"# Tea {n}\n\n" + "Leaves unfurl in hot water. " * 70 for n in range(12)}
POST = (
    "My tea has tasted odd ever since the leaves stopped unfurling. I tried hotter water, and other"
    " leaves too. By now I have rather gone off tea, and my partner never liked it much in the"
    " first place. Where do we go from here?"
)
DRAFT = "You can get a full refund within 30 days of a purchase."
PUBLIC = Scope(hidden=("internal",))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with closing(index(tmp_path_factory.mktemp("large"), PAGES | TEAS)) as base:
        yield base


async def test_a_long_post_is_searched_in_the_models_words_too(start, model, large):
    model.script("1. Getting a refund\n2. Project Bluebird reseller margin", DRAFT, "OK")
    answer = await (await start(model, base=large))(POST, scope=PUBLIC)
    assert (answer.outcome, answer.model_calls, answer.body) == ("docs", 3, DRAFT)
    assert [source.path for source in answer.sources] == ["refunds.md"]
    assert "Leaves unfurl" in model.sent() and "41 percent" not in model.sent()


async def test_a_plain_question_and_small_docs_need_no_rewording(start, model, large):
    for question, fields in (("Can I get a refund?", {"base": large}), (POST, {})):
        model.script(DRAFT, "OK")
        assert (await (await start(model, **fields))(question)).model_calls == 2


async def test_a_model_that_fails_to_reword_is_not_waited_for_again(start, model, large):
    model.always = Status(400)
    answer = await (await start(model, base=large))(POST)
    assert answer.model_calls == 1 and answer.outcome in ("docs", "unknown")
    assert [step.name for step in answer.steps if step.failed] == ["reword"]


@pytest.mark.parametrize(
    ("written", "searches"),
    [
        (
            "<think>Hm.\nWell.</think>Searches:\n- one\n\n* two\n3) 3D view\nfour",
            ["one", "two", "3D view"],
        ),
        ("", []),
    ],
)
def test_reads_searches_however_they_are_listed(written, searches):
    assert searches_in(written) == searches
