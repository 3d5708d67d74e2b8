"""Takes names, addresses, ids and secrets out of a conversation, before others may read it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from knowledge.text.details import EMAIL, LEFT_OUT, LINK, Span, left_out, redact
from knowledge.text.identifiers import identifiers_in, logins_in
from knowledge.text.language import language_of
from knowledge.text.name_cues import SIGN_OFF
from knowledge.text.people import people_by_text
from knowledge.text.postal import addresses_in, firms_in
from knowledge.text.words import STOP_WORDS
from knowledge.threads import Thread

CLEANER_VERSION = 1
"""Raise it when a text is cleaned otherwise, so that every history is read again."""
EVERY_LINK = ("",)

_KEPT = "\ue000"
"""Stands for a kept link while the rest is cleaned."""
_LINK = re.compile(
    r"(?P<picture>!?)\[(?P<text>[^\[\]\n]{0,300})\]"
    r"\((?P<target>(?:[a-z]{1,9}:|www\.)(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+)\)"
    rf"|(?!https?://(?:localhost|127\.0\.0\.1)(?![\w.@-]))(?i:{LINK.pattern})(?<![`*\"'\]])"
    r"|\b(?:s?ftps?|ssh|s3|smb|wss?)://[^\s<>`]*[\w/]"
)
_SIGNATURE = re.compile(
    rf"(?im)(?:^|(?<=[.!?] )){SIGN_OFF}(?:[,.!]*+ *+\n\s*+|, (?=(?-i:[A-Z]\w++ ?){{1,3}}\Z))"
    rf"|^-- ?\n\s*+|\n(?=[-–— ]{{0,3}}{re.escape(LEFT_OUT)},? ?\n)"
)
_SIGNATURE_LINES = 10
_SIGNATURE_WORDS = 12


def anonymous_thread(
    thread: Thread, is_public: Callable[[str], bool], kept_links: Sequence[str] = ()
) -> Thread:
    """Cleans a thread's title and posts. Links stay only if they begin with one of `kept_links`."""
    texts = [thread.title, *(post.text for post in thread.posts)]
    title, *texts = anonymous(texts, thread.people, kept_links, is_public)
    posts = (replace(post, text=text) for post, text in zip(thread.posts, texts, strict=True))
    return replace(thread, title=title, posts=tuple(posts), people=())


def anonymous(
    texts: Sequence[str],
    people: Collection[str] = (),
    kept_links: Sequence[str] = (),
    is_public: Callable[[str], bool] = lambda _: False,
) -> list[str]:
    """Cleans the texts of one conversation together: a name that one gives away goes from all.

    `is_public` tells the words of the public docs, such as a product's name.
    """
    language = language_of("\n\n".join(texts))
    hosts = {link.partition("//")[2].partition("/")[0] for link in kept_links}
    ours = {label for host in hosts for label in host.split(".")[-2:-1]}
    links: list[str] = []
    plain = [
        _without_links(redact(t.replace(_KEPT, ""), ()), tuple(kept_links), links) for t in texts
    ]
    spans = [[*logins_in(text), *firms_in(text)] for text in plain]
    named = [
        text[start:end].partition("@")[0]
        for text, found in zip(plain, spans, strict=True)
        for start, end in found
    ]
    names = people_by_text(plain, people, named, ours, is_public, language)
    cleaned = (
        left_out(text, [*some, *more, *addresses_in(text, language), *identifiers_in(text, hosts)])
        for text, some, more in zip(plain, spans, names, strict=True)
    )
    kept = iter(links)
    return [re.sub(_KEPT, lambda _: next(kept), left_out(t, _signatures(t))) for t in cleaned]


def _without_links(text: str, kept: tuple[str, ...], set_aside: list[str]) -> str:
    def shown(link: re.Match[str]) -> str:
        target = link["target"] or link[0]
        label = _without_links(link["text"] or "", kept, set_aside)
        if not target.startswith(kept) or target.startswith(("mailto:", "tel:")):
            return label or LEFT_OUT
        set_aside.append(EMAIL.sub(LEFT_OUT, target))
        return f"{link['picture']}[{label}]({_KEPT})" if link["target"] else _KEPT

    return _LINK.sub(shown, text) if text else text


def _signatures(text: str) -> Iterator[Span]:
    """Finds the short lines under a sign-off or a name: a title, a firm, a town."""
    for opening in _SIGNATURE.finditer(text):
        start, lines = opening.end(), []
        for line in text[start : start + 1000].split("\n")[:_SIGNATURE_LINES]:
            if line.strip():
                if not _is_signed(line, is_first=start == opening.end()):
                    break
                lines.append((start, start + len(line)))
            start += len(line) + 1
        # What stands alone on a line may have been a link, with a heading under it.
        if opening[0].strip() or start >= len(text):
            yield from lines


def _is_signed(line: str, *, is_first: bool) -> bool:
    words = re.findall(r"[^\W\d_]+", line)
    if len(words) > _SIGNATURE_WORDS or re.search(rf"[`?=•{_KEPT}]|: [^(]|:$|^\d\. ", line):
        return False
    if is_first and len(words) <= 2 and STOP_WORDS.isdisjoint(words) and line[-1] not in ".!":
        return True
    return not any(word.islower() and word not in STOP_WORDS for word in words)
