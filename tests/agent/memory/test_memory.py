import asyncio
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from agent.memory import open_memory
from agent.memory.thread import visible
from agent.types import Question, Remark
from knowledge.errors import KnowledgeError
from knowledge.scope import Scope
from tests.agent.conftest import PAGES, index
from tests.agent.test_graph import PRO
from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, text_of

STAFF = Scope(hidden=("internal",), granted=("internal",))
PUBLIC = Scope(hidden=("internal",))


def thread_sent(model):
    research = next(request for request in reversed(model.requests) if "tools" in request)
    said = (text_of(message) for message in research["messages"][1:-1])
    return [text.rpartition("</source>\n\n")[2] for text in said]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("memory.db*"))


async def test_a_follow_up_works_after_a_restart(start, model, tmp_path):
    await (await start(model))("How many users does the Pro plan include?", "t")
    async with open_memory(tmp_path / "memory.db") as reopened:
        answer = await (await start(model, kept=reopened))("And how much is that one?", "t")
    assert answer.retrieved[0] == "pricing.md"
    assert thread_sent(model)[0] == "How many users does the Pro plan include?"


async def test_a_repeated_turn_and_repeated_remarks_are_remembered_once(start, model):
    ask = await start(model)
    earlier = (Remark("a", "user", "We are a small shop."),)
    for _ in range(2):
        await ask(PRO, "t", id="1", earlier=earlier)
    await ask("And refunds?", "t", earlier=(*earlier, Remark("1", "user", PRO)))
    said, replied = thread_sent(model)
    assert said == f"We are a small shop.\n\n{PRO}"
    assert replied.count("$2,999") == 1


async def test_a_long_thread_keeps_its_first_message_and_one_checkpoint(start, model, tmp_path):
    ask = await start(model, polish=False)
    await ask("Our cluster is called Osprey. What does Pro cost?", "t")
    for number in range(8):
        await ask(f"Message {number} on the Pro plan. " + "Some more detail. " * 100, "t")
    sent = " ".join(thread_sent(model))
    assert "Osprey" in sent and "Message 6" in sent and "Message 1" not in sent
    assert len(sent) < 8500
    with closing(sqlite3.connect(tmp_path / "memory.db")) as database:
        assert database.execute("SELECT count(*) FROM checkpoints").fetchone() == (1,)
        assert database.execute("SELECT count(*) FROM writes").fetchone() == (0,)


async def test_only_plain_lines_are_stored(start, memory, tmp_path):
    await (await start())(PRO, "t")
    stored = await memory.checkpointer.aget({"configurable": {"thread_id": "t"}})
    assert list(stored["channel_values"]) == ["lines"]
    lines = stored["channel_values"]["lines"]
    assert {type(value) for line in lines for value in line.values()} == {str}
    assert b"ERR_CONN_42" not in on_disk(tmp_path)


@pytest.mark.parametrize("correction", ["It is on sale.", None])
async def test_an_amended_reply_leaves_the_thread_and_the_disk(start, model, tmp_path, correction):
    ask = await start(model)
    await ask(PRO, "t", id="1", use_cache=False)
    assert b"2,999" in on_disk(tmp_path)
    await ask.agent.amend("t", "1", correction)
    await ask.agent.amend("no such thread", "1", correction)
    assert b"2,999" not in on_disk(tmp_path)
    await ask("And refunds?", "t")
    assert thread_sent(model) == ([PRO, correction] if correction else [])


async def test_a_reply_does_not_follow_its_thread_to_a_new_audience(start, model):
    ask = await start(model)
    assert "41" in (await ask("What is the reseller margin?", "t", scope=STAFF)).text
    model.reset()
    model.always = "The reseller margin is 41 percent."
    assert "41" not in (await ask("Say that again?", "t", scope=PUBLIC)).text
    assert "41 percent" not in str(model.requests[0])


async def test_a_reply_stays_in_its_thread_when_tools_are_offered(start, model):
    ask = await start(model)
    await ask(PRO, "t")
    await ask("And refunds?", "t", scope=Scope(tools=frozenset({"extend_trial"})))
    assert "$2,999" in thread_sent(model)[1]


@pytest.mark.parametrize(
    ("stored", "asker", "is_seen"),
    [
        ("fc8f00c9f253ef8b", "U2", True),  # Written with no tool.
        ("64c1b15ffb5cd9dd", "U2", True),
        ("3f68f5f762f25778", "U1", True),  # Looked up for U1.
        ("3f68f5f762f25778", "U2", False),
    ],
)
def test_replies_that_earlier_releases_stored_keep_their_audience(stored, asker, is_seen):
    lines = [{"id": "1", "role": "assistant", "text": "Yes.", "audience": stored}]
    for channel in ("C1", "C2"):
        scope = Scope(audience=channel, tools=frozenset({"orders"}))
        seen = visible(lines, Question("2", "t", "Why?", scope, asker))
        assert bool(seen) == (is_seen and channel == "C1")


async def test_forgetting_erases_the_thread_and_its_cached_answer(start, model, memory, tmp_path):
    ask = await start(model)
    await ask(PRO, "t")
    await memory.forget("t")
    assert b"Pro plan" not in on_disk(tmp_path)
    assert (await ask(PRO)).model_calls == 2


async def test_a_repeated_first_question_is_cached_until_evicted(start, model, memory, tmp_path):
    first = await (await start(model))(PRO, "a")
    async with open_memory(tmp_path / "memory.db") as reopened:
        ask = await start(model, kept=reopened)
        again = await ask(PRO.lower(), "b")
        assert (again.model_calls, again.cache_key) == (0, first.cache_key)
        assert (again.text, again.sources) == (first.text, first.sources)
        assert (await ask(PRO, "b")).model_calls == 2
        await memory.evict(first.cache_key)
        assert (await ask(PRO, "c")).model_calls == 2


async def test_the_cache_is_keyed_by_scope_settings_and_index(start, model, tmp_path):
    base = await asyncio.to_thread(index, tmp_path, {"pricing.md": PAGES["pricing.md"]})
    with closing(base):
        ask = await start(model, base=base)
        await ask(PRO)
        assert (await ask(PRO, scope=Scope(audience="acme"))).model_calls == 2
        assert (await ask(PRO, scope=Scope(tools=frozenset({"orders"})))).model_calls == 2
        assert (await (await start(model, base=base, tone="formal"))(PRO)).model_calls == 2
        (tmp_path / "docs/pricing.md").write_text(PAGES["pricing.md"].replace("2,999", "35"))
        await asyncio.to_thread(base.sync)
        assert "$35" in (await ask(PRO)).text


async def test_what_took_a_tool_or_met_a_failure_is_not_cached(start, model):
    ask = await start(model)
    model.script(Call("calculate", {"expression": "2999 * 1"}), None, None, 500, None, 500)
    assert [(await ask(PRO)).cache_key for _ in range(3)] == ["", "", ""]


async def test_the_cache_is_bounded(memory, monkeypatch):
    monkeypatch.setattr("agent.memory.store.CACHED_ANSWERS", 3)
    for key in "abcde":
        await memory.cache(key, "", {"body": key})
    assert [key for key in "abcde" if await memory.cached(key)] == ["c", "d", "e"]


async def test_an_index_error_rises_and_the_turn_can_be_repeated(
    start, model, knowledge, monkeypatch
):
    ask = await start(model)
    await ask(PRO, "t")
    with monkeypatch.context() as patch, pytest.raises(KnowledgeError):
        patch.setattr(knowledge, "search", Mock(side_effect=KnowledgeError))
        await ask("And refunds?", "t", id="2")
    assert (await ask("And refunds?", "t", id="2")).steps[0].name == "read"
    assert len(thread_sent(model)) == 2


async def test_a_running_turn_does_not_bring_a_withdrawn_reply_back(start, model, tmp_path):
    ask = await start(model)
    await ask(PRO, "t", id="1", use_cache=False)
    model.always, model.delay = "NOT_FOUND", 0.2
    running = asyncio.create_task(ask("And refunds?", "t"))
    await asyncio.to_thread(wait_until, lambda: len(model.requests) == 3, "the second turn")
    await ask.agent.amend("t", "1", None)
    await running
    assert b"2,999" not in on_disk(tmp_path)
