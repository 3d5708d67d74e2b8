import json
import os
import sqlite3
from contextlib import closing

import pytest

from bot.app import App
from tests.agent.tools.test_tools import SERVER
from tests.bot.cli.conftest import write
from tests.fakes.discord import FakeDiscord
from tests.fakes.openai import FakeOpenAI
from tests.fakes.search import FakeSearch
from tests.fakes.slack import FakeSlack
from tests.fakes.trackers import FAKE_TRACKERS
from tests.knowledge.encoders.test_encoders import Embeddings


def lines(result, ok):
    return {c["subject"]: c["detail"] for c in result.json["checks"] if c["ok"] == ok}


def test_a_sound_set_up_passes_and_each_fault_gets_its_line(deskhand, docs):
    with FakeOpenAI() as model, FakeSearch() as web, FakeSlack() as slack, FakeDiscord() as discord:
        web.add("Help", "https://example.com/help", "Some help.")
        os.environ.update(model.env() | web.env() | slack.env() | discord.env())
        write("deskhand.toml", f"staff.channel = '{slack.add_channel()}'")
        deskhand("index")
        passed = lines(deskhand("doctor", "--json"), ok=True)
        assert passed.keys() >= {"Docs", "Index", "Model", "Web search", "Slack staff channel"}
        assert "Discord intents" in passed and "passages" in passed["Index"]

        web.status = 500
        os.environ.update(OPENAI_API_KEY="wrong-key", DISCORD_TOKEN="wrong-key", DESKHAND_DOC="x")
        write("deskhand.toml", "[[private]]\npath = 'bill'\n[[private]]\npath = 'Billing'")
        result = deskhand("doctor", "--json", status=1)
    failed = lines(result, ok=False)
    assert failed.keys() == {"Settings", "Private paths", "Model", "Web search", "Discord token"}
    assert "OPENAI_API_KEY" in failed["Model"] and failed["Private paths"].startswith("bill ")
    assert "wrong-key" not in result.out + result.err


@pytest.mark.parametrize("kind", FAKE_TRACKERS)
def test_a_tracker_is_checked_and_nothing_is_filed(deskhand, docs, kind):
    with FAKE_TRACKERS[kind]() as tracker:
        write("deskhand.toml", "staff.channel = 'C1'\n" + tracker.toml())
        assert kind in map(str.lower, lines(deskhand("doctor", "--json", status=1), ok=True))
        tracker.token = "another"
        assert kind in map(str.lower, lines(deskhand("doctor", "--json", status=1), ok=False))
        assert tracker.issues == []


def test_it_works_while_the_index_is_held(deskhand, docs):
    app = App.load()
    with app.serve_lock(), app.open_records() as records, app.open_knowledge(records):
        assert "ok   Index: In use by a running deskhand" in deskhand("doctor").out


def test_one_failure_hides_no_other_check(deskhand):
    os.environ["SLACK_APP_TOKEN"] = "xapp-1"
    result = deskhand("doctor", "--json", status=1)
    assert lines(result, ok=False).keys() == {"Docs", "Index", "Platforms"}
    assert lines(result, ok=True).keys() == {"Settings", "Database", "Model", "Web search"}


def test_a_token_that_init_left_blank_is_named(deskhand, docs):
    deskhand("init", "--docs", docs, "--platform", "discord")
    failed = lines(deskhand("doctor", "--json", status=1), ok=False)
    assert failed.keys() == {"Platforms"} and "DISCORD_TOKEN" in failed["Platforms"]


def test_the_search_models_are_checked_before_there_is_an_index(deskhand, docs):
    write("in-the-way", "")
    os.environ["DESKHAND_MODELS_DIR"] = "in-the-way/models"
    failed = lines(deskhand("doctor", "--json", status=1), ok=False)
    assert failed.keys() == {"Index"} and "Can't prepare the model" in failed["Index"]


def lookup(name, query):
    return f"""[[lookups]]
name = "{name}"
description = "An order."
database = "sqlite:///shop.db"
query = "{query}"
asker_parameter = "customer"
"""


def test_lookups_are_run_and_need_a_model_that_takes_tools(deskhand):
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE orders (id, customer)")
    sound = lookup("sound", "SELECT id FROM orders WHERE customer = :customer")
    write("deskhand.toml", sound + lookup("typo", "SELECT id FROM order_ WHERE id = :customer"))
    with FakeOpenAI() as model:
        os.environ.update(model.env())
        model.accepts_tools = False
        result = deskhand("doctor", "--json", status=1)
    failed = lines(result, ok=False)
    assert "Lookup sound" in lines(result, ok=True) and "no such table" in failed["Lookup typo"]
    assert "refuses the tools" in failed["Model"]


@pytest.mark.slow
def test_mcp_servers_are_started_and_their_tools_offered_to_the_model(deskhand):
    servers = {
        "sound": (SERVER, "service_status"),
        "writes": (SERVER, "restart_region"),
        "absent": (["./no-such-program"], "service_status"),
    }
    entries = (
        f"[[mcp_servers]]\nname = '{name}'\ncommand = {json.dumps(command)}\nallow = ['{tool}']\n"
        for name, (command, tool) in servers.items()
    )
    write("deskhand.toml", "".join(entries))
    with FakeOpenAI() as model:
        os.environ.update(model.env())
        result = deskhand("doctor", "--json", status=1)
    assert lines(result, ok=True)["MCP server sound"] == "It offers service_status."
    failed = lines(result, ok=False)
    assert "restart_region" in failed["MCP server writes"]
    assert "FileNotFoundError" in failed["MCP server absent"]
    assert "service_status" in model.sent()


def test_the_embeddings_endpoint_is_tried(deskhand):
    with Embeddings() as endpoint:
        os.environ.update(DESKHAND_EMBEDDINGS_URL=f"{endpoint.url}/v1", DESKHAND_EMBEDDER="words")
        assert "64 numbers" in lines(deskhand("doctor", "--json", status=1), ok=True)["Embeddings"]
        endpoint.status = 401
        assert "401" in lines(deskhand("doctor", "--json", status=1), ok=False)["Embeddings"]


def test_search_over_mcp_is_listed_with_who_may_use_it(deskhand, docs):
    os.environ.update(DESKHAND_MCP="token", PORT="8080")
    failed = lines(deskhand("doctor", "--json", status=1), ok=False)
    assert "needs DESKHAND_MCP_TOKEN" in failed["Search over MCP"]
    os.environ.update(DESKHAND_MCP_TOKEN="the-mcp-token")
    passed = lines(deskhand("doctor", "--json"), ok=True)
    assert "holders of DESKHAND_MCP_TOKEN." in passed["Search over MCP"]
    os.environ.update(DESKHAND_MCP="public")
    assert "for anyone" in lines(deskhand("doctor", "--json"), ok=True)["Search over MCP"]
