"""Every change of a turn's state. No other module assigns to these columns."""

from dataclasses import asdict
from datetime import datetime
from typing import Literal

from sqlalchemy.orm import Session, object_session

from agent.types import Answer
from bot.desk.turns.turns import HTTP
from bot.records.jobs import add_job, drop_job, subjects
from bot.records.personal import anonymise
from bot.records.tables import DraftState, Turn

IS_QUEUED = Turn.id.in_(subjects("answer"))
"""It waits for its answer."""
IS_WATCHED = Turn.id.in_(subjects("unanswered"))
"""It has had no answer, and goes to staff when its timer ends."""

Column = Literal["draft", "gap_state"]

ALLOWED: dict[Column, dict[str, set[str]]] = {
    "draft": {"": {"open"}, "open": {"sent", "edited", "discarded"}},
    "gap_state": {"": {"new"}, "new": {"open", ""}, "open": {"filled", ""}, "filled": {"new", ""}},
}
"""For each column, the states that each state may become."""


def _move(turn: Turn, column: Column, to: str) -> None:
    state = getattr(turn, column) or ""
    if to != state and to not in ALLOWED[column].get(state, ()):
        raise ValueError(f"a turn's {column} can't go from {state!r} to {to!r}")
    setattr(turn, column, to)
    if column == "gap_state" and state == "open" != to:
        add_job(_session(turn), "gap card", key="gaps")  # The list of gaps has changed.


def _session(turn: Turn) -> Session:
    session = object_session(turn)
    assert session, "a turn changes in a transaction"
    return session


def accept(session: Session, turn: Turn) -> None:
    """Queues it for an answer."""
    add_job(session, "answer", turn.id, key=turn.thread_key)


def finish(turn: Turn) -> None:
    """Takes it out of the queue for an answer."""
    drop_job(_session(turn), "answer", turn.id)


def merge(turn: Turn, lead: Turn) -> None:
    """Marks the turn as covered by the reply to `lead`, and takes it out of the queue."""
    finish(turn)
    turn.merged_into, turn.conversation = lead.id, lead.conversation


def unmerge(turn: Turn) -> None:
    turn.merged_into = ""


def record_answer(turn: Turn, answer: Answer, cost: float) -> None:
    finish(turn)
    turn.outcome, turn.language = answer.outcome, answer.language
    turn.reply, turn.body = answer.text, answer.body
    turn.confidence = answer.confidence
    turn.sources = [asdict(source) for source in answer.sources]
    turn.steps = [asdict(step) for step in answer.steps]
    turn.seconds = answer.seconds
    turn.model = answer.model
    turn.prompts_hash = answer.prompts_hash
    turn.model_calls = answer.model_calls
    turn.input_tokens = answer.input_tokens
    turn.output_tokens = answer.output_tokens
    turn.cost = cost
    turn.cache_key = answer.cache_key


def add_cost(turn: Turn, answer: Answer, cost: float) -> None:
    """Adds the calls, tokens and cost of a later use of the model for this turn."""
    turn.model_calls += answer.model_calls
    turn.input_tokens += answer.input_tokens
    turn.output_tokens += answer.output_tokens
    turn.cost += cost


def show(turn: Turn) -> None:
    turn.shown = True


def undelivered(turn: Turn, at: datetime) -> None:
    """Marks its reply as never posted, and passes it to staff unless they have it already."""
    turn.shown = False
    if turn.outcome not in ("chat", "handoff"):
        watch(turn, at)


def replace_reply(session: Session, turn: Turn, text: str) -> None:
    """Replaces its reply, in the thread's memory too. An empty text is no reply."""
    turn.reply = turn.body = text
    amend(session, turn)


def amend(session: Session, turn: Turn) -> None:
    """Takes it out of the queue, and schedules the update of the thread's memory to match it."""
    finish(turn)
    add_job(session, "amend", turn.id, key=turn.thread_key)


def correct(turn: Turn) -> None:
    """Marks its reply as replaced by staff or, if the new one is empty, as retracted."""
    turn.corrected, turn.shown = True, bool(turn.reply)
    turn.waiting = turn.waiting and not turn.reply


def move_draft(turn: Turn, to: DraftState) -> None:
    _move(turn, "draft", to)


def note_gap(turn: Turn) -> None:
    if turn.gap_state in ("", "filled"):
        _move(turn, "gap_state", "new")
        turn.waiting = turn.platform != HTTP
        add_job(_session(turn), "group gap", turn.id, key="gaps")


def group_gap(turn: Turn, gap: str, baseline: str) -> None:
    if turn.gap_state == "new":
        _move(turn, "gap_state", "open")
        turn.gap, turn.gap_baseline = gap, baseline


def rule_out(turn: Turn, answer_digest: str) -> None:
    """Notes that this answer doesn't fill its gap, so that it is not offered again."""
    turn.gap_baseline = " ".join(dict.fromkeys([*turn.gap_baseline.split(), answer_digest]))


def fill_gap(turn: Turn) -> None:
    if turn.gap_state == "open":
        _move(turn, "gap_state", "filled")
        turn.waiting = False


def close_gap(turn: Turn) -> None:
    """Marks its gap as filled by a saved page, which its asker may still be waiting for."""
    if turn.gap_state == "open":
        _move(turn, "gap_state", "filled")


def drop_gap(turn: Turn) -> None:
    _move(turn, "gap_state", "")
    turn.gap = ""
    stop_waiting(turn)


def stop_waiting(turn: Turn) -> None:
    """Notes that the asker has had an answer, so that none is sent when the gap is filled."""
    turn.waiting = False
    unwatch(turn)


def watch(turn: Turn, until: datetime) -> None:
    """Starts the timer after which it goes to staff, unless somebody has answered it."""
    add_job(_session(turn), "unanswered", turn.id, key="unanswered", at=until)


def unwatch(turn: Turn) -> None:
    drop_job(_session(turn), "unanswered", turn.id)


def erase(turn: Turn) -> None:
    """Leaves a turn its anonymous figures, and its id, so that it is never answered again."""
    finish(turn)
    drop_gap(turn)
    drop_job(_session(turn), "amend", turn.id)
    turn.erased, turn.source_lost, turn.notice = True, False, None
    anonymise(
        turn,
        channel="" if turn.direct else turn.channel,
        steps=[step | {"change": ""} for step in turn.steps],
        sources=[source for source in turn.sources if source["kind"] == "docs"],
    )
