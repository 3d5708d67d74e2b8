"""The Slack app's definition."""

import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote


def read_manifest() -> Any:
    return json.loads(files("bot.slack").joinpath("manifest.json").read_bytes())


def creation_link() -> str:
    """Opens Slack's "Create an app" dialogue with the manifest filled in."""
    compact = json.dumps(read_manifest(), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
