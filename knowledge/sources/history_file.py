"""What the histories that are files share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knowledge.errors import SourceUnavailable, Unreadable


def file_stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}"


@contextmanager
def reading(what: str, location: Path) -> Iterator[None]:
    """Turns a failure to read the file into `SourceUnavailable`."""
    try:
        yield
    except OSError as error:
        raise SourceUnavailable(
            f"The {what} {location} can't be opened: {error.strerror}."
        ) from error
    except Unreadable as error:
        raise SourceUnavailable(f"The {what} {location} can't be read: {error}.") from error
