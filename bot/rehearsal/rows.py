"""What became of one question, and the files that keep it for resuming and comparing."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from agent.types import ANSWERS

Grade = Literal[
    "contradicts", "useful_start", "nothing", "handed_off", "ungraded", "agrees", "no_reference", ""
]
"""`ungraded` if the grader's reply was unusable, `no_reference` if nobody replied at the time,
and empty with no model."""


@dataclass
class Use:
    """What was asked of the model."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Row(BaseModel, frozen=True):
    path: str
    asked: str
    """A digest of the question, whose words stay in the history."""
    setup: str
    """A digest of the docs, guidance and settings that it was played with."""
    outcome: str
    """`none` if the desk stayed silent."""
    reply: str
    remark: str = ""
    """Why it was no answer, if code can tell."""
    is_a_gap: bool = False
    """The docs were searched for an answer, and gave none."""
    retrieved: tuple[str, ...] = ()
    sources: tuple[dict[str, Any], ...] = ()
    confidence: float = 0.0
    seconds: float = 0.0
    answering: Use = Use()
    grade: Grade = ""
    reason: str = ""
    graded: str = ""
    """A digest of all that the grader was given."""
    grading: Use = Use()

    @property
    def is_answer(self) -> bool:
        return self.outcome in ANSWERS


class Journal:
    """The rows of the run in hand, each written as it comes, and each thread's row before that."""

    def __init__(self, folder: Path, setup: str, paths: Collection[str]) -> None:
        """Takes up an unfinished run if it had this setup. Drops the rows of other `paths`."""
        self._now, self._before = folder / "unfinished.jsonl", folder / "rows.jsonl"
        self.before, self.rows = _read(self._before, paths), _read(self._now, paths)
        if any(row.setup != setup for row in self.rows.values()):
            self.finish()
        else:
            _write(self._now, self.rows.values())  # Less a line that a kill cut short.

    def add(self, row: Row) -> None:
        self.rows[row.path] = row
        with self._now.open("a", encoding="utf-8") as file:
            print(row.model_dump_json(), file=file)

    def finish(self) -> None:
        """Makes this run's rows those that the next one is compared with."""
        self.before, self.rows = self.before | self.rows, {}
        _write(self._before, self.before.values())
        _write(self._now, ())


def _read(file: Path, paths: Collection[str]) -> dict[str, Row]:
    rows = {}
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(ValidationError):
            if (row := Row.model_validate_json(line)).path in paths:
                rows[row.path] = row
    return rows


def _write(file: Path, rows: Iterable[Row]) -> None:
    new = file.with_suffix(".new")
    new.touch(mode=0o600)
    new.write_text("".join(f"{row.model_dump_json()}\n" for row in rows), encoding="utf-8")
    new.replace(file)
