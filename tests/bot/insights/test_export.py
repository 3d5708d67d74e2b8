import csv
import io
from dataclasses import replace

import pytest

from bot.desk.policy import Policy
from bot.insights import export
from bot.insights.selection import Selection
from bot.records.tables import Vote, now
from tests.bot.insights.conftest import on_both_databases, store
from tests.bot.insights.month import cited, step, turn


def exported(records, policy=None, **chosen):
    selection = replace(Selection.of(None, None), **chosen)
    return "".join(export.answers_csv(records, selection, policy or Policy()))


def rows(records, **chosen):
    text = exported(records, **chosen).removeprefix("\ufeff")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_row_holds_the_whole_answer_and_its_trace(records):
    text = 'Is "专业版", ₹2999?\n- or not; well'
    steps = [step("retrieve", 0.25, "5 passages"), step("web", 2, failed=True)]
    asked = turn(id="t", text=text, author="U42", sources=[cited("a.md")], steps=steps)
    store(records, asked, Vote(turn_id="t", voter="U42", helpful=False))
    [row] = rows(records)
    assert (row["question"], row["sources"], row["unhelpful_votes"]) == (text, "a.md", "1")
    assert row["trace"] == "retrieve 0.250 s: 5 passages\nweb 2.000 s FAILED"
    assert exported(records).startswith("\ufeffid,") and "U42" not in exported(records)


def test_a_mentioned_colleague_is_not_named(records):
    store(records, turn(text="@U04AB12CD said so"))
    assert rows(records)[0]["question"] == "'@someone said so"


def test_a_discord_id_is_text_to_a_spreadsheet(records):
    store(records, turn(platform="discord", channel="1183920417553920411", text="404"))
    [row] = rows(records)
    assert (row["channel"], row["question"]) == ("'1183920417553920411", "404")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_is_a_formula(records, separator):
    texts = ["=1+1", "+1", "-1", "@SUM(1)", "  =1", "\t=1", "\r=1", "\n=1", "＝1", "a;=1", "a\n=1"]
    store(records, *(turn(text=t, reply=t, sources=[cited(t)], account=t) for t in texts))
    lines = csv.reader(io.StringIO(exported(records), newline=""), delimiter=separator)
    cells = [cell.strip() for line in lines for cell in line]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]
    assert {row["question"].replace("'", "") for row in rows(records)} == set(texts)


@on_both_databases
def test_every_answer_comes_once_also_when_times_are_equal(records, monkeypatch):
    monkeypatch.setattr(export, "_ROWS_AT_A_TIME", 3)
    assert rows(records) == []
    moment = now()
    store(records, *(turn(id=f"t{n}", sent_at=moment) for n in range(9)))
    assert [row["id"] for row in rows(records)] == [f"t{n}" for n in reversed(range(9))]
