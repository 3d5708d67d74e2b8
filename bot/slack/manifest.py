"""The Slack app's definition."""

import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from bot.desk.chat.controls import MAIN_COMMAND, Menu


def read_manifest() -> Any:
    """Returns the part that is the same whatever commands the desk has."""
    return json.loads(files("bot.slack").joinpath("manifest.json").read_bytes())


def whole_manifest(menu: Menu) -> Any:
    manifest = read_manifest()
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


def creation_link(menu: Menu) -> str:
    """Returns a link to Slack's "Create an app" dialogue with the manifest filled in."""
    compact = json.dumps(whole_manifest(menu), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
