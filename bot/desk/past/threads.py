"""Stores and reads cleaned threads. What was erased once is never stored again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from bot.digest import digest
from bot.records.tables import PastPost, PastThread
from knowledge.threads import Role, Solved, Thread, ThreadPost


def keep_threads(
    session: Session, source: str, threads: Sequence[Thread], *, is_live: bool = True
) -> None:
    """Stores cleaned threads under a source's name, each in place of its earlier version."""
    named = {f"{source}/{thread.path}": thread for thread in threads}
    delete_threads(session, list(named))
    for path, thread in named.items():
        row = {
            name: getattr(thread, name) for name in ("title", "solved", "place", "url", "opens_in")
        }
        version = digest(repr(thread)) if thread.replies else ""
        asker = thread.posts[0].author
        session.execute(
            insert(PastThread).values(path=path, source=source, version=version, asker=asker, **row)
        )
        session.execute(
            insert(PastPost),
            [
                {
                    "path": path,
                    "number": number,
                    "message_id": post.id,
                    "author": post.author,
                    "role": post.role,
                    "text": post.text,
                    "at": post.at,
                    "is_answer": post.is_answer,
                }
                for number, post in enumerate(thread.posts)
            ],
        )


def read_threads(session: Session, paths: Sequence[str]) -> list[Thread]:
    posts = defaultdict(list)
    theirs = select(PastPost).where(PastPost.path.in_(paths)).order_by(PastPost.number)
    for p in session.scalars(theirs):
        role = cast(Role, p.role)
        posts[p.path].append(ThreadPost(p.message_id, p.author, role, p.text, p.at, p.is_answer))
    rows = session.scalars(select(PastThread).where(PastThread.path.in_(paths)))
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
        for t in rows
    }
    return [found[path] for path in paths if path in found]


def delete_threads(session: Session, paths: Sequence[str]) -> None:
    session.execute(delete(PastPost).where(PastPost.path.in_(paths)))
    session.execute(delete(PastThread).where(PastThread.path.in_(paths)))
