"""Posts what the outbox holds, each part exactly once."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol, get_args

from sqlalchemy.orm import Session

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import block, inline
from bot.desk.chat.messages import Button, Place, Post
from bot.desk.chat.platform import Platform, Refused, Unreachable
from bot.desk.policy import Policy
from bot.desk.replies.compose import reply_key
from bot.desk.replies.outbox import DM_WITH, News, find_outgoing, say
from bot.desk.turns import states
from bot.desk.turns.turns import find_turn
from bot.digest import digest
from bot.logs import LogOnce
from bot.records.database import Records
from bot.records.tables import Outgoing, Turn, now

logger = logging.getLogger(__name__)

_LONGEST_BACKOFF = 15.0
_MOST_FAILURES = 24 * 3600 / _LONGEST_BACKOFF
"""As many failures as a day of trying has. Deskhand's own downtime doesn't count."""
_REFUSED_DAYS = 7
_LOOKS_FOR_A_CARD = 10
_LOOK_AGAIN = timedelta(seconds=2)


class CardListener(Protocol):
    def card_posted(self, session: Session, card: Outgoing) -> None: ...

    def card_delayed(self, session: Session, card: Outgoing) -> None:
        """A customer was told that staff could not be reached."""

    async def card_refused(self, card: Outgoing, refusal: Refused) -> None: ...


class _Superseded(Exception):
    """The row was revised, erased or taken over while it was being delivered."""


@dataclass
class Delivery:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _cards: CardListener

    def __post_init__(self) -> None:
        self._log = LogOnce(logger)
        self._throttled_until: dict[str, datetime] = {}

    def wait_for(self, outgoing: Outgoing) -> float:
        """Returns the seconds until it may be tried. A 429 holds for the whole channel."""
        moment = now()
        self._throttled_until = {
            channel: until for channel, until in self._throttled_until.items() if until > moment
        }
        until = max(self._throttled_until.get(key, moment) for key in _throttles(outgoing))
        return (max(until, outgoing.due_at) - moment).total_seconds()

    async def deliver(self, outgoing: Outgoing) -> None:
        """Tries to post a row, and leaves it delivered, given up, or due at a later time."""
        if outgoing.otherwise:
            await self._records.write(self._check_condition, outgoing)
            return
        place = Place.from_key(outgoing.place)
        try:
            platform, user = self._platforms.platform(place.platform), _addressee(outgoing)
            await self._send(platform, await platform.dm_with(user) if user else place, outgoing)
        except _Superseded:
            return
        except Refused as refusal:
            self._log.warning(f"Could not post in {place.platform} {place.channel}: {refusal}")
            is_patient = outgoing.failures < _REFUSED_DAYS * _MOST_FAILURES
            if outgoing.is_card and not outgoing.message_ids and is_patient:
                due_at = self._throttled_until[f"refused {place.channel}"] = _retry_at(outgoing)
                await self._records.write(_postpone, outgoing, due_at, refused=True)
                await self._cards.card_refused(outgoing, refusal)
                return
            await self._records.write(self._tell_staff, outgoing, refusal)
        except Unreachable as failure:
            if await self._put_off(place, outgoing, failure):
                return
        except (ValueError, TypeError, LookupError, AttributeError, OSError):
            logger.exception("Unexpected failure while posting to %s", place.platform)
            if await self._put_off(place, outgoing, Unreachable("unexpected failure")):
                return
        await self._records.write(self._close, outgoing)

    def _close(self, session: Session, outgoing: Outgoing) -> None:
        if stored := _stored(session, outgoing):
            stored.message_ids, stored.deleted_parts = outgoing.message_ids, outgoing.deleted_parts
            if stored.revision == outgoing.revision:
                stored.pending, stored.failures = False, 0
                stored.text, stored.title, stored.parts = "", "", []
                stored.file_name = stored.file_text = ""
            turn = None if stored.message_ids else find_turn(session, stored.turn_id)
            if turn and stored.key == reply_key(turn):
                states.undelivered(turn, now())
            if stored.is_card and stored.message_ids:
                self._cards.card_posted(session, stored)
                stored.refused = False

    def _check_condition(self, session: Session, outgoing: Outgoing) -> None:
        """Settles which of its two texts goes out, or has it wait for the card a little longer."""
        card, stored = find_outgoing(session, outgoing.after), _stored(session, outgoing)
        if stored is None or not stored.otherwise:
            return
        if card is None or card.message_ids:
            stored.after = ""
        elif card.refused or not card.pending or stored.failures >= _LOOKS_FOR_A_CARD:
            stored.text = stored.otherwise
            self._cards.card_delayed(session, card)
        else:
            stored.failures, stored.due_at = stored.failures + 1, now() + _LOOK_AGAIN
            return
        stored.otherwise, stored.failures = "", 0

    def _tell_staff(self, session: Session, outgoing: Outgoing, refusal: Refused) -> None:
        """Tells staff that a message which they sent could not be delivered."""
        turn = session.get(Turn, outgoing.turn_id)
        if turn is None or outgoing.is_card or self._policy.staff_channel is None:
            return
        if (
            outgoing.key.partition(":")[0] in ("staff", *get_args(News))
            or _addressee(outgoing)
            or turn.draft
            or turn.corrected
        ):
            text = f"**Not delivered** to {inline(turn.author)}: {inline(str(refusal), 300)}"
            key, card = f"refused:{outgoing.key}", f"{text}\n{block(outgoing.text, 500)}"
            say(session, key, self._policy.staff_channel, card, turn_id=turn.id, is_card=True)

    async def _put_off(self, place: Place, outgoing: Outgoing, failure: Unreachable) -> bool:
        if outgoing.failures >= _MOST_FAILURES:
            logger.error(
                "Gave up a post to %s after a day of failures: %s", place.platform, failure
            )
            return False
        self._log.warning(f"Posting to {place.platform} is delayed and will be retried: {failure}")
        due_at = _retry_at(outgoing, failure.retry_after)
        if failure.retry_after:
            self._throttled_until[place.channel] = due_at
        await self._records.write(_postpone, outgoing, due_at)
        return True

    async def _send(self, platform: Platform, place: Place, outgoing: Outgoing) -> None:
        outgoing.parts = outgoing.parts or platform.render(outgoing.text)
        if lost := await self._find_lost(platform, place, outgoing):
            await self._posted(outgoing, lost)
        for index in range(len(outgoing.parts)):
            post = _part(outgoing, index)
            # A part that may be out already may be out in an earlier wording.
            may_be_stale = index < len(outgoing.message_ids) or outgoing.unsure_since is not None
            if index == len(outgoing.message_ids):
                await self._post_next(platform, place, outgoing, post)
            if may_be_stale and outgoing.revision:
                await platform.edit(
                    place,
                    outgoing.message_ids[index],
                    replace(post, ping_staff=False, ping_group="", ping_user=""),
                )
        for surplus in outgoing.message_ids[len(outgoing.parts) :]:
            await platform.delete(place, surplus)
        outgoing.deleted_parts += len(outgoing.message_ids) - len(outgoing.parts)
        outgoing.message_ids = outgoing.message_ids[: len(outgoing.parts)]

    async def _post_next(
        self, platform: Platform, place: Place, outgoing: Outgoing, post: Post
    ) -> None:
        await self._records.write(_begin_part, outgoing, post.likeness)
        try:
            message_id = await self._post(platform, place, post, _next_key(outgoing))
        except Unreachable as failure:
            if failure.retry_after and outgoing.unsure_since is None:
                await self._records.write(_note_posted, outgoing)
            raise
        await self._posted(outgoing, message_id)

    async def _posted(self, outgoing: Outgoing, message_id: str) -> None:
        outgoing.message_ids = [*outgoing.message_ids, message_id]
        outgoing.unsure_since = None
        await self._records.write(_note_posted, outgoing)

    async def _post(self, platform: Platform, place: Place, post: Post, key: str) -> str:
        try:
            return await platform.post(place, post, key)
        except Refused as refusal:
            if not post.file:
                raise
            self._log.warning(f"A file was refused, so its post goes without it: {refusal}")
            return await platform.post(place, replace(post, file=None), key)

    async def _find_lost(self, platform: Platform, place: Place, outgoing: Outgoing) -> str | None:
        """Returns the id of a part that was posted without our hearing of it, if there is one."""
        if outgoing.unsure_since is None:
            return None
        # A restore doubts posts that had not been tried, and so have no likeness.
        likeness, index = outgoing.unsure_likeness, len(outgoing.message_ids)
        if not likeness and index >= len(outgoing.parts):
            return None
        likeness, key = likeness or _part(outgoing, index).likeness, _next_key(outgoing)
        try:
            return await platform.find_post(place, likeness, key, outgoing.unsure_since)
        except Refused as refusal:
            self._log.warning(f"Could not check for a lost post, so it may appear twice: {refusal}")
            return None


def _addressee(outgoing: Outgoing) -> str:
    """Returns the user that it goes to by DM; empty for any other post."""
    channel = Place.from_key(outgoing.place).channel
    return channel.removeprefix(DM_WITH) if channel.startswith(DM_WITH) else ""


def _throttles(outgoing: Outgoing) -> list[str]:
    """Returns the keys of its rate limits. A channel's refused cards are retried one at a time."""
    channel = Place.from_key(outgoing.place).channel
    return [channel, f"refused {channel}"] if outgoing.refused else [channel]


def _retry_at(outgoing: Outgoing, seconds: float = 0.0) -> datetime:
    backoff = min(0.25 * 2 ** min(outgoing.failures, 10), _LONGEST_BACKOFF)
    return now() + timedelta(seconds=seconds or backoff)


def _next_key(outgoing: Outgoing) -> str:
    return f"{digest(outgoing.key)}-{len(outgoing.message_ids) + outgoing.deleted_parts}"


def _part(outgoing: Outgoing, index: int) -> Post:
    is_last = index == len(outgoing.parts) - 1
    return Post(
        outgoing.parts[index],
        tuple(Button(**button) for button in outgoing.buttons) if is_last else (),
        ping_staff=outgoing.ping_staff and index == 0,
        ping_group="" if index else outgoing.ping_group,
        ping_user="" if index else outgoing.ping_user,
        title=outgoing.title,
        file=(outgoing.file_name, outgoing.file_text) if outgoing.file_name and is_last else None,
        drops_file=outgoing.drops_file,
    )


def _stored(session: Session, outgoing: Outgoing) -> Outgoing | None:
    stored = session.get(Outgoing, outgoing.number, with_for_update=True)
    return stored if stored and stored.key == outgoing.key else None


def _begin_part(session: Session, outgoing: Outgoing, likeness: str) -> None:
    stored = _stored(session, outgoing)
    if stored is None or not stored.pending or _progress(stored) != _progress(outgoing):
        raise _Superseded
    stored.parts, stored.unsure_likeness = outgoing.parts, likeness
    stored.unsure_since = stored.unsure_since or now()


def _progress(outgoing: Outgoing) -> tuple[object, ...]:
    return outgoing.revision, outgoing.message_ids, outgoing.unsure_since


def _note_posted(session: Session, outgoing: Outgoing) -> None:
    """Records for certain which parts are out."""
    if stored := _stored(session, outgoing):
        stored.message_ids = outgoing.message_ids
        stored.unsure_since, stored.unsure_likeness = None, ""


def _postpone(
    session: Session, outgoing: Outgoing, due_at: datetime, *, refused: bool = False
) -> None:
    if stored := _stored(session, outgoing):
        stored.failures += 1
        if refused:
            stored.refused, stored.unsure_since = True, outgoing.unsure_since
        stored.due_at = due_at
