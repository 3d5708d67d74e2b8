"""Long pages and long posts."""

from contextlib import closing

import pytest

from knowledge.scope import Scope
from tests.knowledge.library import PAGES, Library

pytestmark = pytest.mark.slow

STEPS = ("Import", "Preview", "Rename", "Archive", "Sort", "Tag", "Share", "Print", "Merge", "Lock")
ABOUT_SCANS = "".join(
    f"## {step} in the browser\n\nThe scan browser lists the scans of a folder. {step} a scan"
    " there, and load the folder again to see the scans.\n\n"
    for step in STEPS
)
SCRIPTS = {
    "Load scans from a folder": "```\nfor name in listing(path):\n    read(name)\n```",
    "Close the window": "```\nframe.hide()\nframe.destroy()\n```",
    "Turn off animations": "```\nprefs.set('fx', 0)\n```",
}
BEFORE = (
    "Hello all, I run a small bakery with my sister and we joined last spring. Our parcels have"
    " always left your warehouse on time, which is lovely. How was everyone's weekend? Mine went"
    " on painting the kitchen. "
)
AFTER = " Sorry for the long message, it has been a busy week. I am not very technical."


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    scripts = "".join(f"## {heading}\n\n{code}\n\n" for heading, code in SCRIPTS.items())
    pages = {
        "browser.md": f"# Scan browser\n\n{ABOUT_SCANS}",
        "scripts.md": f"# Scripts\n\n{scripts}",
        "staff/baking.md": "# Bakery\n\nMy sister and I run a small bakery, since last spring.",
    }
    with closing(Library(tmp_path_factory.mktemp("long"))) as library:
        yield library.synced(PAGES | pages)


@pytest.mark.parametrize("heading", SCRIPTS)
def test_a_sections_own_heading_finds_it_before_a_page_full_of_those_words(base, heading):
    assert base.search(heading).passages[0].heading == heading


def test_a_heading_is_found_in_other_words(base):
    assert base.search("disable moving effects").passages[0].heading == "Turn off animations"


def test_one_page_does_not_take_every_place(base):
    passages = base.search("see the scans of a folder in the scan browser", limit=10).passages
    assert passages[0].path == "browser.md"
    assert "scripts.md" in {passage.path for passage in passages}
    assert [p.score for p in passages] == sorted((p.score for p in passages), reverse=True)


@pytest.mark.parametrize("asked", ["How do I reset my password?", "I need to reset my password."])
@pytest.mark.parametrize("post", [BEFORE + "{}" + AFTER, "{}" + AFTER + BEFORE, BEFORE * 9 + "{}"])
def test_a_chatty_post_is_answered_as_its_gist_is(base, asked, post):
    scope = Scope(hidden=("staff",))
    findings = base.search(post.format(asked), scope=scope)
    assert asked in findings.gist and "bakery" not in findings.gist
    assert findings.pages[0] == "account.md" and findings.confident
    assert "sign-in page" in base.quote(post.format(asked), findings, scope=scope).text


@pytest.mark.parametrize("asked", ["Do you sell gift vouchers?", "We want gift vouchers."])
def test_a_passing_remark_is_not_answered_in_place_of_the_question(base, asked):
    post = f"{BEFORE}{asked}{AFTER}"
    assert not base.search(post, scope=Scope(hidden=("staff",))).confident
