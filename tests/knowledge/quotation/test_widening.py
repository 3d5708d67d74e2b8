from knowledge.scope import Scope
from tests.knowledge.library import PAGES

STEPS = [f"Then turn dial {n} gently, and wait until its lamp has gone out." for n in range(40)]
MANUAL = "\n\n".join(
    [
        "# Manual\n\n## Cleaning",
        "Wipe the housing with a damp cloth. " * 120,
        "## Calibration\n\nCalibrate the zirconium sensor once a year.",
        *STEPS,
        "## Storage",
        "Keep it somewhere dry and dark. " * 120,
    ]
)


def test_grows_to_sections_and_short_pages_within_the_budget_and_the_scope(library):
    base = library.synced(PAGES | {"staff/manual.md": MANUAL})

    findings = base.search("When is the money back on my card?", limit=1)
    sections = base.widen(findings, Scope(), 3000)
    assert "How long it takes" in [section.heading for section in sections]
    assert len(sections) == PAGES["billing/refunds.md"].count("## ")
    assert all(section.text in PAGES["billing/refunds.md"] for section in sections)

    findings = base.search("calibrate the zirconium sensor", limit=3)
    assert STEPS[-1] not in findings.passages[0].text
    sent = "\n\n".join(passage.text for passage in base.widen(findings, Scope(), 3000))
    assert "\n\n".join(["once a year.", *STEPS]) in sent
    assert sent.count(STEPS[0]) == 1

    tight = base.widen(findings, Scope(), 600)
    assert "zirconium" in tight[0].text
    assert sum(len(passage.text) for passage in tight) < 600 * 4

    assert "dial" not in repr(base.widen(findings, Scope(hidden=("staff",)), 3000))

    library.write({"staff/manual.md": "# Manual\n\nWithdrawn."})
    base.sync()
    assert base.widen(findings, Scope(), 3000)[0] == findings.passages[0]


def test_small_docs_are_given_whole_as_far_as_the_scope_goes(library):
    pages = {"a.md": "# A\n\n## One\n\nFirst.\n\n## Two\n\nSecond.", "staff/b.md": "# B\n\nSecret."}
    base = library.synced(pages)
    assert [section.text for section in base.whole(Scope(), 500)] == [
        "First.",
        "Second.",
        "Secret.",
    ]
    assert "Secret" not in repr(base.whole(Scope(hidden=("staff",)), 500))

    library.write({"staff/manual.md": MANUAL})
    base.sync()
    assert base.whole(Scope(), 500) == ()
    assert len(base.whole(Scope(hidden=("staff",)), 500)) == 2

    library.write({"v1/a.md": "# A\n\nAn old price."})
    base.sync()
    assert base.whole(Scope(hidden=("staff",)), 500) == ()
