"""Counts conversations, answers, votes and hand-offs, for `/deskhand stats` and the digest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, SQLColumnExpression, case, func, select
from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control, every
from bot.desk.gaps.gaps import gaps_list
from bot.desk.handoffs.waiting import count_waits, who_waits
from bot.desk.policy import Policy
from bot.desk.replies.outbox import say
from bot.desk.turns.resolutions import (
    IS_LAST_QUESTION,
    IS_QUESTION,
    IS_SUPERSEDED,
    RATING,
    RESOLUTION,
    UNSOLVED,
    WAS_SEEN,
    is_customers,
)
from bot.records.flags import read_flag, set_flag
from bot.records.tables import Handoff, Turn, Vote, now

_DIGEST_FLAG = "digest"
_DIGEST_HOUR = 9
_MOST_DAYS = 3650


@dataclass(frozen=True)
class Tally:
    questions: int
    outcomes: dict[str, int]
    resolutions: Counter[str]
    """How many conversations have each resolution."""
    ratings: Counter[str]
    votes: Counter[str]
    handoffs: int
    open_handoffs: int


def tally(session: Session, where: Sequence[ColumnElement[bool]]) -> Tally:
    """Counts the figures of the turns that meet the conditions."""

    def count_by(value: SQLColumnExpression[str], *only: ColumnElement[bool]) -> Counter[str]:
        key = select(value.label("key")).where(*where, *only).subquery().c.key
        counts = select(key, func.count()).group_by(key).order_by(func.count().desc(), key)
        return Counter(dict(session.execute(counts).all()))

    outcomes = count_by(Turn.outcome, IS_QUESTION, ~IS_SUPERSEDED)
    questions = outcomes.total()
    del outcomes[""]
    handed_off = select(func.count(Handoff.id), func.count(Handoff.resolved_at))
    handoffs, resolved = session.execute(handed_off.where(Turn.id == Handoff.turn_id, *where)).one()
    resolutions, ratings = count_by(RESOLUTION, IS_LAST_QUESTION), count_by(RATING, WAS_SEEN)
    votes = count_by(case((Vote.helpful, "up"), else_="down"), Turn.id == Vote.turn_id)
    return Tally(questions, outcomes, resolutions, ratings, votes, handoffs, handoffs - resolved)


def stats_text(session: Session, policy: Policy, argument: str) -> str:
    number = argument.casefold().removesuffix("days").removesuffix("d").strip() or "7"
    if not (number.isdecimal() and len(number) < 5 and 1 <= int(number) <= _MOST_DAYS):
        return f"Give a number of days from 1 to {_MOST_DAYS}, such as `/deskhand stats 30`."
    since = now() - timedelta(days=int(number))
    figures = tally(session, [Turn.sent_at >= since, is_customers(policy)])
    outcomes = ", ".join(f"{count} {name}" for name, count in figures.outcomes.items())
    resolutions = figures.resolutions
    unsolved = sum(resolutions[key] for key in UNSOLVED)
    return (
        f"**The last {int(number)} days**\n"
        f"- Conversations: {resolutions.total()}\n"
        f"- Solved by Deskhand: {resolutions['confirmed']} confirmed "
        f"({resolutions['assumed']} more assumed)\n"
        f"- Solved by staff: {resolutions['person_confirmed']} confirmed "
        f"({resolutions['person']} more assumed)\n"
        f"- Solved by the community: {resolutions['community']}\n"
        f"- Solved by the customer: {resolutions['alone']}\n"
        f"- Reported a bug or a wish: {resolutions['reported']}\n"
        f"- Ended unsolved: {unsolved}, of which {resolutions['nothing']} got nothing\n"
        f"- Waiting for staff now, whenever they asked: {count_waits(who_waits(session, policy))}\n"
        f"- Questions: {figures.questions}\n"
        f"- Outcomes: {outcomes or 'none'}\n"
        f"- Answers: {figures.ratings['helpful']} helpful, "
        f"{figures.ratings['unhelpful']} voted down, rejected or corrected\n"
        f"- Votes: {figures.votes['up']} helpful, {figures.votes['down']} not helpful\n"
        f"- Hand-offs: {figures.handoffs}, of which {figures.open_handoffs} open"
    )


@dataclass
class Stats:
    _policy: Policy

    @Control(
        "subcommand", "stats", "Show what became of conversations", argument="how many days back"
    )
    def stats(self, session: Session, action: Action) -> Note:
        return Note(stats_text(session, self._policy, action.text))

    @every("post the weekly digest", 60)
    def post_digest_if_due(self, session: Session) -> None:
        """Posts the digest on Mondays at 09:00 UTC, or as soon after that as the bot is running."""
        week = f"{now() - timedelta(hours=_DIGEST_HOUR):%G-W%V}"
        last, staff_channel = read_flag(session, _DIGEST_FLAG), self._policy.staff_channel
        if week > last and set_flag(session, _DIGEST_FLAG, week) and last and staff_channel:
            key = f"digest:{week}"
            gaps = gaps_list(session)
            gaps.note_quotes(session, key)
            text = f"**Weekly digest**\n\n{stats_text(session, self._policy, '7')}\n\n{gaps.text}"
            say(session, key, staff_channel, text)
