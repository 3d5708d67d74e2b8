"""Stores and reads cleaned threads. What was erased once is never stored again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from bot.desk.turns.forgotten import times_forgotten
from bot.digest import digest
from bot.records.database import lock_for_transaction
from bot.records.flags import read_flags
from bot.records.scrubbing import note_deletion
from bot.records.tables import PastPost, PastThread
from knowledge.threads import Role, Solved, Thread, ThreadPost

ERASED = "past_post:"
"""Begins the name of a flag that says of a message whether it was `deleted` or `edited`."""
_COPIED = ("title", "solved", "place", "url", "opens_in", "opened_by_staff")


def erased_flag(place: str, message_id: str) -> str:
    return ERASED + digest(*place.split(":")[:2], message_id)


def keep_threads(
    session: Session, source: str, threads: Sequence[Thread], *, is_live: bool = True
) -> None:
    """Stores cleaned threads under a source's name, each in place of its earlier version."""
    lock_for_transaction(session, "forget")
    named = {f"{source}/{t.path}": t for t in _without_erased(session, threads, is_live)}
    stored = select(PastThread.path, PastThread.version).where(PastThread.path.in_(named))
    versions = dict(session.execute(stored).all())
    rows: list[dict[str, Any]] = []
    posts: list[dict[str, Any]] = []
    for path, thread in named.items():
        if (version := digest(repr(thread))) != versions.get(path):
            row = {"path": path, "source": source, "asker": thread.posts[0].author}
            row |= {name: getattr(thread, name) for name in _COPIED}
            rows.append({**row, "version": version, "is_answered": bool(thread.replies)})
            posts += [{"path": path, "number": n, **vars(p)} for n, p in enumerate(thread.posts)]
    delete_threads(session, [row["path"] for row in rows if row["path"] in versions])
    if rows:
        session.execute(insert(PastThread), rows)
        session.execute(insert(PastPost), posts)


def _without_erased(session: Session, threads: Sequence[Thread], is_live: bool) -> Iterator[Thread]:
    """Yields the threads less their erased posts, and none whose first post was erased."""
    forgotten = times_forgotten(session, {post.author for t in threads for post in t.posts})
    erased = read_flags(session, ERASED)

    def stays(post: ThreadPost, thread: Thread) -> bool:
        how = erased.get(erased_flag(thread.place, post.id)) if erased else None
        is_forgotten = post.author in forgotten and post.at <= forgotten[post.author]
        return not (is_forgotten or how == "deleted" or (how and not is_live))

    for thread in threads:
        if stays(thread.posts[0], thread):
            yield replace(thread, posts=tuple(p for p in thread.posts if stays(p, thread)))


def read_threads(session: Session, paths: Sequence[str]) -> list[Thread]:
    """Returns those of the threads that are stored, in the order given."""
    posts = defaultdict(list)
    theirs = select(PastPost).where(PastPost.path.in_(paths)).order_by(PastPost.number)
    for p in session.scalars(theirs):
        posts[p.path].append(
            ThreadPost(p.id, p.author, cast(Role, p.role), p.text, p.at, p.is_answer)
        )
    found = {
        t.path: Thread(
            t.path,
            t.title,
            tuple(posts[t.path]),
            cast(Solved, t.solved),
            t.place,
            t.url,
            t.opens_in,
        )
        for t in session.scalars(select(PastThread).where(PastThread.path.in_(paths)))
        if posts[t.path]
    }
    return [found[path] for path in paths if path in found]


def delete_threads(session: Session, paths: Sequence[str]) -> None:
    if paths:
        session.execute(delete(PastPost).where(PastPost.path.in_(paths)))
        session.execute(delete(PastThread).where(PastThread.path.in_(paths)))
        note_deletion(session)
