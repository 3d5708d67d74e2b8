"""The labels of triage's classifiers, and the examples of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knowledge.text.examples import read_examples


class Urgency(NamedTuple):
    reason: str
    """For a staff card."""
    subject: str
    """What a route for it would be called."""


URGENT = {
    "account_takeover": Urgency("may have had their account taken over", "account security"),
    "security": Urgency("may report a security hole", "security"),
    "erasure": Urgency("may ask for a copy, or to have their data erased", "data privacy"),
    "billing_dispute": Urgency("may dispute a charge", "billing"),
    "outage": Urgency("may report an outage", "outage"),
    "legal": Urgency("may threaten legal action", "legal"),
    "leaving": Urgency("may be about to leave", "cancellation"),
}
LABELS = ("answer", "nothing", "person", *URGENT)
GENERAL_OUTAGE = "general_outage"
COLUMNS = ("no_person", *LABELS, GENERAL_OUTAGE)
"""The classifier's labels, in order. Those from `person` on need staff."""
ANSWER, NOTHING, PERSON = map(COLUMNS.index, ("answer", "nothing", "person"))
REACTIONS = ("solved", "solved_alone", "thanks", "acknowledged", "rejected", "asks", "neither")
CLOSING = REACTIONS[:4]
"""The reactions that need no answer."""
WISHES = ("do", "know")
PROMISES = ("promise", "general")
FIXES = ("promise", "other")
REPORTS = ("bug", "request", "neither")

Examples = list[tuple[str, int]]
"""Texts, each with the column of its label."""


def examples(own: Mapping[str, Sequence[str]]) -> Examples:
    """Returns the examples of what a message needs: ours and the company's `own`."""
    return _examples("examples.toml", COLUMNS, own)


def reaction_examples() -> Examples:
    return _examples("reactions.toml", REACTIONS, {})


def lessons(own: Mapping[str, Sequence[str]]) -> list[Examples]:
    """Returns each classifier's examples: of needs, of reactions, and then of these files."""
    files = {
        "wishes.toml": WISHES,
        "promises.toml": PROMISES,
        "reports.toml": REPORTS,
        "fixes.toml": FIXES,
    }
    others = (_examples(file, labels, {}) for file, labels in files.items())
    return [examples(own), reaction_examples(), *others]


def _examples(file: str, labels: Sequence[str], own: Mapping[str, Sequence[str]]) -> Examples:
    ours = read_examples(__package__, file)
    return [
        (text, column)
        for column, label in enumerate(labels)
        for text in (*ours[label], *own.get(label, ()))
    ]
