import errno
import io
import os

import pytest
from fastapi import HTTPException

from bot.api.failures import explain
from bot.api.uploads import store_page
from knowledge.errors import SourceUnavailable

PAGE = b"# Returns\n\nWithin 30 days.\n"


@pytest.fixture
def docs(tmp_path):
    docs = tmp_path / "docs"
    (docs / "folder.md").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/kept.md").write_text("Kept.")
    (docs / "away").symlink_to(tmp_path / "outside")
    (docs / "link.md").symlink_to(tmp_path / "outside/kept.md")
    (docs / "dangling.md").symlink_to(tmp_path / "outside/new.md")
    (docs / ".deskhandignore").write_text("internal/\n")
    (docs / "old.md").write_text("The old version.")
    (docs / "old.pdf").write_text("The old version.")
    return docs


def everything(docs):
    return {path: path.is_file() and path.read_bytes() for path in docs.parent.rglob("*")}


def refusal(docs, name, content=PAGE):
    before = everything(docs)
    with pytest.raises((HTTPException, OSError)) as raised:
        store_page(docs, name, io.BytesIO(content))
    assert everything(docs) == before
    return explain(raised.value)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("a.md", "a.md"),
        ("./new/退款 1.MD", "new/退款 1.MD"),
        ("new\\deep\\a.txt", "new/deep/a.txt"),
    ],
)
def test_a_name_is_a_path_in_the_folder(docs, name, path):
    assert store_page(docs, name, io.BytesIO(PAGE)) == (path, False)
    assert (docs / path).read_bytes() == PAGE


def test_a_replaced_page_keeps_its_mode(docs):
    (docs / "old.md").chmod(0o640)
    assert store_page(docs, "old.md", io.BytesIO(PAGE)) == ("old.md", True)
    assert (docs / "old.md").stat().st_mode & 0o777 == 0o640


def test_a_page_may_be_nothing_but_an_include(docs):
    assert store_page(docs, "a.md", io.BytesIO(b'--8<-- "old.md"\n'))[0] == "a.md"
    assert refusal(docs, "b.md", b'--8<-- "link.md"\n')[0] == 422


@pytest.mark.parametrize(
    ("status", "names"),
    [
        (400, ["../a.md", "a/../../a.md", "..\\a.md", "C:a.md", "~/a.md", "{outside}/a.md"]),
        (400, ["away/a.md", "away/new/a.md", "link.md", "dangling.md"]),
        (400, [".a.md", ".git/a.md", "internal/a.md", "node_modules/a.md", "~$a.docx"]),
        (400, ["a\0.md", "a\n.md", "a" * 300 + ".md"]),
        (409, ["folder.md", "old.md/a.md", "old.md/deep/a.md"]),
        (415, ["", "a", "a.exe", "a.doc", ".deskhandignore", "deskhand.toml"]),
    ],
)
def test_a_bad_name_changes_nothing(docs, status, names):
    for name in names:
        assert refusal(docs, name.format(outside=docs.parent / "outside"))[0] == status, name


def test_a_file_that_cannot_be_indexed_leaves_the_old_version(docs):
    status, why = refusal(docs, "old.pdf", b"%PDF-1.7 and no more")
    assert status == 422 and "damaged" in why
    assert "no text" in refusal(docs, "old.md", b"")[1]
    assert "a draft" in refusal(docs, "new/a.md", b"---\ndraft: true\n---\n" + PAGE)[1]
    assert refusal(docs, "old.md", b"a" * (5 * 2**20 + 1)) == (
        413,
        "A .md file may have 5 MB at most.",
    )


def test_a_full_disk_leaves_the_old_version(docs, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    status, why = refusal(docs, "old.md")
    assert status == 507 and "No space left" in why


def test_a_lost_mount_is_not_made_anew(tmp_path):
    with pytest.raises(SourceUnavailable):
        store_page(tmp_path / "gone", "a.md", io.BytesIO(PAGE))
