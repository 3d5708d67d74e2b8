"""Builds the Bolt app, which hands each of Slack's payloads to the desk."""

import logging
import re
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.background import describe
from bot.desk.chat.platform import DeskEvents
from bot.logs import LogOnce
from bot.slack.api import Identity, Payload, SlackApi, sdk_logger
from bot.slack.history import History
from bot.slack.interactions import (
    Interactions,
    Request,
    read_command,
    read_press,
    read_shortcut,
    read_submission,
)
from bot.slack.reading import PLATFORM, deleted_id, read_message, written

log = logging.getLogger(__name__)

EVENTS = ("app_mention", "message")

_ANY = re.compile(".*")


@dataclass
class Events:
    _desk_events: DeskEvents
    _identity: Identity
    _interactions: Interactions
    _history: History

    def __post_init__(self) -> None:
        self._log = LogOnce(log, seconds=60)

    def build_app(self, api: SlackApi) -> AsyncApp:
        app = AsyncApp(
            name="deskhand",
            client=api.client,
            logger=sdk_logger(),
            # Bolt's own would call auth.test on the first events, and reorder them.
            authorize=_authorize,
            process_before_response=True,
            # Signatures are checked before the body is even parsed.
            request_verification_enabled=False,
            # `read_message` drops our own messages.
            ignoring_self_events_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        for event in EVENTS:
            app.event(event)(self._on_message)
        app.command(_ANY)(self._on_command)
        app.message_shortcut(_ANY)(self._on_shortcut)
        app.block_action(_ANY)(self._on_press)
        app.view_submission(_ANY)(self._on_submission)
        # Slack resends, and in the end stops sending, what is never acknowledged.
        app.event(_ANY)(self._ignore)
        app.error(self._on_error)
        return app

    async def _on_message(self, event: Payload) -> None:
        channel = event.get("channel", "")
        if deleted := deleted_id(event):
            await self._desk_events.withdraw(PLATFORM, channel, deleted)
        elif message := read_message(raw := written(event), channel, self._identity.user):
            self._history.note_files(raw)
            await self._desk_events.receive(message)

    async def _on_command(self, ack: AsyncAck, body: Payload) -> None:
        await self._answer(ack, read_command(body), in_ack=True)

    async def _on_press(self, ack: AsyncAck, body: Payload) -> None:
        await self._answer(ack, read_press(body))

    async def _on_shortcut(self, ack: AsyncAck, body: Payload) -> None:
        await self._answer(ack, read_shortcut(body, self._identity.user))

    async def _on_submission(self, ack: AsyncAck, body: Payload) -> None:
        request = read_submission(body)
        # If this fails, the form stays open with what was typed.
        await self._desk_events.promise(request.action)
        await self._answer(ack, request)

    async def _answer(self, ack: AsyncAck, request: Request, *, in_ack: bool = False) -> None:
        await ack(
            await self._interactions.respond(self._desk_events.act, request, in_ack=in_ack) or ""
        )

    async def _ignore(self) -> None:
        pass

    async def _on_error(self, error: Exception) -> None:
        self._log.warning(f"A Slack event was left unacknowledged: {describe(error)}")


async def _authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
    return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)
