"""The draft's way through check, review and verify."""

from contextlib import closing

import pytest

from agent.evaluation import Case, evaluate, summarise
from agent.types import Remark
from knowledge.scope import Scope
from tests.agent.conftest import index
from tests.agent.test_graph import DRAFT, PRO
from tests.fakes.openai import Call, text_of

RIGHT = "The Pro plan costs $2,999 a month."
DOUBTED = f"{RIGHT} Bakeries often pick it for busy weekend shifts."
QUOTED = "Here is what our docs say:"


def step(answer, name):
    return next(step for step in answer.steps if step.name == name)


async def test_the_review_sees_passages_thread_draft_and_doubts(start, model):
    model.script(f"{DOUBTED} Setup is $77.", "OK")
    await (await start(model))(PRO, earlier=(Remark("a", "user", "We are a bakery."),))
    seen = "\n".join(map(text_of, model.requests[1]["messages"]))
    assert all(part in seen for part in ("includes 25 users", "bakery", PRO, f"<draft>\n{DOUBTED}"))
    assert "- a number from nowhere: 77 dollar" in seen
    assert "Bakeries, often, pick" in seen


async def test_the_review_sees_a_tools_result(start, model):
    model.script(Call("calculate", {"expression": "2999 * 3"}), "That comes to $8997.", "OK")
    assert (await (await start(model))(PRO)).outcome == "tool"
    assert "2999 * 3 = 8997" in text_of(model.requests[2]["messages"][-1])


@pytest.mark.parametrize("approval", ["OK", "ok.", "**OK**\n", "<think>Fine.</think>OK"])
async def test_what_is_doubted_goes_out_if_the_review_stands_by_it(start, model, approval):
    model.script(DOUBTED, approval)
    answer = await (await start(model))(PRO)
    assert (answer.body, answer.review) == (DOUBTED, "kept")


@pytest.mark.parametrize(
    "review", [DOUBTED, f"Sure! {DOUBTED} [1]", "OK. The draft reads well.", "", 500]
)
async def test_nothing_else_is_an_approval(start, model, review):
    model.script(DOUBTED, review)
    assert (await (await start(model))(PRO)).body == RIGHT


@pytest.mark.parametrize("remark", ["The draft is wrong.", "No.", "Not OK", "Looks good!"])
async def test_after_a_remark_that_may_be_an_objection_the_docs_are_quoted(start, model, remark):
    model.script(DRAFT, remark)
    answer = await (await start(model))(PRO)
    assert answer.body.startswith(QUOTED) and not answer.cache_key


async def test_no_review_overrules_a_fault(start, model):
    model.script(f"{RIGHT} Buy it at https://evil.example/pay.", "OK")
    answer = await (await start(model))(PRO)
    assert answer.body == RIGHT
    assert step(answer, "verify").change == "- Buy it at https://evil.example/pay."


@pytest.mark.parametrize(
    ("wrong", "preface"),
    [
        ("$9", ""),
        ("$49", ""),
        ("$2.999", ""),
        ("$9", "Wrong plan.\n\nCorrected reply:\n"),
        ("$9", "The draft gives the wrong plan's price. "),
        ("$9", "Not OK. "),
    ],
)
async def test_a_correction_is_sent_and_traced(start, model, wrong, preface):
    model.script(f"The Pro plan costs {wrong} a month.", f"{preface}{DRAFT}")
    answer = await (await start(model))(PRO)
    assert (answer.body, answer.review, answer.model_calls) == (RIGHT, "corrected", 2)
    assert step(answer, "polish").change == f"- The Pro plan costs {wrong} a month.\n+ {RIGHT}"
    assert not any("$" in step.note for step in answer.steps)


async def test_a_correction_may_only_add_a_condition(start, model):
    draft = "You can get a full refund within 30 days."
    model.script(draft, f"{draft} Annual plans are not refundable after that.")
    assert (await (await start(model))("Can I get a refund?")).body.endswith("after that.")


async def test_when_a_correction_fails_the_draft_does_not_come_back(start, model):
    model.script(DRAFT, "Great news! Pro costs just $19 a month.")
    answer = await (await start(model))(PRO)
    assert answer.body.startswith(QUOTED) and not answer.cache_key


@pytest.mark.parametrize("review", ["NOT_FOUND", "Sorry, I couldn't find that in the docs."])
async def test_if_nothing_true_is_left_the_outcome_is_unknown(start, model, engine, review):
    model.script("Yes, the Pro plan includes 25 users.", review)
    answer = await (await start(model, engine))("Does the Pro plan include phone support?")
    assert (answer.outcome, answer.review, answer.model_calls) == ("unknown", "withdrawn", 2)


@pytest.mark.parametrize(
    ("polish", "draft", "calls", "sent"),
    [("auto", RIGHT, 1, RIGHT), ("auto", DOUBTED, 2, DOUBTED), (False, DOUBTED, 1, RIGHT)],
)
async def test_auto_reviews_only_what_is_doubted(start, model, polish, draft, calls, sent):
    model.script(draft, "OK")
    answer = await (await start(model, polish=polish))(PRO)
    assert (answer.model_calls, answer.body) == (calls, sent)


@pytest.mark.parametrize(
    "garbage",
    ["Refund " + "!" * 300, "month " * 1500, f"{RIGHT} " * 3, f"{RIGHT}\0\ud83d"],
    ids=len,
)
async def test_garbage_gives_way_to_a_quotation_and_is_not_cached(start, model, garbage):
    model.always = garbage
    answer = await (await start(model))(PRO, "t")
    assert answer.body.startswith(QUOTED)
    assert (answer.model_calls, answer.cache_key) == (1, "")


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        (f"{RIGHT} I couldn't find whether students pay less.", "docs"),
        ("I couldn't find whether students pay less, but Pro costs $2,999 a month.", "docs"),
        ("I don’t know.", "unknown"),
        ("Sorry! I couldn't find that in the documentation.", "unknown"),
        ("The provided context does not mention what the Pro plan costs students.", "unknown"),
        ("Unfortunately, I do not have enough information to answer.", "unknown"),
        ("There is no information about that. Write to billing@kettle.example.", "unknown"),
        ("抱歉，文档中没有提到这一点。", "unknown"),
    ],
)
async def test_part_of_an_answer_is_an_answer(start, model, draft, outcome):
    model.script(draft, "OK")
    answer = await (await start(model))(f"{PRO} Is it less for students?")
    assert (answer.outcome, answer.body) == (outcome, draft)


async def test_eval_counts_what_the_review_did(start, model):
    reviews = ["OK", "OK", "Pro costs $2,999 a month.", "NOT_FOUND", DRAFT]
    model.script(*(reply for review in reviews for reply in (DRAFT, review)))
    cases = [Case(id=0, question=PRO)] * len(reviews)
    summary = summarise([row async for row in evaluate((await start(model)).agent, cases, Scope())])
    counts = (summary.drafts_kept, summary.drafts_corrected, summary.drafts_withdrawn)
    assert (*counts, summary.reviews_unusable) == (2, 1, 1, 1)


async def test_a_page_may_itself_say_what_results_do_not_include(start, model, tmp_path):
    said = "Search results do not include archived files."
    with closing(index(tmp_path, {"search.md": f"# Search\n\n{said}"})) as base:
        model.script(said, "OK")
        answer = await (await start(model, base=base))("Why does search miss archived files?")
    assert (answer.outcome, answer.body) == ("docs", said)


@pytest.mark.parametrize(("polish", "outcome"), [(True, "docs"), (False, "unknown")])
async def test_a_cited_draft_is_reviewed_though_the_search_doubts(start, model, polish, outcome):
    draft = "Your books.py on localhost:5173 is blocked because the proxy refused the connection."
    model.script(f"{draft} Your `app.get` routes stay as they are [1].", "OK")
    ask = await start(model, polish=polish)
    answer = await ask("My frontend on localhost:5173 gets errors from books.py")
    assert answer.confidence < 0.3
    assert answer.outcome == outcome
