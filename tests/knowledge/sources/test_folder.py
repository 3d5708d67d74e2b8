import os
from datetime import date

import pytest

from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.pages import Skipped
from knowledge.readers.limits import MAX_TEXT_BYTES
from knowledge.sources.folder import FolderSource


def folder(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("Text")
    return FolderSource(root)


def test_what_is_listed(tmp_path):
    left_out = [".git/a.md", "a/node_modules/a.md", "~$a.docx", "._a.md", "_drafts/a.md", "a.png"]
    assert list(folder(tmp_path, "A.MD", "a/b.pdf", *left_out).scan().stamps) == ["A.MD", "a/b.pdf"]


def test_ignore_files(tmp_path):
    source = folder(
        tmp_path, "Internal/a.md", "a.txt", "keep.txt", "b/old.md", "old.md", "c/d/e.md"
    )
    rules = "# Ours\r\ninternal/\r\n*.txt\r\n!keep.txt\r\nc\\d\r\n"
    (tmp_path / ".deskhandignore").write_text(rules, encoding="utf-8-sig")
    (tmp_path / "b/.deskhandignore").write_text("/old.md")
    assert list(source.scan().stamps) == ["keep.txt", "old.md"]
    assert source.stamp("Internal/a.md") == ""
    with pytest.raises(Unpublished):
        source.read("Internal/a.md")
    (tmp_path / ".deskhandignore").unlink()
    assert "Internal/a.md" in source.scan().stamps


def test_an_unreadable_ignore_file_stops_the_scan(tmp_path):
    (tmp_path / ".deskhandignore").symlink_to("gone")
    with pytest.raises(SourceUnavailable, match="deskhandignore"):
        folder(tmp_path, "a.md").scan()


def test_links_and_pipes(tmp_path):
    folder(tmp_path, "out/a.md", "docs/staff/a.md", "docs/.hidden.md")
    docs = tmp_path / "docs"
    links = {"in.md": "staff/a.md", "out.md": "../out/a.md", "out": "../out", "loop": "."}
    for name, target in {**links, "hidden.md": ".hidden.md", "self.md": "self.md"}.items():
        (docs / name).symlink_to(target)
    os.mkfifo(docs / "pipe.md")
    (tmp_path / "current").symlink_to(docs)
    source = FolderSource(tmp_path / "current")
    assert list(source.scan().stamps) == ["in.md", "staff/a.md"]
    assert source.read("in.md").includes == ("staff/a.md",)


def test_an_edit_that_keeps_size_and_date_changes_the_stamp(tmp_path):
    source, file = folder(tmp_path, "a.md"), tmp_path / "a.md"
    before, status = source.scan().stamps["a.md"], file.stat()
    assert source.stamp("a.md") == before
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("Next")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert source.scan().stamps["a.md"] != before


def test_a_missing_folder(tmp_path):
    with pytest.raises(SourceUnavailable, match="No such file"):
        FolderSource(tmp_path / "gone").scan()


def test_a_subfolder_that_cannot_be_listed(tmp_path, monkeypatch):
    source, scandir = folder(tmp_path, "a.md", "locked/b.md"), os.scandir

    def refuse(path):  # File modes don't stop root.
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        listing = source.scan()
    assert list(listing.stamps) == ["a.md"]
    assert listing.skipped == (Skipped("locked", "the folder can't be listed: Permission denied"),)


def test_title_and_date_fall_back_on_the_file(tmp_path):
    source = folder(tmp_path, "reset_your-password.txt", "billing/index.md")
    os.utime(tmp_path / "billing/index.md", (0, 1_700_000_000))
    assert source.read("reset_your-password.txt").title == "Reset your password"
    page = source.read("billing/index.md")
    assert (page.title, page.dated) == ("Billing", date(2023, 11, 14))
    assert page.untitled and page.undated


def test_oversized_and_empty_files(tmp_path):
    source = folder(tmp_path, "big.md", "empty.md")
    os.truncate(tmp_path / "big.md", MAX_TEXT_BYTES + 1)
    os.truncate(tmp_path / "empty.md", 0)
    with pytest.raises(Unreadable, match="over 5 MB"):
        source.read("big.md")
    with pytest.raises(Unpublished):
        source.read("empty.md")
