"""Turns Slack's messages and markup into the desk's messages and Markdown."""

import re
from datetime import UTC, datetime

from bot.desk.chat.markup import without_gifs
from bot.desk.chat.messages import File, Message, Place
from bot.slack.api import Payload
from knowledge.readers.histories.slack_markup import (
    SAID,
    SLACK_ITSELF,
    USER,
    as_markdown,
    attachment_text,
    attachments,
    is_workflow,
    own_text,
)

PLATFORM = "slack"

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
    if raw.get("subtype") not in SAID or raw.get("hidden") or not raw.get("ts"):
        return None
    # Slack also posts the e-mails that are sent to a channel, each as a file.
    is_notice = author in SLACK_ITSELF and not (apps and raw.get("files"))
    if not author or author == bot_user or is_notice:
        return None
    text = own_text(raw, by_app)
    direct = _is_direct(raw, channel)
    mentions_bot = raw.get("type") == "app_mention" or bool(
        _mention(bot_user).search(f"{raw.get('text')} {text}")
    )
    # Another bot might answer the answer, for ever.
    if by_app and not (apps or (mentions_bot and is_workflow(raw))):
        return None
    shared, links = attachments(raw, by_app)
    whole = "\n\n".join(filter(None, [text, *map(attachment_text, shared)]))
    linked = to_markdown("\n\n".join(map(attachment_text, links)), bot_user)
    named = set(USER.findall(whole)) - {bot_user}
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
        mentioned=tuple(sorted(set(USER.findall(text)) - {bot_user, author})),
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
    return as_markdown(_mention(bot_user).sub("", mrkdwn), bare_ids=bare_ids)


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
