"""`ask`, `chat` and `eval`."""

import json
import os
from pathlib import Path

import pytest

from tests.bot.cli.conftest import EXAMPLES, write
from tests.fakes.openai import FakeOpenAI

PRICE = "How much does the Pro plan cost?"


@pytest.fixture
def model():
    with FakeOpenAI() as fake:
        os.environ.update(fake.env())
        yield fake


def test_ask_answers_with_no_key_and_follows_the_docs(deskhand, docs):
    answer = deskhand("ask", PRICE, "--json").json
    assert answer.keys() == {"outcome", "answer", "sources", "confidence", "model_calls"}
    assert (answer["outcome"], answer["model_calls"]) == ("docs", 0) and "2999" in answer["answer"]
    assert answer["sources"][0]["path"] == "billing/pricing.md"
    page = docs / "billing/pricing.md"
    write(page, page.read_text().replace("2999", "3499"))
    traced = deskhand("ask", PRICE, "--trace")
    assert "3499" in traced.out and "retrieve" in traced.err and "retrieve" not in traced.out
    assert deskhand("ask", "Will it rain tomorrow?", "--json").json["outcome"] == "unknown"


def test_thanks_need_no_model_and_no_search(deskhand, docs):
    assert deskhand("ask", "thanks, I'll try later", "--json").json["outcome"] == "chat"
    assert deskhand("ask", "thanks, same error", "--json").json["outcome"] != "chat"


@pytest.mark.slow
def test_a_thread_is_remembered_between_runs_and_by_no_other(deskhand, docs, model):
    deskhand("ask", PRICE, "--thread", "a")
    for thread, remembered in [("a", True), ("b", False), ("", False)]:
        model.reset()
        deskhand("ask", f"Can I get a refund, {thread}?", "--thread", thread)
        assert model.requests and (PRICE in model.sent()) == remembered


def test_chat_shows_steps_remembers_and_outlasts_a_long_line(deskhand, docs, model):
    lines = [PRICE, "", "x" * 30_001, "Can I get a refund?", "exit", "never asked"]
    result = deskhand("chat", stdin="\n".join(lines))
    assert "retrieve" in result.err and "limit is 30,000" in result.err
    assert "Refunds" in result.out and "never asked" not in model.sent()
    asked = [json.dumps(request) for request in model.requests]
    assert any(PRICE in sent and "Can I get a refund?" in sent for sent in asked)


@pytest.mark.slow
def test_private_pages_are_hidden_except_as_their_channel(deskhand, docs):
    question = "What is the staff discount code?"
    write(docs / "internal/codes.md", "# Staff discount\n\nThe staff discount code is MOTH-77.")
    write("deskhand.toml", "[[private]]\npath = './Internal/'\nchannels = ['C1']")
    write("q.jsonl", json.dumps({"question": question}))
    for channel, visible in [
        ([], False),
        (["--channel", "C2"], False),
        (["--channel", "C1"], True),
    ]:
        deskhand("eval", "q.jsonl", "--out", "rows", *channel)
        seen = [
            Path("rows").read_text(),
            deskhand("search", question, *channel).out,
            deskhand("ask", question, *channel).out,
            deskhand("chat", *channel, stdin=question).out,
        ]
        assert ["MOTH-77" in text for text in seen] == [visible] * 4
    write("deskhand.toml", "[[private]]\npath = 'docs/internal'")
    assert "docs/internal matches no file" in deskhand("index", status=2).err


def test_eval_scores_the_example_and_can_fail_a_build(deskhand, docs):
    questions = EXAMPLES / "questions.jsonl"
    summary = deskhand("eval", questions, "--out", "rows", "--fail-under", 0.8, "--json").json
    rows = [json.loads(line) for line in Path("rows").read_text().splitlines()]
    assert summary["questions"] == len(rows) == 12 and summary["unanswerable_declined"] == 1
    assert rows[0].keys() >= {"id", "retrieved", "confidence", "outcome", "answer", "seconds"}
    assert (rows[0]["id"], rows[0]["retrieved"][0]) == ("pro-price", "billing/pricing.md")
    write("q.jsonl", json.dumps({"question": PRICE, "sources": ["contact.md"]}))
    failed = deskhand("eval", "q.jsonl", "--fail-under", 0.5, status=1)
    assert "Right page first" in failed.out and "under 0.5" in failed.err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--out", "./q.jsonl"], "overwrite the questions"),
        (["--out", "gone/rows"], "no folder"),
        (["--fail-under", "80"], "--fail-under"),
        (["--fail-under", "0.8"], "needs questions with `sources`"),
    ],
)
def test_eval_refuses_a_wrong_call_before_it_works(deskhand, docs, options, said):
    write("q.jsonl", json.dumps({"question": PRICE}))
    assert said in deskhand("eval", "q.jsonl", *options, status=2).err
    assert PRICE in Path("q.jsonl").read_text() and not Path(".deskhand").exists()
