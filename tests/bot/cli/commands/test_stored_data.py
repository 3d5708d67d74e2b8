"""`export`, `forget` and `report`, with no docs set and beside a running `serve`."""

import os
from pathlib import Path

import pytest

from bot.app import App
from bot.records.tables import SavedAnswer, Turn, now
from tests.bot.cli.conftest import mode, write

ANSWER = "Yes, charities get the Business plan for half the price."


@pytest.fixture
def records():
    app = App.load()
    with app.serve_lock(), app.open_records() as opened:
        with opened.transaction() as session:
            question = "Is there a discount for charities?"
            session.add(SavedAnswer(question=question, answer=ANSWER, audience="", saved_by="U9"))
            session.add_all([turn("U1", "C1", "my own words"), turn("U2", "C2", "theirs")])
        yield opened


def turn(author, channel, text):
    where = {"thread_key": author, "platform": "slack", "channel": channel, "thread": "1"}
    what = {"text": text, "outcome": "docs", "shown": True, "trigger": "asked", "sent_at": now()}
    return Turn(id=author, message_id="1", author=author, direct=False, **where, **what)


def test_export_writes_pages_and_spares_edited_ones(deskhand, records):
    (name,) = deskhand("export", "pages", "--json").json["written"]
    assert ANSWER in Path("pages", name).read_text()
    write(Path("pages", name), "Edited.")
    assert f"{name}: left alone" in deskhand("export", "pages").out
    assert "is a file" in deskhand("export", Path("pages", name), status=2).err


def test_a_sync_from_the_terminal_keeps_staff_answers(deskhand, records):
    write("docs/a.md", "# Hours\n\nWe open at nine.")
    os.environ["DESKHAND_DOCS"] = "docs"
    deskhand("index", "--full")
    best = deskhand("search", "charity discount", "--json").json["passages"][0]
    assert (best["kind"], best["text"]) == ("learned", ANSWER)


def test_forget_erases_one_person_and_says_what(deskhand, records):
    assert deskhand("forget", "U1", "--json").json["messages"] == 1
    stored = b"".join(file.read_bytes() for file in Path(".deskhand").iterdir())
    assert b"my own words" not in stored and b"theirs" in stored
    assert "Nothing was found about U1" in deskhand("forget", "U1").err


def test_the_wrong_folder_does_not_pass_for_success(deskhand):
    assert "no records in .deskhand" in deskhand("forget", "U1").err


def test_report_writes_a_page_or_rows_for_a_channel_and_days(deskhand, records):
    page = Path(deskhand("report", "--json").json["file"])
    assert "</html>" in page.read_text() and "my own words" in page.read_text()
    assert mode(page) == 0o600
    deskhand("report", "--csv", "--channel", "C2")
    rows = Path("deskhand-report.csv").read_text()
    assert "theirs" in rows and "my own words" not in rows and "<html" not in rows
    deskhand("report", "--out", "old.CSV", "--since", "2020-01-01", "--until", "2020-01-31")
    assert len(Path("old.CSV").read_text().splitlines()) == 1


def test_report_takes_an_account_from_the_settings_or_the_records(deskhand, records):
    assert "There are none" in deskhand("report", "--account", "Acme", status=2).err
    settings = '[[accounts]]\nname = "Acme"\nchannels = ["slack:C0123ABCD"]\nreply_minutes = 90'
    write("deskhand.toml", settings)
    with records.transaction() as session:
        session.get_one(Turn, "U2").account = "Globex"
    for unknown in ("Initech", ""):
        assert "Acme, Globex" in deskhand("report", "--account", unknown, status=2).err
    for file in ("r.html", "r.csv"):
        deskhand("report", "--account", "GLOBEX", "--out", file)
        text = Path(file).read_text()
        assert "theirs" in text and "my own words" not in text and "Acme" not in text
    deskhand("report", "--account", "acme", "--out", "r.html")
    assert "1 h 30 min" in Path("r.html").read_text()


@pytest.mark.parametrize("flags", [("dec.pdf",), ("dec.XLSX", "--csv"), ("dec.html", "--csv")])
def test_report_refuses_a_name_that_belies_its_format(deskhand, flags):
    assert "named .html" in deskhand("report", "--out", *flags, status=2).err
    assert not Path(flags[0]).exists()
