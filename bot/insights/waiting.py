"""Lists the conversations that are waiting for staff, whatever the dates. Nobody is named."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.handoffs.waiting import CAUSES, Wait, who_waits
from bot.desk.policy import PRIORITIES
from bot.insights.selection import PLACE, Selection
from bot.records.tables import Turn, now


@dataclass(frozen=True)
class Waiting:
    wait: Wait
    place: str

    @property
    def seconds(self) -> float:
        return max((now() - self.wait.since).total_seconds(), 0)

    @property
    def is_overdue(self) -> bool:
        return self.wait.due is not None and self.wait.due < now()

    @property
    def link(self) -> str:
        """The conversation's link. A DM has none: staff can't open it, and it names a person."""
        return "" if self.wait.turn.direct else self.wait.link

    @property
    def priority(self) -> str:
        return PRIORITIES[self.wait.priority]

    @property
    def status(self) -> str:
        if not (handoff := self.wait.handoff):
            return CAUSES[self.wait.cause]
        if self.wait.replied_at:
            return "Staff replied, not yet resolved"
        if handoff.first_reply_at:
            return "Waiting again after a reply"
        return "Claimed, no reply yet" if handoff.claimed_by else "Unclaimed"


def waiting_in(session: Session, selection: Selection) -> list[Waiting]:
    """Returns the waiting conversations that fit the filters, in the order of `who_waits`."""
    waits = who_waits(session, selection.policy)
    chosen = select(Turn.id, PLACE).where(Turn.id.in_([wait.turn.id for wait in waits]))
    chosen = chosen.where(*selection.in_place, *selection.found)
    places = dict(session.execute(chosen).all())
    return [Waiting(wait, places[wait.turn.id]) for wait in waits if wait.turn.id in places]
