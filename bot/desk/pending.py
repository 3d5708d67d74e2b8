"""Keeps a form or command that is acknowledged before it is done, so that a restart finishes it."""

import json
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action
from bot.desk.chat.messages import Place
from bot.records.database import insert_new, wake
from bot.records.tables import Job, now

_REMEMBERED = timedelta(days=1)


def store_command(session: Session, action: Action, grace: float) -> None:
    """Stores a command as a job, which any process may finish after `grace` seconds."""
    stored = json.dumps(asdict(action) | {"place": action.place.key, "fields": dict(action.fields)})
    is_forget = "forget" in (action.name, *action.text.casefold().split()[:1])
    _add(session, action.id, timedelta(seconds=grace), stored, "" if is_forget else action.actor)


def mark_done(session: Session, id: str) -> bool:
    """Marks a command as done, and returns False if it was already.

    An empty job stays, since another replica may have heard the same command.
    """
    session.execute(delete(Job).where(Job.kind == "command", Job.subject == id, Job.details != ""))
    return _add(session, id, _REMEMBERED, "")


def command_in(job: Job) -> Action:
    fields = json.loads(job.details)
    return Action(**fields | {"place": Place.from_key(fields["place"])})


def _add(session: Session, id: str, wait: timedelta, details: str, sender: str = "") -> bool:
    key, due_at = f"command:{id}", now() + wait
    if details:
        wake(session, key)
    return insert_new(
        session,
        Job,
        kind="command",
        subject=id,
        key=key,
        due_at=due_at,
        details=details,
        sender=sender,
    )
