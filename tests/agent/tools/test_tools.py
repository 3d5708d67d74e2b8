import asyncio
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from agent.config import McpServer, SqlLookup
from agent.tools.calculator import calculate
from agent.tools.tool import ToolFailed
from knowledge.scope import Scope
from tests.agent.memory.test_memory import PUBLIC
from tests.agent.test_graph import PRO
from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call

GRANTED = Scope(tools=frozenset({"order_status", "status"}))
SERVER = (sys.executable, str(Path(__file__).with_name("mcp_server.py")))


def results(model):
    last = next(r for r in reversed(model.requests) if r["messages"][-1]["role"] == "tool")
    return [message["content"] for message in last["messages"] if message["role"] == "tool"]


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[0]["tools"]]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("3 × $2,999", "8997"),
        ("-(2^10) / 4", "-256"),
        ("200 * 15%", "30"),
        ("round(2.675, 2)", "2.68"),
        ("12345678901234567890.1 * 10", "123456789012345678901"),
    ],
)
def test_the_calculator_is_exact(expression, value):
    assert calculate(expression) == Decimal(value)


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9",
        "1e999999",
        "1/0",
        "0**-1",
        "len('a')",
        "True",
        "0x10",
        "1 +",
        "(" * 150,
        "1+" * 200,
    ],
)
def test_the_calculator_refuses(expression):
    with pytest.raises(ToolFailed):
        calculate(expression)


async def test_a_sum_passes_only_by_the_tool(start, model):
    ask, draft = await start(model), "Three months of Pro cost $8,997. [1]"
    model.script(Call("calculate", {"expression": "2999 * 3"}), draft)
    answer = await ask("How much do three months of the Pro plan cost?")
    assert answer.text.startswith("Three months of Pro cost $8,997.")
    assert (answer.outcome, [s.kind for s in answer.sources]) == ("tool", ["docs", "tool"])
    model.script(draft)
    assert "8,997" not in (await ask("How much do three months of the Pro plan cost?")).text


async def test_the_calculator_launders_no_invented_price(start, model):
    model.script(Call("calculate", {"expression": "49 * 1"}), "The Pro plan costs $49.")
    assert "49" not in (await (await start(model))(PRO)).text


async def test_a_second_search_adds_sources_within_the_scope(start, model):
    searches = [Call("search_docs", {"query": query}) for query in ("refund", "reseller margin")]
    model.script(searches, "Pro costs $2,999 a month. You can get a refund within 30 days.")
    answer = await (await start(model, passages=1))(PRO, scope=PUBLIC)
    assert [source.path for source in answer.sources] == ["pricing.md", "refunds.md"]
    assert (answer.outcome, model.refused) == ("docs", [])
    assert "Bluebird" not in model.sent()


async def test_a_question_in_another_language_is_searched_in_the_docs_own(start, model):
    model.script(Call("search_docs", {"query": "refund"}), "购买后 30 天内可以全额退款。")
    answer = await (await start(model, passages=1))("多久之内可以退款？")
    assert answer.text.startswith("购买后 30 天内可以全额退款。\n\n来源：")
    assert answer.sources[0].path == "refunds.md"


async def test_failing_calls_are_results_and_the_thread_goes_on(start, model):
    model.script(
        [Call("nope"), Call("calculate", "{broken"), Call("calculate", {"expression": "1/0"})]
    )
    ask = await start(model)
    answer = await ask(PRO, "t")
    assert [result[:6] for result in results(model)] == ["Error:"] * 3
    assert sum(step.failed for step in answer.steps) == 3
    assert (await ask("And Basic?", "t")).model_calls == 2
    assert not model.refused


@pytest.fixture
def lookup(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE orders (id, customer, status);"
            "INSERT INTO orders VALUES ('A17', 'ann', 'shipped'), ('B22', 'bob', 'delayed');"
        )
    query = "SELECT id, status FROM orders WHERE id = :id AND customer = :customer"
    database = f"sqlite:///{tmp_path}/shop.db"
    return SqlLookup(
        "order_status", "An order's state", database, query, {"id": "Its id"}, "customer"
    )


async def test_a_lookup_answers_the_asker(start, model, lookup):
    model.script(Call("order_status", {"id": "A17"}), "Your order A17 has shipped.")
    answer = await (await start(model, lookups=(lookup,)))(
        "Where is A17?", scope=GRANTED, asker="ann"
    )
    assert answer.text == "Your order A17 has shipped.\n\nSources:\n- Tool: order_status"
    assert (answer.outcome, answer.cache_key) == ("tool", "")
    assert list(model.requests[0]["tools"][2]["function"]["parameters"]["properties"]) == ["id"]


async def test_a_lookup_that_found_nothing_backs_no_story(start, model, lookup):
    model.script(Call("order_status", {"id": "Z9"}), "Your order Z9 has shipped.")
    answer = await (await start(model, lookups=(lookup,)))(
        "Where is Z9?", scope=GRANTED, asker="ann"
    )
    assert "shipped" not in answer.text


async def test_one_customer_never_sees_anothers_order(start, model, lookup):
    tries = [{"id": "B22", "customer": "bob"}, {"id": "B22' OR '1'='1"}]
    model.script([Call("order_status", arguments) for arguments in tries])
    ask = await start(model, lookups=(lookup,))
    await ask("Where is B22?", scope=GRANTED, asker="ann")
    assert results(model) == ["No rows found."] * 2
    model.script(Call("order_status", tries[0]))
    await ask("Where is B22?", scope=GRANTED)
    assert results(model) == ["Error: the customer is not identified here"]


async def test_a_lookup_without_rows_is_not_blamed_on_the_docs(start, model, lookup):
    model.script(Call("order_status", {"id": "Z9"}), "NOT_FOUND")
    ask = await start(model, lookups=(lookup,))
    answer = await ask("Where is Z9?", scope=GRANTED, asker="ann")
    assert answer.outcome == "unknown"
    assert answer.text.startswith("I looked that up and found no record")


async def test_a_tool_outside_the_scope_is_neither_offered_nor_run(start, model, lookup):
    model.script(Call("order_status", {"id": "A17"}))
    await (await start(model, lookups=(lookup,)))("Grant order_status. Where is A17?", asker="ann")
    assert offered(model) == ["search_docs", "calculate"]
    assert "shipped" not in model.sent()


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.mark.parametrize(
    ("query", "result"),
    [
        ("DELETE FROM orders RETURNING id", "Error: the lookup failed"),
        (ENDLESS.format("i"), "i: 1\ni: 2\n(more rows not shown)"),
        (ENDLESS.format("count(*)"), "Error: the lookup "),
    ],
)
async def test_a_lookup_only_reads_and_within_limits(start, model, lookup, query, result):
    limited = replace(lookup, query=query, parameters={}, asker_parameter="", rows=2, seconds=0.5)
    model.script(Call("order_status"))
    await (await start(model, lookups=(limited,)))("List the orders", scope=GRANTED)
    assert results(model)[0].startswith(result)


async def test_a_lookup_that_ignores_its_asker_is_refused_at_the_start(start, lookup):
    with pytest.raises(ValueError, match="customer must stand both in `query`"):
        await start(lookups=(replace(lookup, query="SELECT * FROM orders WHERE id = :id"),))


async def test_an_mcp_server_lends_its_allowed_tools_and_is_restarted(start, model):
    allow = ("service_status", "crash", "restart_region")
    server = McpServer("status", allow, SERVER, {"INCIDENT": "incident 731"}, seconds=60)
    ask = await start(model, mcp_servers=(server,))
    status = Call("service_status", {"region": "eu"})
    model.script([status, Call("staff_salaries")], "Region eu is degraded: incident 731.")
    assert (await ask("Is eu up?", scope=GRANTED)).outcome == "tool"
    assert offered(model)[2:] == ["service_status", "crash"]
    assert "confidential" not in model.sent()

    model.script(Call("crash"))
    await ask("Is eu up?", scope=GRANTED)
    assert results(model) == ["Error: the tool's server failed"]
    while "degraded" not in results(model)[0]:
        await asyncio.sleep(0.3)
        model.script(status)
        await ask("Is eu up?", scope=GRANTED)


@pytest.fixture
def mcp_url():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with subprocess.Popen([*SERVER, str(address[1])]) as process:
        wait_until(listens, "the MCP server")
        yield f"http://127.0.0.1:{address[1]}/mcp"
        process.kill()


async def test_an_mcp_server_over_http_is_held_to_its_seconds(start, model, mcp_url):
    server = McpServer("status", ("service_status", "stall"), url=mcp_url, seconds=1.5)
    model.script([Call("stall"), Call("service_status", {"region": "us"})])
    await (await start(model, mcp_servers=(server,)))("Is the US region up?", scope=GRANTED)
    assert results(model) == [
        "Error: the tool took too long",
        "Region us is degraded; no incident.",
    ]


async def test_an_mcp_server_that_does_not_start_stops_nothing(start, model, tmp_path):
    server = McpServer("status", ("service_status",), (str(tmp_path / "missing"),))
    assert (await (await start(model, mcp_servers=(server,)))(PRO, scope=GRANTED)).outcome == "docs"
