"""Handles commands, presses and submitted forms: in time, once, and answering in private."""

import asyncio
import logging
import re
from dataclasses import dataclass

from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import DeskEvents, Refused, Unreachable
from bot.discord.api import DiscordApi, Payload, Rejected
from bot.discord.components import MESSAGE_COMMAND, button_rows, command_words, modal, values_by_id
from bot.discord.directory import PLATFORM, Channel, Directory
from bot.discord.members import Members
from bot.discord.posting import NO_PINGS, NO_PREVIEWS
from bot.discord.reading import author_of, plain_text, replied_to
from bot.discord.rendering import render

log = logging.getLogger(__name__)

_COMMAND, _PRESS, _SUBMISSION = 2, 3, 5
_RESPOND, _DEFER, _OPEN_MODAL = 4, 5, 9
_EPHEMERAL = 1 << 6
_FORM_SECONDS = 2.0  # Of the 3 s that Discord allows.
_TRY_AGAIN = Note("Discord was too slow to answer just now. Please try again.")


@dataclass
class Interactions:
    _api: DiscordApi
    _directory: Directory
    _members: Members
    _desk: DeskEvents

    async def handle(self, payload: Payload) -> None:
        if payload["type"] not in (_COMMAND, _PRESS, _SUBMISSION):
            return
        server = str(payload.get("guild_id") or "")
        self._members.note(server, _actor(payload), payload.get("member"))
        if payload["type"] == _SUBMISSION:
            await self._promise(payload)
        try:
            if payload["type"] != _SUBMISSION and self._desk.menu.opens_form(self._name(payload)):
                await self._act_then_acknowledge(payload)
            elif await self._acknowledge(payload, _DEFER, {"flags": _EPHEMERAL}):
                response, _ = await self._respond(payload)
                await self._follow_up(payload, response)
        except (Refused, Unreachable) as error:
            log.warning("Could not show the response to %s. %s", self._name(payload), error)

    async def _promise(self, payload: Payload) -> None:
        """Acknowledging closes the form, and with it what was typed."""
        try:
            async with asyncio.timeout(_FORM_SECONDS):
                if channel := await self._channel(payload):
                    await self._desk.promise(self._action(payload, channel))
        except Exception as error:  # noqa: BLE001 - whatever the desk's storage raises
            log.warning("A form was not stored ahead of its turn (%s)", type(error).__name__)

    async def _act_then_acknowledge(self, payload: Payload) -> None:
        """A form must be the first response. Opening one changes nothing, so any replica may."""
        responding = asyncio.ensure_future(self._respond(payload))
        try:
            await asyncio.wait([responding], timeout=_FORM_SECONDS)
            if not responding.done():
                if await self._acknowledge(payload, _DEFER, {"flags": _EPHEMERAL}):
                    await self._follow_up(payload, (await responding)[0])
                return
        finally:
            responding.cancel()
        response, thread = responding.result()
        if isinstance(response, Form):
            await self._acknowledge(payload, _OPEN_MODAL, modal(response, thread))
        elif await self._acknowledge(payload, _RESPOND, _private(response)[0]):
            await self._follow_up(payload, response, shown=1)

    async def _acknowledge(self, payload: Payload, kind: int, body: Payload) -> bool:
        """Discord takes one acknowledgement, and so picks the replica that goes on."""
        try:
            await self._api.call(
                "POST",
                "/interactions/{webhook_id}/{webhook_token}/callback",
                {"type": kind, "data": body},
                webhook_id=payload["id"],
                webhook_token=payload["token"],
            )
        except Rejected as refusal:
            another_replica = refusal.code in (40060, 10062)
            level = logging.DEBUG if another_replica else logging.WARNING
            log.log(level, "Left %s alone. %s", self._name(payload), refusal)
            return False
        return True

    async def _follow_up(self, payload: Payload, response: Note | Form, shown: int = 0) -> None:
        note = response if isinstance(response, Note) else _TRY_AGAIN
        try:
            await self._show(payload, _private(note)[shown:])
        finally:
            if note.later:  # The work was asked for, whether or not the note got through.
                await self._show(payload, _private(Note(await note.later())))

    async def _show(self, payload: Payload, bodies: list[Payload]) -> None:
        for body in bodies:
            await self._api.call(
                "POST",
                "/webhooks/{webhook_id}/{webhook_token}",
                body,
                webhook_id=payload["application_id"],
                webhook_token=payload["token"],
            )

    async def _respond(self, payload: Payload) -> tuple[Note | Form, str]:
        """The desk's response, and the thread that it is about."""
        if (channel := await self._channel(payload)) is None:
            return _TRY_AGAIN, ""
        action = self._action(payload, channel)
        return await self._desk.act(action), action.place.thread

    async def _channel(self, payload: Payload) -> Channel | None:
        stated = payload.get("channel") or {}
        try:
            return self._directory.note_channel(
                stated, str(payload.get("guild_id") or "")
            ) or await self._directory.channel(str(payload.get("channel_id") or stated["id"]))
        except (Refused, Unreachable):
            return None

    def _action(self, payload: Payload, channel: Channel) -> Action:
        name, actor, details = self._name(payload), _actor(payload), payload["data"]
        ref, _, thread = details.get("custom_id", "").partition(":")[2].partition(":")
        if payload["type"] == _SUBMISSION:
            place = Place(PLATFORM, channel.place().channel, thread)
            fields = values_by_id(details.get("components"))
            return Action(name, actor, place, ref, fields=fields, id=str(payload["id"]))
        if payload["type"] == _PRESS:
            return Action(name, actor, channel.place(replied_to(payload.get("message") or {})), ref)
        if details.get("type") == MESSAGE_COMMAND:
            target = str(details["target_id"])
            chosen = details["resolved"]["messages"][target]
            question = replied_to(chosen) if author_of(chosen) == self._directory.bot_id else ""
            text = plain_text(chosen, channel, self._directory)
            return Action(name, actor, channel.place(question or target), target, text)
        words = " ".join(command_words(details.get("options")))
        return Action(name, actor, channel.place(), text=re.sub(r"<@!?(\d+)>", r"\1", words))

    def _name(self, payload: Payload) -> str:
        details = payload["data"]
        label = str(details.get("name") or details["custom_id"].partition(":")[0])
        return next((each.name for each in self._desk.menu.controls if each.label == label), label)


def _actor(payload: Payload) -> str:
    return str(((payload.get("member") or {}).get("user") or payload["user"])["id"])


def _private(note: Note) -> list[Payload]:
    """The note as ephemeral messages, with its buttons on the last."""
    parts: list[Payload] = [
        {"content": part, "flags": _EPHEMERAL | NO_PREVIEWS, "allowed_mentions": NO_PINGS}
        for part in render(note.text) or ["Done."]
    ]
    if note.buttons:
        parts[-1]["components"] = button_rows(note.buttons)
    return parts
