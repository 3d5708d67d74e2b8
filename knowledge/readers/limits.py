"""How much one file may hold. docs/file-formats.md states these."""

import io
import zipfile

from knowledge.errors import Unreadable

MB = 2**20
MAX_FILE_BYTES = 50 * MB
MAX_TEXT_BYTES = 5 * MB
MAX_UNPACKED_BYTES = 200 * MB
MAX_XML_BYTES = 30 * MB
MAX_ARCHIVE_BYTES = 500 * MB
MAX_ARCHIVED_FILES = 20_000
MAX_HISTORY_FILES = 200_000
MAX_HISTORY_ROWS = 500_000
MAX_HISTORY_COLUMNS = 2_000
MAX_HISTORY_CELLS = 20_000_000
MAX_MEMORY_BYTES = 512 * MB
MAX_PAGES = 2_000
MAX_ROWS = 20_000
MAX_COLUMNS = 200
MAX_RST_LINE = 10_000
MAX_RST_MARKS = 1_000
MAX_INCLUDES = 200
MAX_INCLUDE_DEPTH = 5
MAX_INCLUDED_BYTES = 1 * MB

_PACKED = (".pdf", ".docx", ".pptx", ".xlsx", ".xlsm")
# Most of such a file is structure, or a notebook's pictures.
_STRUCTURED = (".json", ".jsonl", ".yaml", ".yml", ".ipynb")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def max_bytes(suffix: str) -> int:
    return MAX_FILE_BYTES if suffix in _PACKED + _STRUCTURED else MAX_TEXT_BYTES


def max_seconds(suffix: str) -> int:
    """Returns a file's limit of processor time, which is the same on a busy machine."""
    return 120 if suffix in _PACKED else 30


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise Unreadable(f"too large: more than {limit:,} {things}; split it")


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Unreadable(f"too large: {what} is over {limit // MB} MB; split it")


def check_office_file(content: bytes) -> None:
    if content.startswith(_COMPOUND_FILE):
        raise Unreadable(
            "locked with a password, or in the Office 97 format; save it again without either"
        )
    # zipfile never unpacks more than an entry's declared size, so the sizes can be trusted.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
    check_size(sum(entry.file_size for entry in entries), MAX_UNPACKED_BYTES, "unpacked, it")
    markup = sum(entry.file_size for entry in entries if entry.filename.endswith((".xml", ".rels")))
    check_size(markup, MAX_XML_BYTES, "unpacked, its XML")
