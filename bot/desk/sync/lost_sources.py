"""After the index changes, checks that helpful answers can still find their source."""

from collections.abc import Sequence
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, inline
from bot.desk.gaps.replay import Replayer
from bot.desk.policy import Policy
from bot.desk.replies.outbox import note_quoted, say
from bot.desk.turns.turns import find_turn, question_of
from bot.records.database import Records
from bot.records.tables import Turn, Vote

_MOST_REPLAYS = 100
_PASSAGES = 5
_LISTED = 10


async def check_sources(records: Records, policy: Policy, replayer: Replayer) -> None:
    verdicts = {}
    for turn in await records.read(_helpful_turns):
        if cited := _cited_pages(turn):
            verdicts[turn.id] = set(cited).isdisjoint(await replayer.pages(turn, _PASSAGES))
    await records.write(_record, policy, verdicts)


def lost_sources_text(session: Session) -> str:
    """Lists the helpful answers that no longer find their source; empty if there are none."""
    return lost_text(session, [turn for turn in _helpful_turns(session) if turn.source_lost])


def _helpful_turns(session: Session) -> list[Turn]:
    helpful = select(Vote.turn_id).where(Vote.helpful)
    query = select(Turn).where(
        Turn.id.in_(helpful), Turn.outcome == "docs", ~Turn.erased, ~Turn.corrected
    )
    return list(session.scalars(query.order_by(Turn.sent_at.desc()).limit(_MOST_REPLAYS)))


def _cited_pages(turn: Turn) -> list[str]:
    return [source["path"] for source in turn.sources if source["kind"] in ("docs", "learned")]


def _record(session: Session, policy: Policy, verdicts: dict[str, bool]) -> None:
    newly_lost = []
    for id, lost in sorted(verdicts.items()):
        if turn := find_turn(session, id):
            if lost and not turn.source_lost:
                newly_lost.append(turn)
            turn.source_lost = lost
    if newly_lost and policy.staff_channel:
        key = f"lost:{uuid4().hex}"
        say(session, key, policy.staff_channel, lost_text(session, newly_lost))
        note_quoted(session, key, [turn.id for turn in newly_lost])


def lost_text(session: Session, turns: Sequence[Turn]) -> str:
    lines = dict.fromkeys(
        f"{inline(question_of(session, turn))} was answered from {inline(_cited_pages(turn)[0])}"
        for turn in turns
        if _cited_pages(turn)
    )
    heading = "**Helpful answers that lost their source**"
    return f"{heading}\n{bullets(list(lines), _LISTED)}" if lines else ""
