"""Turns Discord's message payloads into the desk's messages."""

import re
from collections.abc import Iterator
from datetime import datetime

from discord.utils import snowflake_time

from bot.desk.chat.markup import without_gifs
from bot.desk.chat.messages import File, Message
from bot.discord.api import Payload
from bot.discord.directory import Channel, Directory, Server

_ORDINARY, _TEXT_DISPLAY = 0, 10
_SAID = (_ORDINARY, 19, 20, 23)
"""Also a reply, and an app's response to either kind of command."""
_MARKUP = re.compile(r"<(@&|@|#)!?(\d+)>( ?)")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def author_of(payload: Payload) -> str:
    return str((payload.get("author") or {}).get("id", ""))


def replied_to(payload: Payload) -> str:
    """Returns the id of the message that this one replies to, if any. A forward is no reply."""
    reference = payload.get("message_reference") or {}
    return "" if reference.get("type") else str(reference.get("message_id") or "")


def attachments_of(payload: Payload) -> list[Payload]:
    return [file for part in _with_forwards(payload) for file in part.get("attachments") or ()]


def is_from_another(payload: Payload, bot_id: str) -> bool:
    """Whether a person or another app wrote it, rather than the bot or Discord itself."""
    return (
        payload.get("type", _ORDINARY) in _SAID
        and author_of(payload) not in ("", bot_id)
        and not payload["author"].get("system")
    )


def is_from_person(payload: Payload, bot_id: str) -> bool:
    return is_from_another(payload, bot_id) and not _is_from_app(payload)


def posted_for(payload: Payload, bot_id: str) -> str:
    """Returns the person whose command made an app's post, or the only one that it names."""
    if not _is_from_app(payload):
        return ""
    if user := (payload.get("interaction_metadata") or {}).get("user"):
        return str(user["id"])
    named = {id_ for sign, id_, _ in _MARKUP.findall(_contents(payload)) if sign == "@"} - {bot_id}
    return named.pop() if len(named) == 1 else ""


def read_message(payload: Payload, channel: Channel, directory: Directory) -> Message:
    message_id, author = str(payload["id"]), author_of(payload)
    server = directory.known_server(channel.server)
    own = _own_ids(server, directory.bot_id)
    text = plain_text(payload, channel, directory)
    if channel.is_thread and message_id == channel.id:  # A forum's post leads with its title.
        text = f"{channel.name}\n\n{text}".strip()
    # A sticker in reply to the bot does not call it.
    said = text or attachments_of(payload)
    addressed = _addressed(payload if said else {"content": payload.get("content")})
    written = _MARKUP.findall(payload.get("content") or "")
    roles = {id_ for sign, id_, _ in written if sign == "@&"} | server.roles.keys()
    edited = payload.get("edited_timestamp")
    return Message(
        place=channel.place(message_id),
        id=message_id,
        author=author,
        text=text,
        sent_at=_sent_at(payload),
        direct=channel.is_direct,
        mentions_bot=bool(addressed & own),
        for_someone_else=bool(addressed - own - {author} or payload.get("mention_everyone")),
        files=tuple(_file(file, channel.link(message_id)) for file in attachments_of(payload)),
        replies_to=replied_to(payload),
        mentioned=tuple(sorted(addressed - own - roles - {author})),
        edited_at=datetime.fromisoformat(edited) if edited else None,
        by_app=_is_from_app(payload),
        posted_for=posted_for(payload, directory.bot_id),
    )


def plain_text(payload: Payload, channel: Channel, directory: Directory) -> str:
    """Returns the text with names in place of Discord's markup, and without the bot's mention."""
    server = directory.known_server(channel.server)
    own = _own_ids(server, directory.bot_id)
    names = {id_: role.get("name") for id_, role in server.roles.items()}
    for user in payload.get("mentions") or ():
        names[str(user["id"])] = user.get("global_name") or user.get("username")

    def spell(match: re.Match[str]) -> str:
        sign, id_, space = match.groups()
        if id_ in own:
            return ""
        named = directory.known(id_) if sign == "#" else None
        return f"{sign[0]}{named.name if named else names.get(id_) or id_}{space}"

    return without_gifs(_CUSTOM_EMOJI.sub(r"\1", _MARKUP.sub(spell, _contents(payload))))


def _contents(payload: Payload) -> str:
    texts = []
    for part in _with_forwards(payload):
        texts += [content := part.get("content") or "", *_displayed(part.get("components"))]
        # A person can't write an embed: theirs are all previews of links.
        if part is not payload or _is_from_app(payload):
            texts += [_embed_text(embed, content) for embed in part.get("embeds") or ()]
    return "\n\n".join(filter(None, texts))


def _embed_text(embed: Payload, content: str) -> str:
    if embed.get("type", "rich") != "rich" or (embed.get("url") and embed["url"] in content):
        return ""
    fields = [f"**{f['name'].strip('*')}**\n{f['value']}" for f in embed.get("fields") or ()]
    return "\n".join(filter(None, [embed.get("title"), embed.get("description"), *fields]))


def _displayed(components: list[Payload] | None) -> Iterator[str]:
    for component in components or ():
        if component.get("type") == _TEXT_DISPLAY:
            yield component.get("content") or ""
        yield from _displayed(component.get("components"))


def _is_from_app(payload: Payload) -> bool:
    return bool((payload.get("author") or {}).get("bot") or payload.get("webhook_id"))


def _with_forwards(payload: Payload) -> list[Payload]:
    forwards = payload.get("message_snapshots") or ()
    return [payload, *(forward.get("message") or {} for forward in forwards)]


def _own_ids(server: Server, bot_id: str) -> set[str]:
    """The bot, and its role of the same name, which the @-picker often inserts instead."""
    tags = {id_: role.get("tags") or {} for id_, role in server.roles.items()}
    return {bot_id} | {id_ for id_ in tags if str(tags[id_].get("bot_id")) == bot_id}


def _addressed(payload: Payload) -> set[str]:
    # The lists leave out a role that can't be pinged, and a reply with its ping turned off.
    written = _MARKUP.findall(payload.get("content") or "")
    return {
        *(id_ for sign, id_, _ in written if sign != "#"),
        *(str(user["id"]) for user in payload.get("mentions") or ()),
        *map(str, payload.get("mention_roles") or ()),
        author_of(payload.get("referenced_message") or {}),
    } - {""}


def _sent_at(payload: Payload) -> datetime:
    made = snowflake_time(int(payload["id"]))
    stamp = payload.get("timestamp")
    return max(made, datetime.fromisoformat(stamp).astimezone(made.tzinfo)) if stamp else made


def _file(attachment: Payload, message_link: str) -> File:
    """The file's own link expires in about a day, so it serves only for a DM."""
    return File(
        id=str(attachment["id"]),
        name=attachment.get("filename") or "",
        media_type=(attachment.get("content_type") or "").split(";")[0],
        size=attachment.get("size") or 0,
        url=message_link or attachment.get("url") or "",
    )
