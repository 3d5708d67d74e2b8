"""A channel's or forum's own history. The bot reads it, since knowledge knows no platform."""

from dataclasses import dataclass

from knowledge.config import SourceConfig
from knowledge.sources.kinds import HistoryService


@dataclass(frozen=True)
class Options:
    pass


def open_history(config: SourceConfig) -> HistoryService:
    history: HistoryService = config.history
    return history
