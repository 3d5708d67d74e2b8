"""Counts and lists the proposed actions, and what became of them. Nobody is named."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from bot.records.tables import Proposal, Turn

STATES = {
    "open": "Waiting for a decision",
    "approved": "Being carried out",
    "done": "Approved and done",
    "failed": "Approved, but failed",
    "unknown": "Outcome unknown",
    "declined": "Declined",
    "expired": "Expired",
    "withdrawn": "Withdrawn",
}
_LATEST = 100


@dataclass(frozen=True)
class Listed:
    """A proposal as a report shows it, with the asker's id hidden."""

    proposal: Proposal

    @property
    def state(self) -> str:
        return STATES[self.proposal.state]

    @property
    def arguments(self) -> str:
        user = self.proposal.user
        shown = {
            n: "(the asker)" if user and v == user else v
            for n, v in self.proposal.arguments.items()
        }
        return ", ".join(f"{n} = {json.dumps(v, ensure_ascii=False)}" for n, v in shown.items())

    def __str__(self) -> str:
        told = " ".join(self.proposal.reply.split())
        return f"{self.proposal.action}({self.arguments}): {self.state}. {told}".strip()


@dataclass(frozen=True)
class ActionFigures:
    counts: Counter[str]
    """How many proposals are in each state."""
    latest: list[Listed]


def action_figures(session: Session, where: Sequence[ColumnElement[bool]]) -> ActionFigures:
    selected = select(Proposal).join(Turn, Turn.id == Proposal.turn_id).where(*where)
    counts = selected.with_only_columns(Proposal.state, func.count()).group_by(Proposal.state)
    latest = selected.where(~Proposal.erased).order_by(Proposal.proposed_at.desc()).limit(_LATEST)
    return ActionFigures(
        Counter(dict(session.execute(counts).all())),
        [Listed(proposal) for proposal in session.scalars(latest)],
    )


def actions_of(session: Session, turn_ids: Sequence[str]) -> dict[str, list[Listed]]:
    theirs = select(Proposal).where(Proposal.turn_id.in_(turn_ids)).order_by(Proposal.proposed_at)
    found = defaultdict(list)
    for proposal in session.scalars(theirs):
        found[proposal.turn_id].append(Listed(proposal))
    return found
