"""A private page stays hidden wherever it goes."""

import json
import shutil

import pytest

from knowledge.config import SourceConfig
from knowledge.errors import RuleUnmatched
from knowledge.locations import index_name
from knowledge.scope import Scope
from tests.fakes.website import FakeWebsite, page, redirect, status

pytestmark = pytest.mark.slow

PUBLIC, PARTNERS = Scope(hidden=("partners",)), Scope(granted=("partners",))
RATES = "# Rates\n\nResellers get a margin of 35 percent on every licence that they sell in a year."
RULE = {"private": ("partners",)}
RETURNS = {"returns.md": "# Returns\n\nSend parcels back within a month."}
PAGES = {
    "shipping.md": "# Shipping\n\nParcels leave on Tuesdays.",
    "partners/rates.md": RATES,
    "partners/portal.md": "# Portal\n\nThe reseller portal opens with your partner number.",
}


class Ledger:
    def __init__(self):
        self.texts = {}

    def read(self, name):
        return self.texts.get(name, "")

    def write(self, name, text):
        self.texts[name] = text


@pytest.fixture
def docs(embedded):
    embedded.ledger = Ledger()
    return embedded


def seen(base, scope=PUBLIC):
    return set(base.search("reseller margin parcels", scope=scope, limit=20).pages)


def rename(docs, to="partner-docs"):
    (docs.docs / "partners").rename(docs.docs / to)


def test_a_renamed_folder_stays_hidden_until_the_settings_say_otherwise(docs):
    base = docs.synced(PAGES, **RULE)
    rename(docs)
    docs.write(RETURNS | {"shipping.md": "# Shipping\n\nParcels now leave on Fridays."})
    unmatched, held = base.sync().privacy
    assert "partners matches no file" in unmatched and "partner-docs/rates.md" in held
    docs.write({"partner-docs/new.md": "# Bonus\n\nA reseller earns a bonus each spring."})
    base.sync(full=True)
    assert seen(base) == {"shipping.md"} and len(seen(base, PARTNERS)) == 5
    assert "Fridays" in base.search("parcels", scope=PUBLIC).passages[0].text

    docs.close()
    base = docs.synced({}, **RULE, released=("partner-docs/new.md",))
    assert seen(base) == {"shipping.md", "partner-docs/new.md"}
    docs.close()
    base = docs.open(private=("partner-docs",))
    assert base.sync().privacy == ()
    assert len(seen(base, Scope(granted=("partner-docs",)))) == 5


@pytest.mark.parametrize("lost", ["index", "ledger", "both", "ledger's last entries"])
def test_a_renamed_folder_stays_hidden_whatever_is_lost(docs, lost):
    base = docs.synced(PAGES, **RULE)
    backup = dict(docs.ledger.texts)
    rename(docs)
    docs.write({"partner-docs/rates.md": "# Deals\n\nAll rewritten: a reseller keeps a third."})
    base.sync()
    docs.close()
    if lost in ("index", "both"):
        shutil.rmtree(docs.config.data)
    if lost != "index":
        docs.ledger.texts = backup if lost == "ledger's last entries" else {}
    base = docs.open(**RULE)
    if lost == "both":
        with pytest.raises(RuleUnmatched, match="partners matches no file"):
            base.sync()
        assert seen(base) == set()
        return
    base.sync()
    assert seen(base) == {"shipping.md"}
    docs.write({"partners/new.md": "# New\n\nWith this page the rule matches again."})
    for _ in range(2):
        base.sync()
        assert seen(base) == {"shipping.md"}


def test_a_mistyped_rule_stops_it_also_over_an_index_that_has_the_pages(library):
    library.ledger = Ledger()
    library.write(PAGES)
    for before in (None, {}, RULE):
        if before is not None:
            assert library.synced({}, **before).passages
            library.close()
        base = library.open(private=("partnrs",))
        assert not base.ready and seen(base, Scope(hidden=("partnrs",))) == set()
        with pytest.raises(RuleUnmatched, match=r"partnrs matches no file.*may_be_empty = true"):
            base.sync()
        library.close()
    assert len(seen(library.open(private=("partnrs",), may_be_empty=("partnrs",)), Scope())) == 3


def test_a_new_rule_needs_no_sync_unless_its_pages_have_just_moved(docs):
    docs.synced(PAGES)
    docs.close()
    assert seen(docs.open(**RULE)) == {"shipping.md"}
    docs.close()
    rename(docs)
    base, public = docs.open(private=("partner-docs",)), Scope(hidden=("partner-docs",))
    assert seen(base, public) == set()
    base.sync()
    assert seen(base, public) == {"shipping.md"}


def test_a_replica_with_no_data_of_its_own_knows_what_the_server_has_published(shared):
    first = shared.synced(PAGES, **RULE)
    shutil.rmtree(shared.docs / "partners")
    first.sync()
    shared.write({"deals/rates.md": RATES})
    second = shared.synced({}, **RULE, data=shared.docs.with_name("other"))
    assert seen(first) == seen(second) == {"shipping.md"}


def test_a_release_behind_a_link_is_held_to_the_last_one(docs):
    current, release = docs.docs.with_name("current"), docs.docs.with_name("next")
    current.symlink_to(docs.docs)
    docs.synced(PAGES, docs=current, **RULE)
    shutil.copytree(docs.docs, release)
    (release / "partners/rates.md").rename(release / "terms.md")
    current.unlink()
    current.symlink_to(release)
    assert seen(docs.synced({}, docs=current, **RULE)) == {"shipping.md"}


@pytest.mark.parametrize("cleared_by", ["its return", "may_be_empty"])
def test_pages_that_were_held_only_for_an_empty_rule_are_let_go(docs, cleared_by):
    base = docs.synced(PAGES, **RULE)
    rename(docs, "../away")
    docs.write(RETURNS | {"terms.md": RATES})
    base.sync()
    assert seen(base) == {"shipping.md"}
    docs.close()
    if cleared_by == "its return":
        docs.docs.with_name("away").rename(docs.docs / "partners")
    base = docs.synced({}, **RULE, may_be_empty=("partners",) * (cleared_by == "may_be_empty"))
    assert seen(base) == {"shipping.md", "returns.md"}


def test_a_page_that_may_be_from_either_of_two_rules_is_shown_to_neither(docs):
    base = docs.synced(PAGES | {"staff/pay.md": "# Pay\n\nMonthly."}, private=("partners", "staff"))
    rename(docs)
    shutil.rmtree(docs.docs / "staff")
    docs.write({"team/costs.md": "# Costs\n\nOur own margin on a reseller's sale is a half."})
    base.sync()
    assert seen(base, Scope()) == {"shipping.md", "partner-docs/rates.md", "partner-docs/portal.md"}


def test_a_rule_holds_its_own_source_and_stops_when_that_is_renamed_or_gone(docs):
    def named(name):
        return {
            "sources": (SourceConfig("folder", str(docs.docs), name),),
            "private": ("a/partners",),
        }

    main = docs.docs.with_name("main")
    main.mkdir()
    base = docs.synced(PAGES, docs=main, **named("a"))
    rename(docs)
    (main / "returns.md").write_text(RETURNS["returns.md"])
    base.sync()
    assert seen(base, Scope(hidden=("a/partners",))) == {"a/shipping.md", "returns.md"}
    for docs_folder in (main, None):
        docs.close()
        with pytest.raises(RuleUnmatched, match="a/partners"):
            docs.synced({}, docs=docs_folder, **named("b"))


def test_a_private_source_within_the_docs_must_have_pages(docs):
    inner = (SourceConfig("folder", str(docs.docs / "deals"), "partners"),)
    with pytest.raises(RuleUnmatched, match="partners"):
        docs.synced(PAGES, sources=inner, **RULE)
    docs.close()
    rename(docs, "deals")
    base = docs.synced({}, sources=inner, **RULE)
    (docs.docs / "deals").rename(docs.docs / "offers")
    docs.write({"offers/new.md": "# Bonus\n\nA reseller earns a bonus each spring."})
    base.sync()
    assert seen(base) == {"shipping.md"}


def test_a_source_around_the_docs_does_not_publish_their_private_pages(docs):
    docs.write({"../top.md": '# Top\n\n--8<-- "docs/partners/rates.md"'})
    around = SourceConfig("folder", str(docs.docs.parent), "all")
    (docs.docs.parent / ".deskhandignore").write_text("data/")
    base = docs.synced(PAGES, sources=(around,), **RULE)
    assert seen(base) == {"shipping.md"} and "all/top.md" in seen(base, PARTNERS)


@pytest.mark.parametrize("start", ["deals", "deals/index.html", "%64eals/?key=1", "deals.html"])
def test_a_private_site_within_a_public_one_is_left_to_its_own_source(docs, start):
    address = "deals.html" if start == "deals.html" else "deals/"
    pages = {"/help/": page("Parcels", "", address), f"/help/{address}": page("Rates", RATES)}
    with FakeWebsite(pages | {"/help/deals": redirect("deals/")}) as site:
        inner = SourceConfig("website", f"{site.url}/help/{start}", "partners")
        outer = SourceConfig("website", f"{site.url}/help/index.html")
        base = docs.synced({}, docs=outer, sources=(inner,), **RULE)
    assert seen(base) == {"index.html"} and len(seen(base, PARTNERS)) > 1


@pytest.mark.parametrize(("names", "public"), [([], 2), (["partners"], 1)])
def test_a_single_start_page_does_not_lead_into_a_private_source(docs, names, public):
    pages = {"/help/intro/": page("Parcels", "", "../deals/"), "/help/deals/": page("Rates", RATES)}
    with FakeWebsite(pages) as site:
        others = tuple(SourceConfig("website", f"{site.url}/help/deals/", name) for name in names)
        start = SourceConfig("website", f"{site.url}/help/intro/")
        base = docs.synced({}, docs=start, sources=others, private=tuple(names))
    assert len(seen(base)) == public


def test_a_web_page_whose_new_address_fails_at_first_stays_hidden(docs):
    deal = page("Rates", RATES)
    pages = {"/": page("Parcels", "", "partners/deal", "partners/terms"), "/partners/deal": deal}
    with FakeWebsite(pages | {"/partners/terms": page("Terms")}) as site:
        base = docs.synced({}, docs=SourceConfig("website", site.url), **RULE)
        for shown in (status(502), deal):
            site.pages |= {"/partners/deal": redirect("/offer", 301), "/offer": shown}
            base.fetch(at_once=True)
            base.sync()
    assert seen(base) == {"index.html"} and "offer" in seen(base, PARTNERS)


def test_a_page_stays_hidden_that_is_a_draft_as_it_moves_or_replaces_a_public_one(docs):
    base = docs.synced(PAGES | RETURNS | {"partners/stays.md": "# Stays\n\nHere."}, **RULE)
    (docs.docs / "partners/portal.md").replace(docs.docs / "returns.md")
    (docs.docs / "partners/rates.md").unlink()
    for text in (f"---\ndraft: true\n---\n{RATES}", RATES):
        docs.write({"terms.md": text})
        base.sync()
        assert seen(base) == {"shipping.md"}
    docs.close()
    docs.ledger = Ledger()
    assert seen(docs.synced({}, **RULE)) == {"shipping.md"}


def test_the_ledger_of_an_earlier_release_still_holds_its_pages(docs):
    earlier = {
        "known": [*PAGES, "returns.md"],
        "private": {},
        "held": {"returns.md": "partners/a.md"},
    }
    docs.ledger.write(index_name(docs.config), json.dumps(earlier))
    assert seen(docs.synced(PAGES | RETURNS, **RULE)) == {"shipping.md"}


def test_a_private_page_is_not_linked_to_the_public_site(docs):
    other = docs.docs.with_name("other")
    own = "---\nurl: https://portal.example.com/margin\n---\nThe reseller margin."
    docs.write(
        PAGES | {"partners/own.md": own, "../other/a/x.md": RATES, "../other/b/y.md": "Parcels."}
    )
    sources = (
        SourceConfig("folder", str(other / "a"), "open", url="https://example.com/open"),
        SourceConfig("folder", str(other / "b"), "wiki", url="https://wiki.example.com"),
    )
    rules = ("partners", "open/x.md", "wiki")
    base = docs.synced({}, sources=sources, private=rules, docs_url="https://example.com/help")
    findings = base.search("reseller margin parcels", limit=20)
    for passages in (findings.passages, base.widen(findings, Scope(), 5000)):
        assert {passage.path: passage.url for passage in passages} == {
            "shipping.md": "https://example.com/help/shipping",
            "partners/own.md": "https://portal.example.com/margin",
            "wiki/y.md": "https://wiki.example.com/y",
            **dict.fromkeys(["partners/rates.md", "partners/portal.md", "open/x.md"]),
        }


def test_pages_that_move_one_by_one_edited_copied_or_after_a_pause_stay_hidden(docs):
    base = docs.synced(PAGES | {"partners/stays.md": "# Stays\n\nHere."}, **RULE)
    docs.write({"copy.md": PAGES["partners/portal.md"]})
    (docs.docs / "partners/rates.md").unlink()
    base.sync()
    docs.write({"terms.md": RATES + " Ask us.", "returns.md": "# Returns\n\nSend parcels back."})
    (held,) = base.sync().privacy
    assert "copy.md, terms.md" in held
    assert seen(base) == {"shipping.md", "returns.md"}

    shutil.rmtree(docs.docs / "partners")
    docs.write({"deals/margins.md": "# Deals\n\nAll rewritten: a reseller keeps a third."})
    base.sync()
    assert seen(base) == {"shipping.md", "returns.md"}


def test_a_page_stays_hidden_when_its_private_include_moves(docs):
    files = {"setup.md": '# Setup\n\n--8<-- "partners/key.py"', "partners/key.py": "margin = 35"}
    base = docs.synced(PAGES | files, **RULE)
    (docs.docs / "partners/key.py").rename(docs.docs / "key.py")
    docs.write({"setup.md": '# Setup\n\n--8<-- "key.py"'})
    base.sync()
    assert seen(base) == {"shipping.md"}
    assert "setup.md" in seen(base, PARTNERS)
