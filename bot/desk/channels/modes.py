"""Works out a channel's mode, and what the channel may see."""

from dataclasses import replace
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Place
from bot.desk.policy import ChannelRule, Mode, Policy
from bot.records.database import insert_new
from bot.records.flags import read_flag
from bot.records.tables import Channel, SavedAnswer, Turn
from knowledge.scope import Scope

PAUSED_EVERYWHERE = "paused"
SPEAKING = ("mention", "auto")
"""The modes in which the bot posts to customers with no approval from staff."""


def known_channel(session: Session, place: Place) -> Channel:
    if channel := session.get(Channel, place.channel):
        return channel
    insert_new(session, Channel, id=place.channel, platform=place.platform)
    return session.get_one(Channel, place.channel)


def chosen_mode(session: Session, policy: Policy, channel: str, *, direct: bool = False) -> Mode:
    """Returns a channel's mode, pauses aside: as set by a command, the settings, or by default."""
    row = session.get(Channel, channel)
    if row and row.mode:
        return cast(Mode, row.mode)
    if mode := policy.channels.get(channel, ChannelRule()).mode:
        return mode
    if policy.is_staff_channel(channel):
        return "mention"
    return (policy.dm_mode if direct else None) or policy.default_mode


def is_paused(session: Session, channel: str) -> bool:
    row = session.get(Channel, channel)
    return bool((row and row.paused) or read_flag(session, PAUSED_EVERYWHERE))


def mode_now(session: Session, policy: Policy, turn: Turn) -> Mode:
    """Returns the mode that applies to a turn at this moment: `off` during a pause."""
    if not (channel := turn.channel):
        return "mention"  # HTTP has no channel, and its caller is waiting.
    _row = session.get(Channel, channel)  # Held, so that the session reads it only once.
    if is_paused(session, channel):
        return "off"
    mode = chosen_mode(session, policy, channel, direct=turn.direct)
    # The staff channel may have left the settings since a command chose drafts.
    return "off" if mode == "draft" and policy.staff_channel is None else mode


def scope_of(session: Session, policy: Policy, turn: Turn) -> Scope:
    """Returns what a turn's reply may draw on. A role's account counts only in a DM."""
    if not (turn.direct and turn.channel):
        return policy.scope(turn.channel)
    # DMs share the public audience, and so its cache, unless an answer was saved for this one.
    saved_here = select(SavedAnswer.number).where(SavedAnswer.audience == turn.channel).limit(1)
    scope = replace(policy.scope(), audience=turn.channel if session.scalar(saved_here) else "")
    return policy.for_account(scope, turn.account)
