"""A site that has its pages in several versions."""

import pytest

from knowledge.readers.article.version_notices import notice_links
from knowledge.readers.tree import parse
from tests.fakes.website import FakeWebsite, page
from tests.knowledge.sources.conftest import fetched, reasons


@pytest.mark.parametrize(
    ("markup", "is_notice"),
    [
        ("This is unreleased documentation for Acme <b>Next</b> version.", True),
        (
            "This is documentation for Acme <b>2.1</b>, which is no longer actively maintained.",
            True,
        ),
        ("This document is for Acme's development version, which can differ.", True),
        ("You’re reading the documentation for an older, but still supported, version.", True),
        ("Note: this is not the latest release.", True),
        ("Features here have not shipped yet. Go to <a href='/b/fees'>the stable docs</a>.", True),
        ("This is the current release, and older versions are <a href='/c/fees'>here</a>.", False),
        ("This page describes how to upgrade from an older version.", False),
        ("If you are using an older version, upgrade.", False),
        ("Before you report a fault, install <a href='/get'>the latest version</a>.", False),
        ("To see what is coming, read <a href='/b/fees'>the latest development docs</a>.", False),
        ("<a href='/b/fees'>latest</a> <a href='/c/fees'>1.0</a>", False),
        ("<aside hidden>You're viewing an outdated version.</aside>", False),
        ("<script>warn('This is an old version')</script>", False),
    ],
)
def test_a_notice_is_told_from_other_talk_of_versions(markup, is_notice):
    root = parse(f"<div>{markup}</div><h1>Fees</h1>")
    assert (notice_links(root, "/a/fees", "/a/fees") is not None) is is_notice


def listing_of(configured, pages):
    pages = {f"/{path}": text for path, text in pages.items()}
    with FakeWebsite(pages | {"/": page("Home", "", *pages)}) as site:
        return fetched(configured("website", site.url))


def noticed(title, target=None):
    link = f'<a href="/{target}">Go on</a>' if target else ""
    return page(title, f"This is a preview release. {link}")


@pytest.mark.parametrize(
    ("other", "current", "has_link", "stays"),
    [
        ("3.0/fees", "2.0/fees", False, False),
        ("dev/fees", "fees", False, False),
        ("15/fees", "16/fees", False, False),
        ("fees", "2.0/fees", True, False),
        ("otter/prices", "puffin/fees", True, False),
        ("1.0/fees", "fees", True, True),  # A search prefers the current one by its path.
        ("api/v1/fees", "api/v2/fees", True, True),
        ("kettle/1.0/fees", "toaster/fees", False, True),
    ],
)
def test_a_page_that_only_its_notice_gives_away_is_left_out(
    configured, other, current, has_link, stays
):
    pages = {other: noticed("Fees (draft)", has_link and current), current: page("Fees")}
    listing = listing_of(configured, pages)
    assert (current in listing.stamps, other in listing.stamps) == (True, stays)
    assert stays or reasons(listing.left_out)[other].endswith(current)


def test_a_page_that_the_current_version_lacks_stays(configured):
    pages = {"otter/fax": noticed("Fax", "puffin/intro"), "puffin/intro": page("Intro")}
    assert pages.keys() <= listing_of(configured, pages).stamps.keys()


def test_text_that_several_versions_share_is_cited_as_the_current_ones(configured):
    pages = {"2.0/fees": page("Fees"), "stable/fees": page("Fees")}
    assert list(listing_of(configured, pages).stamps) == ["index.html", "stable/fees"]
