from contextlib import closing
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from knowledge.results import Filters
from knowledge.scope import Scope
from tests.knowledge.library import PAGES, Answers, Library

pytestmark = pytest.mark.slow

# Each page, and the files whose text it shows.
FILES = {
    "plans.md": [],
    "staff.md": [],
    "staffing/plans.md": [],
    "Staff/plans.md": [],
    "Staff/zh/plans.md": [],
    "Staff/partners/plans.md": [],
    "Staff/partners/deals/plans.md": [],
    "v2/plans.md": [],
    "mixed.rst": ["Staff/margin.inc", "Staff/partners/rate.inc"],
    "partner.rst": ["Staff/partners/rate.inc"],
}
PLACES = ["staff", "STAFF/", "/staff/Partners", "./staff/partners/deals", "plans.md", "v2", "."]
ANSWERS = Answers(
    open=("What discount is there?", "The discount is in leaflet A.", ""),
    closed=("What discount is there?", "The discount is in leaflet B.", "sales"),
)


def secret(path):
    return f"token{sum(map(ord, path))}x"


def write_site(library):
    for path, includes in FILES.items():
        lines = "".join(f"\n\n.. include:: {included}" for included in includes)
        library.write({path: f"The discount is {secret(path)}.{lines}\n"})
        library.write({included: f"It is {secret(included)}." for included in includes})


def may_see(scope, path):
    def parts(name):
        return [part for part in name.lower().split("/") if part not in ("", ".")]

    def closest(places, file):
        matches = [len(p) for p in map(parts, places) if parts(file)[: len(p)] == p]
        return max(matches, default=-1)

    files = [path, *FILES[path]]
    allowed = all(closest(scope.granted, file) >= closest(scope.hidden, file) for file in files)
    return allowed and (not scope.paths or closest(scope.paths, path) >= 0)


def test_an_audience_finds_all_that_it_may_see_and_nothing_else(library):
    write_site(library)
    base = library.synced({}, ANSWERS, reranker="off")
    places = st.lists(st.sampled_from(PLACES), max_size=3).map(tuple)

    @settings(suppress_health_check=[HealthCheck.too_slow], max_examples=40)
    @given(st.builds(Scope, places, places, places, st.sampled_from(["", "sales", "all"])))
    def check(scope):
        question = "What discount is " + " ".join(map(secret, FILES))
        findings = base.search(question, scope=scope, limit=20)
        shown = repr(findings) + repr(base.quote(question, findings))
        visible = {path for path in FILES if may_see(scope, path)}
        for path in FILES.keys() - visible:
            assert secret(path) not in shown
        # Of plans.md and its twin, one is shown.
        expected = visible - {"v2/plans.md"} if "plans.md" in visible else visible
        expected -= {"Staff/zh/plans.md"} - set(findings.pages)
        learned = {"open", "closed"} if scope.audience == "sales" else {"open"}
        assert {p.replace("v2/", "") for p in findings.pages} == {
            p.replace("v2/", "") for p in expected | learned
        }

    check()


def test_hidden_pages_dont_even_move_a_score(embedded, tmp_path):
    private = {f"staff/{n}.md": f"# Refunds {n}\n\nA refund of zanzibar days." for n in range(3)}
    mixed = embedded.synced(PAGES | private)
    with closing(Library(tmp_path / "public")) as public:
        alone = public.synced(PAGES)
        for question in ("How long does a refund take?", "zanzibar"):
            assert mixed.search(question, scope=Scope(hidden=("staff",))) == alone.search(question)


@pytest.mark.parametrize(
    ("filters", "pages"),
    [
        (Filters(paths=("Guides",)), {"guides/new.md", "guides/notes.txt"}),
        (Filters(file_types=(".TXT",)), {"guides/notes.txt"}),
        (Filters(tags=("billing",)), {"old.md"}),
        (Filters(since=date(2020, 1, 2), until=date(2021, 6, 1)), {"guides/new.md"}),
    ],
)
def test_filters_narrow_a_search(library, filters, pages):
    site = {
        "old.md": "---\ndate: 2020-01-01\ntags: [Billing]\n---\nOld prices.",
        "guides/new.md": "---\ndate: 2021-06-01\n---\nNew prices.",
        "guides/notes.txt": "Notes on prices.",
    }
    base = library.synced(site, reranker="off")
    assert set(base.search("prices", filters=filters).pages) == pages
