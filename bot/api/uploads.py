"""Checks and saves an uploaded page. Nothing else writes to the docs folder."""

import os
import re
import shutil
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from uuid import uuid4

from fastapi import HTTPException

from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.readers import SUFFIXES
from knowledge.readers.dispatch import read_document
from knowledge.readers.histories.strays import SLACK_EXPORT
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MB, max_bytes
from knowledge.sources.folder import FolderSource
from knowledge.sources.ignore import IgnoreRules

_NAME_BYTES = 255
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def store_page(docs: Path, name: str, file: BinaryIO) -> tuple[str, bool]:
    """Saves a page, or changes nothing. Returns its path and whether it replaced one. Blocks."""
    if not docs.is_dir():
        raise SourceUnavailable("The docs folder is missing. Check DESKHAND_DOCS and its mount.")
    root, path = docs.resolve(), _checked_name(name)
    _check_place(root, path)
    content = _checked_content(root, path, file)
    replaced = (root / path).exists()
    _write(root / path, content)
    return path, replaced


def _checked_name(name: str) -> str:
    written = name.strip().replace("\\", "/")
    path = PurePosixPath(written)
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:|~/", written):
        raise HTTPException(400, "The file's name leads out of the docs folder.")
    if _CONTROLS.search(written) or len(written.encode()) > _NAME_BYTES:
        raise HTTPException(400, f"The file's name must be printable, within {_NAME_BYTES} bytes.")
    if path.suffix.lower() not in SUFFIXES:
        hint = f" If it is {SLACK_EXPORT}." * (path.suffix.lower() == ".zip")
        endings = ", ".join(sorted(SUFFIXES))
        raise HTTPException(415, f"The file's name must end in {endings}.{hint}")
    return str(path)


def _check_place(root: Path, path: str) -> None:
    place = root
    for name in path.split("/"):
        if not place.is_dir() and place.exists():
            raise HTTPException(409, f"{place.relative_to(root)} is a file, not a folder.")
        place /= name
        if place.is_symlink():
            raise HTTPException(400, f"{place.relative_to(root)} is a link, which is not followed.")
    if place.is_dir():
        raise HTTPException(409, f"{path} is a folder.")
    if not IgnoreRules(root).allows(path):
        raise HTTPException(400, f"{path} is a hidden or ignored name, so it would not be indexed.")


def _checked_content(root: Path, path: str, file: BinaryIO) -> bytes:
    suffix = PurePosixPath(path).suffix.lower()
    limit = max_bytes(suffix)
    content = file.read(limit + 1)
    if len(content) > limit:
        raise HTTPException(413, f"A {suffix} file may have {limit // MB} MB at most.")
    try:
        read_document(content, Includes(path, partial(_included, root)))
    except (Unreadable, Unpublished) as reason:
        raise HTTPException(422, f"{path} was not saved: {reason}.") from None
    return content


def _included(root: Path, path: str, limit: int) -> bytes | None:
    is_there = FolderSource(root).stamp(path) and (root / path).stat().st_size <= limit
    return (root / path).read_bytes() if is_there else None


def _write(page: Path, content: bytes) -> None:
    page.parent.mkdir(parents=True, exist_ok=True)
    # A hidden name, which a sync passes over.
    unfinished = page.with_name(f".upload-{uuid4().hex}")
    try:
        with unfinished.open("xb") as file:
            if page.exists():
                shutil.copymode(page, unfinished)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(page)
    finally:
        unfinished.unlink(missing_ok=True)
