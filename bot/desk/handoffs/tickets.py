"""Tells the company's ticket system of each hand-off and, if it asks, of what staff do with it."""

import logging
from dataclasses import dataclass
from typing import Any

import aiohttp
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.chat.platform import Unreachable
from bot.desk.handoffs.cards import main_question, recent_turns
from bot.desk.policy import Policy
from bot.desk.replies.outbox import say
from bot.desk.turns.turns import question_of
from bot.records.database import Records
from bot.records.tables import Event, Handoff, Job, Turn, now
from knowledge.http_clients import open_session

logger = logging.getLogger(__name__)

Ticket = dict[str, Any]

_TIMEOUT = aiohttp.ClientTimeout(total=10)
_RETRY_SECONDS = (15, 60, 300, 1800, 7200, 21600)


def ticket_key(handoff_id: str) -> str:
    return f"ticket:{handoff_id}"


def ticket_subject(event: Event) -> str:
    """Returns the subject of an event's job, which is also its id at the webhook."""
    return f"{event.handoff_id}-{event.number}"


@dataclass
class Tickets:
    _records: Records
    _policy: Policy

    @job("ticket", _RETRY_SECONDS)
    async def send(self, job: Job) -> float | None:
        if earlier := await self._records.read(_earlier, job):
            return max((earlier.due_at - now()).total_seconds(), 0) + 0.1
        ticket = await self._records.read(_to_send, job.subject)
        if not (ticket and self._policy.ticket_webhook):
            return None
        if failure := await self._post(ticket, job.subject):
            if job.attempts <= len(_RETRY_SECONDS):
                raise Unreachable(f"The ticket webhook failed ({failure}). Check handoff.webhook.")
            await self._records.write(self._give_up, ticket["id"], failure)
        return None

    async def _post(self, ticket: Ticket, id: str) -> str:
        """Sends it to the webhook. Returns how that failed; empty if it didn't."""
        url, headers = self._policy.ticket_webhook, {"Idempotency-Key": id}
        try:
            async with (
                open_session(_TIMEOUT) as http,
                http.post(url, json=ticket, headers=headers, allow_redirects=False) as response,
            ):
                return "" if response.status < 300 else f"status {response.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            return type(error).__name__  # The text would show the URL, which is often the secret.

    def _give_up(self, session: Session, id: str, failure: str) -> None:
        text = f"**The ticket system has missed news of hand-off {id[:6]}:** it kept failing"
        logger.error("%s (%s).", text.replace("*", ""), failure)
        if staff_channel := self._policy.staff_channel:
            say(session, f"no_ticket:{id}", staff_channel, f"{text} ({failure}).")


def _earlier(session: Session, job: Job) -> Job | None:
    """Returns the job that this one waits for: its ticket's, or an earlier event's."""
    earlier = select(Job).where(Job.key == job.key, Job.number < job.number)
    return session.scalar(earlier.order_by(Job.number).limit(1))


def _to_send(session: Session, subject: str) -> Ticket | None:
    """Returns the webhook's JSON for a ticket or an event; None if the event has been erased."""
    id, _, number = subject.partition("-")
    handoff = session.get_one(Handoff, id)
    if not number:
        return _ticket(session, handoff)
    if (event := session.get(Event, int(number))) is None:
        return None
    return _ticket(session, handoff) | {
        "event": event.kind,
        "event_id": subject,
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
        "account": turn.account,
        "link": handoff.link,
        "question": main_question(session, turn),
        "turns": [
            {"question": question_of(session, past), "outcome": past.outcome, "reply": past.reply}
            for past in recent_turns(session, turn)
        ],
    } | ({"summary": handoff.summary} if handoff.summary else {})
