"""Draws the card on which staff decide about a proposed action."""

import json
from collections.abc import Mapping
from typing import Any

import regex
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import block, inline, open_link
from bot.desk.chat.messages import Button
from bot.desk.handoffs.cards import customer, recent_turns
from bot.desk.replies.outbox import revise
from bot.desk.turns.turns import question_of
from bot.digest import digest
from bot.records.tables import Proposal, Turn

UNDER_WAY = ("open", "approved", "unknown")
_STATUS = {
    "open": "waiting for a decision. Nothing has been called.",
    "approved": "approved by {by}, and being carried out.",
    "done": "approved by {by}, and done.",
    "failed": "approved by {by}, but it failed.",
    "unknown": "the outcome is unknown. Look in your own system, then say what happened.",
    "declined": "declined by {by}.",
    "expired": "expired with no decision. Nothing was called.",
    "withdrawn": "withdrawn. Nothing was called.",
}
_VOIDED = {
    "edited": "A message that it rested on was edited.",
    "deleted": "A message that it rested on was deleted.",
    "forgotten": "The data of someone in the conversation was erased.",
    "expired": "Its message is past the retention period.",
    "restored": "Deskhand was restored from a backup that is older than the request.",
}
_HIDES = regex.compile(r"[`\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800--\x20]", regex.V1)
"""What draws nothing, as the blank Braille cell does, or would end a code block."""
_LETTER = r"[\w--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
"""A letter of the scripts that put a space after a value."""


def card_key(proposal: Proposal) -> str:
    return f"action:{proposal.id}"


def alert_key(proposal: Proposal) -> str:
    """Returns the prefix of the keys of the alerts about a proposal."""
    return f"action_alert:{proposal.id}:"


def refresh_card(session: Session, proposal: Proposal) -> None:
    revise(session, card_key(proposal), card_text(session, proposal), card_buttons(proposal))


def card_text(session: Session, proposal: Proposal) -> str:
    if proposal.erased:
        return f"**Action** {erased_text(proposal)}"
    turn = session.get_one(Turn, proposal.turn_id)
    said = [question_of(session, earlier) for earlier in _conversation(session, proposal, turn)]
    lines = [
        f"**Action** {inline(proposal.action)} for {customer(proposal, turn)}"
        + open_link(proposal.link),
        "They wrote:\n" + "\n".join(block(text, 350) for text in dict.fromkeys(said)),
        f"Arguments:\n```\n{spelled_out(proposal.arguments)}\n```",
        *(_cautions(session, proposal, turn, said) if proposal.state == "open" else ()),
        f"**Status:** {status(proposal)}",
    ]
    if proposal.reply:
        lead = "The customer was told" if proposal.told_at else "Not yet sent to the customer"
        lines.append(f"{lead}:\n{block(proposal.reply, 700)}")
    return "\n\n".join(lines)


def erased_text(proposal: Proposal) -> str:
    """Describes an erased proposal, with the key by which staff find the call in their system."""
    named = f"{inline(proposal.action)} with the key {inline(proposal.id)}"
    return f"{named}, whose request was erased: {status(proposal)}"


def fingerprint(proposal: Proposal, author: str) -> str:
    return digest(author, proposal.action, json.dumps(proposal.arguments, sort_keys=True))


def status(proposal: Proposal) -> str:
    words = _STATUS[proposal.state]
    if proposal.state == "open" and proposal.unsure:
        words = "waiting for a decision."
    elif proposal.state == "unknown" and not proposal.unsure:
        words = "approved by {by}, but no try got through."
    parts = words.format(by=inline(proposal.decided_by)), proposal.detail
    return " ".join(filter(None, (*parts, _VOIDED.get(proposal.voided))))


def spelled_out(arguments: Mapping[str, Any]) -> str:
    """Lists the arguments in full as JSON, escaping what could hide or end a code block."""

    def escaped(found: regex.Match[str]) -> str:
        return rf"\u{ord(found[0]):04x}" if found[0].isascii() else json.dumps(found[0])[1:-1]

    lines = (f"{name} = {json.dumps(v, ensure_ascii=False)}" for name, v in arguments.items())
    return "\n".join(_HIDES.sub(escaped, line) for line in lines) or "(none)"


def is_said(value: str, text: str) -> bool:
    """Whether the text has the whole value: `acme41` is not in `acme415`, nor `3` in `3.5`."""
    whole = rf"(?<!{_LETTER}[.@+/-]?){regex.escape(value)}(?![.@+/-]?{_LETTER})"
    return bool(regex.search(whole, text, regex.V1 | regex.IGNORECASE))


def card_buttons(proposal: Proposal) -> list[Button]:
    labels = {}
    if proposal.state == "open":
        labels = {"approve": "Approve", "decline": "Decline"}
    elif proposal.state == "unknown":
        labels = {"call_again": "Try again"} if may_call(proposal) else {}
        labels |= {"was_done": "It was done", "was_not_done": "It was not done"}
    elif proposal.reply and not proposal.told_at:
        labels = {"send_result": "Send to the customer"}
    return [Button(name, proposal.id, label) for name, label in labels.items()]


def may_call(proposal: Proposal) -> bool:
    """Whether a call is allowed: not once voided, nor if one over MCP may have arrived.

    MCP has no idempotency key, so a second call could do the action twice.
    """
    return not (proposal.voided or (proposal.server and proposal.unsure))


def _conversation(session: Session, proposal: Proposal, turn: Turn) -> list[Turn]:
    """Returns the asker's messages, with those added while it waits: one may be "never mind"."""
    later = select(Turn).where(
        Turn.thread_key == turn.thread_key,
        Turn.author == turn.author,
        Turn.sent_at > turn.sent_at,
        Turn.text != "",
        Turn.merged_into == "",
    )
    if proposal.decided_at:
        later = later.where(Turn.sent_at <= proposal.decided_at)
    added = session.scalars(later.order_by(Turn.sent_at.desc()).limit(2)).all()
    return [*(t for t in recent_turns(session, turn) if t.author == turn.author), *added[::-1]]


def _cautions(session: Session, proposal: Proposal, turn: Turn, said: list[str]) -> list[str]:
    theirs = "\n".join([*said, turn.author])
    unsaid = [n for n, value in proposal.arguments.items() if not is_said(str(value), theirs)]
    lines = [f"Not in their words above: {', '.join(map(inline, unsaid))}"] if unsaid else []
    same = fingerprint(proposal, turn.author)
    others = (
        select(Proposal)
        .outerjoin(Turn, Turn.id == Proposal.turn_id)
        .where((Turn.author == turn.author) | (Proposal.fingerprint == same))
        .where(Proposal.action == proposal.action)
        .where(Proposal.id != proposal.id, Proposal.state.in_((*UNDER_WAY, "done")))
    )
    for other in session.scalars(others.order_by(Proposal.proposed_at.desc()).limit(50)):
        if other.fingerprint == same or other.arguments == proposal.arguments:
            when = f"{other.proposed_at:%Y-%m-%d{'' if other.erased else ' %H:%M'}} UTC"
            return [*lines, f"They asked for the same on {when}, and that one is {other.state}."]
    return lines
