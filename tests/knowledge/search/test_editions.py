import pytest

from knowledge.index.editions import edition_of, version_rank, versions_named
from tests.knowledge.library import PAGES


@pytest.mark.parametrize(
    ("current", "other"),
    [
        ("en/stable/fees.html", "en/latest/fees.html"),
        ("latest/fees/", "dev/fees/"),
        ("docs/current/fees.html", "docs/16/fees.html"),
        ("docs/2.9/fees", "docs/3.0.0-rc.1/fees"),
        ("acme/2.x/fees.html", "acme/3.0-SNAPSHOT/fees.html"),
        ("api/v1/fees", "api/v2beta1/fees"),
        ("docs/fees", "docs-v1/fees"),
        ("server@3.10/fees", "server@3.9/fees"),
        ("fees?view=acme-8.0", "fees?view=acme-3.1"),
        ("fees", "fees?version=1"),
        ("1.0/fees", "nightly/fees"),
    ],
)
def test_the_current_version_is_known_by_its_path(current, other):
    one, two = edition_of(current, "en"), edition_of(other, "en")
    assert one.twin == two.twin and version_rank(one.version) > version_rank(two.version)


@pytest.mark.parametrize(
    ("one", "other"), [("faq", "faq?page=2"), ("kettle-1.0/fees", "toaster-2.0/fees")]
)
def test_other_pages_are_no_twins(one, other):
    assert edition_of(one, "en").twin != edition_of(other, "en").twin


@pytest.mark.parametrize(("version", "words"), [("#16", "version 16"), ("3.0-beta", "the beta")])
def test_a_version_that_is_named_comes_first(version, words):
    asked = versions_named(f"What changes in {words}?")
    assert version_rank(version, asked) > version_rank("stable", asked)


@pytest.mark.slow
def test_an_old_version_wins_only_if_it_is_named_or_the_current_one_is_silent(embedded):
    pages = {
        "1.4/logs.md": "# Logs\n\nLogs are kept for 7 days. Rotate logs with --spin-logs.",
        "logs.md": "# Logs\n\nThe retention period is 30 days.",
        "1.4/export.md": "# Export\n\nTo export to a fax machine, choose Fax in the Share menu.",
        "export.md": "# Export\n\nReports can be saved as PDF or CSV.",
        "dev/setup.md": "# Setup\n\nInstall the compiler, then build the app from source.",
        "setup.md": "# Setup\n\nInstall the app from the store.",
    }
    base = embedded.synced(PAGES | pages)
    for question, path in {
        "How long are logs kept?": "logs.md",
        "How long are logs kept in 1.4?": "1.4/logs.md",
        "Can logs be rotated with --spin-logs?": "1.4/logs.md",
        "How do I send a fax?": "1.4/export.md",
        "How do I build the app from source?": "dev/setup.md",
    }.items():
        assert base.search(question).pages[0] == path, question
