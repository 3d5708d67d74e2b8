"""One `deskhand serve` with PORT set: the API, the insights page and Slack's HTTP events."""

import csv
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.bot.insights.browser import browser_tab
from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.fakes.slack.delivery import signed_headers
from tests.scenarios.harness import Deskhand, free_port

pytestmark = pytest.mark.slow

PRICE = "How much does the Pro plan cost?"
EVENTS = {"Accept": "text/event-stream"}
READER = ("lead", "read-only-token")
TOKENS = {"DESKHAND_API_TOKEN": "the-api-token", "DESKHAND_INSIGHTS_TOKEN": READER[1]}


@pytest.fixture(scope="module")
def slack():
    with FakeSlack() as fake:
        yield fake


@pytest.fixture(scope="module")
def model():
    with FakeOpenAI() as fake:
        yield fake


@pytest.fixture(scope="module")
def bot(tmp_path_factory, slack, model):
    port = free_port()
    slack.use_http(f"http://127.0.0.1:{port}/slack/events")
    settings = {"PORT": port, **TOKENS, **slack.env()}
    config = '[[private]]\npath = "internal"\nchannels = ["C0STAFF"]\nmay_be_empty = true\n'
    with Deskhand(tmp_path_factory.mktemp("http"), model, config=config, **settings) as running:
        yield running


@pytest.fixture
def http(bot, model):
    model.reset()
    url, headers = f"http://127.0.0.1:{bot.env['PORT']}", {"Authorization": "Bearer the-api-token"}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
        yield client


def ask(http, question, **more):
    return http.post("/query", json={"question": question, **more}).raise_for_status().json()


def paths(answer):
    return [source["path"] for source in answer["sources"]]


def exported(http, find):
    text = http.get("/insights.csv", params={"find": find}, auth=READER).content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines(keepends=True)))


def test_slack_asks_over_http_and_only_signed_requests_count(http, slack):
    channel = slack.add_channel()
    slack.say(slack.add_user(), channel, PRICE, mention=True)
    assert "pricing" in slack.wait_posts(channel)[0].text.lower()
    body = b'{"type": "url_verification", "challenge": "abc"}'
    assert "abc" in http.post("/slack/events", content=body, headers=signed_headers(body)).text
    for headers in ({}, signed_headers(body, "another-secret"), signed_headers(body, age=600)):
        assert http.post("/slack/events", content=body, headers=headers).status_code == 401


def test_a_question_a_vote_and_the_figures(http):
    answer = ask(http, PRICE)
    assert answer.keys() == {"id", "outcome", "answer", "sources", "confidence", "model_calls"}
    assert answer["outcome"] == "docs" and paths(answer)
    for helpful in (True, False):
        http.post("/feedback", json={"id": answer["id"], "helpful": helpful}).raise_for_status()
    [row] = exported(http, answer["id"])
    assert (row["helpful_votes"], row["unhelpful_votes"], row["channel"]) == ("0", "1", "api")
    parts = {"index": True, "database": True, "slack": True}
    assert http.get("/readyz").json() == {"ready": True, "parts": parts}
    metrics = http.get("/metrics").text
    assert 'deskhand_answers_total{outcome="docs",platform="api"}' in metrics
    assert 'deskhand_node_seconds_count{node="retrieve"}' in metrics


def test_a_complaint_gets_the_contact_since_there_is_no_button(http):
    ask(http, PRICE, thread="unhappy")
    reply = ask(http, "That is wrong, it did not work", thread="unhappy")["answer"]
    assert "usual support contact" in reply and "Talk to a person" not in reply


def test_without_customer_memory_a_callers_threads_stay_apart(http, model):
    ask(http, PRICE, user="customer-17", thread="first")
    model.reset()
    ask(http, "How do I reset my password?", user="customer-17", thread="second")
    assert model.requests and "we wrote to them here" not in model.sent()


def test_a_stream_gives_the_steps_and_then_only_the_verified_answer(http, model):
    model.always = "Refunds are paid at https://invented.example/refund [1]."
    response = http.post("/query", json={"question": "Can I get a refund?"}, headers=EVENTS)
    assert response.headers["Content-Type"].startswith("text/event-stream")
    *steps, (name, answer) = [event.split("\ndata: ") for event in response.text.split("\n\n")[:-1]]
    assert [json.loads(data)["name"] for _, data in steps][:3] == ["read", "retrieve", "research"]
    assert name == "event: answer" and "billing/refunds.md" in paths(json.loads(answer))
    assert "invented.example" not in response.text


def test_a_caller_who_hangs_up_leaves_a_whole_turn_in_the_thread(http, model):
    model.delay = 0.3
    asked = {"question": "How do I restore a deleted quokka folder?", "thread": "ticket-7"}
    with http.stream("POST", "/query", json=asked, headers=EVENTS) as response:
        assert next(response.iter_lines()) == "event: step"
    assert wait_until(lambda: exported(http, "quokka"), "the turn")[0]["outcome"] == "docs"
    model.reset()
    ask(http, "And how long is a file kept?", thread="ticket-8")
    assert "quokka" not in model.sent()
    ask(http, "And how long is a file kept?", thread="ticket-7")
    assert "quokka" in model.sent()


def test_an_upload_is_searchable_at_once_unless_it_is_private(http, model):
    page = "# Gift cards\n\nA Lanternbox gift card expires after {} months.\n"
    for name, months in {"internal/a.md": 99, "gifts/cards.md": 18}.items():
        response = http.post("/upload", files={"file": (name, page.format(months).encode())})
        assert response.json() == {"path": name, "replaced": False}
    answer = ask(http, "When does a gift card expire?")
    assert paths(answer) == ["gifts/cards.md"] and "18 months" in answer["answer"]
    assert "99 months" not in model.sent()
    http.post("/upload", files={"file": ("gifts/cards.md", page.format(24).encode())})
    assert "24 months" in ask(http, "When does a gift card expire?")["answer"]
    assert http.post("/upload", files={"file": ("../a.md", b"Text.")}).status_code == 400
    assert http.post("/upload", files={"file": ("a.pdf", bytes(52 * 2**20))}).status_code == 413


def test_reindex_reports_what_changed(http, bot):
    bot.write_page("holidays.md", "# Holidays\n\nSupport is closed on 1 January.\n")
    bot.write_page("broken.pdf", "No PDF.")
    report = http.post("/reindex").json()
    assert (report["added"], report["embedded"], report["warnings"]) == (1, 1, [])
    assert [skipped["path"] for skipped in report["skipped"]] == ["broken.pdf"]


async def test_a_browser_opens_the_page_and_finds_a_trace(http, tmp_path):
    id = ask(http, "Where is my <b>wombat</b> invoice?")["id"]
    async with browser_tab(tmp_path) as tab:
        await tab.open(f"http://{':'.join(READER)}@127.0.0.1:{http.base_url.port}/insights")
        await tab.follow("document.forms[0].channel.value = 'api'; document.forms[0].submit()")
        await tab.follow("document.forms[1].find.value = 'wombat'; document.forms[1].submit()")
        assert "HTTP API" in await tab.evaluate("document.querySelector('header p').innerText")
        trace = await tab.evaluate(f"document.querySelector('#a-{id} .trace').innerText")
        assert "<b>wombat</b>" in trace and "retrieve" in trace
        assert tab.seen("Log.entryAdded") == []

        await tab.follow("document.querySelector('#questions a').click()")
        await tab.follow(f"document.querySelector('#a-{id} a[href*=conversation]').click()")
        said = await tab.evaluate("document.getElementById('conversation').innerText")
        assert said.index("Customer") < said.index("<b>wombat</b>") < said.index("Deskhand")

        await tab.follow("document.querySelector('header a').click()")
        for channel in ("api", "dm"):
            choose = f"document.forms[0].channel.value = '{channel}'"
            await tab.follow(f"{choose}; document.forms[0].submit()")
        await tab.back()
        assert "HTTP API" in await tab.evaluate("document.querySelector('header p').innerText")
        assert await tab.evaluate("document.forms[0].channel.value") == "api"


def test_a_report_is_written_while_it_serves(http, bot):
    id = ask(http, PRICE)["id"]
    assert bot.run("report", "--channel", "api", "--out", "r.html").returncode == 0
    assert id in (bot.folder / "r.html").read_text()


def test_ask_and_search_work_while_it_serves(http, bot):
    bot.write_page("parking.md", "# Parking\n\nVisitors park on level three of the garage.\n")
    http.post("/reindex").raise_for_status()
    for command in ("search", "ask"):
        result = bot.run(command, "Where do visitors park?")
        assert result.returncode == 0 and "level three" in result.stdout, result.stderr
    assert not list(bot.folder.rglob("copy-*"))
    assert paths(ask(http, "Where do visitors park?")) == ["parking.md"]


def test_guidance_for_all_applies_and_shows_in_insights_but_never_to_the_caller(http, model, slack):
    admin, channel = slack.add_user(admin=True), slack.add_channel()
    for words in ("Sign as Marzipan", "here: Sign as Nougat"):
        slack.command(admin, channel, f"/deskhand guidance {words}").wait_note()
    asked = {"question": "What does the Pro plan cost a year?"}
    stream = http.post("/query", json=asked, headers=EVENTS).text
    assert ("Marzipan" in model.sent(), "Nougat" in model.sent()) == (True, False)
    assert "event: answer" in stream and "Marzipan" not in stream
    assert "Sign as Marzipan" in http.get("/insights", auth=READER).text


def test_the_schema_and_its_page_know_advice(http):
    reply = http.get("/openapi.json").json()["components"]["schemas"]["Reply"]
    assert "advice" in reply["properties"]["outcome"]["enum"]
    assert "general knowledge" in http.get("/docs").text


def test_at_last_it_stops_and_has_logged_no_token_or_question(http, bot, model):
    model.always = HANG
    with ThreadPoolExecutor() as caller:
        waiting = caller.submit(http.post, "/query", json={"question": "How do I install it?"})
        wait_until(lambda: model.requests, "the model's call")
        bot.process.send_signal(signal.SIGTERM)
        assert (waiting.result().status_code, bot.process.wait(25)) == (503, 0)
    for private in (*TOKENS.values(), "wombat", "quokka", "/insights", "Traceback", '"error"'):
        assert private not in bot.log()
