"""Websites and `[[sources]]`, through the real command.

`sites.zip` holds the pages and sitemap, without assets, that MkDocs (Material theme) and Sphinx
(MyST, sphinx-design) built from `examples/help-centre`, with a pair of tabs added to `install.md`.
"""

import os
import zipfile
from pathlib import Path

import pytest

from tests.bot.cli.conftest import write
from tests.fakes.website import FakeWebsite, page, status
from tests.fakes.zendesk import FakeZendesk

REFUND = "Within how many days can I get a refund?"


def built_by(generator):
    with zipfile.ZipFile(Path(__file__).with_name("sites.zip")) as sites:
        names = [name for name in sites.namelist() if name.startswith(f"{generator}/")]
        return {name.replace(generator, "/help", 1): sites.read(name) for name in names}


def found(deskhand, query, *options):
    return deskhand("search", query, "--limit", 50, "--json", *options).json["passages"]


@pytest.mark.slow
@pytest.mark.parametrize(("generator", "ending"), [("mkdocs", "/"), ("sphinx", ".html")])
def test_a_generated_site_answers_as_its_folder_does(deskhand, generator, ending):
    with FakeWebsite(built_by(generator)) as site:
        docs = ("--docs", f"{site.url}/help/")
        answer = deskhand("ask", REFUND, "--json", *docs).json
        assert "30 days" in answer["answer"]
        source = answer["sources"][0]
        assert source["path"] == f"billing/refunds{ending}"
        assert source["url"].startswith(f"{site.url}/help/billing/refunds{ending}#")

        site.requests.clear()
        deskhand("ask", REFUND, *docs)
        assert site.requests == []
        report = deskhand("index", "--json", *docs).json
        assert (report["unchanged"], report["embedded"]) == (10, 0)
        assert [path for path in site.downloaded() if "sitemap" not in path] == []

    passages = found(deskhand, "Lanternbox", *docs)
    text = "\n".join(passage["text"] for passage in passages)
    assert "Plan: Pro; Price a month: ₹2999" in text and "```" in text
    assert "**macOS**\n\nOpen `~/Library/Logs/Lanternbox.log`" in text
    assert not any(word in text for word in ("¶", "Skip to", "Made with", "Powered by", "Search"))


def test_an_address_in_the_environment_and_its_header(deskhand):
    def behind_login(request):
        return page("Refunds") if request.headers.get("Cookie") == "k=1" else status(401)(request)

    with FakeWebsite({"/": behind_login}) as site, FakeWebsite({"/": page("Other")}) as other:
        deskhand("init", "--docs", site.url)
        assert "login" in deskhand("index", status=1).err
        os.environ["DESKHAND_DOCS_HEADER"] = "Cookie: k=1"
        assert deskhand("index", "--json").json["added"] == 1
        assert "no page at" in deskhand("ask", "Hi", "--docs", f"{other.url}/typo/", status=2).err
        assert other.requests and not any("Cookie" in asked.headers for asked in other.requests)
    assert "whole URL" in deskhand("index", "--docs", "https://", status=2).err


@pytest.mark.slow
def test_several_sources_at_once(deskhand, docs):
    before = deskhand("index", "--json").json
    write(docs / "team/margins.md", "# Margins\n\nOur margin is 35 percent.")
    write(docs / "site/old.md", "# Old\n\nA folder with a source's name.")
    pages = {"/": page("Home", "", "beta/x"), "/beta/x": page("Beta", "The margin of the beta.")}
    with FakeWebsite(pages) as site, FakeZendesk() as zendesk, FakeWebsite() as dead:
        zendesk.write(1, "Margin of error", "<p>Sizes are rounded.</p>")
        dead.otherwise = status(500)
        tables = [
            ("staff", "folder", "docs/team", 'channels = ["C0STAFF"]'),
            ("site", "website", site.url, "seconds = 600"),
            ("help", "zendesk", zendesk.url, 'locales = ["en-us"]'),
            ("dead", "website", dead.url, ""),
        ]
        form = '[[sources]]\nname = "{}"\nkind = "{}"\nlocation = "{}"\n{}\n'
        rule = '[[private]]\npath = "site/beta"\nchannels = ["C0BETA"]\n'
        write("deskhand.toml", rule + "".join(form.format(*table) for table in tables))
        report = deskhand("index", "--json").json
        checks = deskhand("doctor", "--json", status=1).json["checks"]

    assert (report["unchanged"], report["added"]) == (before["added"], 4)
    assert report["embedded"] == 4 and report["warnings"][0].startswith("dead: ")
    assert [source["files"] for source in report["sources"]] == [before["added"], 1, 2, 1, 0]
    assert [file["path"] for file in report["skipped"]] == ["site/old.md"]
    assert [check["subject"] for check in checks if not check["ok"]] == ["Source dead"]

    def margins(*options):
        passages = found(deskhand, "margin", *options)
        return {p["path"] for p in passages if "margin" in f"{p['title']} {p['text']}".lower()}

    assert margins() == {"help/en-us/articles/1"}
    assert margins("--channel", "C0STAFF") - margins() == {"staff/margins.md"}
    assert margins("--channel", "C0BETA") - margins() == {"site/beta/x"}

    # Taken out of the settings, a source is hidden at once and removed by the next sync.
    write("deskhand.toml", "")
    assert margins() == set()
    assert deskhand("index", "--json").json["removed"] == 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('kind = "wiki"', "choose from channel, folder, git, github, slack_export"),
        ('kind = "git"\nbrnch = "x"', "Did you mean branch"),
        ('kind = "website"', "location that must be a whole URL"),
        ('kind = "folder"\n[[sources]]\nname="A"\nkind="git"\nlocation="x"', "two sources"),
    ],
)
def test_a_wrong_source_is_named(deskhand, keys, message):
    write("deskhand.toml", f'[[sources]]\nname = "a"\nlocation = "a"\n{keys}')
    assert message in deskhand("index", status=2).err
