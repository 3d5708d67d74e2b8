"""The official MCP client, searching the docs of a real `deskhand serve`."""

import asyncio
import re
import socket
from contextlib import ExitStack, asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from bot.api.work import AT_ONCE
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack
from tests.histories import KETTLE, WHISTLES, write_export
from tests.scenarios.harness import Deskhand, free_port
from tests.scenarios.office import (
    REFUND,
    REFUND_ANSWER,
    Customer,
    Office,
    history_section,
    staff_section,
)

pytestmark = pytest.mark.slow

BEARER = {"Authorization": "Bearer the-api-token"}
CUSTOMER = {"Authorization": "Bearer the-mcp-token"}
PRIVATE = """
[[private]]
path = "partners"
channels = ["{partners}"]

[[accounts]]
name = "Acme"
channels = ["{acme}"]
path = "accounts/acme"

[[sources]]
name = "wiki"
kind = "folder"
location = "{wiki}"
channels = ["{partners}"]
"""
SECRETS = {
    "docs/partners/discount.md": ("What is the partner discount code?", "MARIGOLD"),
    "docs/accounts/acme/terms.md": ("What is our contract's refund code?", "FOXGLOVE"),
    "wiki/escalation.md": ("What is the escalation password?", "LARKSPUR"),
}


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    with FakeSlack() as slack:
        staff, partners, acme = (slack.add_channel() for _ in range(3))
        config = [
            staff_section(staff, [slack]),
            PRIVATE.format(partners=partners, acme=acme, wiki=folder / "wiki"),
            history_section(write_export(folder / "export.zip", [KETTLE])),
        ]
        bot = Deskhand(
            folder,
            slack,
            config="\n".join(config),
            PORT=free_port(),
            DESKHAND_MCP="public",
            DESKHAND_API_TOKEN="the-api-token",
            DESKHAND_MCP_TOKEN="the-mcp-token",
            DESKHAND_DOCS_URL="https://help.example.com",
            DESKHAND_LOG_TEXT=True,
        )
        for path, (question, word) in SECRETS.items():
            bot.write_page(f"../{path}", f"# {question}\n\nIt is {word}.\n")
        office = Office(bot, slack, staff)
        office.partners = partners
        with bot:
            yield office
            assert '"level": "error"' not in bot.log()


def address(bot, path="/mcp"):
    return f"http://127.0.0.1:{bot.env['PORT']}{path}"


@asynccontextmanager
async def connected(bot, headers=None, **options):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(address(bot), http_client=http), **options) as client,
    ):
        yield client


def search(bot, query, headers=None):
    async def call():
        async with connected(bot, headers) as client:
            return await client.call_tool("search_docs", {"query": query})

    return asyncio.run(call())


def said(bot, query, headers=None):
    """Returns all that a successful search tells the client."""
    result = search(bot, query, headers)
    assert not result.is_error
    return result.model_dump_json()


def post(bot, headers=None, path="/mcp", **body):
    body = body or {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
    headers = {"Content-Type": "application/json", **(headers or {})}
    return httpx.post(address(bot, path), headers=headers, timeout=60, trust_env=False, **body)


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_a_client_gets_whole_sections_with_their_links(office, mode, version):
    async with connected(office.bot, mode=mode) as client:
        assert client.protocol_version == version
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("search_docs", {"query": REFUND})
    assert (tool.name, tool.input_schema["required"]) == ("search_docs", ["query"])
    assert tool.annotations.read_only_hint and result.structured_content["note"] == ""
    [section] = [s for s in result.structured_content["sections"] if REFUND_ANSWER in s["text"]]
    assert section["url"].startswith("https://help.example.com/billing/refunds")
    assert section["title"] and section["url"] in result.content[0].text


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18"])
def test_an_older_client_is_served_with_no_session_or_redirect(office, version):
    hello = {
        "protocolVersion": version,
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    begun = post(
        office.bot, json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    )
    assert begun.json()["result"]["protocolVersion"] == version
    assert "mcp-session-id" not in begun.headers
    call = {"name": "search_docs", "arguments": {"query": REFUND}}
    message = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}
    assert REFUND_ANSWER in post(office.bot, {"MCP-Protocol-Version": version}, json=message).text
    assert httpx.get(address(office.bot), trust_env=False).status_code == 405


@pytest.mark.parametrize("query", ["How do I bake sourdough bread?", "Who won the World Cup?"])
def test_an_off_topic_query_gets_no_sections(office, query):
    found = search(office.bot, query).structured_content
    assert found == {"note": "The docs have nothing on this.", "sections": []}


@pytest.mark.parametrize("headers", [None, BEARER])
def test_private_pages_and_earlier_threads_are_never_given(office, headers):
    for question, word in SECRETS.values():
        assert word not in said(office.bot, question, headers)
    assert not re.search("(?i)kettle|limescale|maren|past/", said(office.bot, WHISTLES, headers))


def test_chat_does_have_what_is_kept_from_mcp(office):
    for path in ("docs/partners/discount.md", "wiki/escalation.md"):
        question, word = SECRETS[path]
        assert word in Customer(office.staff_chat, office.partners).ask(question).text
    assert "kettle" in Customer(office.staff_chat).ask(WHISTLES).text.lower()


def test_a_saved_answer_is_given_only_if_for_everyone_and_without_its_question(office):
    chat = office.staff_chat
    question = "Do you sell gift vouchers? They are for Wrzesniak."

    def save(answer, button):
        reply = Customer(chat).ask(question)
        opened = chat.pick(office.staff, reply, "Correct this answer")
        opened.wait_form()
        offer = chat.submit(opened, text=answer)
        offer.wait_note()
        return chat.press_on_note(offer, button).wait_note()

    save("Gift vouchers are free for you, with code CLOVER.", "Save for this channel")
    save("We sell gift vouchers at https://shop.example.com/gifts.", "Save for everyone")
    wait_until(lambda: "shop.example.com/gifts" in said(office.bot, question), "the saved answer")
    assert not re.search("(?i)CLOVER|Wrzesniak|Do you sell|slack", said(office.bot, question))
    first = search(office.bot, question).structured_content["sections"][0]
    assert (first["kind"], first["title"], first["url"]) == ("learned", "Staff answer", None)


def test_a_saved_yes_is_given_only_for_what_it_answers(office):
    chat, question = office.staff_chat, "Can I pay by bank transfer?"
    reply = chat.say(office.staff, chat.add_channel(), "Yes, if you pay for a year up front.")
    opened = chat.pick(office.staff, reply, "Save as answer")
    chat.submit(opened, question=question, audience="everyone").wait_note()
    wait_until(lambda: "year up front" in said(office.bot, question), "the saved answer")
    for other in ("Can I pay by cheque?", "Can I pay by PayPal on Pro?", "Can I pay for a year?"):
        assert "year up front" not in said(office.bot, other)


def test_a_notice_is_not_given_and_a_pause_stops_searches(office):
    def command(line):
        office.command(office.staff_chat, office.staff_channel, f"/deskhand {line}")

    command("notice 1h Refunds are delayed this week")
    assert "delayed" not in said(office.bot, REFUND)
    command("notice clear")
    command("pause all")
    paused = search(office.bot, REFUND)
    command("resume all")
    assert paused.is_error and REFUND_ANSWER in said(office.bot, REFUND)


def test_a_page_that_is_made_private_is_gone_from_the_next_search(office):
    file, question = office.bot.folder / "deskhand.toml", "How do I install it on Linux?"
    assert "install.md" in said(office.bot, question)
    file.write_text(f"{file.read_text()}\n[[private]]\npath = 'install.md'\n")
    assert "install.md" not in said(office.bot, question)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_wrong_call_is_explained_and_no_query_is_kept(office, mode):
    async with connected(office.bot, mode=mode) as client:
        for arguments in (None, {"query": " "}, {"query": 7}, {"query": "zqtrace " * 4000}):
            result = await client.call_tool("search_docs", arguments)
            assert result.is_error and "30,000 characters" in result.content[0].text
        with pytest.raises(MCPError, match="only tool"):
            await client.call_tool("zqtrace", {"query": "zqtrace"})
        for query in ("Can zqtrace get a refund?", "zqtrace " * 3750, "退款 \0 🙂", "?"):
            assert not (await client.call_tool("search_docs", {"query": query})).is_error
    files = [office.bot.folder / "serve.log", *office.bot.data.glob("*.sqlite*")]
    assert [file for file in files if b"zqtrace" in file.read_bytes()] == []


def test_a_body_that_is_too_large_or_malformed_is_refused(office):
    large = b" " * (2**20 + 1)
    for body, status in ((large, 413), (iter([large]), 413), (b"{", 400), (b"[]", 400)):
        assert post(office.bot, content=body).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "help.example.com"}, 200),
        ({"Host": "help.example.com", "Origin": "https://help.example.com"}, 200),
        ({"Origin": "http://localhost:6274"}, 200),
        ({"Origin": "vscode-file://vscode-app"}, 200),
        ({"Host": "rebound.example:8080", "Origin": "http://rebound.example:8080"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost.other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_proxy_is_served_and_another_website_is_not(office, headers, status):
    assert post(office.bot, headers).status_code == status


def test_anonymous_callers_at_their_limit_leave_room_for_chat_and_token_holders(office):
    bot = office.bot
    unfinished = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
    with ExitStack() as callers:
        for _ in range(AT_ONCE):
            caller = socket.create_connection(("127.0.0.1", int(bot.env["PORT"])))
            callers.enter_context(caller).sendall(unfinished)
        wait_until(lambda: post(bot).status_code == 429, "the limit")
        assert post(bot, CUSTOMER).status_code == 429  # Customers can't use up the API's room.
        assert REFUND_ANSWER in said(bot, REFUND, BEARER)
        assert REFUND_ANSWER in post(bot, BEARER, "/query", json={"question": REFUND}).text
        assert REFUND_ANSWER in Customer(office.staff_chat).ask(REFUND).text
    wait_until(lambda: post(bot).status_code == 200, "room again")


async def test_a_question_is_answered_ahead_of_a_queue_of_searches(office):
    async with connected(office.bot) as client:
        calls = (client.call_tool("search_docs", {"query": f"{REFUND} {n}"}) for n in range(80))
        searches = [asyncio.create_task(call) for call in calls]
        await asyncio.wait(searches, return_when=asyncio.FIRST_COMPLETED)
        reply = await asyncio.to_thread(Customer(office.staff_chat).ask, REFUND)
        assert REFUND_ANSWER in reply.text and not all(each.done() for each in searches)
        assert not any(result.is_error for result in await asyncio.gather(*searches))


def test_token_mode_takes_the_api_token_alone(tmp_path):
    tokens = {"DESKHAND_API_TOKEN": "the-api-token", "DESKHAND_INSIGHTS_TOKEN": "reader"}
    with Deskhand(tmp_path, PORT=free_port(), DESKHAND_MCP="token", **tokens) as bot:
        assert REFUND_ANSWER in said(bot, REFUND, BEARER)
        for headers in (None, {"Authorization": "Bearer reader"}):
            assert post(bot, headers).status_code == 401


def test_the_mcp_token_opens_mcp_and_no_other_route(tmp_path):
    tokens = {
        "DESKHAND_MCP_TOKEN": "the-mcp-token",
        "DESKHAND_API_TOKEN": "the-api-token",
        "DESKHAND_INSIGHTS_TOKEN": "reader",
    }
    with Deskhand(tmp_path, PORT=free_port(), DESKHAND_MCP="token", **tokens) as bot:
        for headers in (CUSTOMER, BEARER):
            assert REFUND_ANSWER in said(bot, REFUND, headers)
        for headers in (None, {"Authorization": "Bearer reader"}):
            refused = post(bot, headers)
            assert refused.status_code == 401 and "DESKHAND_MCP_TOKEN" in refused.text
        with httpx.Client(base_url=address(bot, ""), headers=CUSTOMER, trust_env=False) as http:
            statuses = {
                (method, path): http.request(method, re.sub(r"{.*?}", "x", path)).status_code
                for path, methods in http.get("/openapi.json").json()["paths"].items()
                for method, operation in methods.items()
                if "security" in operation
            }
    assert {("post", "/query"), ("post", "/upload"), ("get", "/insights")} <= statuses.keys()
    assert set(statuses.values()) == {401}


def test_the_mcp_token_needs_no_api_token(tmp_path):
    settings = {"DESKHAND_MCP": "token", "DESKHAND_MCP_TOKEN": "the-mcp-token"}
    with Deskhand(tmp_path, PORT=free_port(), **settings) as bot:
        assert REFUND_ANSWER in said(bot, REFUND, CUSTOMER)
        assert post(bot).status_code == 401
        assert post(bot, CUSTOMER, "/query").status_code == 404


def test_public_mode_needs_no_token_and_opens_no_other_route(tmp_path):
    with Deskhand(tmp_path, PORT=free_port(), DESKHAND_MCP="public") as bot:
        assert REFUND_ANSWER in said(bot, REFUND)
        for path in ("/query", "/upload", "/reindex", "/feedback"):
            assert post(bot, path=path).status_code == 404
        assert bot.terminate() == 0


def test_it_is_off_by_default_and_its_sdk_is_not_loaded(tmp_path):
    settings = {"DESKHAND_API_TOKEN": "the-api-token", "PYTHONPROFILEIMPORTTIME": 1}
    with Deskhand(tmp_path, PORT=free_port(), **settings) as bot:
        assert post(bot, BEARER).status_code == 404
        imported = set(re.findall(r"(?m)\| +(\w+)$", bot.log()))
    assert "fastapi" in imported and not imported & {"mcp", "mcp_types"}


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"DESKHAND_MCP": "public"}, "needs PORT"),
        ({"DESKHAND_MCP": "token", "PORT": 8080}, "needs DESKHAND_MCP_TOKEN"),
        ({"DESKHAND_MCP_TOKEN": "same", "DESKHAND_API_TOKEN": "same"}, "as DESKHAND_API_TOKEN"),
        ({"DESKHAND_MCP_TOKEN": "same", "DESKHAND_INSIGHTS_TOKEN": "same"}, "as DESKHAND_INSIGHTS"),
        ({"DESKHAND_MCP": "on"}, "'off', 'token' or 'public'"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(tmp_path, settings, remedy):
    result = Deskhand(tmp_path, **settings).run("serve")
    assert result.returncode == 2 and remedy in result.stderr
