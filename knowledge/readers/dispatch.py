"""Hands a file to the reader of its format."""

import logging
from importlib import import_module
from pathlib import PurePosixPath

from knowledge.errors import KnowledgeError, Unpublished, Unreadable
from knowledge.readers import READER_OF, why_unread
from knowledge.readers.document import Document
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_TEXT_BYTES, check_size, max_seconds
from knowledge.readers.worker import Reader, Result, Worker

logger = logging.getLogger(__name__)
_WORKER = Worker()


def read_document(content: bytes, includes: Includes) -> Document:
    """Reads a file, in limited time and memory. Raises `Unreadable` or `Unpublished`."""
    seconds = max_seconds(PurePosixPath(includes.page).suffix.lower())
    return _WORKER.read(read_unlimited, content, includes, seconds)


def read_web_page(reader: Reader[Result], content: bytes, url: str) -> Result:
    """Runs the crawler's own look at a page under the same limits. Raises `Unreadable`."""
    return _WORKER.read(reader, content, Includes(url, lambda *_: None), max_seconds(".html"))


def read_unlimited(content: bytes, includes: Includes) -> Document:
    suffix = PurePosixPath(includes.page).suffix.lower()
    if reason := why_unread(includes.page):
        raise Unreadable(reason)
    if content.startswith(b"version https://git-lfs."):
        raise Unreadable("only a Git LFS pointer; commit the file itself")
    reader = import_module(f"knowledge.readers.formats.{READER_OF[suffix]}")
    try:
        document: Document = reader.read(content, includes)
    except (KnowledgeError, MemoryError):
        raise
    except Exception as error:
        # Parsers raise anything at all on a damaged file, and one file must not stop a sync.
        logger.debug("Reading %s failed", includes.page, exc_info=True)
        raise Unreadable(
            f"damaged, or not a {suffix} file ({type(error).__name__}); save it again"
        ) from error
    if document.front.draft:
        raise Unpublished(
            "a draft, or marked as hidden, internal or not yet published", document.front.due
        )
    if not document.sections:
        raise Unpublished("it has no text")
    check_size(sum(len(section.text) for section in document.sections), MAX_TEXT_BYTES, "its text")
    return document
