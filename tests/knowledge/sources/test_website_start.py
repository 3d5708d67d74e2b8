"""A start address with nothing below it."""

import threading

import pytest

from knowledge.config import SourceConfig
from knowledge.errors import SourceUnavailable
from knowledge.readers.includes import Includes
from knowledge.sources.crawler.section import section_of
from knowledge.sources.kinds import Fetch
from knowledge.sources.website import WebsiteSource
from tests.fakes.website import FakeWebsite, page, redirect, status

HOST = "http://127.0.0.1"
PROSE = "<p>We make kettles, and this page tells you all that there is to know about them.</p>"


def links(*targets):
    return "".join(f'<a href="{target}">Another topic</a>' for target in targets)


def menu(*targets, tag="nav"):
    return f"<{tag}>{links(*targets)}</{tag.split()[0]}>"


@pytest.mark.parametrize(
    ("start", "around", "article", "folder", "pages"),
    [
        ("/docs/intro/", menu("../fees/", "/blog/", "/"), PROSE, "/docs/", []),
        ("/docs/first/intro/", menu("../next/", "../../pay/fees/"), PROSE, "/docs/", []),
        ("/hc/en-us/categories/1/", "", links("/hc/en-us/articles/2"), "/hc/en-us/", []),
        ("/docs/2.0/intro/", menu("../fees/", "/docs/1.0/intro/"), PROSE, "/docs/2.0/", []),
        ("/a/docs/intro/", menu("/a/", "/a/docs/") + menu("../fees/"), PROSE, "/a/docs/", []),
        (
            "/shop/help/intro/",
            menu("/shop/a", "/shop/b", "./", tag="div class=navbar") + menu("../fees", tag="aside"),
            PROSE,
            "/shop/help/",
            [],
        ),
        ("/intro/", menu("/jobs", tag="header") + menu("./", "/fees/"), PROSE, "/", ["/fees/"]),
        ("/a/1", menu("1", "2", "/b/1", "/c/1"), PROSE, "/", ["/a/2", "/b/1", "/c/1"]),
        ("/a/1", menu("1", "2", "/blog", "/jobs"), PROSE, "/a/", []),
        ("/en/help/", "", links("/en/articles/1"), "/en/", ["/en/articles/1"]),
        ("/faq/", f"<header><h1>Acme</h1>{menu('./', '/jobs')}</header>", PROSE, None, None),
        ("/en/faq/", menu("./", "/en/jobs", tag="footer"), PROSE + links("/en/blog"), None, None),
        ("/docs/intro/", menu("./", "http://localhost/docs/fees/"), PROSE, None, None),
    ],
)
def test_the_section_is_that_of_the_pages_own_menu(start, around, article, folder, pages):
    body = f"<body>{around}<main><h1>Start</h1>{article}</main>".encode()
    found = section_of(HOST + start, "", body, Includes(HOST + start, None))
    assert (found and found.folder) == folder
    assert (found and [url.removeprefix(HOST) for url in found.pages]) == pages


@pytest.fixture
def site():
    pages = {
        "/docs/intro": redirect("intro/", 301),
        "/docs/intro/": page("Intro", "", "./", "../fees/", "/jobs/"),
        "/docs/fees/": page("Fees", "", "../tax/"),
        "/docs/tax/": page("Tax"),
        "/jobs/": page("Jobs"),
    }
    with FakeWebsite(pages) as server:
        yield server


@pytest.fixture
def checked(site, tmp_path):
    def check(start="/docs/intro", has_host_alone=True, **options):
        config = SourceConfig(
            "website", site.url + start, options=options, has_host_alone=has_host_alone
        )
        source = WebsiteSource(config, tmp_path)
        source.fetch(Fetch(threading.Event()))
        return source

    return check


def test_its_section_is_read_and_the_address_to_use_is_named(site, checked):
    checked(has_host_alone=False)
    for _ in range(2):
        source = checked()
        assert list(source.scan().stamps) == ["fees/", "intro/", "tax/"]
        assert f"use the address {site.url}/docs/;" in source.scan().advice
        assert not source.scan().warnings  # Or staff would be told that it keeps failing.
    assert source.read("tax/").route == f"{site.url}/docs/tax/"
    assert source.read("intro/").includes == ("index.html",)  # A rule for that path still holds.
    assert "/jobs/" not in site.downloaded()
    site.pages |= {"/docs/intro/": page("Intro", "", "more", "../fees/")}
    site.pages |= {"/docs/intro/more": page("More")}
    assert len(checked().scan().stamps) == 4
    site.pages["/docs/intro/"] = page("Back soon")
    with pytest.raises(SourceUnavailable, match="no longer shows the menu"):
        checked()
    assert "tax/" not in checked(has_host_alone=False).scan().stamps


def test_at_the_top_of_a_host_only_the_listed_pages_are_read(site, checked):
    site.pages |= {"/": page("Home"), "/intro/": page("Intro", "", "/", "./", "/docs/fees/")}
    site.pages["/sitemap.xml"] = f"<urlset><loc>{site.url}/jobs/</loc></urlset>"
    assert list(checked("/intro/").scan().stamps) == ["docs/fees/", "intro/"]


@pytest.mark.parametrize(
    ("settings", "advises"),
    [({"header": "X-Key: 1"}, True), ({"has_host_alone": False}, True), ({"max_pages": 1}, False)],
)
def test_nothing_more_is_read_where_that_may_not_be_meant(site, checked, settings, advises):
    listing = checked(**settings).scan()
    assert (list(listing.stamps), bool(listing.advice)) == (["index.html"], advises)
    assert "/docs/fees/" not in site.downloaded()


def test_a_folder_whose_other_pages_fail_is_no_single_page(site, checked):
    site.pages["/docs/intro/"] = page("Intro", "", "more", "../fees/")
    site.pages["/docs/intro/more"] = status(500)
    assert list(checked().scan().stamps) == ["index.html"]
