"""Puts Slack's parts together as the desk's `Platform`."""

import asyncio
import logging
from collections.abc import Mapping

from slack_bolt.async_app import AsyncApp

from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Check, DeskEvents, HttpReply, Misconfigured
from bot.slack import doctor, login
from bot.slack.api import SlackApi
from bot.slack.connection import SocketMode, dispatch_signed, plain_reply
from bot.slack.directory import Directory
from bot.slack.events import build_app
from bot.slack.history import History
from bot.slack.interactions import Interactions
from bot.slack.members import Members
from bot.slack.pane import Pane
from bot.slack.posting import Posting
from bot.slack.reading import PLATFORM
from bot.slack.rendering import render
from bot.slack.setup import SlackSettings
from bot.slack.transcripts import Transcripts

log = logging.getLogger(__name__)


class SlackPlatform:
    name = PLATFORM
    splits_events = True
    invite_link = ""

    def __init__(self, settings: SlackSettings, staff_group: str) -> None:
        self._api = SlackApi(settings)
        self._signing_secret = settings.slack_signing_secret.get_secret_value()
        self._members = members = Members(self._api, staff_group)
        self._history = history = History(self._api)
        self._interactions = Interactions(self._api)
        self._pane = pane = Pane(self._api)
        self._app: AsyncApp | None = None
        self._socket: SocketMode | None = None

        posting, directory = Posting(self._api, members, history), Directory(self._api)
        self.post, self.find_post, self.link = posting.post, posting.find_post, posting.link
        self.edit, self.delete = posting.edit, posting.delete
        self.read_thread, self.read_since = history.read_thread, history.read_since
        self.read_message, self.list_threads = history.read_message, history.list_threads
        self.download, self.member = history.download, members.member
        self.in_group, self.name_of_user = members.in_group, members.name_of_user
        self.name_of_group, self.is_shared = members.name_of_group, directory.is_shared
        self.name_of_channel, self.visibility = directory.name_of_channel, directory.visibility
        self.dm_with, self.list_joined = directory.dm_with, directory.list_joined
        self.render, self.show_working = render, posting.show_working
        self.check_group = members.check_group
        whole = Transcripts(self._api, history)
        self.transcript, self.transcripts = whole.transcript, whole.transcripts
        self.names_of_user = members.names_of_user
        self.has_pane, self.set_title = pane.has_pane, pane.set_title
        self.show_status = pane.show_status

    def set_staff_group(self, group: str) -> None:
        self._members.staff_group = group.strip()

    @property
    def online(self) -> bool:
        return self._app is not None and (self._socket is None or self._socket.online)

    async def log_in(self) -> None:
        identity = await login.identify(self._api)
        if missing := identity.missing_scopes:
            if missing & login.ESSENTIAL_SCOPES:
                raise Misconfigured(login.scopes_remedy(missing))
            log.warning("%s", login.scopes_remedy(missing))
        await login.try_events(self._api)
        self._api.identity = identity

    async def log_in_to_read(self) -> None:
        self._api.identity = identity = await login.identify(self._api)
        if missing := login.READING_SCOPES.intersection(identity.missing_scopes or ()):
            raise Misconfigured(login.scopes_remedy(missing))
        self._api.only_reads = True

    async def listen(self, desk_events: DeskEvents) -> None:
        self._app = build_app(self._api, desk_events, self._interactions, self._history, self._pane)
        try:
            if self._api.app_token:
                self._socket = SocketMode(self._api, self._app)
                await self._socket.run(desk_events)
            else:
                desk_events.connected(PLATFORM)
                await asyncio.Event().wait()
        finally:
            self._app = None

    async def handle_http(self, body: bytes, headers: Mapping[str, str]) -> HttpReply:
        if self._app is None:
            return plain_reply(503, "Deskhand is not taking Slack's events right now.")
        return await dispatch_signed(self._app, self._signing_secret, body, headers)

    async def mark_solved(self, place: Place, solved: bool = True) -> None:
        """Does nothing: Slack has no tags."""

    async def close(self) -> None:
        await self._interactions.close()
        await self._pane.close()
        await self._api.close()

    async def check(self, staff_channel: str) -> list[Check]:
        return await doctor.run_checks(self._api, self._members, staff_channel)
