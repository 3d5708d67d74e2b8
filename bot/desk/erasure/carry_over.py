"""Copies waiting conversations into a restored backup from the records that it replaced.

Otherwise a restore would end a customer's wait, or start one again that has ended since.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Select, delete, func, select, union
from sqlalchemy.orm import Session, make_transient

from bot.desk.channels.modes import PAUSED_EVERYWHERE
from bot.desk.customers import has_recalled, sharing_memory
from bot.desk.handoffs.cards import card_key, refresh_card
from bot.desk.handoffs.erased import erase_summaries
from bot.desk.handoffs.tickets import ticket_key, ticket_subject
from bot.desk.pages.cards import IS_OF_A_PAGE
from bot.desk.problems import cards as problem_cards
from bot.desk.problems.filing import file_later
from bot.desk.problems.problems import draft_later
from bot.desk.replies.outbox import find_outgoing, revise
from bot.desk.turns import states
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.states import IS_QUEUED
from bot.records.database import Records
from bot.records.flags import read_flag, set_flag
from bot.records.jobs import find_job, finish_job
from bot.records.tables import (
    Channel,
    ContextMessage,
    Conversation,
    Event,
    Flag,
    Handoff,
    Job,
    Outgoing,
    Problem,
    Proposal,
    Quote,
    Report,
    Table,
    Turn,
    Vote,
    now,
)

_MOST_CONVERSATIONS = 5000
_BLANKED = "blanked:"
_ROLLED_BACK = "This was erased, because Deskhand was restored from an earlier backup."


@dataclass(frozen=True)
class _Later:
    """What the replaced records have of those conversations."""

    turns: Sequence[Turn]
    rows: Sequence[Table]
    events: Sequence[Event]
    jobs: Sequence[Job]
    posts: Sequence[Outgoing]
    other_cards: Sequence[Outgoing]
    """Posted since the backup. With their turns gone, no erasure could find them."""
    heard: dict[str, datetime]
    """By each platform's flag, the time from which catching up has to read."""


async def carry_over(restored: Records, replaced: Records) -> None:
    waiting = await replaced.read(_unfinished)
    latest = await restored.read(_latest_conversations)
    # The replaced records may be older than the backup, or another installation's.
    went_on = await replaced.read(_known, latest) == latest
    if went_on:
        waiting |= await restored.read(_unfinished)
    else:
        waiting -= await restored.read(_known, waiting)
    unheard = await replaced.read(_unheard_requests, await restored.read(_withdrawn))
    waiting |= set(unheard.values())
    echoed = await replaced.read(_echoed, waiting)
    waiting |= echoed if went_on else echoed - await restored.read(_known, echoed)
    await restored.write(_take, await replaced.read(_read, waiting, went_on))
    await restored.write(_leave_to_staff, list(unheard))
    if went_on:
        await restored.write(_keep_quiet, *await replaced.read(_quietened))


def _unfinished(session: Session) -> set[str]:
    """The conversations that wait for staff, an answer or a fix. Actions are restored apart."""
    reports = select(Report.turn_id).join(Problem, Problem.id == Report.problem)
    reports = reports.where(~Problem.announced)
    waits = union(reports, *(ids for cause, ids in WAITS.items() if cause != "action"))
    found = select(Turn.conversation).where(Turn.id.in_(waits) | IS_QUEUED)
    return set(session.scalars(found.distinct().limit(_MOST_CONVERSATIONS)))


def _withdrawn(session: Session) -> Sequence[str]:
    """The turns whose proposals this restore, or an earlier one, withdrew."""
    withdrawn = select(Proposal.turn_id).filter_by(voided="restored", state="withdrawn")
    return session.scalars(withdrawn.limit(_MOST_CONVERSATIONS)).all()


def _unheard_requests(session: Session, turn_ids: Sequence[str]) -> dict[str, str]:
    """Those that waited with no word to their asker, as in draft mode, with their conversations."""
    unheard = select(Turn.id, Turn.conversation).where(Turn.id.in_(turn_ids), ~Turn.shown)
    return dict(session.execute(unheard.where(Turn.id.in_(WAITS["action"]))).all())


def _leave_to_staff(session: Session, turn_ids: Sequence[str]) -> None:
    for turn in session.scalars(select(Turn).where(Turn.id.in_(turn_ids))):
        states.watch(turn, now())


def _echoed(session: Session, conversations: set[str]) -> set[str]:
    """The others that their replies may repeat. Erasing finds an echo only by its source."""
    found, new = set[str](), conversations
    while new and len(found) < _MOST_CONVERSATIONS:
        turns = session.scalars(select(Turn).where(Turn.conversation.in_(new), ~Turn.erased))
        recalled = [turn for turn in turns if has_recalled(turn)]
        theirs = select(Turn.conversation).where(sharing_memory(recalled)).distinct()
        new = set(session.scalars(theirs.limit(_MOST_CONVERSATIONS))) - found - conversations
        found |= new
    return found


def _latest_conversations(session: Session) -> set[str]:
    return set(session.scalars(select(Turn.conversation).order_by(Turn.sent_at.desc()).limit(10)))


def _known(session: Session, conversations: set[str]) -> set[str]:
    return set(
        session.scalars(select(Turn.conversation).where(Turn.conversation.in_(conversations)))
    )


def _read(session: Session, conversations: set[str], went_on: bool) -> _Later:
    theirs = select(Turn).where(Turn.conversation.in_(conversations))
    ids, thread_keys = (theirs.with_only_columns(column) for column in (Turn.id, Turn.thread_key))
    handoffs = session.scalars(select(Handoff).where(Handoff.turn_id.in_(ids))).all()
    reports = session.scalars(select(Report).where(Report.turn_id.in_(ids))).all()
    problems = {report.problem for report in reports}
    cards = {*(card_key(h.card) for h in handoffs), *map(problem_cards.card_key, problems)}
    is_theirs = Outgoing.turn_id.in_(ids) | Outgoing.key.in_(cards)
    posts = select(Outgoing).where(~Outgoing.key.startswith("action")).order_by(Outgoing.number)
    quotes_words = Outgoing.is_card | Outgoing.key.in_(select(Quote.holder))
    places = select(Conversation.place).where(Conversation.thread_key.in_(thread_keys))
    rows = [
        *handoffs,
        *reports,
        *session.scalars(select(Problem).where(Problem.id.in_(problems))),
        *session.scalars(select(Conversation).where(Conversation.thread_key.in_(thread_keys))),
        *session.scalars(select(ContextMessage).where(ContextMessage.place.in_(places))),
        *session.scalars(select(Vote).where(Vote.turn_id.in_(ids))),
        *session.scalars(select(Quote).where(Quote.turn_id.in_(ids), ~IS_OF_A_PAGE)),
    ]
    return _Later(
        session.scalars(theirs).all(),
        rows,
        session.scalars(select(Event).where(Event.turn_id.in_(ids)).order_by(Event.number)).all(),
        session.scalars(_jobs_of(ids)).all(),
        session.scalars(posts.where(is_theirs)).all(),
        session.scalars(posts.where(~is_theirs, quotes_words)).all(),
        _heard(session) if went_on else {},
    )


def _jobs_of(turn_ids: Select[str] | list[str]) -> Select[Job]:
    """The jobs about those turns and their hand-offs, oldest first."""
    handoffs = select(Handoff.id).where(Handoff.turn_id.in_(turn_ids))
    tickets = handoffs.with_only_columns(ticket_key("") + Handoff.id)
    theirs = Job.subject.in_(turn_ids) | Job.subject.in_(handoffs) | Job.key.in_(tickets)
    return select(Job).where(theirs).order_by(Job.number)


def _take(session: Session, later: _Later) -> None:
    stale = [turn.id for turn in later.turns if _is_stale(session, turn)]
    for turn in later.turns:
        session.merge(turn)
    for row in later.rows:
        if isinstance(row, Handoff):  # It may quote a message that these records don't have.
            row.remembered = ""
        session.merge(row)
    session.execute(delete(Event).where(Event.turn_id.in_([turn.id for turn in later.turns])))
    renumbered = {}
    for event in later.events:
        old = ticket_subject(event)
        _add_anew(session, event)
        renumbered[old] = ticket_subject(event)
    for job in session.scalars(_jobs_of([turn.id for turn in later.turns])).all():
        finish_job(session, job)
    for job in later.jobs:
        job.subject = renumbered.get(job.subject, job.subject)
        _add_anew(session, job)
    for turn in session.scalars(select(Turn).where(Turn.id.in_(stale), ~IS_QUEUED, ~Turn.erased)):
        states.amend(session, turn)
    for post in later.posts:
        session.execute(delete(Outgoing).where(Outgoing.key == post.key))
        _add_anew(session, post)
    for card in later.other_cards:
        # Under another key, since the restored data may want this one for a new card.
        key = _BLANKED + card.key.removeprefix(_BLANKED)
        if card.message_ids and not any(find_outgoing(session, it) for it in (card.key, key)):
            card.drops_file = card.key.startswith("page:")
            card.key, card.turn_id, card.file_name, card.file_text = key, "", "", ""
            _add_anew(session, card)
            revise(session, key, _ROLLED_BACK)
    erase_summaries(session, Turn.id.in_([turn.id for turn in later.turns]))
    # A shared card may list hand-offs that are gone now.
    for shared in {row.card for row in later.rows if isinstance(row, Handoff)}:
        refresh_card(session, shared)
    for row in later.rows:
        if isinstance(row, Problem):
            _resume(session, session.get_one(Problem, row.id))
    for flag, at in later.heard.items():
        set_flag(session, flag, at.isoformat())


def _resume(session: Session, problem: Problem) -> None:
    """Gives it its jobs again, which are about no turn."""
    if problem.state == "filing":
        file_later(session, problem)
    draft_later(session, problem)
    problem_cards.refresh_card(session, problem)


def _is_stale(session: Session, later: Turn) -> bool:
    """Whether the thread's memory, which is the backup's, lacks what became of the reply."""
    old = session.get(Turn, later.id)
    return bool(old and (old.reply != later.reply or find_job(session, "amend", old.id)))


def _quietened(session: Session) -> tuple[Sequence[Channel], str]:
    held = select(Channel).where(Channel.paused | Channel.mode.in_(("draft", "off")))
    return session.scalars(held).all(), read_flag(session, PAUSED_EVERYWHERE)


def _keep_quiet(session: Session, channels: Sequence[Channel], is_paused: str) -> None:
    """Where staff have stopped the bot since, or want to see its drafts, it stays that way."""
    for channel in channels:
        session.merge(channel)
    if is_paused and not read_flag(session, PAUSED_EVERYWHERE):
        set_flag(session, PAUSED_EVERYWHERE, is_paused)


def _add_anew(session: Session, row: Event | Job | Outgoing) -> None:
    """Under a new number, since its own may be another's here."""
    make_transient(row)
    del row.number
    session.add(row)
    session.flush()


def _heard(session: Session) -> dict[str, datetime]:
    """Past the last message that was stored, which would otherwise be answered again."""
    heard = {}
    for flag in session.scalars(select(Flag).where(Flag.name.startswith("heard:"))).all():
        theirs = Turn.platform == flag.name.partition(":")[2]
        stored = session.scalar(select(func.max(Turn.sent_at)).where(theirs))
        at = datetime.fromisoformat(flag.value)
        heard[flag.name] = max(at, stored + timedelta(milliseconds=1)) if stored else at
    return heard
