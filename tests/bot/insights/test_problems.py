from datetime import timedelta

from bot.desk.turns.resolutions import RESOLUTIONS
from bot.records.tables import Event, Problem, Report, now
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import turn
from tests.bot.insights.test_accounts import followed, table
from tests.bot.insights.test_export import rows


def report(id, problem, **fields):
    return turn(id=id, outcome="handoff", **fields), Report(turn_id=id, problem=problem, place=id)


@on_both_databases
def test_problems_are_ranked_by_the_people_and_accounts_in_the_selection(records):
    issue = {"state": "tracked", "issue": "ENG-7", "url": "https://tracker.example/ENG-7"}
    store(
        records,
        Problem(id="aaaaaa01", kind="bug", title="Sync **hangs** for @U04AB12CD", **issue),
        Problem(id="bbbbbb01", kind="request"),
        Problem(id="cccccc01", kind="bug", title="Crash", state="done", announced=True),
        *report("a1", "aaaaaa01", account="Acme"),
        *report("a2", "aaaaaa01", account="Globex"),
        *report("b1", "bbbbbb01"),
        *report("b2", "bbbbbb01"),
        *(row for n in range(3) for row in report(f"c{n}", "cccccc01", author="U1")),
        *report("too old", "cccccc01", sent_at=now() - timedelta(days=40)),
    )
    document = drawn(records)
    assert table(document, "problems") == [
        "Sync **hangs** for @someone Bug aaaaaa | 2 | 2 Acme, Globex | Tracked ENG-7",
        "No title Request bbbbbb | 2 | 0 | New",
        "Crash Bug cccccc | 1 | 0 | Fixed, reporters told",
    ]
    questions, tracker = document.xpath("//*[@id='problems']//tr[2]//a/@href")
    assert listed(followed(records, questions)) == ["a2", "a1"] and tracker == issue["url"]
    [theirs] = table(drawn(records, account="acme"), "problems")
    assert "| 1 | 1 Acme |" in theirs


def test_a_long_list_of_problems_is_cut_and_counted(records):
    for id in map(str, range(103)):
        store(records, Problem(id=id, kind="bug"), *report(id, id))
    document = drawn(records)
    assert len(table(document, "problems")) == 100
    assert "the first 100 of 103" in words(document, "problems")


def test_a_report_is_no_hand_off_and_its_news_is_told(records):
    news = (Event(turn_id="t", kind=k) for k in ("workaround", "fixed", "added", "not_planned"))
    store(records, Problem(id="p", kind="bug"), *report("t", "p"), *news)
    document = drawn(records)
    assert [words(document, id) for id in ("handoffs", "unsolved")] == ["0", "0%"]
    assert "Reported a bug or a wish 1 100%" in words(document, "resolutions")
    assert len(table(document, "resolutions")) == len(RESOLUTIONS)
    told = words(document, "a-t")
    assert "Handed off" not in told and told.count("Staff said that") == 3
    assert "Staff sent a workaround" in told
    assert [row["fate"] for row in rows(records, only="fate:reported")] == ["reported"]
