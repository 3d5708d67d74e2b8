import threading

import pytest

from bot.api import mcp_tool, work
from knowledge.errors import RuleUnmatched
from knowledge.knowledge_base import KnowledgeBase
from knowledge.search.search import NOTHING

VERSION = "2026-07-28"


async def call(client, method="tools/call", **params):
    meta = {"protocolVersion": VERSION, "clientCapabilities": {}}
    params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
    headers = {"MCP-Protocol-Version": VERSION, "Mcp-Method": method, "Mcp-Name": "search_docs"}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return (await client.post("/mcp", json=message, headers=headers)).json()


async def search(client, query="refunds"):
    return (await call(client, name="search_docs", arguments={"query": query}))["result"]


def asks_to_try_again(result):
    return result["isError"] and result["content"][0]["text"].endswith("Try again in a moment.")


@pytest.fixture
async def served(serve, monkeypatch):
    """Its index counts as ready."""
    monkeypatch.setattr(KnowledgeBase, "ready", True)
    return await serve(DESKHAND_MCP="public")


async def test_with_no_index_a_search_fails_and_does_not_claim_that_the_docs_lack_it(serve):
    assert asks_to_try_again(await search((await serve(DESKHAND_MCP="token")).client))


async def test_a_client_can_connect_during_the_start_but_not_search(served, monkeypatch):
    monkeypatch.setattr(work, "_OPENING_SECONDS", 0.05)
    served.desk.taking_work = False
    assert (await call(served.client, "tools/list"))["result"]["tools"]
    assert asks_to_try_again(await search(served.client))


async def test_a_failure_of_the_index_names_no_private_path(served, monkeypatch):
    def fail(*_, **__):
        raise RuleUnmatched(["accounts/acme"])

    monkeypatch.setattr(KnowledgeBase, "search", fail)
    result = await search(served.client)
    assert asks_to_try_again(result) and "acme" not in str(result)


async def test_a_search_that_hangs_times_out(served, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(mcp_tool, "_SEARCH_SECONDS", 0.05)
    monkeypatch.setattr(KnowledgeBase, "search", lambda *_, **__: released.wait(10) and NOTHING)
    result = await search(served.client)
    released.set()
    assert asks_to_try_again(result)


async def test_a_secret_in_a_query_never_reaches_the_embedder(served, monkeypatch):
    asked, key = [], "ghp_" + "a1B2c3" * 6
    monkeypatch.setattr(
        KnowledgeBase, "search", lambda _, text, **__: asked.append(text) or NOTHING
    )
    await search(served.client, f"Why is {key} refused?")
    assert "refused" in asked[0] and key not in asked[0]


async def test_no_subscription_can_hold_a_connection_open(served):
    reply = await call(served.client, "subscriptions/listen", notifications={})
    assert reply["error"]["message"] == "Method not found"
