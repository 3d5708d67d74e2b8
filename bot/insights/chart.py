"""Lays out the chart's stacked bars. Widths are percentages, so text keeps its size on a phone."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

OUTCOMES = {
    "docs": "Docs answer",
    "web": "Web answer",
    "advice": "General advice",
    "tool": "Tool answer",
    "clarify": "Asked back",
    "handoff": "Wanted a person or a fix",  # A report has this outcome too, with no hand-off.
    "unknown": "Didn't know",
    "none": "Left to staff",
    "error": "Error",
    "chat": "Small talk",
}
"""Each outcome's title, from the bottom of a bar to its top."""
HEIGHT = 200
_MOST_BARS = 186
_DATES_SHOWN = 5


@dataclass(frozen=True)
class Block:
    outcome: str
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    day: date
    last_day: date
    middle: float
    counts: Counter[str]
    blocks: list[Block]
    dated: bool


@dataclass(frozen=True)
class Chart:
    days_a_bar: int
    bar_width: float
    bars: list[Bar]
    lines: dict[int, float]
    """The height of each grid line, by the round number that it marks."""


def draw_chart(days: Mapping[date, Counter[str]], since: date, until: date) -> Chart:
    """Lays out a bar for each day. `days` must not be empty.

    A long range is cut to the days that have questions and, if still long, goes by weeks.
    """
    long = (until - since).days >= _MOST_BARS
    first, last = (min(days), max(days)) if long else (since, until)
    length = (last - first).days + 1
    span = 1 if length <= _MOST_BARS else 7 * math.ceil(length / 7 / _MOST_BARS)
    counts = [Counter[str]() for _ in range(math.ceil(length / span))]
    for day, outcomes in days.items():
        counts[(day - first).days // span] += outcomes
    marks = _round_numbers(max(count.total() for count in counts))
    scale, slot = HEIGHT / marks[-1], 100 / len(counts)
    every = math.ceil(len(counts) / _DATES_SHOWN)
    bars = [
        Bar(
            day=first + timedelta(days=number * span),
            last_day=min(first + timedelta(days=(number + 1) * span - 1), last),
            middle=(number + 0.5) * slot,
            counts=count,
            blocks=_stacked(count, scale),
            dated=number % every == every // 2,
        )
        for number, count in enumerate(counts)
    ]
    return Chart(span, min(0.76 * slot, 10), bars, {m: HEIGHT - m * scale for m in marks})


def _round_numbers(highest: int) -> range:
    step = next(s for power in range(12) for n in (1, 2, 5) if 5 * (s := n * 10**power) >= highest)
    return range(0, highest + step, step)


def _stacked(counts: Counter[str], scale: float) -> list[Block]:
    blocks, top = [], float(HEIGHT)
    for outcome in OUTCOMES:
        if count := counts[outcome]:
            top -= count * scale
            blocks.append(Block(outcome, count, top, count * scale))
    return blocks
