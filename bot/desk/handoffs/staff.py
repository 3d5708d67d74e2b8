"""Lets staff list, claim, answer and resolve hand-offs, and reminds them of unclaimed ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note, text_fields, text_from
from bot.desk.chat.controls import Control, job
from bot.desk.chat.markup import bullets, counted, inline, open_link, span
from bot.desk.chat.messages import Place
from bot.desk.handoffs import cards
from bot.desk.handoffs.cards import card_key, on_card, refresh_card
from bot.desk.handoffs.handoffs import Handoffs, open_handoffs
from bot.desk.handoffs.reach import refusal_flag
from bot.desk.handoffs.waiting import Wait, asked_in, count_waits, who_waits
from bot.desk.policy import NORMAL, PRIORITIES, URGENT, Policy
from bot.desk.replies.outbox import find_outgoing, note_quoted, say
from bot.records.flags import read_flag
from bot.records.tables import Channel, Handoff, Job, Turn, now

_LISTED = 20
_SINGLE_REMINDERS = 10
_A_MINUTE = timedelta(minutes=1)
_CLOSED = Note("That hand-off is closed.")
_BY_CODE = "its code in /deskhand open"


@dataclass
class HandoffActions:
    _policy: Policy
    _handoffs: Handoffs

    @Control("subcommand", "open", "List who is waiting for staff", argument="which page")
    def list_open(self, session: Session, action: Action) -> Note:
        waits = who_waits(session, self._policy)
        events: dict[str, list[Wait]] = {}
        for wait in sorted(waits, key=_pressure):
            report = wait.handoff if wait.handoff and wait.handoff.label == cards.OUTAGE else None
            events.setdefault(report.card if report else wait.turn.id, []).append(wait)
        asked = int(action.text) if action.text.isdecimal() and len(action.text) < 5 else 1
        page = max(min(asked, math.ceil(len(events) / _LISTED)), 1)
        lines = [
            f"{PRIORITIES[first.priority].title()}, {_how_long(first)}"
            + f"{self._deadline(first)}: "
            + _summary(session, first)
            + f", and {counted(len(others), 'more report')}" * bool(others)
            for first, *others in list(events.values())[(page - 1) * _LISTED :][:_LISTED]
        ]
        if (left := len(events) - page * _LISTED) > 0:
            lines.append(f"… and {left} more: `/deskhand open {page + 1}`")
        warnings = [
            f"**Deskhand can't post in {inline(place.channel)}.** Invite it there.\n\n"
            for place in self._policy.staff_channels
            if read_flag(session, refusal_flag(place))
        ]
        listed = f"**Waiting for staff: {count_waits(waits)}**\n{bullets(lines, len(lines))}"
        return Note("".join(warnings) + (listed if waits else "Nobody is waiting for staff."))

    def _deadline(self, wait: Wait) -> str:
        if not (due := wait.due):
            return ""
        hours = self._policy.hours
        if due < now():
            return f", **reply overdue by {span(hours.between(due, now()))}**"
        if hours.between(now(), due) < due - now() - _A_MINUTE:
            return f", reply due {due.astimezone(hours.zone):%a %H:%M}"
        return f", reply due in {span(due - now())}"

    @Control("subcommand", "claim", "Take a hand-off", argument=_BY_CODE)
    @Control("button", "claim")
    def claim(self, session: Session, action: Action) -> Note:
        if not (chosen := _chosen(session, action)):
            return _none_open(action)
        if not (mine := [h for h in chosen if h.claimed_by in ("", action.actor)]):
            other = inline(chosen[0].claimed_by)
            return Note(f"It is already claimed by {other}. You can still reply.")
        for handoff in mine:
            self._handoffs.claim(session, handoff, action.actor)
        refresh_card(session, mine[0].card)
        return Note(f"You have claimed {'this hand-off' if len(mine) == 1 else 'these hand-offs'}.")

    @Control("button", "reply", opens_form=True)
    def reply_form(self, session: Session, action: Action) -> Note | Form:
        handoff = session.get(Handoff, action.ref)
        if handoff is None or handoff.resolved_at:
            return _CLOSED
        fields = text_fields("Your reply", "")
        return Form("send_reply", action.ref, "Reply to the customer", fields)

    @Control("form", "send_reply")
    def send_reply(self, session: Session, action: Action) -> Note:
        # Sent even if a colleague resolved it while this was being typed.
        handoff = session.get(Handoff, action.ref, with_for_update=True)
        if handoff is None or not (handoff.thread_key or handoff.place):
            return _CLOSED
        if not (text := text_from(action)):
            return Note("The reply was empty, so nothing was sent.")
        self._handoffs.reply(session, handoff, action.actor, text, "staff_mark")
        return Note("Your reply is on its way to the customer.")

    @Control("subcommand", "resolve", "Close a hand-off", argument=_BY_CODE)
    @Control("button", "resolve")
    def resolve(self, session: Session, action: Action) -> Note:
        if not (chosen := _chosen(session, action)):
            return _none_open(action)
        for handoff in chosen:
            self._handoffs.resolve(session, handoff, action.actor)
            self._handoffs.say_resolved(session, handoff)
        refresh_card(session, chosen[0].card)
        unanswered = any(handoff.first_reply_at is None for handoff in chosen)
        return Note(
            "Resolved. Deskhand answers in that conversation again."
            + " No reply from staff had reached the customer." * unanswered
        )

    @job("reminder")
    def remind(self, session: Session, job: Job) -> float | None:
        """Reminds staff of an unclaimed hand-off, together with any others that are due."""
        hours, staff_channel = self._policy.hours, self._policy.staff_channel
        handoff = session.get(Handoff, job.subject)
        if not (staff_channel and handoff) or handoff.resolved_at or handoff.claimed_by:
            return None
        wait = timedelta(minutes=self._policy.reminder_minutes)
        opens_at = hours.closed_until(now()) or hours.closed_until(now() - wait)
        self._remind_all(session, staff_channel, now() - wait, is_closed=bool(opens_at))
        since = handoff.opened_at
        if opens_at and handoff.priority < URGENT:
            since = max(since, opens_at)
        return None if handoff.reminded else max((since + wait - now()).total_seconds(), 1)

    def _remind_all(
        self, session: Session, staff_channel: Place, waited: datetime, *, is_closed: bool
    ) -> None:
        unclaimed = select(Handoff).where(
            Handoff.resolved_at.is_(None),
            Handoff.claimed_by == "",
            ~Handoff.reminded,
            Handoff.opened_at <= waited,
            Handoff.priority >= (URGENT if is_closed else NORMAL),
        )
        due = {handoff.card: handoff for handoff in session.scalars(unclaimed.limit(500))}
        if len(due) > _SINGLE_REMINDERS:
            text = f"**Reminder:** nobody has claimed {len(due)} hand-offs. See `/deskhand open`."
            say(session, f"reminder:{uuid4().hex}", staff_channel, text)
        for card, handoff in due.items():
            for sharing in (handoffs := on_card(session, card)):
                sharing.reminded = True
            if len(due) <= _SINGLE_REMINDERS:
                posted = find_outgoing(session, card_key(card))
                asked = cards.main_turn(session, session.get_one(Turn, handoff.turn_id))
                key = f"reminder:{handoff.id}:{handoff.priority}"
                note_quoted(session, key, [asked.id])
                others = f" and {len(handoffs) - 1} more" * (len(handoffs) > 1)
                say(
                    session,
                    key,
                    Place.from_key(posted.place) if posted else staff_channel,
                    f"**Reminder:** nobody has claimed {cards.subject(session, handoff)}{others}"
                    + open_link(handoff.link),
                    turn_id=handoff.turn_id,
                    is_card=True,
                    ping_staff=self._policy.ping_staff and handoff.priority == URGENT,
                )


def _pressure(wait: Wait) -> tuple[bool, bool, float, int]:
    """Orders the replied last, the urgent first, and the rest by deadline and then by priority."""
    due = wait.due.timestamp() if wait.due else math.inf
    return bool(wait.replied_at), wait.priority < URGENT, due, -wait.priority


def _how_long(wait: Wait) -> str:
    if wait.replied_at:
        return f"replied to, waiting {span(now() - wait.replied_at)} for the customer"
    return f"waiting {span(now() - wait.since)}"


def _summary(session: Session, wait: Wait) -> str:
    if wait.handoff:
        return cards.summary(session, wait.handoff)
    channel = session.get(Channel, wait.turn.channel)
    who = cards.customer(wait.proposal, wait.turn, channel.name if channel else "")
    return f"{inline(asked_in(session, wait))} from {who}, {wait.status}{open_link(wait.link)}"


def _chosen(session: Session, action: Action) -> Sequence[Handoff]:
    """Returns the open hand-offs on the button's card, or the one that the command names."""
    if action.ref:
        card, _, count = action.ref.partition("-")
        shown = on_card(session, card)[: int(count) if count else None]
        return [handoff for handoff in shown if handoff.resolved_at is None]
    code = action.text.strip("`*# ").casefold()
    found = [h for h in open_handoffs(session) if len(code) > 3 and h.id.startswith(code)]
    return found if len(found) == 1 else []


def _none_open(action: Action) -> Note:
    unknown = (
        f"Give an open hand-off's code from `/deskhand open`: `/deskhand {action.name} 4f09ac`."
    )
    return _CLOSED if action.ref else Note(unknown)
