"""Reads the text of the files that came with a problem's reports.

They are fetched again for each draft, so nothing more is stored. Thread memory has some of their
text, but follows an edit later than the turn does, and would give a file that was just removed.
"""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.message.attachments import CUT, TEXT_BYTES, read_attachments
from agent.types import Attachment
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import File, Message
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.policy import ATTACHMENTS
from bot.desk.turns.turns import message_of
from bot.records.tables import Turn

logger = logging.getLogger(__name__)

_MEDIA = ("image/", "video/", "audio/")


@dataclass(frozen=True)
class SharedFile:
    file: File
    message: Message = field(compare=False)


def files_of(turns: Sequence[Turn]) -> list[SharedFile]:
    """Returns the first few files that may hold text, each once."""
    found = {
        file.id: SharedFile(file, message)
        for message in map(message_of, turns)
        for file in message.files
        if file.size <= TEXT_BYTES and not file.media_type.startswith(_MEDIA)
    }
    return list(found.values())[:ATTACHMENTS]


async def read_files(platforms: Platforms, files: Sequence[SharedFile]) -> list[str]:
    """Returns their texts, shortened and with secrets masked, without those that can't be read."""
    texts = []
    for shared in files:
        file, message = shared.file, shared.message
        try:
            platform = platforms.platform(message.place.platform)
            content = await platform.download(message, file, TEXT_BYTES)
        except (Refused, Unreachable) as failure:
            logger.warning("An issue is drafted without an attached file: %s", failure)
        else:
            attachment = Attachment(file.name, file.media_type, content)
            texts.append(await asyncio.to_thread(_text, attachment))
    return list(dict.fromkeys(filter(None, texts)))


def _text(attachment: Attachment) -> str:
    """Drops the words that the shortening cut: half an address would not be known for one."""
    head, *rest = read_attachments([attachment], can_see=False).text.split(CUT)
    if not rest:
        return head
    return CUT.join([re.sub(r"(?<!\S)\S+\Z", "", head), *rest[:-1], re.sub(r"\A\S+", "", rest[-1])])
