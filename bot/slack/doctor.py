"""Slack's lines of `deskhand doctor`."""

from bot.desk.chat.platform import Check, Misconfigured, Unreachable, attempt
from bot.slack.api import SlackApi
from bot.slack.login import identify, scopes_remedy, try_events
from bot.slack.members import Members

OPTIONAL_SCOPES = frozenset({"channels:read", "files:write", "groups:read", "im:read", "im:write"})
"""Apps made from an earlier manifest lack these, and still pass `deskhand doctor`."""


async def run_checks(api: SlackApi, members: Members, staff_channel: str) -> list[Check]:
    try:
        identity = await identify(api)
    except (Misconfigured, Unreachable) as error:
        return [Check("Slack bot token", False, str(error))]
    checks = [
        Check("Slack bot token", True, f"logged in to {identity.team_name or identity.team}"),
        _check_scopes(identity.missing_scopes),
    ]
    if identity.is_agent:
        checks.append(Check("Slack agent pane", True, "on if your plan has it; not for guests"))
    trials = {"Slack events": try_events(api)}
    if members.staff_group:
        trials["Slack staff group"] = members.check_group(members.staff_group)
    if staff_channel:
        trials["Slack staff channel"] = _try_channel(api, staff_channel)
    return checks + [await attempt(subject, trial) for subject, trial in trials.items()]


def _check_scopes(missing: frozenset[str] | None) -> Check:
    if missing:
        return Check("Slack scopes", missing <= OPTIONAL_SCOPES, scopes_remedy(missing))
    return Check("Slack scopes", True, "not reported" if missing is None else "all granted")


async def _try_channel(api: SlackApi, channel: str) -> str:
    await api.call("conversations.history", channel=channel, limit=1)
    return f"the bot is in {channel}"
