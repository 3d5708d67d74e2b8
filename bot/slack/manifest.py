"""The Slack app's definition."""

import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from bot.desk.chat.controls import MAIN_COMMAND, Menu

AGENT_SCOPE = "assistant:write"


def read_manifest() -> Any:
    """Returns the part that is the same whatever commands the desk has."""
    return json.loads(files("bot.slack").joinpath("manifest.json").read_bytes())


def whole_manifest(menu: Menu, *, pane: bool = False) -> Any:
    """The agent pane is a choice, since guests can't use an app that has it."""
    manifest = read_manifest()
    if pane:
        description = manifest["display_information"]["description"]
        manifest["features"]["agent_view"] = {"agent_description": description}
        manifest["oauth_config"]["scopes"]["bot"].append(AGENT_SCOPE)
        manifest["settings"]["event_subscriptions"]["bot_events"].append("app_home_opened")
    usage = " | ".join(each.name for each in menu.of_kind("subcommand"))
    manifest["features"]["slash_commands"] = [
        {"command": f"/{each.name}", "description": each.description, "should_escape": True}
        | ({"usage_hint": usage} if each.name == MAIN_COMMAND else {})
        for each in menu.of_kind("command")
    ]
    manifest["features"]["shortcuts"] = [
        {"name": s.label, "type": "message", "callback_id": s.name, "description": s.description}
        for s in menu.of_kind("shortcut")
    ]
    return manifest


def creation_links(menu: Menu) -> list[str]:
    """Returns links to Slack's "Create an app" dialogue: without the agent pane, and with it."""
    manifests = (whole_manifest(menu, pane=pane) for pane in (False, True))
    compact = (quote(json.dumps(each, separators=(",", ":")), safe="") for each in manifests)
    return [f"https://api.slack.com/apps?new_app=1&manifest_json={each}" for each in compact]
