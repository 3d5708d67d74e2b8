"""Which turns a report is about."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

from sqlalchemy import ColumnElement, case

from bot.desk.policy import Policy
from bot.desk.turns.resolutions import IS_QUESTION, is_customers
from bot.desk.turns.turns import HTTP
from bot.insights.find import matching
from bot.insights.subsets import WAITING, Subset, subset
from bot.records.tables import Turn, now

DMS = "dm"
PLACE_NAMES = {"": "All channels", DMS: "Direct messages", HTTP: "HTTP API"}
PLACE = case((Turn.platform == HTTP, HTTP), (Turn.direct, DMS), else_=Turn.channel)
"""A turn's channel as a selection names it. A DM's own id would point to a person."""
FIND_CHARACTERS = 200
LAST_PAGE = 1_000_000
_USUAL_DAYS = 30
_EARLIEST, _LATEST = date(1970, 1, 1), date(2999, 12, 31)
"""No turn lies beyond these, and sums of days can't overflow within them."""


@dataclass(frozen=True)
class Selection:
    since: date
    until: date
    """The last day. Both ends are whole days in UTC, and both count."""
    channel: str = ""
    find: str = ""
    page: int = 1
    """The page of the list of answers. Like `find`, it leaves the figures alone."""
    only: str = ""
    """Names the questions behind one figure, which are then listed by themselves."""
    gaps_page: int = 1
    conversation: str = ""
    """A turn's id, to show its thread and nothing else."""
    account: str = ""
    spellings: tuple[str, ...] = ()
    """The account's name in each letter case on record, once `Accounts.matched` has found them."""
    policy: Policy = field(default_factory=Policy)
    """Says which channels are staff's."""

    def __post_init__(self) -> None:
        subset(self.only)

    @classmethod
    def of(
        cls,
        since: date | None,
        until: date | None,
        channel: str = "",
        find: str = "",
        account: str = "",
        **others: Any,
    ) -> Self:
        """Makes a selection from a user's filters. Raises a `ValueError` that is fit to show."""
        if since and until and since > until:
            raise ValueError(f"The first day, {since}, is later than the last, {until}.")
        since, until = (day and min(max(day, _EARLIEST), _LATEST) for day in (since, until))
        until = until or max(now().date(), since or date.min)
        since = since or until - timedelta(days=_USUAL_DAYS - 1)
        channel = channel.strip().removeprefix("'")  # As the CSV has a Discord id.
        channel = channel.lower() if channel.lower() in PLACE_NAMES else channel.upper()
        return cls(since, until, channel, find.strip(), account=account.strip(), **others)

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1

    @property
    def subset(self) -> Subset:
        return subset(self.only)

    @property
    def is_waiting(self) -> bool:
        """Whether it is the list of those waiting, which the dates don't narrow."""
        return self.only == WAITING

    @property
    def before(self) -> Self:
        """The same selection for as many days just before these."""
        length = timedelta(days=self.days)
        return replace(self, since=self.since - length, until=self.until - length)

    @property
    def in_days(self) -> list[ColumnElement[bool]]:
        start = datetime.combine(self.since, time.min, UTC)
        end = start + timedelta(days=self.days)
        return [Turn.sent_at >= start, Turn.sent_at < end]

    @property
    def in_range(self) -> list[ColumnElement[bool]]:
        return [*self.in_days, IS_QUESTION]

    @property
    def in_place(self) -> list[ColumnElement[bool]]:
        """Matches the channel and the account."""
        theirs = [Turn.account.in_(self.spellings or [self.account])] if self.account else []
        return [*self._in_channel, *theirs]

    @property
    def _in_channel(self) -> list[ColumnElement[bool]]:
        if self.channel == HTTP:
            return [Turn.platform == HTTP]
        if self.channel == DMS:
            return [Turn.direct.is_(True), Turn.platform != HTTP]
        return [Turn.channel == self.channel] if self.channel else []

    @property
    def with_staffs(self) -> list[ColumnElement[bool]]:
        """Matches staff's own questions too, which count only for tokens and failures."""
        return [*self.in_range, *self.in_place]

    @property
    def counted(self) -> list[ColumnElement[bool]]:
        return [*self.with_staffs, is_customers(self.policy)]

    @property
    def found(self) -> list[ColumnElement[bool]]:
        whole = self.subset.of_conversations
        return [matching(self.find, whole_conversation=whole)] if self.find else []

    @property
    def listed(self) -> list[ColumnElement[bool]]:
        days = self.in_range if self.subset.only_questions else self.in_days
        whose = [] if self.subset.with_staffs else [is_customers(self.policy)]
        return [*days, *self.in_place, *whose, self.subset.condition, *self.found]
