"""Builds the Bolt app, which hands each of Slack's payloads to the desk."""

import logging
import re

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.background import describe
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import DeskEvents
from bot.logs import LogOnce
from bot.slack.api import Payload, SlackApi, sdk_logger
from bot.slack.history import History
from bot.slack.interactions import (
    Interactions,
    read_command,
    read_press,
    read_shortcut,
    read_submission,
)
from bot.slack.pane import Pane
from bot.slack.reading import PLATFORM, deleted_id, read_message, written

log = logging.getLogger(__name__)

EVENTS = ("app_mention", "message")

_ANY = re.compile(".*")


def build_app(
    api: SlackApi, desk: DeskEvents, interactions: Interactions, history: History, pane: Pane
) -> AsyncApp:
    app, failures = _bare_app(api), LogOnce(log, seconds=60)

    async def on_message(event: Payload) -> None:
        channel = event.get("channel", "")
        if deleted := deleted_id(event):
            await desk.withdraw(PLATFORM, channel, deleted)
            if event.get("channel_type") == "im" and event["subtype"] == "message_changed":
                pane.drop_title(Place(PLATFORM, channel, deleted))  # Its thread lives on.
        elif message := read_message(raw := written(event), channel, api.identity.user):
            history.note_files(raw)
            await desk.receive(message)

    for name in EVENTS:
        app.event(name)(on_message)

    @app.event("app_home_opened")
    async def on_opening(event: Payload) -> None:
        if event.get("tab") == "messages":
            pane.opened(Place(PLATFORM, event["channel"]), desk.first_questions)

    @app.event(_ANY)
    async def on_other_event() -> None:
        """Slack resends, and in the end stops sending, what is never acknowledged."""

    @app.command(_ANY)
    async def on_command(ack: AsyncAck, body: Payload) -> None:
        await ack(await interactions.respond(desk, read_command(body), in_ack=True))

    @app.block_action(_ANY)
    async def on_press(ack: AsyncAck, body: Payload) -> None:
        await ack(await interactions.respond(desk, read_press(body)))

    @app.message_shortcut(_ANY)
    async def on_shortcut(ack: AsyncAck, body: Payload) -> None:
        await ack(await interactions.respond(desk, read_shortcut(body, api.identity.user)))

    @app.view_submission(_ANY)
    async def on_submission(ack: AsyncAck, body: Payload) -> None:
        request = read_submission(body)
        # If this fails, the form stays open with what was typed.
        await desk.promise(request.action)
        await ack(await interactions.respond(desk, request))

    @app.error
    async def on_error(error: Exception) -> None:
        failures.warning(f"A Slack event was left unacknowledged: {describe(error)}")

    return app


def _bare_app(api: SlackApi) -> AsyncApp:
    return AsyncApp(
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


async def _authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
    return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)
