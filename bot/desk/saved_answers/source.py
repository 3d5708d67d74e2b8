"""Turns staff's saved answers into pages: for the index, and as Markdown files for the docs."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.digest import digest
from bot.records.database import Records, RecordsError
from bot.records.tables import SavedAnswer, Turn
from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.pages import Listing, Page, Section, SourceKind

_PATH = "staff-answer-{}"


def saved_state(session: Session) -> tuple[int, int]:
    """Returns a value that changes with every save and removal, as numbers are never reused."""
    count, last = session.execute(select(func.count(), func.max(SavedAnswer.number))).one()
    return count, last or 0


def saved_answers(session: Session) -> list[SavedAnswer]:
    return list(session.scalars(select(SavedAnswer).order_by(SavedAnswer.number)))


def cited_answers(session: Session, turn: Turn) -> list[SavedAnswer]:
    """Returns the saved answers that a turn's reply cited."""
    paths = {source["path"] for source in turn.sources if source["kind"] == "learned"}
    return [saved for saved in saved_answers(session) if _PATH.format(saved.number) in paths]


def _title(saved: SavedAnswer) -> str:
    return " ".join(saved.question.split())


class SavedAnswerSource:
    kind: SourceKind = "learned"
    name = ""

    def __init__(self, records: Records) -> None:
        self._records = records

    def scan(self) -> Listing:
        try:
            with self._records.transaction(writes=False) as session:
                answers = saved_answers(session)
        except RecordsError as error:
            raise SourceUnavailable(str(error)) from error
        return Listing(
            {_PATH.format(a.number): digest(a.question, a.answer, a.audience) for a in answers}
        )

    def stamp(self, path: str) -> str:
        return self.scan().stamps.get(path, "")

    def read(self, path: str) -> Page:
        try:
            with self._records.transaction(writes=False) as session:
                saved = session.get(SavedAnswer, int(path.rpartition("-")[2]))
        except RecordsError as error:
            raise Unreadable(str(error)) from error
        if saved is None:
            raise Unpublished("it was removed")
        return Page(
            path,
            _title(saved),
            (Section((), saved.answer),),
            dated=saved.saved_at.date(),
            audience=saved.audience,
        )


@dataclass(frozen=True)
class Exported:
    written: tuple[str, ...]
    drafts: tuple[str, ...]
    """Those of `written` that were saved for one channel, and so are marked as drafts."""
    kept: tuple[str, ...]
    """Files that were there already with other text, and were left alone."""


def export_saved(records: Records, folder: Path) -> Exported:
    with records.transaction(writes=False) as session:
        answers = saved_answers(session)
    folder.mkdir(parents=True, exist_ok=True)
    written, drafts, kept = [], [], []
    for saved in answers:
        slug = "-".join(re.findall(r"\w+", saved.question.casefold()))[:50].strip("-")
        file = folder / f"{saved.number}-{slug or 'answer'}.md"
        page = _markdown(saved).encode()
        if file.exists() and file.read_bytes() != page:
            kept.append(file.name)
            continue
        file.write_bytes(page)
        written.append(file.name)
        if saved.audience:
            drafts.append(file.name)
    return Exported(tuple(written), tuple(drafts), tuple(kept))


def _markdown(saved: SavedAnswer) -> str:
    # In the docs folder, an answer for one channel would reach everyone. A draft is not indexed.
    private = f"draft: true\naudience: {json.dumps(saved.audience)}\n" if saved.audience else ""
    title = _title(saved)
    heading = re.sub(r"[\\`*_\[\]<>{}#]", r"\\\g<0>", title)
    front_matter = (
        f"title: {json.dumps(title, ensure_ascii=False)}\ndate: {saved.saved_at.date()}\n"
    )
    return f"---\n{front_matter}{private}---\n\n# {heading}\n\n{saved.answer}\n"
