import gzip
import json
import time
from itertools import pairwise

import pytest
from aiohttp import web

from knowledge.errors import DocsNotFound, SourceUnavailable
from knowledge.readers import dispatch
from knowledge.sources.crawler import crawl
from tests.fakes.website import FakeWebsite, page, redirect, status
from tests.knowledge.readers.formats.test_pdf import pdf
from tests.knowledge.sources.conftest import fetched, reasons, text_of

LOGIN = "<h1>Sign in</h1><form><input name=user><input type=password></form>"
LISTS = (".txt", ".xml")
THREE = ["a", "b/", "index.html"]


@pytest.fixture
def site():
    home = page("Home", "", "a", "b/")
    with FakeWebsite({"/help/": home, "/help/a": page("A"), "/help/b/": page("B")}) as server:
        yield server


@pytest.fixture
def source(site, configured):
    return configured("website", f"{site.url}/help/")


def sitemap(tag, *urls):
    return f"<{tag}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</{tag}>"


def test_pages_are_found_by_links_sitemaps_and_llms_txt(site, source):
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml",
        "/maps.xml": sitemap("sitemapindex", f"{site.url}/one.xml.gz"),
        "/one.xml.gz": gzip.compress(
            sitemap("urlset", f"{site.url}/help/mapped?a=1&amp;b=2", f"{site.url}/blog").encode()
        ),
        "/help/llms.txt": "# Acme\n\n- [Listed](listed.md): more\n- [A](/help/a.md)",
        "/help/mapped?a=1&b=2": page("Mapped"),
        "/help/listed.md": "# Listed\n\nOnly for models.",
        "/help/a.md": "# A\n\nThe twin of a web page.",
        "/blog": page("Blog"),
    }
    assert list(fetched(source).stamps) == [*THREE, "listed.md", "mapped?a=1&b=2"]
    found = source.read("b/")
    assert (found.title, found.route) == ("B", f"{site.url}/help/b/")
    assert text_of(source, "b/") == "All about B."
    assert all("Deskhand" in request.headers["User-Agent"] for request in site.requests)


def test_it_stays_on_the_host_and_below_the_path_and_so_does_its_header(site, configured):
    with FakeWebsite({"/help/x": page("Elsewhere")}) as other:
        outside = ["/helpdesk", "../up", "%2e%2e/up", "..%2fup", f"{other.url}/help/x", "http://["]
        site.pages |= {
            "/help/a": page("A", "", *outside, "away", "up", "logo.png"),
            "/help/away": redirect(f"{other.url}/help/x", 301),
            "/help/up": redirect("/up"),
            "/robots.txt": f"Sitemap: {other.url}/sitemap.xml",
            "/sitemap.xml": redirect(f"{other.url}/sitemap.xml"),
        }
        listing = fetched(configured("website", f"{site.url}/help", header="X-Key: open sesame"))
    assert (list(listing.stamps), other.requests) == (THREE, [])
    assert "outside the site" in reasons(listing.left_out)["away"]
    asked = {request.path for request in site.requests if not request.path.endswith(LISTS)}
    assert asked == {"/help", "/help/", "/help/a", "/help/b/", "/help/away", "/help/up"}
    assert {request.headers["X-Key"] for request in site.requests} == {"open sesame"}


def test_robots_txt_and_noindex_are_obeyed_also_when_they_come_later(site, source):
    site.pages["/help/"] = page("Home", "", "a", "b/", "c", "d")
    site.pages |= {"/help/c": page("C"), "/help/d": page("D")}
    assert len(fetched(source).stamps) == 5
    site.requests.clear()

    def with_rule(rule, title):
        headers = {"X-Robots-Tag": rule}
        return lambda _: web.Response(text=page(title), content_type="text/html", headers=headers)

    site.pages |= {
        "/robots.txt": "User-agent: deskhand\nDisallow: /*/b/\n\nUser-agent: *\nDisallow:",
        "/help/a": page("A", head='<meta name="ROBOTS" content="follow, NoIndex">'),
        "/help/c": with_rule("noindex", "C"),
        "/help/d": with_rule("otherbot: noindex", "D"),
    }
    listing = fetched(source)
    assert list(listing.stamps) == ["d", "index.html"]
    assert reasons(listing.left_out).keys() == {"a", "b/", "c"}
    assert "/help/b/" not in [request.path for request in site.requests]


def test_robots_txt_counts_on_another_host_and_with_any_content_type(site, configured):
    with FakeWebsite({"/rules.html": "User-agent: *\nDisallow: /help/a"}) as other:
        hops = ["/robots.txt", "/1", "/2", "/3", "/4", f"{other.url}/rules.html"]
        site.pages |= {at: redirect(to) for at, to in pairwise(hops)}
        listing = fetched(configured("website", f"{site.url}/help/", header="X-Key: open sesame"))
    assert reasons(listing.left_out) == {"a": "robots.txt forbids it"}
    assert ["X-Key" in request.headers for request in other.requests] == [False]


@pytest.mark.parametrize("prefix", ["", "sm:"])
def test_a_sitemaps_pictures_are_not_asked_for(site, source, prefix):
    site.pages["/help/c"] = page("C")
    site.pages["/sitemap.xml"] = (
        f"<{prefix}urlset><{prefix}url><{prefix}loc>{site.url}/help/c</{prefix}loc>"
        f"<image:image><image:loc>{site.url}/help/picture</image:loc></image:image>"
    )
    assert "c" in fetched(source).stamps
    assert "/help/picture" not in [request.path for request in site.requests]


def test_noindex_comes_and_goes_in_the_header_of_an_unchanged_page(site, source):
    headers = {"ETag": '"1"'}

    def unchanged(request):
        if request.headers.get("If-None-Match"):
            return web.Response(status=304, headers=headers)
        return web.Response(text=page("A"), content_type="text/html", headers=headers)

    site.pages["/help/a"] = unchanged
    fetched(source)
    headers["X-Robots-Tag"] = "noindex"
    for _ in range(2):
        assert reasons(fetched(source).left_out) == {"a": "it is marked noindex"}
    del headers["X-Robots-Tag"]
    assert list(fetched(source).stamps) == THREE


def test_it_waits_when_told_to(site, source):
    times = []

    def busy(request):
        times.append(time.monotonic())
        return page("A") if times[1:] else web.Response(status=429, headers={"Retry-After": "1"})

    site.pages["/help/a"] = busy
    assert list(fetched(source).stamps) == THREE
    assert times[1] - times[0] >= 1


def test_one_page_under_several_addresses_is_one_page(site, source):
    canonical = '<link rel="canonical" href="/help/a">'
    site.pages |= {
        "/help/": page("Home", "", "a", "a?utm_source=x", "a#top", "print", "b/index.html", "b/"),
        "/help/index.html": page("Home"),
        "/help/print": page("A", "Printed today.", "old", "moved", head=canonical),
        "/help/b/": page("B", head=canonical),
        "/help/b/index.html": page("B"),
        "/help/old": redirect("a", 301),
        "/help/moved": '<meta http-equiv="refresh" content="0; url=a"><p>Redirecting…</p>',
    }
    assert list(fetched(source).stamps) == THREE
    assert source.read("a").includes == ("print",)
    assert reasons(source.scan().left_out) == {"print": "its canonical link names a"}


@pytest.mark.parametrize("second", ["a?page=2", "a/page/2/", "a-2.html", "1.4/a"])
def test_a_further_part_or_version_is_read_despite_its_canonical_link(site, source, second):
    head = '<link rel="canonical" href="/help/a">'
    site.pages["/help/a"] = page("A", "The first.", second, head=head)
    site.pages[f"/help/{second}"] = page("A", "The second.", head=head)
    fetched(source)
    assert (text_of(source, "a"), text_of(source, second)) == ("The first.", "The second.")
    assert source.read(second).includes == ("a",)  # So it is as private as the first.


@pytest.mark.parametrize(("target", "code"), [("all", 301), ("all", 307), ("./", 308)])
def test_pages_that_are_merged_are_not_taken_for_a_login(site, source, target, code):
    parts = ["c", "d", "e", "f"]
    site.pages["/help/b/"] = page("B", "", *(f"../{part}" for part in parts))
    site.pages |= {f"/help/{part}": page(part) for part in parts}
    fetched(source)
    site.pages |= {f"/help/{part}": redirect(target, code) for part in parts}
    site.pages |= {"/help/all": page("All"), "/help/a": page("A", "New.")}
    after = fetched(source)
    assert (after.stamps.keys() - {"all"}, after.warnings) == (set(THREE), ())
    assert text_of(source, "a") == "New."


def test_each_check_goes_on_where_the_last_ran_out_of_pages(site, configured):
    site.pages["/help/"] = page("Home", "", *range(24))
    site.pages |= {f"/help/{number}": page(f"Topic {number}") for number in range(24)}
    source = configured("website", f"{site.url}/help/", max_pages=2)
    checks = [fetched(source) for _ in range(12)]
    assert [len(check.stamps) for check in checks] == [*range(2, 21, 2), 20, 20]
    assert all("after 2 pages" in check.warnings[0] for check in checks)
    whole = fetched(configured("website", f"{site.url}/help/"))
    assert (len(whole.stamps), whole.warnings) == (25, ())


def test_what_an_earlier_release_trimmed_is_fetched_again_and_kept_till_then(
    site, source, tmp_path
):
    before, pages, copy = fetched(source), site.pages, tmp_path / "copy" / "pages.json"
    saved = json.loads(copy.read_bytes())
    for address in saved["notes"].values():
        del address["reader"], address["notice"], address["has_moved_for_good"]
    copy.write_text(json.dumps(saved))
    for down in (pages, ["/help/a"]):
        site.pages = pages | dict.fromkeys(down, status(500))
        site.requests.clear()
        assert fetched(source).stamps == before.stamps
    assert sorted(site.downloaded()) == ["/help/", "/help/b/"]
    site.pages = pages
    site.requests.clear()
    fetched(source)
    assert site.downloaded() == ["/help/a"]


@pytest.mark.slow
def test_a_page_that_takes_too_long_to_read_is_named(site, source, monkeypatch):
    fetched(source)
    monkeypatch.setattr(dispatch, "max_seconds", lambda _: 0.1)
    site.pages["/help/a"] = page("A", "<div class=x><a href=a>This</a></div>" * 100_000)
    assert "more than 0.1 seconds" in reasons(fetched(source).skipped)["a"]
    monkeypatch.undo()
    assert text_of(source, "a") == "All about A."


@pytest.mark.parametrize(
    ("text", "encoding", "header", "start"),
    [
        ("€9", "iso-8859-15", None, '<meta charset="latin9"><meta charset="l9">'),
        ("9 zł", "iso-8859-2", "ISO-8859-2", '<meta charset="utf-8">'),
        ("9 ₪", "cp1255", None, '<?xml version="1.0" encoding="windows-1255"?>'),
        ("Да", "koi8-r", None, '<META HTTP-EQUIV=Content-Type CONTENT="text/html;charset=KOI8-R">'),
        ("①", "cp932", None, f'<head><style>{" " * 5000}</style><meta charset="Shift_JIS">'),
        ("€9", "utf-8-sig", "iso-8859-1", ""),
        ("€9", "utf-8", "nonsense", '<!-- <meta charset="koi8-r"> -->'),
    ],
    ids=range(7),
)
def test_a_declared_charset_is_obeyed(site, source, text, encoding, header, start):
    body = f'{start}<h1>A</h1><meta name="a" charset="utf-8"><p>{text}</p>'.encode(encoding)
    site.pages["/help/a"] = lambda _: web.Response(
        body=body, content_type="text/html", charset=header
    )
    fetched(source)
    assert text_of(source, "a") == text


def test_binary_data_is_no_page(site, source):
    site.pages["/help/a"] = bytes(range(256)) * 4
    assert "binary data" in reasons(fetched(source).skipped)["a"]


def test_the_charset_of_markdown_is_that_of_its_header(site, source):
    site.pages["/help/a"] = lambda _: web.Response(
        text="It is €9.", content_type="text/markdown", charset="iso-8859-15"
    )
    fetched(source)
    assert text_of(source, "a") == "It is €9."


def test_a_second_check_downloads_only_what_changed(site, source):
    before = fetched(source)
    site.requests.clear()
    assert fetched(source).stamps == before.stamps
    assert site.downloaded() == []
    site.pages |= {"/help/a": page("A", "New.", "c"), "/help/c": page("C")}
    after = fetched(source)
    assert site.downloaded() == ["/help/a", "/help/c"]
    assert [path for path in THREE if after.stamps[path] != before.stamps[path]] == ["a"]


def test_a_site_is_not_asked_again_within_its_interval(site, source, configured):
    fetched(source, thorough=False)
    site.requests.clear()
    assert list(fetched(configured("website", f"{site.url}/help/"), thorough=False).stamps) == THREE
    assert site.requests == []
    fetched(configured("website", f"{site.url}/help/", seconds=0.001), thorough=False)
    assert site.requests


@pytest.mark.parametrize("failure", [status(500), "<html></html>", redirect("/help/down")])
def test_a_page_that_fails_stays_and_one_that_is_gone_goes(site, source, failure):
    before, b = fetched(source), site.pages["/help/b/"]
    site.pages |= {"/help/a": failure, "/help/b/": status(410), "/help/down": status(502)}
    after = fetched(source)
    assert after.stamps == {path: before.stamps[path] for path in ("a", "index.html")}
    assert "a" in reasons(after.skipped) and text_of(source, "a") == "All about A."
    site.pages |= {"/help/a": page("A"), "/help/b/": b, "/help/down": status(404)}
    assert (fetched(source).stamps, source.scan().skipped) == (before.stamps, ())


@pytest.mark.parametrize(
    "lock", [status(401), status(403), LOGIN, redirect("/login"), redirect("/help/login")]
)
def test_a_page_that_is_locked_is_withdrawn_until_it_opens(site, source, lock):
    fetched(source)
    site.pages |= {"/help/a": lock, "/help/login": LOGIN}
    locked = fetched(source)
    assert (list(locked.stamps), locked.skipped) == (["b/", "index.html"], ())
    site.pages["/help/a"] = page("A")
    assert list(fetched(source).stamps) == THREE


@pytest.mark.parametrize(
    "shown",
    [
        *(status(404), status(401), status(503), LOGIN, " ", page("Single sign-on")),
        *(redirect("/login", 301), redirect("/help/login"), redirect("/help/sso")),
    ],
)
def test_a_site_that_suddenly_shows_a_login_or_nothing_loses_no_page(site, source, shown):
    before = fetched(source)
    site.pages = dict.fromkeys(site.pages, shown)
    site.pages |= {"/help/login": LOGIN, "/help/sso": page("Continue with your employer")}
    after = fetched(source)
    assert (after.stamps, len(after.warnings)) == (before.stamps, 1)
    assert text_of(source, "a") == "All about A."


def test_an_endless_calendar_ends(site, configured, monkeypatch):
    def month(request):
        number = int(request.query.get("month", 0))
        return page(f"Month {number}", "", f"?month={number + 1}", f"?month={number - 1}")

    site.pages["/help/a"] = month
    listing = fetched(configured("website", f"{site.url}/help/", max_pages=20))
    assert set(THREE) <= listing.stamps.keys() and len(listing.stamps) <= 20
    assert "20 pages" in listing.warnings[0]
    monkeypatch.setattr(crawl, "MAX_DEPTH", 5)
    listing = fetched(configured("website", f"{site.url}/help/"))
    assert "5 links" in reasons(listing.left_out)["a?month=5"]


@pytest.mark.parametrize(("limit", "named"), [("MAX_BYTES", "MB"), ("MAX_SECONDS", "minutes")])
def test_a_check_that_is_cut_short_removes_nothing(site, source, monkeypatch, limit, named):
    before = fetched(source)
    site.pages["/robots.txt"] = "User-agent: *"
    monkeypatch.setattr(crawl, limit, 0)
    after = fetched(source)
    assert after.stamps == before.stamps and named in after.warnings[0]


def test_a_linked_pdf_is_a_page(site, source):
    site.pages["/help/a"] = page("A", "", "files/Price%20list.pdf")
    site.pages["/help/files/Price list.pdf"] = pdf([(50, 700, 10, "A seat costs $9.")])
    assert "files/Price list.pdf" in fetched(source).stamps
    assert text_of(source, "files/Price list.pdf") == "A seat costs $9."


def test_a_page_that_is_too_large_is_named(site, source):
    site.pages["/help/a"] = page("A", "x" * 6 * 2**20)
    assert "over 5 MB" in reasons(fetched(source).skipped)["a"]


def test_a_site_without_pages_says_why(site, source):
    site.pages = {}
    with pytest.raises(DocsNotFound, match="Check the address"):
        fetched(source)
    site.pages["/help/"] = (
        '<title>Acme</title><div id="app">Loading…</div><script src=a.js></script>'
    )
    with pytest.raises(SourceUnavailable, match="needs JavaScript"):
        fetched(source)


def test_links_in_the_article_are_whole_and_any_encoding_is_read(site, source):
    body = page("Größe", 'Siehe <a href="b/#x">Preise</a> in €.').encode("cp1252")
    site.pages["/help/a"] = lambda _: web.Response(
        body=body, content_type="text/html", charset="iso-8859-1"
    )
    fetched(source)
    assert source.read("a").title == "Größe"
    assert text_of(source, "a") == f"Siehe [Preise]({site.url}/help/b/#x) in €."
