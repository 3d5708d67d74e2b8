"""Makes the trackers' clients and new issues for tests."""

from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

from bot.desk.trackers import github, jira, linear
from bot.desk.trackers.tracker import NewIssue

CLIENTS = {"github": github.Client, "linear": linear.Client, "jira": jira.Client}


def client_of(fake, **changes):
    return CLIENTS[fake.kind](replace(fake.config(), **changes))


def new_issue(kind="bug", title="Export fails", body="It stops at 50%."):
    return NewIssue(uuid4().hex, kind, title, body)


async def find(fake, new):
    return await client_of(fake).find(new.id, datetime.now(UTC))


async def state_of(fake, state):
    """Returns what the client makes of a state in the service's spelling."""
    key = fake.store("By staff").key
    fake.issue(key).state = state
    return (await client_of(fake).read([key]))[key].state
