"""The last sync: stored for the insights page and the metrics, and worded for admins."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, inline
from bot.records.flags import read_flag, set_flag
from bot.records.tables import now
from knowledge.pages import Skipped
from knowledge.sync.report import SourceReport, SyncReport

_FLAG = "last_sync"
_KEPT_SKIPPED = 200
_LISTED = 10


@dataclass(frozen=True)
class LastSync:
    at: datetime
    good_at: datetime | None
    """Of the last sync that reached all its sources."""
    files: int
    passages: int
    commit: str
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    sources: tuple[SourceReport, ...] = ()
    """Empty if there are only the main docs."""
    privacy: tuple[str, ...] = ()


def record_sync(session: Session, report: SyncReport) -> None:
    previous = json.loads(read_flag(session, _FLAG) or "{}")
    stored = {
        "at": now().isoformat(),
        "good_at": previous.get("good_at") if report.warnings else now().isoformat(),
        "files": len(report.added) + len(report.updated) + report.unchanged,
        "passages": report.passages,
        "commit": report.commit,
        "skipped": [asdict(skipped) for skipped in report.skipped[:_KEPT_SKIPPED]],
        "warnings": report.warnings,
        "sources": [asdict(source) for source in report.named_sources],
        "privacy": report.privacy,
    }
    set_flag(session, _FLAG, json.dumps(stored))


def last_sync(session: Session) -> LastSync | None:
    if not (stored := json.loads(read_flag(session, _FLAG) or "null")):
        return None
    return LastSync(
        at=datetime.fromisoformat(stored["at"]),
        good_at=stored["good_at"] and datetime.fromisoformat(stored["good_at"]),
        files=stored["files"],
        passages=stored["passages"],
        commit=stored["commit"],
        skipped=tuple(Skipped(**skipped) for skipped in stored["skipped"]),
        warnings=tuple(stored["warnings"]),
        sources=tuple(SourceReport(**source) for source in stored.get("sources", ())),
        privacy=tuple(stored.get("privacy", ())),
    )


def report_text(report: SyncReport) -> str:
    commit = f" at commit {inline(report.commit[:12])}" if report.commit else ""
    lists = {
        "Added": [inline(path) for path in report.added],
        "Updated": [inline(path) for path in report.updated],
        "Removed": [inline(path) for path in report.removed],
        "Skipped": [f"{inline(file.path)}: {inline(file.reason, 200)}" for file in report.skipped],
    }
    counts = ", ".join(f"{len(lines)} {name.lower()}" for name, lines in lists.items())
    lists["Sources"] = [f"{inline(s.label)}: {s.summary}" for s in report.named_sources]
    return "\n\n".join(
        [
            f"**Reindexed**{commit}: {counts}, {report.unchanged} unchanged. "
            f"The index holds {report.passages} passages.",
            *(f"**Warning:** {inline(text, 800)}" for text in report.notices),
            *(f"**{name}**\n{bullets(lines, _LISTED)}" for name, lines in lists.items() if lines),
        ]
    )
