"""Stores the bot's posts in the transaction that causes them, to be delivered afterwards."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Button, Place
from bot.desk.turns.turns import thread_key_of
from bot.records.database import insert_new, wake
from bot.records.tables import Outgoing, Quote, Turn, now

Card = tuple[str, list[Button]]
"""A post's text and buttons."""
News = Literal["follow_up", "notice", "all_clear", "workaround", "fixed", "added", "not_planned"]
"""What staff can have announced: the name of the phrase that leads it, and the start of its key."""
DM_WITH = "@"
"""Followed by a user's id, it stands for the channel of a DM that is opened on delivery."""


@dataclass(frozen=True)
class Condition:
    """Holds a post back until another that it speaks of, such as a card, has been posted."""

    after: str = ""
    """That post's key."""
    otherwise: str = ""


def say(
    session: Session,
    key: str,
    place: Place,
    text: str,
    buttons: Sequence[Button] = (),
    *,
    turn_id: str = "",
    title: str = "",
    is_card: bool = False,
    ping_staff: bool = False,
    ping_group: str = "",
    ping_user: str = "",
    condition: Condition | None = None,
    file: tuple[str, str] = ("", ""),
    dm_with: str = "",
) -> None:
    """Stores a post, once for each key. `dm_with` sends it to that user, in `place`'s order."""
    thread_key = thread_key_of(place)
    place = Place(place.platform, DM_WITH + dm_with) if dm_with else place
    insert_new(
        session,
        Outgoing,
        key=key,
        thread_key=thread_key,
        place=place.key,
        text=text,
        buttons=[asdict(button) for button in buttons],
        turn_id=turn_id,
        title=title,
        is_card=is_card,
        ping_staff=ping_staff,
        ping_group=ping_group,
        ping_user=ping_user,
        file_name=file[0],
        file_text=file[1],
        **asdict(condition or Condition()),
    )
    wake(session, thread_key)


def note_quoted(session: Session, holder: str, turn_ids: Sequence[str]) -> None:
    """Records that a post or draft holds the words of those turns and of any merged in."""
    thread_keys = select(Turn.thread_key).where(Turn.id.in_(turn_ids), ~Turn.erased)
    parts = Turn.id.in_(turn_ids) | Turn.merged_into.in_(turn_ids)
    for id in session.scalars(select(Turn.id).where(Turn.thread_key.in_(thread_keys), parts)).all():
        insert_new(session, Quote, holder=holder, turn_id=id)


def quoted_turns(session: Session, holder: str) -> Sequence[Turn]:
    """Returns the turns whose words it holds, oldest first, without those that are erased."""
    quoted = select(Turn).join(Quote, Quote.turn_id == Turn.id).where(Quote.holder == holder)
    return session.scalars(quoted.where(~Turn.erased).order_by(Turn.sent_at)).all()


def drop_quotes(session: Session, *holders: str) -> None:
    session.execute(delete(Quote).where(Quote.holder.in_(holders)))


def find_outgoing(session: Session, key: str) -> Outgoing | None:
    return session.scalar(select(Outgoing).where(Outgoing.key == key).with_for_update())


def revise(session: Session, key: str, text: str, buttons: Sequence[Button] = ()) -> None:
    """Changes what was said under that key, whether or not it has been posted yet."""
    if outgoing := find_outgoing(session, key):
        outgoing.text, outgoing.after, outgoing.otherwise = text, "", ""
        outgoing.buttons = [asdict(button) for button in buttons]
        outgoing.parts = []
        outgoing.revision += 1
        outgoing.pending = True
        outgoing.written_at = now()
        wake(session, outgoing.thread_key)


def take_back(session: Session, post: Outgoing, why: str) -> None:
    """Replaces a post's text with the reason, or deletes the post if it never went out."""
    if post.message_ids or post.unsure_since:
        revise(session, post.key, why)
    else:
        session.delete(post)


def said_in(session: Session, place: Place, message_id: str) -> Outgoing | None:
    """Returns the post that one of the bot's messages belongs to."""
    recent = (
        select(Outgoing)
        .where(Outgoing.thread_key == thread_key_of(place))
        .order_by(Outgoing.number.desc())
    )
    if found := _holding(session.scalars(recent.limit(500)).all(), message_id):
        return found
    # A card, or a reply that could have no thread, lies elsewhere in the channel.
    prefix = Place(place.platform, place.channel).key
    nearby = select(Outgoing).where(Outgoing.place.startswith(prefix, autoescape=True))
    return _holding(
        session.scalars(nearby.order_by(Outgoing.number.desc()).limit(2000)).all(), message_id
    )


def _holding(candidates: Sequence[Outgoing], message_id: str) -> Outgoing | None:
    return next((outgoing for outgoing in candidates if message_id in outgoing.message_ids), None)
