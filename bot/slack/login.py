"""Tries the tokens and scopes, for start-up and for `deskhand doctor`."""

import re

from bot.desk.chat.platform import Misconfigured
from bot.slack.api import ADD_SCOPES, COPY_BOT_TOKEN, Identity, Rejected, SlackApi
from bot.slack.manifest import AGENT_SCOPE, read_manifest

ESSENTIAL_SCOPES = frozenset({"app_mentions:read", "channels:history", "chat:write", "im:history"})
READING_SCOPES = frozenset({"channels:history", "channels:read", "groups:read", "users:read"})
"""Without the last, people's names would stay in what is read."""

_MAKE_APP_TOKEN = (
    "set it to an app-level token (xapp-) with the scope connections:write, from Basic "
    "Information > App-Level Tokens, and turn Socket Mode on"
)


async def identify(api: SlackApi) -> Identity:
    not_a_bot_token = Misconfigured(f"SLACK_BOT_TOKEN is not a bot token: {COPY_BOT_TOKEN}.")
    if " " in api.bot_token or api.bot_token.startswith(("xapp-", "xoxp-")):
        raise not_a_bot_token
    _refuse_rotating("SLACK_BOT_TOKEN", api.bot_token)
    try:
        reply = await api.call("auth.test")
    except Rejected as error:
        raise Misconfigured(str(error)) from None
    if not reply["user_id"]:
        raise not_a_bot_token
    granted = re.findall(r"[^,\s]+", reply.headers.get("x-oauth-scopes", ""))
    wanted = frozenset(read_manifest()["oauth_config"]["scopes"]["bot"])
    return Identity(
        user=reply["user_id"],
        bot=reply["bot_id"] or "",
        team=reply["team_id"] or "",
        team_name=reply["team"] or "",
        url=(reply["url"] or "https://slack.com").rstrip("/"),
        missing_scopes=wanted.difference(granted) if granted else None,
        is_agent=AGENT_SCOPE in granted,
    )


def _refuse_rotating(setting: str, token: str) -> None:
    if token.startswith(("xoxe.", "xoxe-")):
        raise Misconfigured(
            f"{setting} is from an app with token rotation, and would expire within 12 hours. "
            "Slack can't turn rotation off: make a new app with `deskhand init`, and use its token."
        )


def scopes_remedy(missing: frozenset[str]) -> str:
    return f"SLACK_BOT_TOKEN lacks scopes: add {', '.join(sorted(missing))} {ADD_SCOPES}."


async def socket_url(api: SlackApi) -> str:
    if " " in api.app_token:
        raise Misconfigured(f"SLACK_APP_TOKEN is not a token: {_MAKE_APP_TOKEN}.")
    _refuse_rotating("SLACK_APP_TOKEN", api.app_token)
    try:
        reply = await api.call("apps.connections.open", app_token=api.app_token)
    except Rejected as error:
        raise Misconfigured(
            f"Slack refused SLACK_APP_TOKEN ({error.code}): {_MAKE_APP_TOKEN}."
        ) from None
    return str(reply["url"])


async def try_events(api: SlackApi) -> str:
    """Tries the app token, if there is one, and says how events will arrive."""
    if not api.app_token:
        return "over HTTP at /slack/events; only a request from Slack can prove the secret"
    await socket_url(api)
    return "Socket Mode"
