"""Takes names, addresses, ids and secrets out of a conversation, before others may read it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from knowledge.text.details import details_in, redact
from knowledge.text.names import people_in, with_their_parts
from knowledge.threads import Thread

CLEANER_VERSION = 1
"""Raise it when a text is cleaned otherwise, so that every history is read again."""
EVERY_LINK = ("",)


def anonymous_thread(thread: Thread, kept_links: Sequence[str] = ()) -> Thread:
    """Cleans a thread's title and posts. Links stay only if they begin with one of `kept_links`."""
    texts = [thread.title, *(post.text for post in thread.posts)]
    title, *texts = anonymous(texts, thread.people, kept_links)
    posts = (replace(post, text=text) for post, text in zip(thread.posts, texts, strict=True))
    return replace(thread, title=title, posts=tuple(posts), people=())


def anonymous(
    texts: Sequence[str], people: Collection[str] = (), kept_links: Sequence[str] = ()
) -> list[str]:
    """Cleans the texts of one conversation together: a name that one gives away goes from all."""
    whole = "\n\n".join(texts)
    details = {found for found in details_in(whole) if not found.startswith(tuple(kept_links))}
    names = with_their_parts([*people_in(whole), *(name for name in people if name in whole)])
    return [redact(text, details | names) for text in texts]
