"""Tells the company's ticket system of each hand-off and, if it asks, of what staff do with it."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

import aiohttp
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from bot.desk.chat.controls import job
from bot.desk.handoffs.cards import main_question, recent_turns
from bot.desk.turns.turns import question_of
from bot.records.database import Records
from bot.records.tables import Event, Handoff, Turn, now
from knowledge.http_clients import open_session

logger = logging.getLogger(__name__)

Ticket = dict[str, Any]

_TIMEOUT = aiohttp.ClientTimeout(total=10)
_RETRY_SECONDS = (15, 60, 300, 1800, 7200, 21600)


@dataclass
class Tickets:
    _records: Records
    _webhook: str

    @job("send tickets", 1)
    async def send_due(self) -> None:
        if self._webhook and (tickets := await self._records.write(_take_due)):
            async with open_session(_TIMEOUT) as http:
                await asyncio.gather(*(self._send(http, *ticket) for ticket in tickets))

    async def _send(
        self, http: aiohttp.ClientSession, row: Handoff | Event, ticket: Ticket
    ) -> None:
        headers = {"Idempotency-Key": ticket.get("event_id") or ticket["id"]}
        try:
            async with http.post(
                self._webhook, json=ticket, headers=headers, allow_redirects=False
            ) as response:
                failure = "" if response.status < 300 else f"status {response.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            # Only its kind: the text would show the URL, which is often the secret.
            failure = type(error).__name__
        if failure:
            logger.warning("The ticket webhook failed (%s). Check handoff.webhook.", failure)
        else:
            await self._records.write(_mark_sent, row)


def _take_due(session: Session) -> list[tuple[Handoff | Event, Ticket]]:
    """Books each one's next try first, so that a crash or a second replica changes nothing."""
    opened = select(Handoff).where(Handoff.ticket_due_at <= now())
    # An event waits for its ticket, and for the events before it.
    earlier = aliased(Event)
    unsent = select(earlier.number).where(
        earlier.handoff_id == Event.handoff_id,
        earlier.number < Event.number,
        earlier.ticket_due_at.is_not(None),
    )
    unopened = select(Handoff.id).where(Handoff.ticket_due_at.is_not(None))
    events = select(Event).where(
        Event.ticket_due_at <= now(), ~unsent.exists(), Event.handoff_id.not_in(unopened)
    )
    rows: list[Handoff | Event] = [
        *session.scalars(opened.limit(20).with_for_update(skip_locked=True)),
        *session.scalars(events.limit(20).with_for_update(skip_locked=True)),
    ]
    for row in rows:
        waits = _RETRY_SECONDS[row.ticket_attempts :]
        row.ticket_due_at = now() + timedelta(seconds=waits[0]) if waits else None
        row.ticket_attempts += 1
    return [
        (row, _ticket(session, row) if isinstance(row, Handoff) else _event(session, row))
        for row in rows
    ]


def _event(session: Session, event: Event) -> Ticket:
    return _ticket(session, session.get_one(Handoff, event.handoff_id)) | {
        "event": event.kind,
        "event_id": f"{event.handoff_id}-{event.number}",
        "at": event.at.isoformat(),
        "by": event.actor,
        "text": event.text,
    }


def _ticket(session: Session, handoff: Handoff) -> Ticket:
    turn = session.get_one(Turn, handoff.turn_id)
    return {
        "id": handoff.id,
        "opened_at": handoff.opened_at.isoformat(),
        "reason": handoff.reason,
        "platform": turn.platform,
        "channel": turn.channel,
        "thread": turn.thread,
        "user": turn.author,
        "link": handoff.link,
        "question": main_question(session, turn),
        "turns": [
            {"question": question_of(session, past), "outcome": past.outcome, "reply": past.reply}
            for past in recent_turns(session, turn)
        ],
    } | ({"summary": handoff.summary} if handoff.summary else {})


def _mark_sent(session: Session, row: Handoff | Event) -> None:
    if stored := session.get(type(row), row.id if isinstance(row, Handoff) else row.number):
        cast(Handoff | Event, stored).ticket_due_at = None
