"""Decides whom words are for, from the place where they were typed."""

from contextlib import suppress

from bot.desk.chat.actions import Action
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused
from bot.desk.policy import Policy


async def private_place(policy: Policy, platforms: Platforms, place: Place) -> str:
    """Like `Platform.visibility`, except that an account's channel is never everyone's."""
    private = await platforms.platform(place.platform).visibility(place.channel, place.thread)
    return private or (place.channel if policy.account_in(place.channel).name else "")


async def default_audience(policy: Policy, platforms: Platforms, action: Action) -> str:
    """Returns the private channel that it was typed in; empty in a staff or public one, or a DM."""
    private = await private_place(policy, platforms, action.place)
    return "" if not private or await is_among_staff(policy, platforms, action) else private


async def is_among_staff(policy: Policy, platforms: Platforms, action: Action) -> bool:
    """Whether a command was typed in a staff channel, or in the actor's own DM with the bot."""
    place = action.place
    if policy.is_staff_channel(place.channel):
        return True
    with suppress(Refused):
        dm = await platforms.platform(place.platform).dm_with(action.actor)
        return dm.channel == place.channel
    return False
