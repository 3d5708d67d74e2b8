"""Reads single values of `deskhand.toml`, such as a channel's id or a path in the docs."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from bot.desk.chat.messages import Place
from bot.desk.policy import Mode
from bot.desk.triage.labels import LABELS
from bot.platforms import PLATFORMS
from bot.settings.fields import AnyCase

FINDING_CHANNEL_ID = " ".join(setup.finding_channel_id for setup in PLATFORMS.values())


def channel_place(value: object) -> Place:
    """Reads `PLATFORM:ID`. A bare id is on the first platform whose ids have its shape."""
    for name, setup in PLATFORMS.items():
        if found := re.fullmatch(f"(?i:{name}:)?({setup.channel_id})", str(value)):
            return Place(name, found[1])
    examples = " or ".join(f"{name}:{setup.example_channel}" for name, setup in PLATFORMS.items())
    raise ValueError(
        f"must be a channel's id, like {examples}, not {value!r}. {FINDING_CHANNEL_ID.rstrip('.')}"
    )


def channel_id(value: object) -> str:
    return channel_place(value).channel


def triage_label(written: str) -> str:
    if written not in LABELS:
        raise ValueError(f"must be one of {', '.join(LABELS)}")
    return written


def account_name(written: str) -> str:
    """Returns it trimmed. It stands in cards and prompts, where it must not act as markup."""
    if not re.fullmatch(r"[^\W_][\w &'’.,+()/!-]{0,59}", name := " ".join(written.split())):
        raise ValueError("must be a company's plain name, of at most 60 characters")
    return name


def user_id(written: str) -> str:
    for name, setup in PLATFORMS.items():
        id = written.removeprefix(f"{name}:")
        if re.fullmatch(setup.user_mention, f"@{id}"):
            return id
    raise ValueError("must be a user's id, like U0123ABCD in Slack or a long number in Discord")


def header_name(written: str) -> str:
    if not re.fullmatch(r"[\w-]+", written, re.ASCII):
        raise ValueError("must be a header's name, like Authorization")
    return written


def header_value(written: str) -> str:
    """Returns it trimmed: a secret that was read from a file often ends in a line break."""
    if not written.strip().isprintable():
        raise ValueError("can't hold a line break or another control character")
    return written.strip()


def docs_path(written: str) -> str:
    """Returns a file's or folder's path as the index writes it."""
    path = written.strip().replace("\\", "/").removesuffix("/**")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if re.search(r"[*?\[\]{}]", path):
        raise ValueError(f"can't be a pattern like {written!r}: name a file or a folder")
    if not parts or ".." in parts or re.match(r"/|~/|[A-Za-z]:/", path):
        raise ValueError(
            f"must be a file or folder inside the docs folder and relative to it, not {written!r}"
        )
    if not path.isprintable():
        raise ValueError(f"reads as {written!r}: write / between folders")
    return "/".join(parts)


ChannelId = Annotated[str, BeforeValidator(channel_id)]
ChannelPlace = Annotated[Place, PlainValidator(channel_place)]
NameOrId = Annotated[str, Field(coerce_numbers_to_str=True)]
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,47}$")]
TriageLabel = Annotated[str, AfterValidator(triage_label)]
DocsPath = Annotated[str, AfterValidator(docs_path)]
HeaderName = Annotated[str, AfterValidator(header_name)]
HeaderValue = Annotated[str, AfterValidator(header_value)]
AnyMode = Annotated[Mode, AnyCase]
Text = Annotated[str, Field(min_length=1)]
