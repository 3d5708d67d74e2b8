"""Opens hand-offs, carries messages between the customer and staff, and resolves them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.channels.modes import SPEAKING, chosen_mode, mode_now
from bot.desk.chat.messages import Button, Place
from bot.desk.handoffs import cards
from bot.desk.handoffs.card_thread import post_addition
from bot.desk.handoffs.cards import card_key, on_card, post_card, refresh_card
from bot.desk.handoffs.problem_links import refresh_problems_later
from bot.desk.handoffs.reasons import PASSED_ON, Reason
from bot.desk.handoffs.shared_cards import card_to_join
from bot.desk.handoffs.summary_jobs import ask_for_summary
from bot.desk.handoffs.tickets import ticket_key, ticket_subject
from bot.desk.hours import WEEKDAYS
from bot.desk.policy import URGENT, Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import Condition, find_outgoing
from bot.desk.turns import states
from bot.desk.turns.clocks import start_clock
from bot.desk.turns.history import mark_solved_later, note_event
from bot.desk.turns.resolutions import set_resolution, unset_resolution
from bot.desk.turns.states import IS_WATCHED
from bot.desk.turns.turns import HTTP, merged_turns, stand_in
from bot.records.database import lock_for_transaction
from bot.records.jobs import add_job
from bot.records.tables import Conversation, Handoff, Turn, now

_ONE_TICKET_IN = timedelta(days=1)
_LOOK_AGAIN = timedelta(minutes=1)
_STILL_TYPING_SECONDS = 3.0


@dataclass(frozen=True)
class HandoffMessage:
    """What the customer is told about a hand-off. It may have to wait until the card is posted."""

    text: str
    condition: Condition | None = None


def open_handoffs(session: Session, thread_key: str | None = None) -> Sequence[Handoff]:
    """Returns the open hand-offs of one thread, or of all, the most pressing first."""
    query = select(Handoff).where(Handoff.resolved_at.is_(None))
    query = query.order_by(Handoff.priority.desc(), Handoff.opened_at)
    return session.scalars(
        query.where(Handoff.thread_key == thread_key) if thread_key else query.limit(1000)
    ).all()


def reply_to(session: Session, handoff: Handoff) -> Turn:
    """Returns the turn that a reply answers or, if that was erased, an unstored stand-in."""
    turn = session.get_one(Turn, handoff.turn_id)
    return stand_in(turn, Place.from_key(handoff.place)) if handoff.place else turn


def set_silent(session: Session, thread_key: str, silent: bool) -> None:
    if conversation := session.get(Conversation, thread_key):
        conversation.silent = silent


def watched_in(session: Session, thread_key: str) -> Sequence[Turn]:
    """Returns the thread's requests that are on a timer, oldest first."""
    watched = select(Turn).where(Turn.thread_key == thread_key, IS_WATCHED)
    return session.scalars(watched.order_by(Turn.sent_at)).all()


def unwatch_thread(session: Session, thread_key: str, resolution: str = "") -> None:
    """Stops the thread's timers. A request with no outcome gets that resolution, to be counted."""
    for turn in watched_in(session, thread_key):
        states.unwatch(turn)
        turn.resolution = turn.resolution if turn.outcome else resolution


@dataclass
class Handoffs:
    _policy: Policy
    _composer: Composer

    def start(self, session: Session, turn: Turn, reason: Reason) -> HandoffMessage:
        """Opens a hand-off unless the thread has one, and returns what to tell the customer."""
        lock_for_transaction(session, turn.thread_key)
        unset_resolution(session, turn.conversation)
        if (thread := session.get(Conversation, turn.thread_key)) and thread.is_solved:
            mark_solved_later(session, turn)
        watched = watched_in(session, turn.thread_key)
        unwatch_thread(session, turn.thread_key, "" if self._policy.staff_channel else "nothing")
        if self._policy.staff_channel is None:
            self._ticket_only(session, turn, reason)
            return self.contact(turn)
        if reason.label != PASSED_ON.label:  # The model goes on helping until a person writes.
            set_silent(session, turn.thread_key, True)
        if already := open_handoffs(session, turn.thread_key):
            self.raise_priority(session, turn, reason)
            message = self.announcement(turn, already[0].card, "handoff_open")
        else:
            message = self.announcement(turn, self._open(session, turn, reason).card)
        on_the_card = [] if already else cards.recent_turns(session, turn)
        for other in (other for other in watched if other not in on_the_card):
            for part in (other, *merged_turns(session, other)):
                self.relay(session, part, from_anyone=True)
        return message

    def _open(self, session: Session, turn: Turn, reason: Reason) -> Handoff:
        handoff = self._record(
            session, turn, reason, card_to_join(session, self._policy, turn, reason)
        )
        self._remind_later(session, handoff)
        since = turn.sent_at if reason.label == cards.UNANSWERED else handoff.opened_at
        start_clock(session, self._policy, turn, since)
        refresh_problems_later(session, handoff)
        sharing = on_card(session, handoff.card)
        if len(sharing) > 1:
            refresh_card(session, handoff.card)
        else:
            card = cards.card_text(session, sharing), cards.card_buttons(session, sharing)
            post_card(session, self._policy, card_key(handoff.card), turn.id, card, reason.route)
        return handoff

    def _remind_later(self, session: Session, handoff: Handoff) -> None:
        at = handoff.opened_at + timedelta(minutes=self._policy.reminder_minutes)
        add_job(session, "reminder", handoff.id, key="reminders", at=at)

    def announcement(self, turn: Turn, card: str, phrase: str = "handoff") -> HandoffMessage:
        """Words the news that staff were told, and what to say if the card can't be posted."""
        if turn.platform == HTTP:
            return self.contact(turn)  # Staff have no way to reach this caller.
        text = self._composer.phrase(phrase, turn)
        hours = self._policy.hours
        if back := hours.closed_until(now()):
            time = f"{back:%Y-%m-%d %H:%M} ({hours.zone.key})"
            weekday = WEEKDAYS[back.weekday()]
            text = self._composer.phrase("handoff_later", turn, weekday=weekday, time=time)
        otherwise = self._composer.phrase("handoff_waits", turn)
        if contact := self._policy.contact:
            otherwise += " " + self._composer.phrase("other_contact", turn, contact=contact)
        return HandoffMessage(text, Condition(card_key(card), otherwise))

    def may_speak(self, session: Session, turn: Turn) -> bool:
        """Whether the bot may post to that customer with no approval from staff."""
        return turn.platform != HTTP and mode_now(session, self._policy, turn) in SPEAKING

    def tell(self, session: Session, key: str, turn: Turn, message: HandoffMessage) -> None:
        if self.may_speak(session, turn):
            self._composer.tell(session, key, turn, message.text, condition=message.condition)

    def start_and_tell(self, session: Session, turn: Turn, reason: Reason) -> HandoffMessage:
        """Starts a hand-off and tells the customer in a post of its own, as there is no reply."""
        was_open = open_handoffs(session, turn.thread_key)
        message = self.start(session, turn, reason)
        if not was_open:
            self.tell(session, f"promise:{turn.id}", turn, message)
        return message

    def reassure(self, session: Session, turn: Turn) -> None:
        """Tells a customer who asks for a person again, once, that staff have their request."""
        for handoff in open_handoffs(session, turn.thread_key):
            key, asked = f"reassured:{handoff.id}", session.get_one(Turn, handoff.turn_id)
            if asked.author == turn.author and not (
                handoff.first_reply_at or find_outgoing(session, key)
            ):
                self.tell(session, key, turn, self.announcement(turn, handoff.card, "handoff_open"))

    def pass_on(self, session: Session, turn: Turn, reason: Reason) -> None:
        """Hands a turn off. With no staff channel and no leave to speak, it stays on its timer."""
        if self._policy.staff_channel or self.may_speak(session, turn):
            self.start_and_tell(session, turn, reason)
        else:
            states.watch(turn, now() + _LOOK_AGAIN)

    def watch(self, session: Session, turn: Turn, link: str) -> None:
        """Starts the timer after which the turn goes to staff, unless they answer it first."""
        turn.link = link
        states.watch(turn, turn.sent_at + timedelta(minutes=self._policy.unanswered_minutes))
        start_clock(session, self._policy, turn, turn.sent_at)

    def contact(self, turn: Turn) -> HandoffMessage:
        contact = self._policy.contact
        phrase = "contact" if contact else "no_contact"
        return HandoffMessage(self._composer.phrase(phrase, turn, contact=contact))

    def _ticket_only(self, session: Session, turn: Turn, reason: Reason) -> None:
        """Makes a ticket with no card. As nobody resolves it, a thread gets one a day at most."""
        recent = select(Handoff.id).where(
            Handoff.thread_key == turn.thread_key, Handoff.opened_at > now() - _ONE_TICKET_IN
        )
        if self._policy.ticket_webhook and session.scalar(recent.limit(1)) is None:
            self._record(session, turn, reason).resolved_at = now()

    def _record(self, session: Session, turn: Turn, reason: Reason, card: str = "") -> Handoff:
        id = uuid4().hex
        handoff = Handoff(
            id=id,
            card=card or id,
            turn_id=turn.id,
            thread_key=turn.thread_key,
            label=reason.label,
            reason=reason.words,
            priority=max(reason.priority, self._policy.account(turn.account).priority),
            link=reason.link,
            customer_name=reason.customer_name,
            channel_name=reason.channel_name,
            remembered=reason.remembered,
        )
        session.add(handoff)
        session.flush()
        if self._policy.ticket_webhook:
            add_job(session, "ticket", id, key=ticket_key(id))
        return handoff

    def raise_priority(self, session: Session, turn: Turn, reason: Reason) -> None:
        for handoff in open_handoffs(session, turn.thread_key):
            if reason.priority == URGENT > handoff.priority:
                handoff.priority, handoff.reminded = URGENT, False
                self._remind_later(session, handoff)
                handoff.reason += f", and {reason.words}"
                refresh_card(session, handoff.card)

    def note(
        self, session: Session, handoff: Handoff, kind: str, actor: str, text: str = ""
    ) -> None:
        """Adds an event to the turn's history, and sends it to a ticket webhook that wants it."""
        kept = "" if handoff.erased_because else text
        event = note_event(session, handoff.turn_id, kind, actor, kept)
        event.handoff_id = handoff.id
        if self._policy.ticket_webhook and kind in self._policy.ticket_events:
            session.flush()
            add_job(session, "ticket", ticket_subject(event), key=ticket_key(handoff.id))

    def claim(self, session: Session, handoff: Handoff, actor: str) -> None:
        if not handoff.claimed_by:
            handoff.claimed_by = actor
            self.note(session, handoff, "claimed", actor)

    def reply(self, session: Session, handoff: Handoff, actor: str, text: str, mark: str) -> None:
        """Sends the customer a text from the card, by DM if their own data is involved."""
        turn = reply_to(session, handoff)
        is_private = cards.is_about_own_data(session, turn)
        key, marked = f"staff:{uuid4().hex}", self._composer.marked(turn, text, mark)
        self._composer.tell(session, key, turn, marked, privately=is_private)
        handoff.last_reply = "" if handoff.erased_because else text
        handoff.first_reply_at = handoff.first_reply_at or now()
        self.claim(session, handoff, actor)
        self.note(session, handoff, "replied", actor, text)
        set_silent(session, handoff.thread_key, handoff.resolved_at is None)
        refresh_card(session, handoff.card)

    def resolve(self, session: Session, handoff: Handoff, actor: str) -> None:
        handoff.resolved_at = now()
        refresh_problems_later(session, handoff)
        set_silent(session, handoff.thread_key, False)
        turn = session.get_one(Turn, handoff.turn_id)
        if handoff.first_reply_at:
            states.stop_waiting(cards.main_turn(session, turn))
        self.note(session, handoff, "resolved", actor)
        if handoff.erased_because:
            if handoff.erased_because != "deleted":
                self.say_resolved(session, handoff)
            handoff.place = handoff.link = ""
            resolution = "person" if handoff.first_reply_at else "closed"
            set_resolution(session, turn.conversation, resolution)

    def answered_later(self, session: Session, turn: Turn, actor: str) -> None:
        """Notes that staff sent a gap's answer, and resolves a hand-off about that gap alone."""
        for asked in (turn, *watched_in(session, turn.thread_key)):
            if asked.gap == turn.gap:
                states.stop_waiting(asked)
        unanswered = select(Turn.id).where(Turn.conversation == turn.conversation, Turn.waiting)
        if session.scalar(unanswered.where(Turn.gap != turn.gap).limit(1)):
            return
        for handoff in open_handoffs(session, turn.thread_key):
            asked = cards.main_turn(session, session.get_one(Turn, handoff.turn_id))
            if asked.gap == turn.gap and handoff.priority < URGENT:
                handoff.first_reply_at = handoff.first_reply_at or now()
                self.resolve(session, handoff, actor)
                refresh_card(session, handoff.card)

    def say_resolved(self, session: Session, handoff: Handoff) -> None:
        """Tells the customer that their wait is over, during a pause too, and asks how it went."""
        turn = reply_to(session, handoff)
        mode = chosen_mode(session, self._policy, turn.channel, direct=turn.direct)
        if turn.platform == HTTP or turn.erased or mode not in SPEAKING:
            return
        ratings = () if handoff.erased_because else ("went_well", "went_badly")
        buttons = [Button(n, handoff.id, self._composer.phrase(n, turn)) for n in ratings]
        text = self._composer.phrase("how_did_it_go" if ratings else "resolved", turn)
        self._composer.tell(session, f"rating:{handoff.id}", turn, text, buttons)

    def staff_wrote(self, session: Session, turn: Turn) -> None:
        set_silent(session, turn.thread_key, True)
        note_event(session, turn.id, "staff_wrote", turn.author)
        unset_resolution(session, turn.conversation, only="unhelpful")
        unwatch_thread(session, turn.thread_key, "person")
        for handoff in open_handoffs(session, turn.thread_key):
            if handoff.first_reply_at is None:
                handoff.first_reply_at = max(turn.sent_at, handoff.opened_at)
                self.claim(session, handoff, turn.author)
                self.note(session, handoff, "replied", turn.author)
                refresh_card(session, handoff.card)

    def relay(self, session: Session, turn: Turn, *, from_anyone: bool = False) -> bool:
        """Copies what the customer adds to the card's thread, and returns whether it did."""
        for handoff in open_handoffs(session, turn.thread_key):
            asked = session.get_one(Turn, handoff.turn_id)
            is_news = (turn.text or turn.files) and turn.id != asked.id
            card = find_outgoing(session, card_key(handoff.card))
            if card and is_news and (from_anyone or turn.author == asked.author):
                ask_for_summary(session, handoff, _STILL_TYPING_SECONDS)
                post_addition(session, card, turn)
                return True
        return False
