"""The commands and buttons that send a notice to those waiting, and later its all-clear."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select, true
from sqlalchemy.orm import Session

from bot.desk.announcing import Announcer
from bot.desk.channels.audience import default_audience
from bot.desk.chat.actions import Action, Field, Form, Note
from bot.desk.chat.controls import Control
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import bullets, counted, inline
from bot.desk.handoffs.cards import OUTAGE, main_question, on_card, refresh_card
from bot.desk.handoffs.handoffs import Handoffs, open_handoffs, reply_to
from bot.desk.notices import notices
from bot.desk.notices.notices import WrongNotice, live_notices, reaches, remove_notices
from bot.desk.policy import Policy
from bot.desk.triage.triage import Triage
from bot.desk.turns import states
from bot.desk.turns.states import IS_WATCHED
from bot.desk.turns.turns import find_turn
from bot.records.database import Records
from bot.records.tables import Handoff, Notice, Turn, now

_REMOVES = re.compile(
    r"(?:clear|off|none|end|stop|remove|delete|cancel)(?: all| #?(\d{1,9}))?", re.I
)
_NUMBER = re.compile(r"#?(\d{1,9})(?:\s+|$)")
_FOR_ALL = re.compile(r"(?:all|everywhere)(?:\s*:\s*|\s+(?=(?:for )?\d+(?:\.\d+)? ?[smhdw]))", re.I)
"""Before a colon or a lifetime, since a notice may itself begin with "All"."""
_ONLY_HERE = "in this private channel alone. For everyone, write `/deskhand notice all: …`."
_STILL_WAITING = timedelta(days=1)
_MOST_COMPARED = 200


@dataclass
class Notices:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _announcer: Announcer
    _triage: Triage
    _handoffs: Handoffs

    @Control(
        "subcommand",
        "notice",
        "Lead replies on a subject with a notice",
        argument="2h Login is down; or: all 2h Login is down; or: remove NUMBER; or: clear",
    )
    async def notice(self, action: Action) -> Note:
        if action.text.casefold() in ("", "list", "show", "help"):
            return Note(await self._records.read(_listed))
        if removal := _REMOVES.fullmatch(action.text):
            which = Notice.number == int(removal[1]) if removal[1] else true()
            if not await self._records.write(remove_notices, which) and removal[1]:
                return Note("There is no notice with that number. `/deskhand notice` lists them.")
            return Note(
                f"Notice {removal[1]} is removed." if removal[1] else "All notices are cleared."
            )
        if for_all := _FOR_ALL.match(action.text):
            return await self._announce(action.text[for_all.end() :], action.actor)
        channel = await default_audience(self._policy, self._platforms, action)
        return await self._announce(action.text, action.actor, channel)

    @Control("button", "write_notice", opens_form=True)
    async def notice_form(self, action: Action) -> Form:
        fields = (Field("text", "For everyone who is waiting, or asks next"),)
        return Form("send_notice", action.ref, "Send a notice", fields)

    @Control("form", "send_notice")
    async def send_notice(self, action: Action) -> Note:
        written = f"4h: {action.fields.get('text', '').strip()}"
        return await self._announce(written, action.actor, updates=action.ref)

    async def _announce(
        self, written: str, actor: str, channel: str = "", updates: str = ""
    ) -> Note:
        _, text = notices.life_and_text(written)
        waiting = await self._records.read(_waiting) if text else []
        concerned = [id for id, asked in waiting if await self._triage.notices_about(asked, [text])]
        try:
            return await self._records.write(
                self._post_notice, written, actor, channel, concerned, updates
            )
        except WrongNotice as wrong:
            return Note(str(wrong))

    def _post_notice(
        self, session: Session, written: str, actor: str, channel: str, ids: list[str], updates: str
    ) -> Note:
        """From an outage's card, it takes the place of the notice before it."""
        notice = notices.add_notice(session, written, channel)
        earlier = {session.get_one(Turn, r.turn_id).notice for r in on_card(session, updates)}
        if outdated := [number for number in earlier if number and number != notice.number]:
            ids = [*ids, *session.scalars(select(Turn.id).where(Turn.notice.in_(outdated)))]
            remove_notices(session, Notice.number.in_(outdated))
        reports = _outage_reports(session, channel)
        if not updates:  # It may be about something else. One report speaks for its whole card.
            cards = {report.card for report in reports if report.turn_id in ids}
            reports = [report for report in reports if report.card in cards]
        turns = (find_turn(session, id) for id in (*ids, *(report.turn_id for report in reports)))
        untold = [t for t in turns if t and t.notice != notice.number and reaches(channel, t)]
        told = self._announcer.tell(session, untold, "notice", notice.text, actor)
        for turn in told:
            turn.notice = notice.number
        for report in reports:
            self._handoffs.claim(session, report, actor)
            report.first_reply_at = report.first_reply_at or now()
        for card in {report.card for report in reports}:
            refresh_card(session, card)
        where = _ONLY_HERE if channel else "in every channel and DM."
        return Note(
            f"Until {notice.expires_at:%Y-%m-%d %H:%M} UTC, {inline(notice.text)} leads the reply "
            f"to every question on that subject, {where} It was sent to "
            f"{counted(len(told), 'waiting thread')}. When it is over, send `/deskhand all-clear`."
        )

    @Control(
        "subcommand",
        "all-clear",
        "End a notice, and tell everyone who got it",
        argument="the notice's number if there are several, then any words of your own",
    )
    def all_clear_command(self, session: Session, action: Action) -> Note:
        reports, words = _outage_reports(session), action.text
        numbers = [notice.number for notice in live_notices(session)] or _latest_told(session)
        if (chosen := _NUMBER.match(words)) and session.get(Notice, int(chosen[1])):
            numbers, words = [int(chosen[1])], words[chosen.end() :]
            reports = [r for r in reports if session.get_one(Turn, r.turn_id).notice in numbers]
        if len(numbers) > 1 or (chosen and not numbers):
            return Note(
                f"Say which notice is over: `/deskhand all-clear NUMBER`.\n{_listed(session)}"
            )
        if notice := session.get(Notice, numbers[0]) if numbers else None:
            reports = [r for r in reports if reaches(notice.channel, reply_to(session, r))]
        if not (numbers or reports):
            return Note("There is no notice or outage to end.")
        return self._all_clear(session, numbers, reports, action.actor, words)

    @Control("button", "all_clear")
    def all_clear_button(self, session: Session, action: Action) -> Note:
        reports = [report for report in on_card(session, action.ref) if not report.resolved_at]
        if not reports:
            return Note("That outage is over already.")
        given = {session.get_one(Turn, report.turn_id).notice for report in reports}
        return self._all_clear(session, list(filter(None, given)), reports, action.actor, "")

    def _all_clear(
        self,
        session: Session,
        numbers: list[int],
        reports: Sequence[Handoff],
        actor: str,
        words: str,
    ) -> Note:
        # Whoever got the notice hears of its end, so their report is over too, on any card.
        reports = [
            report
            for report in _outage_reports(session)
            if report in reports or session.get_one(Turn, report.turn_id).notice in numbers
        ]
        owed = Turn.notice.in_(numbers) | Turn.id.in_([report.turn_id for report in reports])
        turns = session.scalars(select(Turn).where(owed, ~Turn.erased).order_by(Turn.sent_at)).all()
        told = self._announcer.tell(session, turns, "all_clear", words, actor)
        for turn in told:
            states.unwatch(turn)
            turn.resolution = turn.resolution if turn.outcome else "person"
        for report in reports:
            report.first_reply_at = report.first_reply_at or now()
            self._handoffs.resolve(session, report, actor)
        for card in {report.card for report in reports}:
            refresh_card(session, card)
        remove_notices(session, Notice.number.in_(numbers))
        return Note(f"The all-clear is on its way to {counted(len(told), 'thread')}.")


def _listed(session: Session) -> str:
    lines = [
        f"**{notice.number}** {inline(notice.text)} until {notice.expires_at:%Y-%m-%d %H:%M} UTC"
        + f", only in {inline(notice.channel)}" * bool(notice.channel)
        for notice in live_notices(session)
    ]
    none = "No notice is set. Try `/deskhand notice 2h Login is down`."
    return bullets(lines, notices.MOST_NOTICES) or none


def _latest_told(session: Session) -> list[int]:
    """A notice that ran out before the problem did."""
    return list(session.scalars(select(Notice.number).order_by(Notice.expires_at.desc()).limit(1)))


def _outage_reports(session: Session, channel: str = "") -> list[Handoff]:
    reports = (handoff for handoff in open_handoffs(session) if handoff.label == OUTAGE)
    return [report for report in reports if reaches(channel, reply_to(session, report))]


def _waiting(session: Session) -> list[tuple[str, str]]:
    """Turns that wait for a person or an answer, with their questions."""
    handed_off = select(Handoff.turn_id).where(Handoff.resolved_at.is_(None))
    waiting = select(Turn).where(
        Turn.sent_at > now() - _STILL_WAITING,
        Turn.id.in_(handed_off) | IS_WATCHED | Turn.waiting,
    )
    turns = session.scalars(waiting.order_by(Turn.sent_at.desc()).limit(_MOST_COMPARED)).all()
    return [(turn.id, main_question(session, turn)) for turn in turns]
