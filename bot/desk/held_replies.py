"""Withdraws the drafts and suggested replies that may hold what their readers no longer see."""

import json
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.channels.modes import scope_of
from bot.desk.drafts import redraw_draft
from bot.desk.handoffs.erased import erase_summaries
from bot.desk.policy import Policy
from bot.desk.turns import states
from bot.records.flags import read_flag, set_flag
from bot.records.tables import Handoff, Turn, now
from knowledge.pages import lies_in_any

_GRANTS = "grants"
_UNANSWERED = select(Handoff.turn_id).filter_by(first_reply_at=None, resolved_at=None)


def follow_grants(session: Session, policy: Policy) -> None:
    """Compares who may see what with the last settings, and withdraws what rested on those."""
    stored, grants = read_flag(session, _GRANTS), _grants(policy)
    if not (set_flag(session, _GRANTS, json.dumps(grants)) and stored):
        return
    before: dict[str, list[str]] = json.loads(stored)
    lost = {c for what in before for c in before[what] if c not in grants.get(what, ())}
    added = grants.keys() - before.keys()
    newly_private = {path for path in policy.private if f"path:{path}" in added}
    newly_restricted = {name for name in policy.tools if f"tool:{name}" in added}

    def is_outdated(draft: Turn) -> bool:
        scope = scope_of(session, policy, draft)
        hidden, barred = newly_private.intersection(scope.hidden), newly_restricted - scope.tools
        return draft.channel in lost or any(
            barred if source["kind"] == "tool" else lies_in_any(source["path"], hidden)
            for source in draft.sources
        )

    drafts = session.scalars(select(Turn).where(Turn.draft == "open").with_for_update()).all()
    discard_drafts(session, filter(is_outdated, drafts), "the settings hide what it may rest on")
    # A suggested reply names no sources, so any of them may quote a page that was public.
    waiting = Turn.id.in_(_UNANSWERED)
    erase_summaries(session, waiting if newly_private else waiting & Turn.channel.in_(lost))


def discard_drafts(session: Session, turns: Iterable[Turn], why: str) -> None:
    """Discards open drafts, and passes their questions to staff."""
    for turn in turns:
        states.move_draft(turn, "discarded")
        states.replace_reply(session, turn, "")
        states.watch(turn, now())
        redraw_draft(session, turn, f"**Draft discarded**, as {why}")


def _grants(policy: Policy) -> dict[str, tuple[str, ...]]:
    """The channels that have each thing that is not everyone's."""
    return {
        "account": tuple(c for account in policy.accounts.values() for c in account.channels),
        **{f"path:{path}": channels for path, channels in policy.private.items()},
        **{f"tool:{name}": named for name, named in policy.tools.items() if named is not None},
    }
