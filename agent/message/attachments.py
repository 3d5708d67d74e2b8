"""Reads the logs, e-mails and screenshots that come with a question."""

import base64
import email.policy
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.types import Attachment
from knowledge.errors import Unreadable
from knowledge.readers import elements, prose
from knowledge.readers.tree import BLOCK_TAGS, parse, plain_text
from knowledge.text.masking import mask_secrets

MOST_ATTACHMENTS = 5
CUT = "\n…\n"
"""Stands for what an excerpt leaves out."""
TEXT_BYTES = 2 * 2**20
IMAGE_BYTES = 10 * 2**20
ATTACHED_CHARACTERS = 4000
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXT_TYPE = re.compile(r"text/|application/(?:json|xml|x-|yaml|toml|octet-stream|javascript)|$")
_TROUBLE = re.compile(r"err(?:or|_|\b)|exception|fatal|fail|denied|refused|panic|错误|失败", re.I)


@dataclass(frozen=True)
class Attached:
    text: str = ""
    images: tuple[str, ...] = ()
    """As data URLs."""
    unread_images: int = 0
    unread_files: int = 0


def read_attachments(attachments: Sequence[Attachment], can_see: bool) -> Attached:
    texts: list[str] = []
    images: list[str] = []
    pictures = [file for file in attachments if file.media_type.startswith("image/")]
    for file in attachments[:MOST_ATTACHMENTS]:
        if file not in pictures:
            texts += filter(None, [_text(file)])
        elif (
            can_see
            and file.media_type in _IMAGE_TYPES
            and 0 < len(file.content or b"") <= IMAGE_BYTES
        ):
            encoded = base64.b64encode(file.content or b"").decode()
            images.append(f"data:{file.media_type};base64,{encoded}")
    return Attached(
        "\n\n".join(excerpt(text, ATTACHED_CHARACTERS // len(texts)) for text in texts),
        tuple(images),
        unread_images=len(pictures) - len(images),
        unread_files=len(attachments) - len(pictures) - len(texts),
    )


def _text(file: Attachment) -> str:
    if not file.content or len(file.content) > TEXT_BYTES:
        return ""
    text, name = "", file.name.lower()
    if file.media_type.startswith("message/rfc822") or name.endswith(".eml"):
        text = _mail(file.content)
    if not text and _TEXT_TYPE.match(file.media_type):
        try:
            text = prose.decode(file.content, encodings=None)  # A console may write any.
        except Unreadable:
            return ""
        # Slack delivers an e-mail as a web page, named by its subject. A customer's page is code.
        if file.media_type.startswith("text/html") and not name.endswith((".html", ".htm")):
            text = _as_seen(text)
    return "" if "\0" in text else mask_secrets(text).strip()


def _mail(content: bytes) -> str:
    """Its subject and body; empty if it is too malformed to have them."""
    try:
        mail = email.message_from_bytes(content, policy=email.policy.default)
        if (body := mail.get_body(("plain", "html"))) is None:
            return ""
        text = body.get_content()
        is_page = body.get_content_subtype() == "html"
        return f"{mail.get('subject', '')}\n\n{_as_seen(text) if is_page else text}"
    except Exception:  # noqa: BLE001 - the parser has no error of its own for a malformed mail
        return ""


def _as_seen(page: str) -> str:
    try:
        root = parse(page)
    except Unreadable:
        return ""
    elements.drop_hidden(root)
    for block in root.iter(*BLOCK_TAGS):
        block.tail = f"\n{block.tail or ''}"
    return plain_text(root)


def trouble_lines(text: str) -> list[str]:
    """Returns the lines of a log that report a failure, each once."""
    lines = (line.strip()[:300] for line in text.splitlines() if _TROUBLE.search(line))
    return list({re.sub(r"^[\d\W_TZ]+", "", line): line for line in lines}.values())


def excerpt(text: str, limit: int) -> str:
    """Shortens a long text to its start, its end, and the failures reported in between."""
    if len(text) <= limit:
        return text
    third = limit // 3 - 2
    trouble = "\n".join(trouble_lines(text[third:-third]))[:third]
    head = text[: 2 * third - len(trouble)]
    return CUT.join(filter(None, [head, trouble, text[-third:]]))
