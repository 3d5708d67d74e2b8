"""Results go to standard output, and everything else to standard error, always as plain text."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

PROGRESS_LINE_SECONDS = 10
# A terminal would obey these: escape sequences, carriage returns, and marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def show(text: str = "") -> None:
    print(_CONTROLS.sub("", text), flush=True)


def tell(text: str = "", end: str = "\n") -> None:
    print(_CONTROLS.sub("", text), end=end, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    tell(f"Warning: {text}")


def show_json(fields: Mapping[str, object]) -> None:
    show(json.dumps(fields, default=str))


def show_result(as_json: bool, fields: Mapping[str, object], text: str) -> None:
    if as_json:
        show_json(fields)
    else:
        show(text)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


@contextmanager
def logs_as_warnings() -> Iterator[None]:
    """Shows the log's warnings and errors on standard error, one line each, with no traceback."""
    handler = _Warnings(logging.WARNING)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes how much is done, and of how much."""
    if not sys.stderr.isatty():
        yield _progress_lines(doing)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines(doing: str) -> Callable[[int, int], None]:
    told_at = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > PROGRESS_LINE_SECONDS:
            told_at = time.monotonic()
            tell(f"{doing}: {done:,} of {total:,}")

    return advance
