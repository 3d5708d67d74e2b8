"""Decides whether a message is the desk's business, and stores it before it is acknowledged."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, func, select
from sqlalchemy.orm import Session

from agent.message.intents import has_question_mark
from bot.desk.channels.modes import SPEAKING, chosen_mode, known_channel, mode_now
from bot.desk.chat.messages import Message, Place
from bot.desk.handoffs.card_thread import warn_under_card
from bot.desk.handoffs.handoffs import open_handoffs
from bot.desk.policy import MESSAGE_CHARACTERS, Policy
from bot.desk.replies.compose import Composer
from bot.desk.turns import states
from bot.desk.turns.edits import in_order, new_turn_id
from bot.desk.turns.history import mark_solved_later
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.states import IS_WATCHED
from bot.desk.turns.turns import GOES_ON_WITHIN, add_turn, follow, new_turn, thread_key_of
from bot.records.database import insert_new, lock_for_transaction
from bot.records.tables import ContextMessage, Conversation, Trigger, Turn, now

_MINUTE = timedelta(minutes=1)
_CHANNEL_ACTIVITY_GRAIN = timedelta(minutes=10)
_WITH_STAFF = (
    select(Turn.thread)
    .where(Turn.author == bindparam("author"), Turn.channel == bindparam("channel"))
    .where(Turn.sent_at.between(bindparam("since"), bindparam("at")))
    .where(Turn.id.in_(WAITS["handoff"]) | Turn.id.in_(WAITS["action"]))
    .order_by(Turn.sent_at.desc())
    .limit(1)
)


@dataclass
class Intake:
    _policy: Policy
    _composer: Composer

    def admit(self, session: Session, message: Message, *, too_long: bool) -> bool:
        """Stores a masked message if it concerns the desk. Returns whether a reply will follow."""
        message = _in_the_thread_it_answers(session, message)
        # Not the mode of the moment: what is asked during a pause is kept for staff.
        mode = chosen_mode(session, self._policy, message.place.channel, direct=message.direct)
        if mode == "mention":
            message = _in_the_thread_it_goes_on_with(session, message)
        place = message.place
        thread_key = thread_key_of(place)
        lock_for_transaction(session, thread_key)
        channel = known_channel(session, place)
        if now() - channel.active_at > _CHANNEL_ACTIVITY_GRAIN:
            channel.active_at = now()
        if not (id := new_turn_id(session, message)):
            return False
        conversation = session.get(Conversation, thread_key)
        if self._policy.is_staff_channel(place.channel) and not message.mentions_bot:
            warn_under_card(session, message)
        is_new = not channel.mode_since or message.sent_at >= channel.mode_since
        reads_all = mode in ("auto", "draft") and is_new
        handed_off = bool(conversation and open_handoffs(session, thread_key))
        trigger = _trigger_of(session, message, conversation, reads_all)
        if trigger is None and not (conversation and handed_off):
            return False
        trigger = trigger or "aside"
        is_for_staff = trigger == "aside" or handed_off
        dated = in_order(session, message)
        wordless = replace(dated, text="", files=())
        if mode == "off" and not is_for_staff:
            # Kept without its words, or catching up would answer it once the mode changes.
            add_turn(session, new_turn(wordless, trigger, id))
            return False

        if conversation and not conversation.joined:
            _choose_asker(session, message, conversation)
        conversation = follow(session, message)
        is_read = (
            trigger != "aside" or reads_all or (handed_off and message.author == conversation.asker)
        )
        turn = new_turn(dated if is_read else wordless, trigger, id)
        turn.account = self._policy.account_in(place.channel).name
        expects_reply = (
            mode_now(session, self._policy, turn) in SPEAKING
            and trigger in ("asked", "follow_up")
            and (message.mentions_bot or not conversation.silent)
        )
        too_long = too_long and expects_reply  # With nobody to tell, its beginning has to do.
        refused = is_read and self._refuse(session, turn, too_long, expects_reply)
        if not refused:
            states.accept(session, turn)
        add_turn(session, turn)
        if conversation.is_solved:  # It may reopen the thread, or add to what is kept of it.
            mark_solved_later(session, turn)
        if message.posted_for:  # So that erasing that person finds it.
            insert_new(session, ContextMessage, id=id, place=place.key, author=message.posted_for)
        return expects_reply and not refused

    def _refuse(self, session: Session, turn: Turn, too_long: bool, expects_reply: bool) -> bool:
        limit = self._policy.limits.questions_per_minute
        refusal = Turn.reply != ""
        if _count_recent(session, turn, Turn.text != "") >= limit:
            told_already = _count_recent(session, turn, (Turn.outcome == "") & refusal) > 0
            text = "" if told_already else self._composer.phrase("too_fast", turn, limit=limit)
        elif too_long:
            text = self._composer.phrase("too_long", turn, limit=f"{MESSAGE_CHARACTERS:,}")
        else:
            return False
        if text and expects_reply:
            turn.reply = text
            self._composer.tell(session, f"refusal:{turn.id}", turn, text)
        turn.text, turn.files = "", []
        return True


def _in_the_thread_it_answers(session: Session, message: Message) -> Message:
    """Moves a post that replies to or names an asker into that asker's thread."""
    place = message.place
    if message.mentions_bot or not message.starts_thread or not message.for_someone_else:
        return message
    replied_to = Place(place.platform, place.channel, message.replies_to)
    if message.replies_to and session.get(Conversation, thread_key_of(replied_to)) is not None:
        return replace(message, place=replied_to)
    waiting = select(Turn.thread).where(
        Turn.author.in_(message.mentioned),
        Turn.channel == place.channel,
        IS_WATCHED | Turn.id.in_(WAITS["handoff"]),
    )
    thread = session.scalar(waiting.order_by(Turn.sent_at.desc()).limit(1))
    return replace(message, place=replace(place, thread=thread)) if thread else message


def _in_the_thread_it_goes_on_with(session: Session, message: Message) -> Message:
    """Moves an asker's new post into the thread in which staff have their request."""
    if message.mentions_bot or message.for_someone_else or not message.starts_thread:
        return message
    if message.direct and has_question_mark(message.text):  # In a pane, that opens a new subject.
        return message
    asked = {"author": message.author, "channel": message.place.channel, "at": message.sent_at}
    thread = session.scalar(_WITH_STAFF, asked | {"since": message.sent_at - GOES_ON_WITHIN})
    return replace(message, place=replace(message.place, thread=thread)) if thread else message


def _trigger_of(
    session: Session, message: Message, conversation: Conversation | None, reads_all: bool
) -> Trigger | None:
    if message.direct or message.mentions_bot:
        return "asked"
    to_a_person = bool(message.mentioned)
    if reads_all and message.starts_thread and not (conversation and conversation.joined):
        return "aside" if to_a_person else "unasked"
    if conversation is None:
        return "aside" if reads_all else None
    if message.sent_at < conversation.started_at:
        return None
    if message.author != conversation.asker:
        if message.for_someone_else:
            return "aside"
        if _has_asked(session, message):
            return "follow_up"
        return "unasked" if reads_all and conversation.joined else "aside"
    if conversation.joined and not message.for_someone_else:
        return "follow_up"
    if not reads_all:
        return None
    return "aside" if to_a_person or conversation.joined else "unasked"


def _choose_asker(session: Session, message: Message, conversation: Conversation) -> None:
    """Gives a thread that the bot hasn't joined to whoever starts it, or first calls the bot."""
    asked = select(Turn.id).where(Turn.thread_key == conversation.thread_key, Turn.text != "")
    if message.starts_thread or (message.mentions_bot and not session.scalar(asked.limit(1))):
        conversation.asker = message.posted_for or message.author


def _has_asked(session: Session, message: Message) -> bool:
    theirs = select(Turn.id).where(
        Turn.thread_key == thread_key_of(message.place),
        Turn.author == message.author,
        Turn.trigger == "asked",
    )
    return session.scalar(theirs.limit(1)) is not None


def _count_recent(session: Session, turn: Turn, which: ColumnElement[bool]) -> int:
    recent = select(func.count()).where(
        Turn.author == turn.author,
        Turn.sent_at.between(turn.sent_at - _MINUTE, turn.sent_at),
        which,
    )
    return session.scalar(recent) or 0
