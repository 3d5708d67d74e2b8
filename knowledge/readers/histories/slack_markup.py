"""The text of a Slack message as Markdown, whether it comes live or in an export."""

import re
from html import escape
from typing import Any

Payload = dict[str, Any]

SAID = (None, "", "file_share", "thread_broadcast", "me_message", "bot_message")
"""The subtypes of what someone wrote. The rest is housekeeping."""
SLACK_ITSELF = ("USLACKBOT", "USLACK")
USER = re.compile(r"<@(\w+)")
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_STRESS = re.compile(r"(?<![^\s(\u200b])([*~])(?![\s*~])([^*~\n]+)(?<!\s)\1(?![A-Za-z0-9*~])")


def as_markdown(mrkdwn: str, *, bare_ids: bool = False) -> str:
    pieces = _CODE.split(mrkdwn)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            piece = _STRESS.sub(r"\1\1\2\1\1", piece)
        elif piece.startswith("```"):
            # Slack's fences needn't stand on lines of their own; Markdown's must.
            before, after = pieces[index - 1][-1:], pieces[index + 1][:1]
            code = piece[3:-3].strip("\n")
            piece = f"{_line_break(before)}```\n{code}\n```{_line_break(after)}"
        pieces[index] = piece
    return read_tokens("".join(pieces), bare_ids=bare_ids)


def read_tokens(text: str, *, bare_ids: bool) -> str:
    text = _TOKEN.sub(lambda token: _read_token(token[1], token[2] or "", bare_ids), text)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text.replace("\u200b", "").strip()


def named_channels(text: str) -> dict[str, str]:
    """Returns the ids of the channels that the text mentions, by name."""
    return {name: target[1:] for target, name in _TOKEN.findall(text) if name and target[0] == "#"}


def own_text(raw: Payload, by_app: bool) -> str:
    """A person's `text` repeats their rich text, but no table. An app's may be a mere summary."""
    text, blocks = raw.get("text") or "", raw.get("blocks") or []
    if by_app or not text:
        return blocks_text(blocks) or text
    tables = blocks_text([block for block in blocks if "rows" in block])
    return f"{text}\n\n{tables}".strip()


def attachments(raw: Payload, by_app: bool) -> tuple[list[Payload], list[Payload]]:
    """What was sent along, and the messages that it links to. A web page's preview is neither."""
    shared, links = [], []
    for each in raw.get("attachments") or ():
        previews = any(each.get(mark) for mark in ("from_url", "original_url", "app_unfurl_url"))
        has_table = any("rows" in block for block in each.get("blocks") or ())
        if each.get("is_share") or (not previews and (by_app or has_table)):
            shared.append(each)
        elif each.get("is_msg_unfurl"):
            links.append(each)
    return shared, links


def attachment_text(attachment: Payload) -> str:
    original = [each.get("message") or {} for each in attachment.get("message_blocks") or ()]
    parts = [
        attachment.get("pretext"),
        attachment.get("title"),
        blocks_text([each.get("blocks") for each in original]) or attachment.get("text"),
        *map(_field_text, attachment.get("fields") or ()),
        blocks_text(attachment.get("blocks")),
    ]
    return "\n".join(filter(None, parts))


def is_workflow(raw: Payload) -> bool:
    return bool(raw.get("workflow_id") or (raw.get("bot_profile") or {}).get("is_workflow_bot"))


def blocks_text(node: Any) -> str:
    """Returns the mrkdwn of a block, a part of one, or a list of them. Controls have none."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(blocks_text, node)))
    match node:
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "link", "url": str(url)}:
            return f"<{url}|{node.get('text') or ''}>"
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": channel}:
            return f"<#{channel}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"text": str(text), "style": {"bold": True}}:  # As a form's labels are.
            return re.sub(r"\S(?:.*\S)?", r"*\g<0>*", escape(text, quote=False))
        case {"text": str(text)}:
            return escape(text, quote=False)
        case {"type": "raw_number", "value": number}:
            return str(number)
        case {"type": "rich_text_section" | "rich_text_quote", "elements": spans}:
            return "".join(map(blocks_text, spans))
        case {"type": "rich_text_preformatted", "elements": spans}:
            return f"```{''.join(map(blocks_text, spans))}```"
        case {"rows": [header, *rows]}:
            return "\n".join([_row(header), "|" + "---|" * len(header), *map(_row, rows)])
        case {"type": kind} if kind not in ("actions", "button", "image", "input"):
            return blocks_text([node.get(part) for part in ("text", "fields", "elements")])
    return ""


def _row(cells: list[Payload | None]) -> str:
    texts = (" ".join(blocks_text(cell).split()).replace(" | ", " \\| ") for cell in cells)
    return f"| {' | '.join(texts)} |"


def _field_text(field: Payload) -> str:
    label = f"*{field['title']}*\n" if field.get("title") else ""
    return f"{label}{field.get('value') or ''}"


def _read_token(target: str, label: str, bare_ids: bool) -> str:
    kind, name = target[0], target[1:]
    if kind == "@" and bare_ids:
        return name
    if kind in "@#":
        return kind + (label.removeprefix(kind) or name)
    if kind == "!":
        group = (label or name).removeprefix("subteam^").lstrip("@")
        return label if name.startswith("date") else "@" + group
    # Slack links what looks like an address, and keeps what was typed as the label.
    if label and label in (target, target.partition(":")[2].removeprefix("//")):
        return label
    return f"[{label}]({target})" if label else target


def _line_break(neighbour: str) -> str:
    return "" if neighbour == "\n" else "\n"
