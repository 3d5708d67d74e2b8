import io
import zipfile

import pytest

from knowledge.errors import Unpublished
from knowledge.readers.exports import archives
from knowledge.sources.folder import FolderSource

ID = "0123456789abcdef" * 2


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_notion_export(tmp_path):
    pages = {
        f"Fees {ID}.md": "# Fees\n\nStatus: Live\nOwner: secret\n\nCards cost 2%.",
        f"New {ID}.md": "# New\n\nStatus: Draft\n\nsecret",
        f"Zones {ID}.csv": "Zone,Days\nEU,3",
        f"Zones {ID}_all.csv": "Zone,Days\nEU,3\nsecret,9",
        **dict.fromkeys(["Staff/a.md", "__MACOSX/._a.md", "a.png", "old.doc"], "secret"),
    }
    (tmp_path / "help.zip").write_bytes(zipped({"Part-1.zip": zipped(pages)}))
    (tmp_path / ".deskhandignore").write_text("staff/")
    source = FolderSource(tmp_path)
    listing = source.scan()
    fees, draft, zones, copy = listing.stamps
    assert fees == f"help.zip/Fees {ID}.md"
    assert source.stamp(fees) == listing.stamps[fees]
    assert [file.path for file in listing.skipped] == ["help.zip/old.doc"]
    assert source.read(fees).sections[0].text == "Status: Live\n\nCards cost 2%."
    assert source.read(zones).title == "Zones"
    for path in (draft, copy):
        with pytest.raises(Unpublished):
            source.read(path)


def test_ignore_rules_and_inner_zips_work_as_in_a_folder(tmp_path):
    english = {"index.md": "Gift cards", "old.md": "secret", ".deskhandignore": "/old.md"}
    files = {
        ".deskhandignore": "internal/",
        "faq.md": 'Ships.\n\n--8<-- "internal/deal.md"',
        "internal/deal.md": "secret",
        "staff.zip": zipped({"vpn.md": "secret"}),
        "en.zip": zipped(english),
        "more/shop.zip": zipped({"index.md": "Shop", "pay.md": "secret"}),
        "Part-1.zip": zipped({"index.md": "First", "a.md": "secret", ".deskhandignore": "a.md"}),
        "Part-2.zip": zipped({"index.md": "Second"}),
        "Part-3.zip": zipped({"b.md": "secret"}),
    }
    (tmp_path / "help.zip").write_bytes(zipped(files))
    (tmp_path / ".deskhandignore").write_text("staff.zip\npart-3.zip\n/help.zip/pay.md")
    source = FolderSource(tmp_path)
    listing = source.scan()
    assert {path: source.read(path).sections[0].text for path in listing.stamps} == {
        "help.zip/faq.md": "Ships.",
        "help.zip/en.zip/index.md": "Gift cards",
        "help.zip/more/shop.zip/index.md": "Shop",
        "help.zip/index.md": "First",
        "help.zip/Part-2.zip/index.md": "Second",
    }
    assert listing.skipped == ()


@pytest.mark.parametrize(
    "inner", [b"PK cut short", zipped({"a.md": "a"}, zipfile.ZIP_BZIP2)], ids=["damaged", "bzip2"]
)
def test_an_inner_zip_that_cannot_be_opened_costs_no_other_page(tmp_path, inner):
    files = {"faq.md": "Ships.", "attachments/logs.zip": inner, "__MACOSX/._logs.zip": b"\0\5"}
    (tmp_path / "help.zip").write_bytes(zipped(files))
    source = FolderSource(tmp_path)
    listing = source.scan()
    assert [source.read(path).sections[0].text for path in listing.stamps] == ["Ships."]
    [skipped] = listing.skipped
    assert skipped.path == "help.zip/attachments/logs.zip" and "unpack it" in skipped.reason


def test_a_page_that_two_parts_hold_is_as_private_in_both(tmp_path):
    parts = {f"Part-{n}.zip": zipped({"Staff/index.md": f"Secret {n}"}) for n in (1, 2)}
    (tmp_path / "help.zip").write_bytes(zipped(parts))
    source = FolderSource(tmp_path)
    assert {path: source.read(path).includes for path in source.scan().stamps} == {
        "help.zip/Staff/index.md": (),
        "help.zip/Part-2.zip/Staff/index.md": ("help.zip/Staff/index.md",),
    }


def test_comments_in_an_export_from_google_docs_are_dropped(read):
    page = """<body><p><span>Cards cost 2%.</span><sup><a href="#cmnt1" id="cmnt_ref1">[a]</a></sup>
    <div><p><a href="#ftnt_ref1" id="ftnt1">[1]</a><span>Before tax.</span></p></div>
    <div class="c4"><p><a href="#cmnt_ref1" id="cmnt1">[a]</a><span>secret</span></p>
    <p><span>A second secret paragraph</span></p></div>
    <p><a href="#cmnt_ref2" id="cmnt2">[b]</a><span>secret</span></p>"""
    (section,) = read("a.html", page).sections
    assert "Cards cost 2%." in section.text and "Before tax." in section.text
    assert "secret" not in section.text and "[a" not in section.text


def test_a_confluence_export(tmp_path):
    page = """<title>Help : Fees</title><div id="page"><div id="main" class="aui-page-panel">
    <div id="main-header"><h1 id="title-heading"><span id="title-text"> Help : Fees </span>
    </h1></div>
    <div id="content"><div class="page-metadata">Created by secret</div>
    <div id="main-content"><p>Cards cost 2%.</p></div>
    <div class="pageSection group"><div><h2 id="comments">Comments:</h2></div><p>secret</p></div>"""
    (tmp_path / "a.ZIP").write_bytes(zipped({"../HELP\\Fees_65538.html": page}))
    source = FolderSource(tmp_path)
    (path,) = source.scan().stamps
    assert path == "a.ZIP/HELP/Fees_65538.html"
    page = source.read(path)
    assert (page.title, [section.text for section in page.sections]) == ("Fees", ["Cards cost 2%."])


def test_a_draft_that_notion_exported_as_html(read):
    page = """<article><header><h1 class="page-title">New</h1><table class="properties">
    <tr><th>Published</th><td><div class="checkbox checkbox-off"></div></table></header><p>secret"""
    with pytest.raises(Unpublished, match="draft"):
        read("a.html", page)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            zipped({"a.md": bytes(2**20), "b.zip": zipped({"b.md": "b"})}),
            "unpacked, it is over 1 MB",
        ),
        (zipped({"a.md": "a"}, zipfile.ZIP_BZIP2), "rare way"),
        (zipped({"a.png": "a"}), "no pages"),
        (b"PK cut short", "damaged"),
        (zipped({"Part-1.zip": zipped({"a.md": "a"}), "Part-2.zip": b"PK"}), "damaged"),
    ],
    ids=["large", "bzip2", "empty", "damaged", "damaged part"],
)
def test_a_zip_that_is_refused_is_named(tmp_path, monkeypatch, content, reason):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2**20)
    (tmp_path / "a.zip").write_bytes(content)
    listing = FolderSource(tmp_path).scan()
    assert not listing.stamps
    assert [(file.path, reason in file.reason) for file in listing.skipped] == [("a.zip", True)]
