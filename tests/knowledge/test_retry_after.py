import pytest

from knowledge.http_clients import retry_after

NOON = 1_800_014_400  # Friday, 15 January 2027, 12:00 UTC


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("30", 30),
        (" 0.25 ", 0.25),
        ("0", 0),
        ("9" * 30, 600),
        ("Fri, 15 Jan 2027 12:01:30 GMT", 90),
        ("Friday, 15-Jan-27 12:01:30 GMT", 90),
        ("Fri Jan 15 12:01:30 2027", 90),
        ("Fri, 15 Jan 2027 11:00:00 GMT", 0),
        ("Sat, 15 Jan 2028 12:00:00 GMT", 600),
    ],
)
def test_seconds_and_dates_are_read_within_the_bound(monkeypatch, header, seconds):
    monkeypatch.setattr("time.time", lambda: NOON)
    assert retry_after(header, default=7, longest=600) == seconds


@pytest.mark.parametrize(
    "header", [None, "", " ", "soon", "nan", "inf", "-5", "²", "1, 2", "1 Jan 99999999999 0:0 GMT"]
)
def test_nonsense_gives_the_default(header):
    assert retry_after(header, default=7) == 7
