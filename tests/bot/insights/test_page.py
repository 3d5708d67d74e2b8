from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import get_args
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from agent.memory import open_memory
from agent.types import Outcome
from bot.desk.erasure.erasure import Erasure
from bot.desk.gaps.gaps import gaps_list
from bot.desk.sync.report import record_sync
from bot.insights import chart, page
from bot.insights.selection import Selection
from bot.records.tables import Handoff, Vote, now
from knowledge.pages import Skipped
from knowledge.sync.report import SyncReport
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import cited, fill_month, step, turn

pytestmark = pytest.mark.slow


def handoff(id, minutes):
    replied = minutes and now() + timedelta(minutes=minutes)
    times = {"opened_at": now(), "first_reply_at": replied, "resolved_at": replied}
    return Handoff(id=id, turn_id=id, thread_key=id, reason="", **times)


@on_both_databases
def test_every_figure(records):
    price, refund = cited("price.md", "Prices"), cited("refund.md", "Refunds")
    used = {"model": "m", "model_calls": 2, "input_tokens": 1500, "output_tokens": 40, "cost": 0.25}
    gap = {"outcome": "unknown", "gap_state": "open", "gap": "g"}
    store(
        records,
        turn(id="liked", sources=[price, price], draft="sent", **used),
        turn(id="disputed", sources=[price, refund], draft="sent", **used),
        turn(sources=[price], draft="edited", steps=[step("tool:orders")]),
        turn(sources=[refund], draft="discarded", shown=False),
        turn(text="Okta?", author="U1", steps=[step("tool:orders", failed=True)], **gap),
        turn(text="SAML?", author="U1", steps=[step("web", 1, "timed out", True)], **gap),
        *(turn(id=id, outcome="handoff") for id in "abc"),
        turn(outcome="chat"),
        turn(outcome="", text="Said in passing"),
        turn(sent_at=now() - timedelta(days=31)),
        Vote(turn_id="liked", voter="U1", helpful=True),
        Vote(turn_id="liked", voter="U2", helpful=True),
        Vote(turn_id="disputed", voter="U1", helpful=True),
        Vote(turn_id="disputed", voter="U2", helpful=False),
        *(handoff(id, minutes) for id, minutes in zip("abc", (10, 90, None), strict=True)),
    )
    with records.transaction() as session:
        record_sync(session, SyncReport(unchanged=3, skipped=(Skipped("old.doc", "too old"),)))
    document = drawn(records)
    expected = {
        "ratings": "work 1 33% Answered, not rated 1 33% Voted down, rejected or corrected 1 33%",
        "drafts": "Sent unedited 2 50% Edited, then sent 1 25% Discarded 1 25%",
        "people": "no reply 1 First reply, median 50 min 9 in 10 replies within 1 h 30",
        "gaps": "Okta? SAML? 1 2",
        "cited": "Prices price.md 3 Refunds refund.md 1",
        "down-voted": "Prices price.md 1 33% Refunds refund.md 1 100%",
        "tokens": "m 4 3,000 80 0.50 0.50 in all, or 0.0500 a question",
        "failures": "orders 1 2 Web search Last: timed out 1 1",
        "sync": "3 files, 0 passages. These files were skipped: old.doc too old",
    }
    for id, text in expected.items():
        assert text in words(document, id)
    headlines = " ".join(" ".join(document.find_class("headlines")[0].itertext()).split())
    assert "Conversations 9 10 questions in all 1 conversation in the 30 days before" in headlines
    assert "Said in passing" not in document.text_content()


@on_both_databases
def test_each_count_leads_to_as_many_questions(records, monkeypatch):
    monkeypatch.setattr(page, "ANSWERS_SERVED", 3)
    fill_month(records, a_day=4)
    odd = [cited('a%_"ü.md'), cited("Install.md")]
    steps = [step("tool:a.b", note='a "\\', failed=True), step("polish", failed=True), step("web")]
    store(
        records, turn(id="t", sources=odd, steps=steps), Vote(turn_id="t", voter="U", helpful=False)
    )
    store(records, handoff("t", 5))
    document = drawn(records)
    kinds = set()
    for link in document.xpath("//a[contains(@href, 'only=')][not(ancestor::div[@class='wide'])]"):
        if (link.text or "").isdecimal() and "waiting" not in link.get("href"):
            chosen = dict(parse_qsl(urlsplit(link.get("href")).query))
            days = (date.fromisoformat(chosen.pop(name)) for name in ("since", "until"))
            assert words(drawn(records, *days, **chosen), "found") == link.text, chosen
            kinds.add(chosen["only"].partition(":")[0])
    every = "all conversations answered fate outcome rating draft handoff gap cited down-voted"
    assert kinds == {*every.split(), "used", "failed"}


def test_every_gap_can_be_opened(records, monkeypatch):
    monkeypatch.setattr(page, "ANSWERS_SERVED", 20)
    store(records, *(turn(id=f"t{n}", gap_state="open", gap=f"g{n}") for n in range(28)))
    assert "gaps_page=2" in drawn(records).xpath("//*[@id='gaps']//a[@rel='next']/@href")[0]
    links = (drawn(records, gaps_page=n).xpath("//*[@id='gaps']//td//a/@href") for n in (1, 2))
    assert len({link for each in links for link in each}) == 28
    assert listed(drawn(records, only="gap:g27")) == ["t27"]


def test_what_did_not_happen_is_not_counted(records):
    no_thread = {"platform": "api", "direct": True, "gap_state": "open", "gap": "g", "text": "SSO?"}
    store(
        records,
        turn(corrected=True, reply=""),
        turn(outcome="error", steps=[step("research", failed=True), step("polish")]),
        *(
            turn(id=i, author=i, outcome="unknown", steps=[step("research")], **no_thread)
            for i in "abc"
        ),
    )
    document = drawn(records)
    assert words(document, "unsolved") == "100%" and "SSO? 1 3" in words(document, "gaps")
    assert words(document, "failures").endswith("The model 1 1")


def test_a_gap_that_is_asked_often_comes_first(records):
    def asked(gap, id, author, **fields):
        return turn(id=id, author=author, text=gap, gap_state="open", gap=gap, **fields)

    old = {"platform": "api", "direct": True, "sent_at": now() - timedelta(days=2)}
    store(
        records,
        *(asked("SSO?", f"a{n}", f"a{n}", **old) for n in range(12)),
        *(asked("NAS?", f"b{n}", f"U{n}") for n in range(2)),
        *(asked("DPA?", f"c{n}", "one-thread", **old) for n in range(5)),
        *(asked(f"Once {n}?", f"d{n}", "U1") for n in range(10)),
    )
    first = drawn(records).xpath("//*[@id='gaps']//td[1]//a/text()")[:3]
    assert first == ["SSO?", "NAS?", "DPA?"]
    with records.transaction() as session:
        lines = gaps_list(session).text.splitlines()[1:3]
    assert lines == ["1. **12 times, by at least 1 person**: `SSO?`", "2. **2 people**: `NAS?`"]


def test_a_range_is_whole_days_in_utc(records):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    tick, days = timedelta(microseconds=1), timedelta(days=2)
    times = {"early": start - tick, "first": start, "last": start + days - tick}
    store(records, turn(sent_at=start + days), *(turn(id=i, sent_at=t) for i, t in times.items()))
    assert listed(drawn(records, date(2026, 3, 1), date(2026, 3, 2))) == ["last", "first"]


@on_both_databases
def test_a_channel_narrows_everything_and_a_dm_stays_unnamed(records):
    store(
        records,
        turn(id="one", channel="C1"),
        turn(id="two", channel="C2", outcome="unknown", gap_state="open", gap="g", text="Secret"),
        turn(id="dm", channel="D77", direct=True),
        turn(id="api", channel="", platform="api", direct=True),
    )
    for channel, id in {"c1": "one", "dm": "dm", "API": "api"}.items():
        document = drawn(records, channel=channel)
        assert listed(document) == [id] and words(document, "questions") == "1"
        assert b"Secret" not in html.tostring(document) and b"D77" not in html.tostring(document)
    assert document.xpath("//option/@value") == ["", "dm", "api", "C1", "C2"]


@on_both_databases
def test_any_answer_can_be_reached_while_the_page_stays_small(records):
    long = {"text": "Why? " * 6000, "reply": "So. " * 3000, "sent_at": now()}
    store(records, *(turn(id=f"t{n:03}", steps=[step(f"s{n}")], **long) for n in range(205)))
    store(records, turn(id="odd", text="Is 100% OFF real?"))
    pages = [drawn(records, page=number) for number in (1, 2, 3)]
    assert len({id for each in pages for id in listed(each)}) == 206
    assert all(len(html.tostring(each)) < 400_000 for each in pages)
    assert "page=3" in pages[1].xpath("//a[@rel='next']/@href")[0]
    assert listed(drawn(records, page=99)) == listed(pages[2])
    alone = words(drawn(records, find="t007"), "a-t007")
    assert "s7 100 ms" in alone and long["text"] in alone
    assert listed(drawn(records, find="% o\0ff")) == listed(drawn(records, find="%")) == ["odd"]
    assert "No question or reply" in words(drawn(records, find="zebra"), "answers")


def test_a_full_file_says_where_the_other_answers_are(records, monkeypatch):
    monkeypatch.setattr(page, "ANSWERS_SAVED", 2)
    store(records, turn(), turn(), turn())
    document = drawn(records, served=False)
    assert "file 1 of 2" in words(document, "answers") and not document.xpath("//form | //a")


def test_messages_that_shared_a_reply_are_one_question(records):
    lead = turn(id="lead", text="Install")
    store(records, lead, turn(thread_key="lead", merged_into="lead", outcome="", text="on Linux"))
    document = drawn(records)
    assert words(document, "questions") == "1" and "Install on Linux" in words(document, "a-lead")


async def test_an_erased_turn_still_counts(records):
    store(records, turn(id="t", author="U1", text="I am Ada", sources=[cited("a.md")]))
    async with open_memory(":memory:") as memory:
        await Erasure(records, memory).forget("U1")
    document = drawn(records)
    assert words(document, "answered") == "1" and "a.md 1" in words(document, "cited")
    assert "Ada" not in document.text_content() and "was erased" in words(document, "a-t")


def test_empty_states(records):
    assert "No questions in this period" in drawn(records).text_content()
    store(records, turn(outcome="chat"))
    assert len(drawn(records).find_class("empty")) == 10


@on_both_databases
def test_any_range_works_unless_it_runs_backwards(records):
    store(records, turn(id="t"))
    assert listed(drawn(records, date.min, date.max)) == ["t"]
    assert listed(drawn(records, until=date.min)) == listed(drawn(records, since=date.max)) == []
    with pytest.raises(ValueError, match="later than"):
        Selection.of(date(2026, 2, 1), date(2026, 1, 1))


DAYS = st.dates(date(1990, 1, 1), date(2040, 1, 1))
COUNTS = st.dictionaries(st.sampled_from(list(chart.OUTCOMES)), st.integers(1, 10**6), min_size=1)


@given(st.dictionaries(DAYS, COUNTS.map(Counter), min_size=1, max_size=6), st.integers(0, 300))
def test_the_chart_holds_every_question_within_its_frame(days, margin):
    made = chart.draw_chart(days, min(days) - timedelta(days=margin), max(days))
    blocks = [block for bar in made.bars for block in bar.blocks]
    assert sum(block.count for block in blocks) == sum(each.total() for each in days.values())
    assert all(block.y > -1e-6 for block in blocks)
    assert len(made.bars) <= 186 and 2 <= len(made.lines) <= 6


def test_every_outcome_has_a_name_a_colour_and_a_filter(records):
    outcomes = get_args(Outcome)
    store(records, *(turn(id=outcome, outcome=outcome) for outcome in outcomes))
    document = drawn(records)
    for outcome in outcomes:
        assert document.xpath(f"//rect[@class='{outcome}']")
        assert f".{outcome} {{ --colour" in document.findtext(".//style")
        assert listed(drawn(records, only=f"outcome:{outcome}")) == [outcome]
