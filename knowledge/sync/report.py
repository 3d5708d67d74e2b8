"""What a sync did."""

from dataclasses import asdict, dataclass
from typing import Any

from knowledge.pages import Skipped


@dataclass(frozen=True)
class SourceReport:
    name: str
    """Empty for the docs that the environment names."""
    files: int = 0
    """In the index."""
    changed: int = 0
    commit: str = ""
    warnings: tuple[str, ...] = ()
    """Why it was left as it was: a lost mount, a failed pull."""
    unit: str = "file"
    """What `files` counts: a file or a thread."""

    @property
    def label(self) -> str:
        return self.name or "the main docs"

    @property
    def summary(self) -> str:
        parts = (
            f"{self.files:,} {self.unit}{'s' * (self.files != 1)}",
            f"{self.changed:,} changed",
            self.commit and f"at commit {self.commit[:12]}",
            "with a warning" if self.warnings else "",
        )
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class SyncReport:
    added: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unchanged: int = 0
    skipped: tuple[Skipped, ...] = ()
    passages: int = 0
    """In the index."""
    embedded: int = 0
    """By this sync."""
    sources: tuple[SourceReport, ...] = ()
    warnings: tuple[str, ...] = ()
    """Those of every source, each with its name."""
    privacy: tuple[str, ...] = ()
    """What staff should know of private rules that match nothing, and of pages that left one."""
    omitted: tuple[str, ...] = ()
    """What is missing of each file that was read in part."""
    advice: tuple[str, ...] = ()
    """How to set up a source better, though it works."""

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.warnings, *self.privacy, *self.omitted, *self.advice)

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.removed)

    @property
    def main(self) -> SourceReport:
        return next((source for source in self.sources if not source.name), SourceReport(""))

    @property
    def commit(self) -> str:
        return self.main.commit

    @property
    def named_sources(self) -> tuple[SourceReport, ...]:
        """Every source if any has a name, else none."""
        return self.sources if any(source.name for source in self.sources) else ()

    def joined(self, other: "SyncReport") -> "SyncReport":
        """Returns one report for both, which are of different sources."""
        return SyncReport(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    def as_json(self) -> dict[str, Any]:
        """Returns the public form, shared by `index --json` and `POST /reindex`."""
        return {
            "added": len(self.added),
            "updated": len(self.updated),
            "removed": len(self.removed),
            "unchanged": self.unchanged,
            "skipped": [asdict(file) for file in self.skipped],
            "passages": self.passages,
            "embedded": self.embedded,
            "commit": self.commit or None,
            "warnings": list(self.notices),
            "sources": [asdict(source) for source in self.sources],
        }
