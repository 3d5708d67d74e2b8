"""The README's transcripts, the graph's diagram and the links between pages are real."""

import re
import shlex
from pathlib import Path

import pytest

from agent.graph import diagram
from tests.bot.cli.conftest import EXAMPLES, ROOT
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, staff_section

PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/*.md"),
    ROOT / "benchmarks/README.md",
    EXAMPLES / "README.md",
]


def fenced(page, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())[1]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_transcript_is_what_the_commands_print(deskhand):
    Path("examples").symlink_to(EXAMPLES)
    exchanges = re.findall(
        r"(?ms)^\$ deskhand ([^\n]*)\n(.*?)(?=^\$ |\Z)", fenced("README.md", "console")
    )
    assert len(exchanges) == 1
    for arguments, printed in exchanges:
        assert deskhand(*shlex.split(arguments)).out.strip() == printed.strip()


@pytest.mark.slow
def test_the_thread_is_what_the_bot_posts(tmp_path):
    lines = re.findall(r"(?ms)^(\w+) +(.*?)(?=^\w|\Z)", fenced("README.md", "text"))
    first, second, _ = (text.strip() for who, text in lines if who == "Customer")
    shown = [text for who, text in lines if who == "Deskhand"]
    with FakeSlack() as slack:
        staff_channel = slack.add_channel()
        with Deskhand(tmp_path, slack, config=staff_section(staff_channel, [slack])) as bot:
            office, customer = Office(bot, slack, staff_channel), Customer(slack)
            customer.ask(first.removeprefix("@Deskhand "))
            slack.press(customer.id, customer.ask(second), "Talk to a person").wait_note()
            office.fill_in(office.wait_card("Hand-off"), "Reply", text=shown[-1].splitlines()[0])
            posts = customer.wait_replies(len(shown))
    posted = [" ".join([post.text, *(f"[{label}]" for label in post.buttons)]) for post in posts]
    assert [text.split() for text in posted] == [text.split() for text in shown]


def test_the_diagram_is_the_graph():
    assert fenced("docs/architecture.md", "mermaid").strip() == diagram().strip()


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
