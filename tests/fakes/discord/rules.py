"""Discord's documented limits that its schema lacks, its errors, and whom a message notifies."""

import json
import re

from aiohttp import web

BODY = web.RequestKey("body", object)


class ApiError(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code = status, code


class Violation(ApiError):
    """A request that no correct bot makes."""

    def __init__(self, message, status=400, code=50035):
        super().__init__(status, code, message)


def require(condition, rule):
    if not condition:
        raise Violation(rule)


def respond(body, status=200, headers=None):
    """Without a charset, which would make discord.py leave the body unparsed."""
    return web.Response(
        body=json.dumps(body).encode(),
        status=status,
        headers={"Content-Type": "application/json", "Via": "1.1 google", **(headers or {})},
    )


def check_message(body):
    content, rows = body.get("content") or "", body.get("components") or []
    require(content.strip() or rows, "a message can't be empty")
    require(len(content) <= 2000, "content has at most 2,000 characters")
    require(len(rows) <= 5, "a message has at most 5 rows")
    buttons = [button for row in rows for button in row["components"]]
    require(len({b["custom_id"] for b in buttons}) == len(buttons), "a custom_id is unique")
    require(all(b["label"] and b["custom_id"] for b in buttons), "a button has a label and an id")


def check_modal(modal):
    require(1 <= len(modal["title"]) <= 45, "a modal's title has 1 to 45 characters")
    require(1 <= len(modal["custom_id"]) <= 100, "a custom_id has 1 to 100 characters")
    require(1 <= len(modal["components"]) <= 5, "a modal has 1 to 5 components")
    for label in modal["components"]:
        field = label["component"]
        require(1 <= len(label["label"]) <= 45, "a field's label has 1 to 45 characters")
        longest = field.get("max_length", 4000)
        require(len(field.get("value", "")) <= longest <= 4000, "a value fits its field")
        if field["type"] == 3:
            require(1 <= len(field["options"]) <= 25, "a select has 1 to 25 options")
            for option in field["options"]:
                sizes = (len(option["label"]), len(option["value"]))
                require(
                    all(1 <= size <= 100 for size in sizes), "an option has 1 to 100 characters"
                )


def check_command(command):
    name, options = command["name"], command.get("options", [])
    if command.get("type") == 3 and "description" not in command:
        return
    require(re.fullmatch(r"[-_a-z0-9]+", name), "a slash command's name is a lower-case word")
    require(command["description"], "a slash command has a description")
    for option in options:
        check_command(option)


def pings(body, replied_author=None):
    """With no `allowed_mentions`, everything in the content counts."""
    content = body.get("content") or ""
    allowed = body.get("allowed_mentions")
    if allowed is None:
        allowed = {"parse": ["users", "roles", "everyone"], "replied_user": True}
    parsed = allowed.get("parse", [])
    found = re.findall(r"@(everyone|here)", content) if "everyone" in parsed else []
    for kind, pattern in (("users", r"<@!?(\d+)>"), ("roles", r"<@&(\d+)>")):
        listed = allowed.get(kind, [])
        found += [id_ for id_ in re.findall(pattern, content) if kind in parsed or id_ in listed]
    if replied_author and allowed.get("replied_user"):
        found.append(replied_author)
    return found
