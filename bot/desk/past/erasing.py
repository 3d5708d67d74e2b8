"""Takes a person's posts, or a deleted or edited message, out of the stored threads."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.memory.removed import blanking
from bot.desk.chat.messages import Message, Place
from bot.desk.past.threads import ERASED, delete_threads, erased_flag
from bot.digest import digest
from bot.records.database import lock_for_transaction
from bot.records.flags import read_flags, set_flag
from bot.records.scrubbing import note_deletion
from bot.records.tables import PastPost, PastThread

_POSTS = select(PastPost, PastThread).join(PastThread, PastThread.path == PastPost.path)


def forget_posts(session: Session, user: str) -> int:
    """Returns how many of their posts there were."""
    theirs = session.execute(_POSTS.where(PastPost.author == user)).all()
    for post, thread in theirs:
        _drop(session, post, thread)
    return len(theirs)


def has_posts(session: Session, place: Place, message_id: str = "") -> bool:
    """Whether that message is stored or, with no id, that thread."""
    return bool(_stored(session, place, message_id))


def delete_posts(session: Session, place: Place, message_id: str = "") -> None:
    """Deletes a message or, with no id, a whole thread."""
    lock_for_transaction(session, "forget")
    for post, thread in _stored(session, place, message_id):
        set_flag(session, erased_flag(thread.place, post.id), "deleted")
        _drop(session, post, thread)


def follow_edit(session: Session, edited: Message) -> None:
    """Blanks the words that an edit took out. Its new words come when its history is next read."""
    lock_for_transaction(session, "forget")
    for post, thread in _stored(session, edited.place, edited.id):
        title = thread.title if post.number == 0 else ""  # It leads its message's text.
        blank = blanking(f"{title}\n{post.text}", edited.text)
        if (blank(title), blank(post.text)) != (title, post.text):
            thread.title, post.text = blank(title) or thread.title, blank(post.text)
            set_flag(session, erased_flag(thread.place, post.id), "edited")
            _changed(session, thread)


def erased_posts(session: Session) -> dict[str, str]:
    return read_flags(session, ERASED)


def erase_again(session: Session, erased: Mapping[str, str]) -> None:
    """Drops the posts that another database's `erased_posts` names, as after a restore."""
    news = dict(erased.items() - erased_posts(session).items())
    for flag, how in news.items():
        set_flag(session, flag, how)
    places = _POSTS.with_only_columns(PastPost.path, PastPost.number, PastPost.id, PastThread.place)
    for path, number, id, place in session.execute(places).all() if news else ():
        if erased_flag(place, id) in news and (post := session.get(PastPost, (path, number))):
            _drop(session, post, session.get_one(PastThread, path))


def _stored(
    session: Session, place: Place, message_id: str
) -> Sequence[tuple[PastPost, PastThread]]:
    in_channel = PastThread.place.startswith(f"{place.platform}:{place.channel}:", autoescape=True)
    which = (
        (PastPost.id == message_id) & in_channel if message_id else PastThread.place == place.key
    )
    return session.execute(_POSTS.where(which)).all()


def _drop(session: Session, post: PastPost, thread: PastThread) -> None:
    """Deletes a post or, if it is the first, its whole thread, since the replies may repeat it."""
    if post not in session or thread not in session:
        return
    if post.number == 0:
        delete_threads(session, [thread.path])
        return
    session.delete(post)
    replies = select(PastPost.number).where(PastPost.path == thread.path, PastPost.role != "asker")
    thread.is_answered = session.scalar(replies.limit(1)) is not None
    _changed(session, thread)


def _changed(session: Session, thread: PastThread) -> None:
    thread.version = digest(thread.version)
    note_deletion(session)
