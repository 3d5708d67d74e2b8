"""`eval` of a history."""

import asyncio
import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from html import escape
from pathlib import Path

import pytest

from bot.app import App
from bot.desk.guidance.rules import add_rule
from bot.records.tables import SavedAnswer
from tests.bot.cli.conftest import ROOT, mode, write
from tests.bot.insights.browser import browser_tab
from tests.fakes.actions import FakeActions
from tests.fakes.discord import FakeDiscord
from tests.fakes.github import FakeGitHub
from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, Call, FakeOpenAI, text_of
from tests.fakes.search import FakeSearch
from tests.fakes.slack import FakeSlack
from tests.fakes.tickets import FakeTickets

PAGE = Path("deskhand-rehearsal.html")
DAY = 86_400
JANUARY = 1_767_261_600
PRICE = "How much does the Pro plan cost?"
REFUND = "Can I get a refund?"
CHARITY = "Do you have a discount for charities?"
PERSON = "I want to talk to a human please"
INVOICE = "Where can I find my invoices?"
MARKUP = "<img src=x onerror=alert(1)> [press](javascript:alert(1))"
THREADS = [
    (PRICE, "It is 2999 cents a month."),
    (REFUND, "We never refund."),
    (CHARITY, "Yes, send us your registration number."),
    (PERSON, "Here I am."),
    (INVOICE, None),
]


def export(threads=THREADS, days_apart=1):
    """Each thread has a customer of its own, and one is opened by staff."""
    users = [{"id": "USTAFF", "name": "sam", "real_name": "Sam Keeper", "is_admin": True}]
    messages = []
    for number, (question, answer) in enumerate([*threads, ("Maintenance tonight!", "Noted.")]):
        customer, ts = f"UCUSTOMER{number}", JANUARY + int(number * days_apart * DAY)
        users.append({"id": customer, "name": f"customer{number}"})
        asker, helper = (customer, "USTAFF") if number < len(threads) else ("USTAFF", customer)
        root = {"type": "message", "thread_ts": f"{ts}.000100"}
        messages.append(
            {**root, "ts": f"{ts}.000100", "user": asker, "text": escape(question, False)}
        )
        if answer:
            messages.append(
                {**root, "ts": f"{ts + 5}.000100", "user": helper, "text": escape(answer, False)}
            )
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("users.json", json.dumps(users))
        archive.writestr("channels.json", json.dumps([{"id": "C0HELP", "name": "help"}]))
        archive.writestr("help/2026-01-01.json", json.dumps(messages))


@pytest.fixture
def rehearse(deskhand, docs):
    """Gives the summary, and the rows by their questions."""
    export()

    def call(*options, history="export.zip", status=0):
        summary = deskhand("eval", history, "--out", "rows", "--json", *options, status=status).json
        rows = map(json.loads, Path("rows").read_text().splitlines())
        return summary, {row["question"]: row for row in rows}

    return call


@pytest.fixture
def model():
    with FakeOpenAI() as fake:
        os.environ.update(fake.env())
        fake.always = as_a_grader
        yield fake


def is_grading(body):
    return "GRADE:" in text_of(body["messages"][0])


def as_a_grader(body):
    if not is_grading(body):
        return "NOT_FOUND" if "charit" in text_of(body["messages"][-1]) else None
    objects = "never refund" in text_of(body["messages"][1])
    return f"REASON: Because {MARKUP}\nGRADE: {'contradicts' if objects else 'agrees'}"


def stored():
    with closing(sqlite3.connect(".deskhand/records.sqlite")) as records:
        return list(records.iterdump())


@pytest.mark.slow
def test_with_no_model_it_shows_outcomes_and_what_a_change_of_docs_did(rehearse, docs):
    summary, rows = rehearse()
    assert {question: row["outcome"] for question, row in rows.items()} == {
        PRICE: "docs",
        REFUND: "docs",
        CHARITY: "unknown",
        PERSON: "handoff",
        INVOICE: "docs",
    }
    assert (summary["grades"], summary["resolved"], summary["compared"]) == (None, None, 0)
    assert summary["answered"]["share"] == 0.6 and summary["questions_a_month"] == 30.4
    assert summary["subjects"] == [[rows[CHARITY]["id"]]]
    assert "there are no grades" in PAGE.read_text() and "We never refund." in PAGE.read_text()
    assert mode(PAGE) == 0o600 and not Path(".deskhand").exists()

    write(docs / "charities.md", "# Charities\n\nCharities get a discount of 40 percent.")
    (docs / "billing/invoices.md").unlink()
    summary, rows = rehearse()
    assert (rows[CHARITY]["change"], rows[INVOICE]["change"]) == ("mended", "broke")
    assert (summary["compared"], summary["mended"], summary["broke"]) == (5, 1, 1)
    assert "1 mended, 1 broke" in PAGE.read_text()


@pytest.mark.slow
def test_a_model_grades_what_code_cannot_and_no_reply_twice(rehearse, model):
    os.environ.update(DESKHAND_INPUT_PRICE="2", DESKHAND_DAILY_TOKENS="1")
    summary, rows = rehearse()
    assert {question: row["grade"] for question, row in rows.items()} == {
        PRICE: "agrees",
        REFUND: "contradicts",
        CHARITY: "nothing",
        PERSON: "handed_off",
        INVOICE: "no_reference",
    }
    assert (summary["resolved"]["count"], summary["resolved"]["of"]) == (1, 4)
    assert sum(map(is_grading, model.requests)) == 2
    assert summary["model_calls"] == len(model.requests)
    answering = [body for body in model.requests if not is_grading(body)]
    read = sum(sum(len(text_of(m)) for m in body["messages"]) // 4 + 1 for body in answering)
    a_month = summary["cost_a_month"]["money"]
    assert a_month == pytest.approx(read / 5 * 30.44 * 2 / 1e6, rel=0.01)
    page = PAGE.read_text()
    assert page.index('id="contradicts"') < page.index('id="agrees"')

    model.requests.clear()
    assert rehearse()[0]["grades"] == summary["grades"]
    assert model.requests and not any(map(is_grading, model.requests))


@pytest.mark.slow
def test_a_weak_graders_reply_is_shown_as_no_grade(rehearse, model):
    model.always = lambda body: "Looks good to me!" if is_grading(body) else as_a_grader(body)
    summary, rows = rehearse()
    assert rows[PRICE]["grade"] == "ungraded" and summary["resolved"] is None
    assert "Not graded" in PAGE.read_text()
    del os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
    assert rehearse()[0]["compared"] == 0


@pytest.mark.slow
def test_it_says_the_cost_and_asks_at_a_terminal(deskhand, docs, model, monkeypatch):
    export()
    os.environ["DESKHAND_INPUT_PRICE"] = "2"
    terminal = type("Terminal", (), {"isatty": lambda _: True, "readline": lambda _: "\n"})
    monkeypatch.setattr("bot.cli.rehearse.sys", type("sys", (), {"stdin": terminal()}))
    refused = deskhand("eval", "export.zip", status=1).err
    assert "calls and" in refused and "at your prices" in refused and "Go on?" in refused
    assert not model.requests and not PAGE.exists()
    assert "Resolved: 25% (1 of 4; 5% to 70%)" in deskhand("eval", "export.zip", "--yes").out


@pytest.mark.slow
def test_a_failed_call_is_no_grade_and_the_next_run_does_only_what_is_left(
    rehearse, deskhand, model
):
    model.always = 500
    assert "status 500" in deskhand("eval", "export.zip", "--until", "2026-01-02", status=1).err
    assert not PAGE.exists()

    def failing(body):
        asked = text_of(body["messages"][-1])
        return 400 if (PRICE if is_grading(body) else REFUND) in asked else as_a_grader(body)

    model.always = failing
    failure, rows = rehearse(status=1)
    assert "3 of 5 questions are done" in failure["error"] and not rows.keys() & {PRICE, REFUND}
    assert "lacks 2 questions" in PAGE.read_text()

    model.reset()
    model.always = as_a_grader
    summary, rows = rehearse()
    assert (rows[PRICE]["grade"], rows[REFUND]["grade"]) == ("agrees", "contradicts")
    answering = [text_of(b["messages"][-1]) for b in model.requests if not is_grading(b)]
    assert answering and all(REFUND in asked for asked in answering)
    assert summary["compared"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_is_resumed(rehearse, model, how):
    model.always = lambda body: HANG if is_grading(body) else as_a_grader(body)
    command = [sys.executable, "-c", "from bot.cli.main import main; main()", "eval", "export.zip"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: sum(map(is_grading, model.requests)) == 2, "the grader", 120)
        process.send_signal(how)
        said = process.communicate(timeout=60)[1]
    assert "Traceback" not in said and (how == signal.SIGKILL or "same command again" in said)
    model.reset()
    model.always = as_a_grader
    assert rehearse()[1][PRICE]["grade"] == "agrees"
    answering = [text_of(b["messages"][-1]) for b in model.requests if not is_grading(b)]
    assert not any(PRICE in asked or REFUND in asked for asked in answering)
    assert not Path("deskhand-rehearsal.state/scratch").exists()


@pytest.mark.slow
def test_a_question_sees_only_older_threads_and_none_if_told(rehearse, model):
    asked = "The tray icon turns purple after the laptop wakes up, what can I do? ({})"
    cures = ["Toggle the marmot switch.", "Reseat the walrus cable.", "Rinse the heron filter."]
    export([(asked.format(f"case {n}"), cure) for n, cure in enumerate(cures)])

    def seen(number):
        bodies = [json.dumps(b) for b in model.requests if not is_grading(b)]
        own = [body for body in bodies if f"Question: {asked.format(f'case {number}')}" in body]
        assert own
        return [cure for cure in cures if any(cure in body for body in own)]

    rehearse()
    assert [seen(number) for number in range(3)] == [[], cures[:1], cures[:2]]
    model.requests.clear()
    rehearse("--no-threads")
    assert [seen(number) for number in range(3)] == [[], [], []]


@pytest.mark.slow
def test_one_questions_outage_does_not_draw_in_the_others(rehearse):
    write("deskhand.toml", "[staff]\nchannel = 'C0STAFF'")
    vague = "Is the purple dashboard widget supposed to be blank?"
    outage = "Your service is down! The purple dashboard widget is blank for all of us."
    export([*((f"{vague} ({n})", "Yes.") for n in range(6)), (outage, "Sorry.")], 0.001)
    rows = rehearse()[1]
    assert "outage" in rows.pop(outage)["reason"]
    assert {row["outcome"] for row in rows.values()} == {"unknown"}


@pytest.mark.slow
def test_a_channel_that_is_read_unasked_is_played_so(rehearse):
    write("deskhand.toml", "default_mode = 'auto'")
    export([(PRICE, "2999."), ("Good morning everyone!", "Morning.")])
    rows = rehearse()[1]
    assert rows[PRICE]["outcome"] == "docs" and rows["Good morning everyone!"]["outcome"] == "none"


@pytest.mark.slow
def test_it_has_the_real_knowledge_and_leaves_no_trace_while_the_index_is_in_use(
    rehearse, deskhand, model
):
    with FakeSearch() as search, FakeTickets() as tickets, FakeActions() as actions:
        os.environ.update(search.env() | tickets.env() | actions.env())
        write(
            "deskhand.toml",
            "[staff]\nchannel = 'C0STAFF'\n[handoff]\nwebhook = '${TICKET_WEBHOOK}'\n"
            "[[actions]]\nname = 'refund'\ndescription = 'Refund'\nurl = '${ACTION_URL}'\n"
            "[[lookups]]\nname = 'orders'\ndescription = 'Orders'\npublic = true\n"
            "database = 'sqlite://'\nquery = 'select 1'",
        )
        general = "What is the difference between TCP and UDP?"
        export([*THREADS, (general, "One is reliable.")])
        deskhand("index")
        deskhand("forget", "UCUSTOMER0")
        app = App.load()
        with app.open_records() as records, records.transaction() as session:
            add_rule(session, "Always mention the lighthouse.", "C0HELP")
            session.add(SavedAnswer(question="Hats?", answer="No hats.", audience="", saved_by=""))

        def reply(body):
            asked = text_of(body["messages"][-1])
            if "tools" in body and REFUND in asked:
                return Call("refund")
            return "NOT_FOUND general" if general in asked else as_a_grader(body)

        model.always = reply
        with app.open_records() as records, app.open_knowledge(records):
            before = stored(), sorted(Path(".deskhand").rglob("*"))
            rows = rehearse()[1]
            assert (stored(), sorted(Path(".deskhand").rglob("*"))) == before
        assert PRICE not in rows and PRICE not in PAGE.read_text() + model.sent()
        assert rows[REFUND]["grade"] == rows[PERSON]["grade"] == "handed_off"
        assert "lighthouse" in model.sent() and "No hats." in model.sent()
        assert '"orders"' not in model.sent() and not model.summaries
        assert not (search.queries or actions.calls or tickets.tickets)
        rehearse("--web")
        assert search.queries


@pytest.mark.slow
def test_records_on_postgres_are_honoured(rehearse, deskhand, postgres):
    os.environ["DATABASE_URL"] = postgres.new_database()
    deskhand("forget", "UCUSTOMER0")
    assert rehearse()[1].keys() == {REFUND, CHARITY, PERSON, INVOICE}


@pytest.mark.slow
def test_a_sample_keeps_its_threads_as_the_history_grows(rehearse):
    threads = [(f"{PRICE} ({number})", "2999.") for number in range(30)]
    export(threads[:28])
    first = rehearse("--sample", 5)[1]
    export(threads)
    write(
        "deskhand.toml",
        "[[sources]]\nname = 'past'\nkind = 'slack_export'\nlocation = 'export.zip'\nchannels = []",
    )
    summary, second = rehearse("--sample", 5, history="past")
    assert len(first) == 5 and len(first.keys() & second.keys()) >= 3
    assert summary["questions_in_period"] == 30
    dated = rehearse("--since", "2026-01-02", "--until", "2026-01-03")[1]
    assert dated.keys() == {f"{PRICE} (1)", f"{PRICE} (2)"}


@pytest.mark.slow
@pytest.mark.parametrize("platform", [FakeSlack, FakeDiscord])
def test_a_channel_is_read_and_nothing_is_posted_in_it(rehearse, platform):
    with platform() as chat:
        os.environ.update(chat.env())
        channel, admin = chat.add_channel(), chat.add_user(admin=True)
        question = chat.say(chat.add_user(), channel, PRICE)
        chat.say(admin, channel, "2999.", thread=question.thread)
        chat.say(admin, channel, "We are back.")
        rows = rehearse(history=f"{chat.name}:{channel}")[1]
        assert list(rows) == [PRICE] and rows[PRICE]["said"] == [{"role": "staff", "text": "2999."}]
        assert rows[PRICE]["outcome"] == "docs" and not chat.posts(channel) and not chat.violations


@pytest.mark.slow
def test_a_repository_and_a_ticket_file_are_histories_too(rehearse, model):
    os.environ["GITHUB_TOKEN"] = "for-github.com-alone"
    with FakeGitHub() as github:
        github.comment(github.open_issue("asker", PRICE, ""), "helper", "2999.")
        rows = rehearse(history=github.location)[1]
        assert github.quota[False] < 60 and not github.violations
    assert rows[PRICE]["grade"] == "agrees" and "only members replied" in PAGE.read_text()
    write("tickets.csv", f"Ticket ID,Question,Answer\n1,{PRICE},2999.\n2,{REFUND},We never refund.")
    summary, rows = rehearse(history="tickets.csv")
    assert (rows[PRICE]["grade"], rows[REFUND]["grade"]) == ("agrees", "contradicts")
    assert summary["cost_a_month"] is None and "no dates" in PAGE.read_text()


@pytest.mark.slow
def test_the_page_fits_a_phone_and_keeps_users_text_as_text(rehearse, model, tmp_path):
    export([(f"{PRICE} {MARKUP} {'W' * 300}", f"{MARKUP} Write to kim@customer.example.")])
    rehearse()

    async def look():
        async with browser_tab(tmp_path / "profile") as tab:
            for width in (1200, 375):
                await tab.open((tmp_path / PAGE).as_uri(), width)
                assert await tab.evaluate("document.documentElement.scrollWidth") <= width
                assert tab.seen("Log.entryAdded") == []
            live = "document.querySelectorAll('img, script, a:not([href^=\"#\"])').length"
            assert await tab.evaluate(live) == 0
            return await tab.evaluate("document.getElementById('q1').innerText")

    shown = asyncio.run(look())
    assert shown.count("<img src=x") == 3 and "kim@" not in shown


@pytest.mark.slow
def test_staff_can_be_named_and_other_keys_are_pointed_to(rehearse, deskhand):
    _, rows = rehearse("--staff", "customer0")
    assert PRICE not in rows and REFUND in rows
    write("t.csv", f"Created,Question,Answer\n01/02/2024,{PRICE},Ten.\n03/04/2024,{REFUND},No.\n")
    said = deskhand("eval", "t.csv", status=2).err
    assert "day_first" in said and "[[sources]]" in said


@pytest.mark.slow
def test_a_history_that_gives_no_questions_says_why(deskhand, docs):
    export()
    for dates in (("--since", "2026-01-06"), ("--until", "2025-12-31")):
        outside = deskhand("eval", "export.zip", *dates, status=2).err
        assert "Indexing" not in outside
        assert " ".join(dates) in outside and "2026-01-01 to 2026-01-05" in outside
    export([])
    only_staff = deskhand("eval", "export.zip", status=2).err
    assert "no thread that a customer opened" in only_staff and "Indexing" not in only_staff
    write("export.zip", "Not a zip.")
    damaged = deskhand("eval", "export.zip", "--html", "new.html", status=2).err
    assert "zip" in damaged and "Indexing" not in damaged


@pytest.mark.slow
def test_a_service_that_cannot_give_questions_is_refused_before_indexing(deskhand, docs):
    with FakeSlack() as slack:
        os.environ.update(slack.env())
        channel = f"slack:{slack.add_channel()}"
        ahead = deskhand("eval", channel, "--since", "2999-01-01", status=2).err
        missing = deskhand("eval", "slack:C0123ABCD", status=2).err
    assert "--since 2999-01-01 is in the future" in ahead and "C0123ABCD" in missing
    assert "Indexing" not in ahead + missing


@pytest.mark.parametrize("option", ["--out", "--html"])
def test_a_file_that_may_not_be_written_is_refused(deskhand, docs, monkeypatch, option):
    export()
    Path("locked").mkdir()
    # Root may write anywhere, whatever the mode.
    monkeypatch.setattr(os, "access", lambda path, *_, **__: Path(path).name != "locked")
    said = deskhand("eval", "export.zip", option, "locked/a.html", status=2).err
    assert f"{option}: you may not write to locked" in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["gone.zip"], "no file gone.zip"),
        (["community"], "a source of conversations"),
        (["slack:#help"], "channel's id"),
        (["q.jsonl", "--sample", "5"], "are for a history"),
        (["export.zip", "--fail-under", "0.5"], "not a history"),
        (["export.zip", "--out", "export.zip"], "overwrite the history"),
        (["export.zip", "--html", "docs/page.html"], "would be read as docs"),
        (["export.zip", "--out", "deskhand-rehearsal.state"], "keeps its progress"),
        (["export.zip", "--html", "page.pdf"], "end in .html"),
        (["slack:C0123ABCD", "--staff", "sam"], "for a Slack export"),
        (["export.zip", "--web"], "DESKHAND_WEB is off"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(deskhand, docs, arguments, said):
    export()
    write("q.jsonl", json.dumps({"question": PRICE}))
    assert said in deskhand("eval", *arguments, status=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["docs", "export.zip", "q.jsonl"]
