"""Things to say, stored in the same transaction as their cause and posted afterwards."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Button, Place
from bot.desk.turns.turns import thread_key_of
from bot.records.database import insert_new, wake
from bot.records.tables import Outgoing, Quote, Turn, now

DM_WITH = "@"
"""Followed by a user's id, it stands for the channel of a DM that is opened on delivery."""


@dataclass(frozen=True)
class Condition:
    """A text that speaks of another post, such as a card, goes out only once that is posted."""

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
    condition: Condition | None = None,
    file: tuple[str, str] = ("", ""),
    dm_with: str = "",
) -> None:
    """Once for each key. With `dm_with`, it keeps its order in `place` but goes to that user."""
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
        file_name=file[0],
        file_text=file[1],
        **asdict(condition or Condition()),
    )
    wake(session, thread_key)


def note_quoted(session: Session, key: str, turn_ids: Sequence[str]) -> None:
    """The post has those turns' questions in it, which erasing them has to take out."""
    thread_keys = select(Turn.thread_key).where(Turn.id.in_(turn_ids), ~Turn.erased)
    parts = Turn.id.in_(turn_ids) | Turn.merged_into.in_(turn_ids)
    for id in session.scalars(select(Turn.id).where(Turn.thread_key.in_(thread_keys), parts)).all():
        insert_new(session, Quote, post=key, turn_id=id)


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


def said_in(session: Session, place: Place, message_id: str) -> Outgoing | None:
    """What a message of the bot's was posted for."""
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
