"""When staff are at work."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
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
        local = moment.astimezone(self.zone)
        for ahead in range(-1, _DAYS_AHEAD):
            day = local.date() + timedelta(days=ahead)
            midnight = datetime.combine(day, time(), self.zone)
            starts = [
                midnight + shift.start
                for shift in self.shifts
                if day.weekday() in shift.weekdays and midnight + shift.end > local
            ]
            if starts and day not in self.holidays:
                return min(starts) if min(starts) > local else None
        return None
