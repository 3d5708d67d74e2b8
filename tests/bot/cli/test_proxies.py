"""Every client goes through the proxy that the environment or `.env` names, and trusts it."""

import json
import os
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from aiohttp import web

from agent.config import AgentConfig, WebConfig
from agent.health import check_web
from bot.app import App
from bot.desk.actions.calls import call
from bot.settings.fields import SettingsError
from knowledge.config import QdrantServer
from knowledge.encoders.remote import RemoteEmbedder
from knowledge.http_clients import proxy_for
from knowledge.stores.server import connect
from tests.agent.tools.test_tools import mcp_url  # noqa: F401 - a fixture
from tests.bot.cli.conftest import write
from tests.bot.desk.actions.test_calls import PROPOSAL, action_at
from tests.fakes.actions import FakeActions
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import LoopbackServer, wait_until
from tests.fakes.openai import FakeOpenAI
from tests.fakes.proxy import FakeProxy, over_tls
from tests.fakes.search import SERPER_KEY, FakeSearch
from tests.fakes.slack import FakeSlack
from tests.fakes.tickets import FakeTickets
from tests.knowledge.encoders.test_encoders import Embeddings
from tests.scenarios.harness import Deskhand

PAGE = ("Help", "https://example.com/help", "Some help.")


@pytest.fixture(autouse=True)
def no_outside_proxy(workplace):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            del os.environ[name]


@pytest.fixture
def proxy(tmp_path):
    """It is named only in `.env`."""
    with FakeProxy(tmp_path) as proxy:
        write(".env", "".join(f"{name}='{value}'\n" for name, value in proxy.env().items()))
        yield proxy


@pytest.mark.slow
def test_platforms_the_model_and_tickets_work_through_it(proxy, tmp_path, mcp_url):  # noqa: F811
    kinds = (FakeSlack, FakeDiscord, FakeOpenAI, FakeSearch, FakeTickets)
    with ExitStack() as stack:
        slack, _, _, search, tickets = fakes = [stack.enter_context(kind()) for kind in kinds]
        search.add(*PAGE)
        secure = {name: over_tls(value) for fake in fakes for name, value in fake.env().items()}
        config = f"""
            staff.channel = '{slack.add_channel()}'
            handoff.webhook = '${{TICKET_WEBHOOK}}'
            [[mcp_servers]]
            name = 'status'
            url = '{over_tls(mcp_url)}'
            allow = ['service_status']
            channels = ['{slack.add_channel()}']
        """
        bot = Deskhand(tmp_path, *fakes, config=config, **secure)
        checks = json.loads(bot.run("doctor", "--json").stdout)["checks"]
        assert [check for check in checks if not check["ok"]] == []
        tried = {"Slack events", "Discord intents", "Model", "Web search", "MCP server status"}
        assert tried <= {check["subject"] for check in checks}
        with bot:
            user = slack.add_user()
            slack.say(user, slack.dm(user), "I want to talk to a person")
            assert wait_until(lambda: tickets.tickets, "a ticket")[0]["user"] == user
        assert "proxy-password" not in bot.log()


@pytest.mark.parametrize("name", ["duckduckgo", "searxng", "serper"])
async def test_each_search_engine_is_asked_through_it(proxy, monkeypatch, name):
    App.load()
    with FakeSearch() as search:
        search.add(*PAGE)
        if name == "duckduckgo":  # The others' client loaded its certificates at import.
            search.url = over_tls(search.url)
        search.stand_in(monkeypatch)
        finding = await check_web(AgentConfig(web=WebConfig(name, search.url, SERPER_KEY)))
    assert finding.ok and set(proxy.ports) == {search.port}


def test_embeddings_and_qdrant_are_reached_through_it(proxy):
    class Qdrant(LoopbackServer):
        service = "qdrant"

        def add_routes(self, app):
            app.router.add_get("/", self.version)

        async def version(self, _):
            return web.json_response({"title": "qdrant", "version": "1.19.0"})

    App.load()
    with Embeddings() as embeddings, Qdrant() as qdrant:
        embedder = RemoteEmbedder(f"{over_tls(embeddings.url)}/v1", "", "words")
        assert embedder.passages(["One text."]).shape == (1, 64)
        with closing(connect(QdrantServer(over_tls(qdrant.url), collection="docs"))) as client:
            assert client.info().version == "1.19.0"


async def test_an_action_goes_through_it_unless_exempt_and_a_refusal_sent_nothing(proxy):
    App.load()
    with FakeActions() as service:
        action = action_at(service)
        assert (await call(action, PROPOSAL, "", None)).kind == "done"
        os.environ["HTTPS_PROXY"] = os.environ["https_proxy"] = f"127.0.0.1:{proxy.port}"
        refused = await call(replace(action, url=over_tls(action.url)), PROPOSAL, "", None)
        os.environ["NO_PROXY"] = "127.0.0.1"
        assert (await call(action, PROPOSAL, "", None)).kind == "done"
    assert (refused.kind, len(service.calls), proxy.ports) == ("not sent", 2, [service.port])


@pytest.mark.parametrize(
    ("no_proxy", "exempt", "other"),
    [
        ("a.example, b.example", "https://docs.b.example/", "https://notb.example/"),
        ("*.b.example", "wss://docs.b.example/", "wss://a.example/"),
        ("10.0.0.0/8", "https://10.1.2.3/", "https://11.1.2.3/"),
        ("b.example:8443", "https://b.example:8443/", "https://b.example/"),
        ("::1", "https://[::1]:6333/", "https://[::2]/"),
    ],
)
def test_no_proxy_takes_its_usual_forms(no_proxy, exempt, other):
    write(".env", f"HTTPS_PROXY=proxy.example:3128\nNO_PROXY='{no_proxy}'")
    App.load()
    assert (proxy_for(exempt), proxy_for(other)) == (None, "http://proxy.example:3128")


def test_the_environment_wins_in_either_spelling_unless_it_is_empty():
    write(".env", "https_proxy=http://file.example\nHTTP_PROXY=http://file.example")
    os.environ.update(HTTPS_PROXY="http://real.example", http_proxy="", SSL_CERT_FILE="")
    App.load()
    assert proxy_for("https://a.example") == "http://real.example"
    assert proxy_for("http://a.example") == "http://file.example"
    assert "SSL_CERT_FILE" not in os.environ


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HTTPS_PROXY", "socks5://ann:hunter2@127.0.0.1:1080"),
        ("HTTP_PROXY", "http://ann:hunter2@127.0.0.1:port"),
        ("SSL_CERT_FILE", "missing.pem"),
        ("SSL_CERT_FILE", ".env"),
    ],
)
def test_a_setting_that_cannot_work_is_named(name, value):
    write(".env", f"{name}={value}")
    with pytest.raises(SettingsError, match=name) as error:
        App.load()
    assert "hunter2" not in str(error.value)


def test_another_programs_name_for_the_models_address_sends_nothing_to_openai():
    os.environ.update(OPENAI_API_KEY="key", OPENAI_API_BASE="http://127.0.0.1:1/v1")
    with pytest.raises(SettingsError, match="Rename it to OPENAI_BASE_URL"):
        App.load()
