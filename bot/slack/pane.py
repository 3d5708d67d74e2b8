"""Slack's agent pane: a DM's suggested questions, and its threads' titles and statuses."""

import asyncio
import logging
import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.background import Background
from bot.desk.chat.markup import shorten
from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.logs import LogOnce
from bot.slack.api import Rejected, SlackApi
from bot.slack.rendering import disarm

log = logging.getLogger(__name__)

_CALL_SECONDS = 3.0
_TRIAL_SECONDS = 1.5
"""The trial comes before an acknowledgement, which is due in three."""
_NO_PANE = ("feature_disabled", "not_authorized", "unknown_method")
_RETIRED = ("unknown_method", "method_deprecated", "deprecated_endpoint")
_TITLE_CHARACTERS = 200
_STATUS_CHARACTERS = 50


class Pane:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._is_offered: bool | None = None
        """Whether the workspace's plan has the pane; None until Slack has said."""
        self._shows_words = True
        self._log = LogOnce(log)
        self._unawaited = Background(most=100)
        # Its successor shows no words, so it is used for as long as it works.
        warnings.filterwarnings("ignore", r"assistant\.threads\.setStatus is deprecated")

    @property
    def _may_be_on(self) -> bool:
        return self._api.identity.is_agent and self._is_offered is not False

    async def has_pane(self, message: Message) -> bool:
        """An agent's scope is granted on any plan, so the first DM tries the feature."""
        if self._may_be_on and self._is_offered is None:
            thread = Place("", message.place.channel, message.place.thread or message.id)
            with suppress(Refused, Unreachable, TimeoutError):
                async with asyncio.timeout(_TRIAL_SECONDS):
                    await self._set_state(thread, "active")
        return self._may_be_on

    async def show_status(self, place: Place, text: str) -> None:
        words = shorten(text, _STATUS_CHARACTERS)
        if self._shows_words:
            try:
                lines = [words] if words else None
                await self._call(
                    "assistant.threads.setStatus", place, status=words, loading_messages=lines
                )
            except Rejected as error:
                self._shows_words = error.code not in _RETIRED
        # The plain indicator would hide the words. Unlike them, it outlasts a reply.
        if not (text and self._shows_words):
            await self._set_state(place, "processing" if text else "active")

    async def set_title(self, place: Place, title: str) -> None:
        title = disarm(title)[:_TITLE_CHARACTERS]
        with suppress(Refused, Unreachable):
            # This names only a session that it creates, and the other needs one that exists.
            if (await self._set_state(place, "active", title=title))["title"] != title:
                await self._call("agents.sessions.rename", place, title=title)

    def drop_title(self, place: Place) -> None:
        """Takes a deleted first message's words out of its thread's title."""
        self._start(lambda: self.set_title(place, "…"))

    def opened(self, dm: Place, questions: Callable[[], Awaitable[Sequence[str]]]) -> None:
        self._start(lambda: self._suggest(dm, questions))

    async def close(self) -> None:
        await self._unawaited.finish(_CALL_SECONDS)

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        if self._may_be_on and not self._unawaited.full:
            self._unawaited.start(work())

    async def _suggest(self, dm: Place, questions: Callable[[], Awaitable[Sequence[str]]]) -> None:
        if prompts := [{"title": each, "message": each} for each in map(disarm, await questions())]:
            try:
                # With a `thread_ts`, Slack says "ok" and shows nothing.
                await self._call("assistant.threads.setSuggestedPrompts", dm, prompts=prompts)
            except (Refused, Unreachable) as failure:
                self._log.warning(f"No first questions were suggested. {failure}")

    async def _set_state(self, place: Place, state: str, **more: str) -> AsyncSlackResponse:
        try:
            reply = await self._call("agents.sessions.setStatus", place, status=state, **more)
        except Rejected as error:
            if error.code in _NO_PANE:
                self._is_offered = False
                self._log.warning(f"Slack has no agent pane here ({error.code}): DMs stay plain.")
            raise
        self._is_offered = True
        return reply

    async def _call(self, method: str, place: Place, **arguments: Any) -> AsyncSlackResponse:
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                return await self._api.call(
                    method, channel_id=place.channel, thread_ts=place.thread or None, **arguments
                )
        except TimeoutError:
            raise Unreachable(f"No answer to Slack's {method}.") from None
