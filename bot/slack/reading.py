"""Turns Slack's messages and markup into the desk's messages and Markdown."""

import re
from datetime import UTC, datetime

from bot.desk.chat.markup import without_gifs
from bot.desk.chat.messages import File, Message, Place
from bot.slack.api import Payload
from bot.slack.components import blocks_text
from bot.slack.rendering import ZERO_WIDTH

PLATFORM = "slack"

_SAID = (None, "", "file_share", "thread_broadcast", "me_message", "bot_message")
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_USER = re.compile(r"<@(\w+)")
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_STRESS = re.compile(r"(?<![^\s(\u200b])([*~])(?![\s*~])([^*~\n]+)(?<!\s)\1(?![A-Za-z0-9*~])")
_SOMEONE = r"<(?:@|!(?:subteam|here|channel|everyone))[^<>]*>"
_OPENER = r"hi|hey|hello|thanks|thank you|thx|ok|okay|sorry|yes|no|morning|你好|谢谢"
_ADDRESSES_SOMEONE = re.compile(
    rf"\A[\s*_]*(?:(?:{_OPENER})[\s,，!！]*)?{_SOMEONE}"  # Hey @ann, ...
    rf"|\b(?:cc|fyi|ping|over to you)[\s:,]*{_SOMEONE}"  # ... cc @ann
    rf"|[.?!,。？！，\n] ?{_SOMEONE}[\s.?!。？！]*\Z"  # Any idea, @ann?
    rf"|\byou\b[^.?!<\n]{{0,80}}\b(?:this|that|it|look|help|please) {_SOMEONE}[\s?？]*\Z"
    rf"|{_SOMEONE}[\s,:]*(?:(?:can|could|would|will|do|did|are|have) you|please)\b",
    re.IGNORECASE,
)


def read_message(
    raw: Payload, channel: str, bot_user: str, *, apps: bool = False
) -> Message | None:
    """Reads a message, or gives None. Without `apps`: only people's, and workflows' to the bot."""
    by_app = bool(raw.get("bot_id")) or raw.get("subtype") == "bot_message"
    author = raw.get("user") or raw.get("bot_id")
    if raw.get("subtype") not in _SAID or raw.get("hidden") or not raw.get("ts"):
        return None
    # Slack also posts the e-mails that are sent to a channel, each as a file.
    is_notice = author in _SLACK_ITSELF and not (apps and raw.get("files"))
    if not author or author == bot_user or is_notice:
        return None
    text = _own_text(raw, by_app)
    direct = _is_direct(raw, channel)
    mentions_bot = raw.get("type") == "app_mention" or bool(
        _mention(bot_user).search(f"{raw.get('text')} {text}")
    )
    # Another bot might answer the answer, for ever.
    if by_app and not (apps or (mentions_bot and _is_workflow(raw))):
        return None
    shared, links = _attachments(raw, by_app)
    whole = "\n\n".join(filter(None, [text, *map(_attachment_text, shared)]))
    linked = to_markdown("\n\n".join(map(_attachment_text, links)), bot_user)
    named = set(_USER.findall(whole)) - {bot_user}
    files = [file for part in (raw, *shared) for file in part.get("files") or () if file.get("id")]
    edited = None if by_app else (raw.get("edited") or {}).get("ts")
    message = Message(
        place=reply_place(raw, channel),
        id=raw["ts"],
        author=author,
        text=f"{without_gifs(to_markdown(whole, bot_user))}\n\n{linked}".strip(),
        sent_at=datetime.fromtimestamp(float(raw["ts"]), UTC),
        direct=direct,
        mentions_bot=mentions_bot,
        for_someone_else=not (direct or mentions_bot) and bool(_ADDRESSES_SOMEONE.search(text)),
        files=tuple(_file(file, direct) for file in files),
        mentioned=tuple(sorted(set(_USER.findall(text)) - {bot_user, author})),
        edited_at=datetime.fromtimestamp(float(edited), UTC) if edited else None,
        linked=linked,
        by_app=by_app,
        posted_for=named.pop() if by_app and len(named) == 1 else "",
    )
    return None if message.is_empty else message


def written(event: Payload) -> Payload:
    """Returns the message that the event brings or edits; nothing for an unfurl or reply count."""
    if event.get("subtype") != "message_changed":
        return event
    new, old = event.get("message") or {}, event.get("previous_message") or {}
    same = all(new.get(part) == old.get(part) for part in ("edited", "text"))
    return {} if same or not new.get("edited") else new


def deleted_id(event: Payload) -> str:
    """Returns the id of the message that the event deletes, if it deletes one."""
    if event.get("subtype") == "message_deleted":
        return str(event.get("deleted_ts") or (event.get("previous_message") or {}).get("ts", ""))
    # A deleted message that has replies is changed into a tombstone instead.
    changed = event.get("message") or {}
    return str(changed.get("ts", "")) if changed.get("subtype") == "tombstone" else ""


def parent_thread(raw: Payload) -> str:
    """Returns the thread of a reply; nothing for a first message, though it names itself."""
    thread = raw.get("thread_ts") or ""
    return "" if thread == raw.get("ts") else thread


def reply_place(raw: Payload, channel: str) -> Place:
    top = "" if _is_direct(raw, channel) else raw.get("ts", "")
    return Place(PLATFORM, channel, parent_thread(raw) or top)


def to_markdown(mrkdwn: str, bot_user: str, *, bare_ids: bool = False) -> str:
    pieces = _CODE.split(_mention(bot_user).sub("", mrkdwn))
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
    return text.replace(ZERO_WIDTH, "").strip()


def named_channels(text: str) -> dict[str, str]:
    """Returns the ids of the channels that the text mentions, by name."""
    return {name: target[1:] for target, name in _TOKEN.findall(text) if name and target[0] == "#"}


def _own_text(raw: Payload, by_app: bool) -> str:
    """A person's `text` repeats their rich text, but no table. An app's may be a mere summary."""
    text, blocks = raw.get("text") or "", raw.get("blocks") or []
    if by_app or not text:
        return blocks_text(blocks) or text
    tables = blocks_text([block for block in blocks if "rows" in block])
    return f"{text}\n\n{tables}".strip()


def _attachments(raw: Payload, by_app: bool) -> tuple[list[Payload], list[Payload]]:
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


def _attachment_text(attachment: Payload) -> str:
    original = [each.get("message") or {} for each in attachment.get("message_blocks") or ()]
    parts = [
        attachment.get("pretext"),
        attachment.get("title"),
        blocks_text([each.get("blocks") for each in original]) or attachment.get("text"),
        *map(_field_text, attachment.get("fields") or ()),
        blocks_text(attachment.get("blocks")),
    ]
    return "\n".join(filter(None, parts))


def _field_text(field: Payload) -> str:
    label = f"*{field['title']}*\n" if field.get("title") else ""
    return f"{label}{field.get('value') or ''}"


def _is_workflow(raw: Payload) -> bool:
    return bool(raw.get("workflow_id") or (raw.get("bot_profile") or {}).get("is_workflow_bot"))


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


def _mention(user: str) -> re.Pattern[str]:
    return re.compile(rf"<@{re.escape(user)}(?:\|[^<>]*)?>[,:，：]? ?")


def _is_direct(raw: Payload, channel: str) -> bool:
    kind = raw.get("channel_type")
    return kind == "im" if kind else channel.startswith("D")


def _file(raw: Payload, direct: bool) -> File:
    return File(
        id=raw["id"],
        name=raw.get("name") or raw.get("title") or raw["id"],
        media_type=raw.get("mimetype") or "",
        size=int(raw.get("size") or 0),
        url="" if direct else raw.get("permalink") or "",  # Nobody else can open a DM's.
    )
