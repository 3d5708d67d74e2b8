"""When staff are at work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_CLOCK = r"([01]?\d|2[0-4])[:.]([0-5]\d)"
_SHIFT = re.compile(rf"([a-z]+)(?: ?[-–] ?([a-z]+))?,? +{_CLOCK} ?[-–] ?{_CLOCK}")
_DAYS_AHEAD = 400


@dataclass(frozen=True)
class Shift:
    weekdays: frozenset[int]
    start: timedelta
    end: timedelta
    """Counted from the same midnight as `start`, so more than a day if the shift runs overnight."""

    @classmethod
    def parse(cls, written: object) -> "Shift":
        found = _SHIFT.fullmatch(str(written).strip().casefold())
        days = [_weekday(name) for name in (found[1], found[2] or found[1])] if found else [-1]
        if not found or -1 in days:
            raise ValueError(f'must look like "Mon-Fri 09:00-17:00", not {written!r}')
        start, end = (timedelta(hours=int(found[n]), minutes=int(found[n + 1])) for n in (3, 5))
        weekdays = frozenset((days[0] + n) % 7 for n in range((days[1] - days[0]) % 7 + 1))
        return cls(weekdays, start, end if end > start else end + timedelta(days=1))


def _weekday(name: str) -> int:
    fits = (n for n, day in enumerate(WEEKDAYS) if len(name) > 2 and day.lower().startswith(name))
    return next(fits, -1)


@dataclass(frozen=True)
class Hours:
    zone: ZoneInfo
    shifts: tuple[Shift, ...]
    holidays: frozenset[date] = frozenset()

    def closed_until(self, moment: datetime) -> datetime | None:
        """Returns when staff are back, in their own time zone; None while they are at work."""
        start, _ = next(self._at_work(moment), (moment, moment))
        return start.astimezone(self.zone) if start > moment else None

    def after(self, moment: datetime, work: timedelta) -> datetime:
        """Returns when staff will have been at work for that long."""
        for start, end in self._at_work(moment):
            if work <= end - start:
                return start + work
            moment, work = end, work - (end - start)
        return moment + work

    def between(self, first: datetime, last: datetime) -> timedelta:
        """Returns how long staff were at work between the two."""
        spans = takewhile(lambda span: span[0] < last, self._at_work(first))
        return sum((min(end, last) - start for start, end in spans), timedelta())

    def _at_work(self, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
        """Yields the times at work from then on, in UTC, in order and without overlaps."""
        today = moment.astimezone(self.zone).date()
        for day in (today + timedelta(days=ahead) for ahead in range(-1, _DAYS_AHEAD)):
            midnight = datetime.combine(day, time(), self.zone)
            for shift in sorted(self.shifts, key=lambda shift: shift.start):
                start, end = ((midnight + at).astimezone(UTC) for at in (shift.start, shift.end))
                if day.weekday() in shift.weekdays and day not in self.holidays and end > moment:
                    yield max(start, moment), end
                    moment = end


ALWAYS = Hours(ZoneInfo("UTC"), (Shift.parse("Mon-Sun 00:00-24:00"),))
