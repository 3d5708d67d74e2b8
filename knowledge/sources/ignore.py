"""Which files of a docs folder are left out."""

import os
import posixpath
import re
from pathlib import Path
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from knowledge.errors import SourceUnavailable, Unreadable
from knowledge.readers.exports.archives import IGNORE_FILE, Packed, packed_in, split_archive
from knowledge.readers.prose import decode

_NEVER = frozenset(("node_modules", "__macosx", "__pycache__", "_drafts", "_build", "_site"))
# GitBook keeps the text that pages reuse in a hidden folder.
_GITBOOK = ".gitbook"
_WINDOWS_SLASH = re.compile(r"\\(?=\w|$)")


class IgnoreRules:
    """Says which files may be read. It reads ignore files once, so make one for each scan."""

    def __init__(self, root: Path, top: Path | None = None) -> None:
        """The ignore files above `root` count too, up to the folder `top`."""
        self._top = top or root
        self._base = "".join(f"{name}/" for name in root.relative_to(self._top).parts)
        self._specs: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}

    def allows(self, path: str, *, included: bool = False) -> bool:
        """Returns whether a file and every folder above it may be read."""
        file, inside = split_archive(self._top / self._base, path)
        others = self._packed(self._base + file).names.get(inside, ()) if inside else ()
        spellings = {path, *(f"{file}/{name}" for name in others)}
        return all(
            self.allows_entry(
                "/".join(names[:depth]), name, is_folder=depth < len(names) - 1, included=included
            )
            for names in (spelling.split("/") for spelling in spellings)
            for depth, name in enumerate(names)
        )

    def allows_entry(
        self, folder: str, name: str, *, is_folder: bool, included: bool = False
    ) -> bool:
        is_hidden = name.startswith((".", "~$")) and not (included and name == _GITBOOK)
        if not name or is_hidden or name.lower() in _NEVER:
            return False
        folder = (self._base + folder).rstrip("/")
        for prefix, spec in self._specs_of(folder):
            path = posixpath.join(folder, name).removeprefix(prefix) + "/" * is_folder
            if (ignored := spec.check_file(normalize("NFC", path.lower())).include) is not None:
                return not ignored
        return True

    def _specs_of(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        """Nearest first."""
        if folder not in self._specs:
            above = self._specs_of(posixpath.dirname(folder)) if folder else []
            spec = self._load(posixpath.join(folder, IGNORE_FILE))
            own = [(f"{folder}/" if folder else "", spec)] if spec else []
            self._specs[folder] = own + above
        return self._specs[folder]

    def _packed(self, file: str) -> Packed:
        try:
            return packed_in(self._top / file)
        except (OSError, Unreadable):
            return Packed({}, {}, {})  # Nor can its pages be read.

    def _load(self, path: str) -> GitIgnoreSpec | None:
        try:
            file, inside = split_archive(self._top, path)
            content = self._packed(file).ignore_files.get(inside) if inside else None
            if not inside and os.path.lexists(self._top / path):
                content = (self._top / path).read_bytes()
            if not content:
                return None
            lines = decode(content).lower().split("\n")
            return GitIgnoreSpec.from_lines(_WINDOWS_SLASH.sub("/", line.strip()) for line in lines)
        except (OSError, ValueError, Unreadable) as error:
            # Going on without it would publish what it names.
            raise SourceUnavailable(
                f"{path} can't be read ({error}), so the docs were not synced; mend or remove it"
            ) from error
