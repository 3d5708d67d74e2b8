"""The README's transcript, the graph's diagram and the links between pages are real."""

import re
import shlex
from pathlib import Path

from agent.graph import diagram
from tests.bot.cli.conftest import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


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
    assert len(exchanges) == 2
    for arguments, printed in exchanges:
        assert deskhand(*shlex.split(arguments)).out.strip() == printed.strip()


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
