from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.desk.hours import Hours, Shift

BERLIN = Hours(
    ZoneInfo("Europe/Berlin"),
    (Shift.parse("Mon-Fri 09:00-17:00"), Shift.parse("saturday 22.00 - 2.00")),
    frozenset({date(2026, 4, 3)}),
)


@pytest.mark.parametrize(
    ("moment", "back"),
    [
        ("2026-03-24T08:00Z", None),
        ("2026-03-24T07:59Z", "2026-03-24T08:00Z"),
        ("2026-03-24T16:00Z", "2026-03-25T08:00Z"),
        ("2026-03-22T00:30Z", None),  # Saturday's shift, after midnight.
        ("2026-03-29T12:00Z", "2026-03-30T07:00Z"),  # The clocks have changed.
        ("2026-04-03T10:00Z", "2026-04-04T20:00Z"),  # A holiday.
    ],
)
def test_when_staff_are_back(moment, back):
    expected = back and datetime.fromisoformat(back)
    assert BERLIN.closed_until(datetime.fromisoformat(moment)) == expected


@pytest.mark.parametrize("written", ["9-5", "Mon-Fri", "Moo 09:00-17:00", "Mon 25:00-26:00", 9])
def test_a_shift_that_cant_be_read_shows_how_to_write_one(written):
    with pytest.raises(ValueError, match="Mon-Fri 09:00-17:00"):
        Shift.parse(written)


@pytest.mark.parametrize(
    ("start", "hours", "end"),
    [
        ("2026-03-24T08:00Z", 1, "2026-03-24T09:00Z"),
        ("2026-03-24T15:30Z", 1, "2026-03-25T08:30Z"),
        ("2026-03-24T03:00Z", 8, "2026-03-24T16:00Z"),
        ("2026-03-27T15:00Z", 6, "2026-03-30T08:00Z"),  # Saturday night, then summer time.
        ("2026-04-02T14:30Z", 1, "2026-04-04T20:30Z"),  # Over a holiday.
    ],
)
def test_a_clock_runs_only_while_staff_are_at_work(start, hours, end):
    start, end = map(datetime.fromisoformat, (start, end))
    assert BERLIN.after(start, timedelta(hours=hours)) == end
    assert BERLIN.between(start, end) == timedelta(hours=hours)


def test_overlapping_shifts_count_once():
    hours = Hours(ZoneInfo("UTC"), tuple(map(Shift.parse, ["Mon 09:00-13:00", "Mon 11:00-15:00"])))
    monday = datetime.fromisoformat("2026-03-23T00:00Z")
    assert hours.between(monday, monday + timedelta(days=7)) == timedelta(hours=6)
