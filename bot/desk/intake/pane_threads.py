"""Gives each new DM in an agent pane a thread of its own, and names it."""

from dataclasses import dataclass, replace

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import shorten
from bot.desk.chat.messages import Message
from bot.desk.handoffs.handoffs import open_handoffs
from bot.desk.turns.edits import stored_versions
from bot.desk.turns.turns import thread_key_of
from bot.records.database import Records

_TITLE_CHARACTERS = 80


@dataclass
class PaneThreads:
    _records: Records
    _platforms: Platforms

    async def placed(self, message: Message) -> Message:
        """Returns the message in the thread where its reply belongs."""
        if not message.direct or message.place.thread:
            return message
        # The pane may have been turned on or off since an edited message was sent.
        versions = await self._records.read(stored_versions, message) if message.edited_at else ()
        if versions and not versions[0].erased:  # An erased turn has lost its thread.
            thread = versions[0].thread
        elif await self._platforms.has_pane(message):
            # A hand-off from before then goes on at the top of the DM.
            with_staff = await self._records.read(open_handoffs, thread_key_of(message.place))
            thread = "" if with_staff else message.id
        else:
            return message
        return replace(message, place=replace(message.place, thread=thread))

    async def name(self, masked: Message) -> None:
        """Names a thread after its first message. Tried once; never raises."""
        if await self._platforms.has_pane(masked):
            words = masked.text.split() or [file.name for file in masked.files]
            title = shorten(" ".join(words), _TITLE_CHARACTERS) or "…"
            await self._platforms.platform(masked.place.platform).set_title(masked.place, title)
