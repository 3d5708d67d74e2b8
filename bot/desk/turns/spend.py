"""What the model has cost today, by the UTC clock."""

from sqlalchemy import bindparam, update
from sqlalchemy.orm import Session

from bot.desk.policy import Limits
from bot.records.database import insert_new
from bot.records.tables import Spend, now

_ADD = (
    update(Spend)
    .where(Spend.day == bindparam("today"))
    .values(
        tokens=Spend.tokens + bindparam("more_tokens"), cost=Spend.cost + bindparam("more_cost")
    )
)


def add_spend(session: Session, tokens: int, cost: float) -> None:
    if not tokens:
        return
    today = now().date()
    insert_new(session, Spend, day=today)
    session.connection().execute(_ADD, {"today": today, "more_tokens": tokens, "more_cost": cost})


def spend_reached(session: Session, limits: Limits) -> bool:
    today = session.get(Spend, now().date()) or Spend(tokens=0, cost=0.0)
    over_cost = limits.daily_spend is not None and today.cost >= limits.daily_spend
    return over_cost or today.tokens >= limits.daily_tokens
