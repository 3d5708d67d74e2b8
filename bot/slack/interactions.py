"""Runs a person's action at the desk, and shows the response to that person alone."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable
from dataclasses import dataclass
from uuid import uuid4

import aiohttp

from bot.background import Background, describe
from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import DeskEvents, Refused, Unreachable, retry_unreachable
from bot.slack.api import Payload, SlackApi
from bot.slack.components import message_blocks, modal, pressed, submitted_values
from bot.slack.reading import (
    PLATFORM,
    parent_thread,
    reply_place,
    to_markdown,
)
from bot.slack.rendering import render
from knowledge.readers.histories.slack_markup import named_channels, read_tokens

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 1.5
"""How long an acknowledgement waits for the desk. Slack allows 3 s, travel included."""

_FORM_FAILED = "The form didn't open. Please try again."
_WORK_FAILED = "That didn't finish. Deskhand's log says why."


@dataclass(frozen=True)
class Request:
    """An action, and the ways back to its actor."""

    action: Action
    open_thread: str = ""
    """The thread that the actor is looking at. A note in one with no replies would be hidden."""
    response_url: str = ""
    trigger: str = ""


class Interactions:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._background = Background(most=1000)

    async def respond(
        self, desk: DeskEvents, request: Request, *, in_ack: bool = False
    ) -> Payload | str:
        """Starts the action, and returns in time to acknowledge: if `in_ack`, with a ready note."""
        if self._background.full:
            raise Unreachable("Too many Slack commands are still running.")
        acting = self._background.start(desk.act(request.action))
        await asyncio.wait([acting], timeout=PATIENCE_SECONDS)
        ready = acting.result() if in_ack and acting.done() else None
        shown = _private(ready)[:1] if isinstance(ready, Note) else []
        self._background.start(self._follow_up(acting, request, len(shown)))
        return shown[0] if shown else ""

    async def close(self) -> None:
        await self._background.finish(2)

    async def _follow_up(
        self, acting: Awaitable[Note | Form], request: Request, parts_shown: int
    ) -> None:
        response = await acting
        if isinstance(response, Form):
            await self._open(response, request)
            return
        await self._show(_private(response)[parts_shown:], request)
        if response.later:
            try:
                result = await response.later()
            except Exception as error:  # noqa: BLE001 - whatever broke, the actor is waiting
                log.error("%s failed: %s", request.action.name, describe(error))
                result = _WORK_FAILED
            await self._show(_private(Note(result)), request)

    async def _open(self, form: Form, request: Request) -> None:
        # A submission names no channel, and may reach another replica.
        origin = {"ref": form.ref, "place": request.action.place.key, "in": request.open_thread}
        try:
            view = modal(form, json.dumps(origin))
            await self._api.call("views.open", trigger_id=request.trigger, view=view)
        except (Refused, Unreachable) as error:
            log.warning("%s", error)
            await self._show(_private(Note(_FORM_FAILED)), request)

    async def _show(self, parts: list[Payload], request: Request) -> None:
        try:
            for part in parts:
                if not await self._use_response_url(part, request):
                    await self._whisper(part, request)
        except (Refused, Unreachable) as error:
            log.warning("A private note was not shown. %s", error)

    async def _use_response_url(self, part: Payload, request: Request) -> bool:
        """Fails after five uses or half an hour."""
        if not request.response_url:
            return False
        body = {**part, "replace_original": False}
        if request.open_thread:
            body["thread_ts"] = request.open_thread
        try:
            async with self._api.session.post(request.response_url, json=body) as response:
                return response.ok
        except (aiohttp.ClientError, OSError):
            return False

    async def _whisper(self, part: Payload, request: Request) -> None:
        actor, channel = request.action.actor, request.action.place.channel
        where = {"channel": channel, "user": actor, "thread_ts": request.open_thread or None}
        content = {name: part[name] for name in ("text", "blocks") if name in part}
        try:
            await retry_unreachable([1])(self._api.call, "chat.postEphemeral", **content, **where)
        except Refused:
            # Commands and shortcuts also work in channels that the bot is not in.
            await self._api.call(
                "chat.postMessage", channel=actor, unfurl_links=False, unfurl_media=False, **content
            )


def read_command(body: Payload) -> Request:
    action = Action(
        name=body["command"].removeprefix("/"),
        actor=body["user_id"],
        place=Place(PLATFORM, body.get("channel_id", "")),
        text=read_tokens(body.get("text") or "", bare_ids=True),
        channels=named_channels(body.get("text") or ""),
    )
    return _request(action, body)


def read_press(body: Payload) -> Request:
    name, ref = pressed(body["actions"][0])
    container = body.get("container") or {}
    channel = (body.get("channel") or {}).get("id") or container.get("channel_id", "")
    post = {"ts": container.get("message_ts"), **container, **(body.get("message") or {})}
    thread = parent_thread(post)
    action = Action(name, body["user"]["id"], Place(PLATFORM, channel, thread), ref)
    return _request(action, body, thread)


def read_shortcut(body: Payload, bot_user: str) -> Request:
    message = {"ts": body.get("message_ts"), **body["message"]}
    action = Action(
        name=body["callback_id"],
        actor=body["user"]["id"],
        place=reply_place(message, body["channel"]["id"]),
        ref=message["ts"],
        text=to_markdown(message.get("text") or "", bot_user, bare_ids=True),
    )
    return _request(action, body, parent_thread(message))


def read_submission(body: Payload) -> Request:
    view = body["view"]
    origin = json.loads(view["private_metadata"])
    action = Action(
        name=view["callback_id"],
        actor=body["user"]["id"],
        place=Place.from_key(origin["place"]),
        ref=origin["ref"],
        fields=(fields := submitted_values(view)),
        id=hashlib.sha256(json.dumps([view.get("id") or uuid4().hex, fields]).encode()).hexdigest(),
    )
    return _request(action, body, origin["in"])


def _request(action: Action, body: Payload, open_thread: str = "") -> Request:
    return Request(action, open_thread, body.get("response_url", ""), body.get("trigger_id", ""))


def _private(note: Note) -> list[Payload]:
    """The note as ephemeral messages, with its buttons on the last."""
    parts: list[Payload] = [
        {"response_type": "ephemeral", "text": text, "unfurl_links": False, "unfurl_media": False}
        for text in render(note.text)
    ]
    if note.buttons:
        parts[-1]["blocks"] = message_blocks(parts[-1]["text"], note.buttons)
    return parts
