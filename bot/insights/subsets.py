"""Defines the questions behind each figure. A link names such a subset as `only=KIND:VALUE`."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, select, true

from bot.desk.turns.resolutions import (
    IS_LAST_QUESTION,
    IS_SUPERSEDED,
    IS_VOTED_DOWN,
    RATING,
    RESOLUTION,
    RESOLUTIONS,
    UNSOLVED,
    WAS_SEEN,
)
from bot.insights import steps
from bot.insights.actions import STATES
from bot.insights.chart import OUTCOMES
from bot.records.tables import Handoff, Proposal, Report, Turn, now

RATINGS = {
    "helpful": "Voted helpful, or said to work",
    "unrated": "Answered, not rated",
    "unhelpful": "Voted down, rejected or corrected",
}
DRAFTS = {
    "sent": "Sent unedited",
    "edited": "Edited, then sent",
    "discarded": "Discarded",
    "open": "Waiting for a decision",
}
HANDOFFS: dict[str, tuple[str, ColumnElement[bool]]] = {
    "all": ("Handed off", true()),
    "replied": ("A person replied", Handoff.first_reply_at.is_not(None)),
    "open": ("Still open", Handoff.resolved_at.is_(None)),
    "unanswered": (
        "Open, with no reply",
        Handoff.resolved_at.is_(None) & Handoff.first_reply_at.is_(None),
    ),
    "good": ("Went well", Handoff.satisfied.is_(True)),
    "bad": ("Did not go well", Handoff.satisfied.is_(False)),
    "rated": ("Rated after a hand-off", Handoff.satisfied.is_not(None)),
}
CLOCKS = {
    "met": "First reply within the target",
    "missed": "Missed the target for a first reply",
    "running": "No reply yet, and still in time",
}
GROUPS = {
    "resolved": (RESOLUTIONS["confirmed"], ["confirmed"]),
    "people": ("Solved by people, confirmed", ["person_confirmed", "community", "alone"]),
    "unsolved": ("Ended unsolved", UNSOLVED),
}
"""The resolutions that a headline counts together. None mixes the confirmed with the assumed."""
REPORTS = select(Report.turn_id).correlate(None)
WAITING = "fate:waiting"


@dataclass(frozen=True)
class Subset:
    title: str
    condition: ColumnElement[bool]
    of_conversations: bool = False
    """Whether each question in it stands for its whole conversation."""
    only_questions: bool = True
    """False if it also has the messages that staff answered before they got an outcome."""
    with_staffs: bool = False
    """Whether it also has the questions that were asked in a staff channel."""


def clock_state() -> ColumnElement[str]:
    """Returns, for a turn with a clock, how that stands now: a key of `CLOCKS`."""
    return case(
        (Turn.replied_at <= Turn.reply_due_at, "met"),
        (Turn.replied_at.is_not(None) | (Turn.reply_due_at < now()), "missed"),
        else_="running",
    )


def subset(only: str) -> Subset:
    """Returns the subset that `only` names. Raises a `ValueError` that is fit to show."""
    kind, _, value = only.partition(":")
    match kind:
        case "" | "all":
            return Subset("All questions", ~IS_SUPERSEDED)
        case "answered":
            return Subset("Answered", WAS_SEEN)
        case "conversations":
            return Subset("Conversations", IS_LAST_QUESTION, of_conversations=True)
        case _ if only in GROUPS:
            return _in_state(*GROUPS[only])
        case "fate" if value in RESOLUTIONS:
            return _in_state(RESOLUTIONS[value], [value])
        case "outcome" if value in OUTCOMES:
            has_outcome = Turn.outcome == value.replace("none", "")
            return Subset(OUTCOMES[value], has_outcome & ~IS_SUPERSEDED)
        case "rating" if value in RATINGS:
            return Subset(RATINGS[value], WAS_SEEN & (RATING == value))  # noqa: SIM300
        case "draft" if value in DRAFTS:
            return Subset(f"Drafts: {DRAFTS[value].lower()}", Turn.draft == value)
        case "handoff" if value in HANDOFFS:
            title, condition = HANDOFFS[value]
            return Subset(title, Turn.id.in_(select(Handoff.turn_id).where(condition)))
        case "action" if value in STATES:
            proposed = select(Proposal.turn_id).where(Proposal.state == value)
            return Subset(f"Actions: {STATES[value].lower()}", Turn.id.in_(proposed))
        case "clock" if value == "all":
            return Subset("Waited for a person", Turn.clock_from.is_not(None), only_questions=False)
        case "clock" if value in CLOCKS:
            condition = Turn.clock_from.is_not(None) & (clock_state() == value)
            return Subset(CLOCKS[value], condition, only_questions=False)
        case "problem":
            reports = REPORTS.where(Report.problem == value)
            return Subset(f"Reports of {value[:6]}", Turn.id.in_(reports))
        case "gap":
            return Subset("One gap's questions", (Turn.gap_state == "open") & (Turn.gap == value))
        case "cited":
            return Subset(f"Answers that cited {value}", WAS_SEEN & steps.cites(value))
        case "down-voted":
            voted_down = WAS_SEEN & steps.cites(value) & IS_VOTED_DOWN
            return Subset(f"Down-voted answers that cited {value}", voted_down)
        case "model":
            called = (Turn.model == value) & (Turn.model_calls > 0)
            return Subset(f"Calls of {value}", called, with_staffs=True)
        case "used":
            return Subset(f"{steps.step_name(value)}: used", steps.used(value), with_staffs=True)
        case "failed":
            return Subset(
                f"{steps.step_name(value)}: failed", steps.failed(value), with_staffs=True
            )
    raise ValueError("only: it names no figure. Follow a link on the insights page.")


def _in_state(title: str, resolutions: list[str]) -> Subset:
    condition = case((IS_LAST_QUESTION, RESOLUTION)).in_(resolutions)
    return Subset(title, condition, of_conversations=True)
