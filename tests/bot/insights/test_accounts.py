from datetime import UTC, date, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

from lxml import html
from sqlalchemy import Engine, event

from agent.memory import open_memory
from bot.desk.erasure.erasure import Erasure
from bot.desk.hours import Hours, Shift
from bot.desk.policy import Account, Policy
from bot.records.jobs import add_job
from bot.records.tables import Problem, Report, now
from tests.bot.desk.jobs import timer
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import step, turn
from tests.bot.insights.test_conversations import waiting
from tests.bot.insights.test_export import rows

HOUR = timedelta(hours=1)
FRIDAY = datetime(2025, 3, 7, 16, 30, tzinfo=UTC)
MONDAY = datetime(2025, 3, 10, 9, 30, tzinfo=UTC)
"""One business hour after `FRIDAY`."""
POLICY = Policy(
    hours=Hours(ZoneInfo("UTC"), (Shift.parse("Mon-Fri 09:00-17:00"),)),
    accounts={"Acme": Account("Acme", reply_minutes=60), "Quiet": Account("Quiet")},
)


def clocked(id, replied_at, due=MONDAY, since=FRIDAY, **fields):
    clock = {"clock_from": since, "reply_due_at": due, "replied_at": replied_at}
    return turn(id=id, account="Acme", sent_at=since, **clock, **fields)


def table(document, id):
    found = document.xpath(f"//*[@id='{id}']//tr[td]")
    return [" | ".join(" ".join(" ".join(td.itertext()).split()) for td in tr) for tr in found]


def followed(records, link):
    chosen = dict(parse_qsl(urlsplit(link).query))
    days = [date.fromisoformat(chosen.pop(name)) for name in ("since", "until")]
    return drawn(records, *days, **chosen)


@on_both_databases
async def test_first_replies_are_measured_in_business_time_against_the_target(records):
    store(
        records,
        clocked("quick", FRIDAY + HOUR / 6, author="U1", outcome=""),
        clocked("just", MONDAY),
        turn(id="before", account="Acme", sent_at=FRIDAY - HOUR),
        clocked("late", MONDAY + 2 * HOUR, outcome="", conversation="before", text="Anyone?"),
        clocked("never", None),
        clocked("running", None, now() + HOUR, now()),
        clocked("too old", None, since=FRIDAY - 48 * HOUR),
        turn(account="Former"),
        turn(),
    )
    async with open_memory(":memory:") as memory:
        await Erasure(records, memory).forget("U1")
    for served in (False, True):
        document = drawn(records, FRIDAY.date(), policy=POLICY, served=served, until=now().date())
        assert table(document, "accounts") == [
            "Acme | 4 | 1 h | 5 | 1 h | 3 h | 2 | 2 | 1",
            "Former | 1 | None | – | – | – | – | – | –",
            "Quiet | 0 | None | – | – | – | – | – | –",
        ]
    name, *counts = document.xpath("//*[@id='accounts']//tr[2]//a")
    assert words(followed(records, name.get("href")), "conversations") == "4"
    lists = [followed(records, link.get("href")) for link in counts]
    assert [words(each, "found") for each in lists] == [link.text for link in counts]
    assert listed(lists[3]) == ["never", "late"]
    assert "Anyone?" in lists[3].xpath("//*[@id='a-late']//ol")[0].text_content()


def test_a_wait_shows_where_there_was_no_other_question(records):
    store(records, clocked("t", now(), now() + HOUR, now(), outcome=""))
    [acme, _] = table(drawn(records, policy=POLICY), "accounts")
    assert acme == "Acme | 0 | 1 h | 1 | <1 min | <1 min | 1 | 0 | 0"


@on_both_databases
def test_an_account_narrows_everything_in_any_letter_case(records):
    gap = {"outcome": "unknown", "gap_state": "open"}
    store(
        records,
        turn(id="new", account="Müller & Co", gap="a", **gap),
        turn(id="old", account="müller & co", sent_at=now() - HOUR),
        turn(id="other", account="Acme", channel="C2", text="Secret", gap="b", **gap),
        timer("new"),
        timer("other"),
    )
    document = drawn(records, account="MÜLLER & CO", policy=POLICY)
    assert listed(document) == ["new", "old"] and waiting(document) == ["new"]
    assert table(document, "accounts")[0].startswith("müller & co | 2 |")
    assert "Müller & Co" in words(document, "w-new") and "Müller & Co" in words(document, "a-new")
    assert document.xpath("//*[@name='account']/*[@selected]/@value") == ["müller & co"]
    assert document.xpath("//input[@name='account']/@value") == ["müller & co"]
    links = document.xpath("//a[contains(@href, 'since=')]/@href")
    assert all("account=m%C3%BCller+%26+co" in link for link in links)
    exported = rows(records, account="MÜLLER & CO")
    assert [list(row.items())[-1] for row in exported] == [
        ("account", "Müller & Co"),
        ("account", "müller & co"),
    ]
    for chosen in ({"account": "müller & CO"}, {"channel": "C1"}):
        saved = html.tostring(drawn(records, served=False, policy=POLICY, **chosen))
        assert not any(others in saved for others in (b"Secret", b"Acme", b"Quiet"))
    assert listed(drawn(records, account="nobody")) == []


def test_without_accounts_or_reports_the_page_has_no_trace_of_them(records):
    store(records, turn())
    assert not drawn(records).xpath("//*[@name='account' or @id='accounts' or @id='problems']")


def test_the_waiting_list_says_when_a_reply_is_due(records):
    soon = now() + HOUR
    store(records, clocked("late", None), clocked("soon", None, soon), timer("late"), timer("soon"))
    with records.transaction() as session:
        for id in ("late", "soon"):
            add_job(session, "reply clock", id, key="reply clocks")
    document = drawn(records, only="fate:waiting")
    assert words(document, "w-late").endswith("Reply was due 10 Mar, 09:30")
    assert words(document, "w-soon").endswith(f"Reply due {soon.day} {soon:%b, %H:%M}")


def test_the_trace_explains_an_accounts_pages(records):
    store(records, turn(id="t", steps=[step("account's pages", 0)]))
    assert "account's pages opened to the asker" in words(drawn(records), "a-t")


def test_more_accounts_and_reports_take_no_more_queries(records):
    def count_queries():
        queries = []
        listener = (Engine, "before_cursor_execute", lambda *_: queries.append(1))
        event.listen(*listener)
        try:
            drawn(records)
        finally:
            event.remove(*listener)
        return len(queries)

    counts = []
    for ids in ("a", "bcdef"):
        for id in ids:
            asked, problem = clocked(id, now(), now(), now()), Problem(id=id, kind="bug")
            asked.account = id
            store(records, asked, problem, Report(turn_id=id, problem=id, place=id))
        counts.append(count_queries())
    assert counts[0] == counts[1] > 0
