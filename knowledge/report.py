"""What a sync did."""

from dataclasses import dataclass

from knowledge.pages import Skipped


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
    commit: str = ""
    warnings: tuple[str, ...] = ()
    """Why a source was left as it was: a lost mount, a failed pull."""

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.removed)
