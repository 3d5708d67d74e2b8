"""Opens a temporary copy of an embedded index that another process holds and can't share."""

import filecmp
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from knowledge.errors import IndexInUse, KnowledgeError
from knowledge.stores.edge_versions import EdgeVersions

WAIT_SECONDS = 20.0
_PAUSE_SECONDS = 0.5
_ABANDONED_SECONDS = 24 * 3600
_ZEROS = bytes(2**18)


class EdgeCopy(EdgeVersions):
    def __init__(self, original: Path) -> None:
        try:
            _drop_abandoned(original)
            self._copy = Path(tempfile.mkdtemp(prefix="copy-", dir=original))
            try:
                copy_at_rest(original, self._copy)
                super().__init__(self._copy)
            except BaseException:
                shutil.rmtree(self._copy, ignore_errors=True)
                raise
        except OSError as error:
            raise KnowledgeError(
                f"Can't copy the index in {original}: {error.strerror}."
            ) from error

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._copy, ignore_errors=True)


def copy_at_rest(original: Path, copy: Path) -> None:
    """Copies an index that another process has open, until a copy finds it unchanged.

    That copy is the index of one moment, as a kill would leave it. Raises `IndexInUse`.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):  # There is no index yet, or another was swapped in.
            for file in (files := sorted(_files(original))):
                _copy(original / file, copy / file)
            same = filecmp.cmpfiles(original, copy, files, shallow=False)[0]
            if same == sorted(_files(original)):
                return
        shutil.rmtree(copy, ignore_errors=True)
        time.sleep(_PAUSE_SECONDS)
    raise IndexInUse("Another deskhand is writing the index. Try again when its sync is done.")


def _files(index: Path) -> Iterator[str]:
    yield "current"
    shard = index / (index / "current").read_text(encoding="ascii")
    yield from (str(file.relative_to(index)) for file in shard.rglob("*") if file.is_file())


def _copy(source: Path, target: Path) -> None:
    """Most of Edge's files are empty room, which stays a hole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as read, target.open("wb") as written:
        while block := read.read(len(_ZEROS)):
            if block == _ZEROS:
                written.seek(len(block), 1)
            else:
                written.write(block)
        written.truncate()


def _drop_abandoned(index: Path) -> None:
    """Those that a killed command left behind."""
    for copy in index.glob("copy-*"):
        with suppress(OSError):
            if copy.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(copy)
