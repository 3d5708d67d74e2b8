"""Keeps count of what the model has cost today, by the UTC clock."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from sqlalchemy import bindparam, update
from sqlalchemy.orm import Session

from agent.model.budget import Meter
from agent.types import Answer
from bot.desk.policy import Limits
from bot.desk.turns import states
from bot.records.database import Records, insert_new
from bot.records.tables import Spend, Turn, now

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.model.client import ChatModel

T = TypeVar("T")

_ADD = (
    update(Spend)
    .where(Spend.day == bindparam("today"))
    .values(
        tokens=Spend.tokens + bindparam("more_tokens"), cost=Spend.cost + bindparam("more_cost")
    )
)


class Usage(Protocol):
    @property
    def input_tokens(self) -> int: ...

    @property
    def output_tokens(self) -> int: ...


def add_spend(session: Session, limits: Limits, used: Usage) -> float:
    """Adds the model's use to today's total, and returns what it cost."""
    cost, today = limits.cost(used.input_tokens, used.output_tokens), now().date()
    if tokens := used.input_tokens + used.output_tokens:
        insert_new(session, Spend, day=today)
        more = {"today": today, "more_tokens": tokens, "more_cost": cost}
        session.connection().execute(_ADD, more)
    return cost


def charge_turn(session: Session, limits: Limits, turn_id: str, call: Answer) -> None:
    """Adds a later model call to the cost of the turn that it was for, and to today's total."""
    turn = session.get_one(Turn, turn_id, with_for_update=True)
    states.add_cost(turn, call, add_spend(session, limits, call))


def spend_reached(session: Session, limits: Limits) -> bool:
    today = session.get(Spend, now().date()) or Spend(tokens=0, cost=0.0)
    over_cost = limits.daily_spend is not None and today.cost >= limits.daily_spend
    return over_cost or today.tokens >= limits.daily_tokens


async def consult_for(
    turn_id: str,
    work: Callable[["ChatModel", Meter], Awaitable[T]],
    agent: "Agent",
    records: Records,
    limits: Limits,
) -> T | None:
    """Has the model do a side job at that turn's cost. None with no model, or past the limit."""
    if await records.read(spend_reached, limits):
        return None
    result, used = await agent.consult(work)
    if used.model_calls:
        await records.write(charge_turn, limits, turn_id, used)
    return result
