"""Writes a rehearsal's page."""

from bot.insights.chart import OUTCOMES
from bot.insights.templating import render
from bot.records.tables import now
from bot.rehearsal.figures import Figures
from bot.rehearsal.rehearsal import Rehearsal
from bot.rehearsal.rows import Grade

GRADES: dict[Grade, str] = {
    "contradicts": "Contradicts staff",
    "agrees": "Agrees",
    "useful_start": "Useful start",
    "handed_off": "Handed off",
    "nothing": "Nothing",
    "ungraded": "Not graded",
    "no_reference": "Nobody replied at the time",
}
"""Each grade's title, in the order of the page."""
_COLOURS = {
    "contradicts": "error",
    "agrees": "good",
    "useful_start": "fair",
    "handed_off": "handoff",
    "nothing": "unknown",
    "ungraded": "none",
    "no_reference": "chat",
}
_OUTCOMES = OUTCOMES | {"handoff": "Handed off", "none": "Stayed silent"}


def rehearsal_page(rehearsal: Rehearsal, figures: Figures, *, with_threads: bool) -> str:
    config = rehearsal.stage.app.agent_config
    return render(
        "bot.rehearsal",
        "rehearsal.html",
        figures=figures,
        company=config.company,
        model=config.model and config.model.name,
        with_web=config.web is not None,
        with_threads=with_threads,
        has_staff=rehearsal.stage.app.policy.staff_channel is not None,
        is_same_setup=all(row.setup == rehearsal.setup for row in figures.compared),
        by="grade" if config.model else "outcome",
        titles=GRADES if config.model else _OUTCOMES,
        colours=_COLOURS if config.model else {name: name for name in _OUTCOMES},
        grade_names=GRADES,
        outcome_names=_OUTCOMES,
        numbers={case.row.path: number for number, case in enumerate(figures.cases, 1)},
        served=False,
        made_at=now(),
    )
