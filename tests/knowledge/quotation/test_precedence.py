from dataclasses import replace

import pytest

from knowledge.scope import Scope
from tests.knowledge.library import PAGES, Answers

LIMITS = "How much memory do builds get?"
DOCS = PAGES | {
    "builds.md": "# Limits\n\n## How much memory do builds get?\n\nBuilds get 7 GB of memory.",
    "acme/terms.md": "# Agreement\n\n- Invoices go to Oslo.\n- Memory for each build: 15 GB.\n"
    "- Your manager calls on Fridays.\n- Seats: 400.",
}
PUBLIC = Scope(hidden=("acme",))
THEIRS = Scope(granted=("acme",), audience="C1")


@pytest.mark.parametrize(
    ("question", "scope", "first"),
    [
        (LIMITS, THEIRS, "acme/terms.md"),
        (LIMITS, PUBLIC, "builds.md"),
        ("How do I reset my password?", THEIRS, "account.md"),
    ],
)
def test_a_private_page_wins_on_its_own_subject(library, question, scope, first):
    base = library.synced(DOCS)
    found = base.search(question, scope=scope)
    assert (found.passages[0].path, found.pages[0], found.confident) == (first, first, True)
    assert ("15 GB" in base.quote(question, found, scope=scope).text) == ("acme" in first)


@pytest.mark.parametrize(
    "question",
    ["What are our limits?", "what is the max build time?", "What are the build limits?"],
)
def test_a_private_line_that_restates_the_public_answer_wins(library, question):
    public = "# Builds\n\n## Build limits\n\nEach build gets 7 GB of memory and 30 minutes."
    theirs = "# Agreement\n\n## Resources\n\nAcme builds get 15 GB of memory and 90 minutes."
    base = library.synced(PAGES | {"builds.md": public, "acme/terms.md": theirs})
    assert base.search(question, scope=THEIRS).pages[0] == "acme/terms.md"


@pytest.mark.parametrize(("audience", "kind"), [("C1", "learned"), ("", "docs")])
def test_only_an_answer_saved_for_them_goes_before_their_page(library, audience, kind):
    saved = Answers(memory=(LIMITS, "Builds get 20 GB of memory.", audience))
    docs = {path: text for path, text in DOCS.items() if path != "builds.md"}
    assert library.synced(docs, saved).search(LIMITS, scope=THEIRS).passages[0].kind == kind


def test_an_accounts_short_pages_are_given_beside_a_long_one(library):
    long = "# Runbook\n\n" + "\n\n".join(
        f"Step {n} is to check the pump again." for n in range(900)
    )
    base = library.synced(DOCS | {"acme/runbook.md": long})
    pages = base.private_pages(replace(THEIRS, own=("acme",)), 4000)
    assert {passage.path for passage in pages} == {"acme/terms.md"}
    assert base.private_pages(PUBLIC, 4000) == ()


def test_a_path_that_leaves_the_rules_stays_hidden_until_the_next_sync(library):
    base = library.synced(DOCS, private=("acme",))
    (library.docs / "acme").rename(library.docs / "clients")
    base.reconfigure(replace(library.config, private=("clients",)))
    public = Scope(hidden=("clients",))
    assert set(base.search("seats", scope=public, limit=20).pages) == DOCS.keys() - {
        "acme/terms.md"
    }
    base.sync()
    assert "clients/terms.md" in base.search("seats", scope=Scope(granted=("clients",))).pages
