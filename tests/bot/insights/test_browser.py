from dataclasses import replace

import pytest

from bot.desk.sync.report import record_sync
from bot.insights.page import insights_page
from bot.insights.selection import Selection
from bot.records.tables import Problem, Report, Vote
from knowledge.pages import Skipped
from knowledge.sync.report import SyncReport
from tests.bot.insights.browser import browser_tab
from tests.bot.insights.conftest import store
from tests.bot.insights.month import cited, fill_month, step, turn

MARKUP = """"'></title></p><img src=x.png><script>x=1</script>{{7*7}}"""
OPEN_ALL = "document.querySelectorAll('details').forEach(d => d.open = true)"


async def test_a_saved_page_stands_alone_fits_a_phone_and_shows_markup_as_text(records, tmp_path):
    fill_month(records, a_day=4)
    sources = [cited(MARKUP, MARKUP, "javascript:x=1"), cited("b.md", "B", f"https://{MARKUP}")]
    everywhere = {"text": MARKUP + "W" * 300, "reply": MARKUP, "channel": MARKUP, "model": MARKUP}
    everywhere["account"] = MARKUP
    steps = [step(f"tool:{MARKUP}", note=MARKUP, failed=True)]
    store(
        records,
        turn(id="t", sources=sources, steps=steps, gap_state="open", model_calls=1, **everywhere),
        Vote(turn_id="t", voter="U1", helpful=False),
        Problem(id="abcdef01", kind="bug", title=MARKUP, issue=MARKUP, url="javascript:x=1"),
        Report(turn_id="t", problem="abcdef01", place=""),
    )
    with records.transaction() as session:
        record_sync(session, SyncReport(skipped=(Skipped(MARKUP, MARKUP),), warnings=(MARKUP,)))
    file = tmp_path / "report.html"
    file.write_text(insights_page(records, Selection.of(None, None), MARKUP), encoding="utf-8")

    async with browser_tab(tmp_path / "profile") as tab:
        for width in (1200, 360):
            await tab.open(file.as_uri(), width)
            await tab.evaluate(OPEN_ALL)
            assert await tab.evaluate("document.documentElement.scrollWidth") <= width
            urls = {each["request"]["url"] for each in tab.seen("Network.requestWillBeSent")}
            assert urls - {"data:,"} == {file.as_uri()}
            assert tab.seen("Log.entryAdded") == []
        live = "document.querySelectorAll('img, script, a:not([href^=https])').length"
        assert await tab.evaluate(live) == 0
        for id in "accounts problems gaps down-voted tokens failures sync a-t".split():
            assert MARKUP in await tab.evaluate(f"document.getElementById('{id}').innerText")
        bar = "document.querySelector('.chart .docs')"
        assert await tab.evaluate(f"getComputedStyle({bar}).fill") == "rgb(47, 107, 199)"
        assert await tab.evaluate(f"{bar}.getBoundingClientRect().width") > 3


@pytest.mark.slow
async def test_printing_leaves_out_no_row(records, tmp_path):
    store(records, *(turn(text=f"Gap {n}?", gap_state="open", gap=f"g{n}") for n in range(24)))
    visible = "[...document.querySelectorAll('{}')].filter(row => row.checkVisibility()).length"
    async with browser_tab(tmp_path / "profile") as tab:
        await tab.call("Emulation.setEmulatedMedia", media="print")
        for only, rows in {"": "#gaps .said", "all": ".asked"}.items():
            selection = replace(Selection.of(None, None), only=only)
            file = tmp_path / f"page-{only}.html"
            file.write_text(insights_page(records, selection, served=True), encoding="utf-8")
            await tab.open(file.as_uri())
            assert await tab.evaluate(visible.format(rows)) == 24
