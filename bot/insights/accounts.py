"""Finds accounts by name, and counts their conversations and first replies."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Self

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.desk.policy import Policy
from bot.desk.turns.resolutions import IS_LAST_QUESTION
from bot.insights.selection import Selection
from bot.insights.subsets import clock_state
from bot.records.tables import Turn

_HAS_ACCOUNT = Turn.account > ""
"""Unlike `!=`, this is read from the index, so it costs nothing where there are no accounts."""


@dataclass(frozen=True)
class Accounts:
    """The accounts in the records or the settings. Names that differ only in case are one."""

    _spellings: dict[str, list[str]]
    """By the name in folded case. The last spelling is the one to show."""

    @classmethod
    def read(cls, session: Session, configured: Iterable[str] = ()) -> Self:
        recorded = session.scalars(select(Turn.account).where(_HAS_ACCOUNT).distinct())
        spellings = defaultdict(list)
        for name in (*sorted(recorded), *configured):
            spellings[name.casefold()].append(name)
        return cls(dict(spellings))

    @property
    def names(self) -> list[str]:
        return [spellings[-1] for _, spellings in sorted(self._spellings.items())]

    def name(self, written: str) -> str:
        return self._spelled(written)[-1]

    def matched(self, selection: Selection) -> Selection:
        """Returns the selection with its account's proper name, and every spelling of that."""
        spellings = self._spelled(selection.account)
        return replace(selection, account=spellings[-1], spellings=tuple(spellings))

    def _spelled(self, written: str) -> list[str]:
        return self._spellings.get(written.casefold(), [written])


@dataclass
class AccountFigures:
    name: str
    target_minutes: float | None
    conversations: int = 0
    clocks: Counter[str] = field(default_factory=Counter)
    """How many waits for a person are in each state of `CLOCKS`."""
    replies: list[float] = field(default_factory=list)
    """The business seconds that each first reply took."""

    @property
    def median_reply(self) -> float:
        return median(self.replies)


def account_figures(
    session: Session, selection: Selection, accounts: Accounts, policy: Policy
) -> list[AccountFigures]:
    """Returns each account's figures: the most missed targets first, then the busiest."""
    rows = {
        name: AccountFigures(name, policy.account(name).reply_minutes)
        for name in accounts.names
        if selection.account in ("", name)
    }
    if not rows:
        return []
    counted = select(Turn.account, func.count()).where(_HAS_ACCOUNT, *selection.counted)
    for name, count in session.execute(counted.where(IS_LAST_QUESTION).group_by(Turn.account)):
        if row := rows.get(accounts.name(name)):
            row.conversations += count
    clocks = select(Turn.account, clock_state(), Turn.clock_from, Turn.replied_at)
    clocks = clocks.where(*selection.in_days, *selection.in_place, Turn.clock_from.is_not(None))
    for name, state, started, replied in session.execute(clocks):
        if row := rows.get(accounts.name(name)):
            row.clocks[state] += 1
            if started and replied:
                row.replies.append(policy.hours.between(started, replied).total_seconds())
    # One channel's report may be forwarded, so it names no customer from elsewhere.
    shown = (r for r in rows.values() if r.conversations or r.clocks or not selection.channel)
    return sorted(shown, key=lambda row: (-row.clocks["missed"], -row.conversations))
