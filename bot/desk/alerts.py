"""Tells staff once when something is wrong, and once when it is over."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.types import Answer
from bot.desk.chat.controls import every
from bot.desk.policy import Policy
from bot.desk.replies.outbox import say
from bot.desk.turns.spend import spend_reached
from bot.records.database import Records, RecordsError
from bot.records.flags import read_flag, set_flag

logger = logging.getLogger(__name__)

Trouble = Literal["model", "tools", "sync", "spend"]

_WORDING: dict[Trouble, tuple[str, str]] = {
    "model": (
        "**The model is down.** Customers get quotations from the docs meanwhile.",
        "**The model is back.**",
    ),
    "tools": (
        "**The model refuses tools.** It answers from the docs, but can't look anything up or "
        "calculate. `deskhand doctor` tries it.",
        "**The model takes tools again.**",
    ),
    "sync": (
        "**Syncs keep failing.** Answers come from the last good docs. `/reindex` shows why.",
        "**Syncs work again.**",
    ),
    "spend": (
        "**Today's model spend is reached.** Customers get quotations until midnight UTC.",
        "**The model is in use again:** spend is below the day's limit.",
    ),
}


def report(session: Session, policy: Policy, trouble: Trouble, present: bool) -> None:
    text = _WORDING[trouble][0 if present else 1]
    if tell_once(session, policy, trouble, "raised" * present, text):
        logger.warning("%s", text.replace("*", ""))


def tell_once(session: Session, policy: Policy, subject: str, state: str, text: str) -> bool:
    """Posts the text to staff if the subject's state has changed, and returns whether it has."""
    flag = f"alert:{subject}"
    is_news = read_flag(session, flag) != state and set_flag(session, flag, state)
    if is_news and text and policy.staff_channel:
        say(session, f"alert:{uuid4().hex}", policy.staff_channel, text)
    return is_news


@dataclass
class Alerts:
    _records: Records
    _policy: Policy
    _agent: Agent

    def __post_init__(self) -> None:
        self._reported: dict[Trouble, bool] = {}
        self._model_was_seen = False

    async def after_answer(self, answer: Answer, *, could_spend: bool) -> None:
        self._model_was_seen |= answer.output_tokens > 0
        with suppress(RecordsError):  # The answer is stored, and the clock makes up for this.
            await self._report_changes(None if could_spend else True)

    @every("watch the model and its spend", 30)
    async def watch(self) -> None:
        await self._report_changes(await self._records.read(spend_reached, self._policy.limits))

    async def _report_changes(self, is_spent: bool | None) -> None:
        """None stands for what this process has not seen yet."""
        self._model_was_seen |= self._agent.model_down
        seen: dict[Trouble, bool | None] = {
            "model": self._agent.model_down if self._model_was_seen else None,
            "tools": self._agent.model_refuses_tools,
            "spend": is_spent,
        }
        # Only a change is reported, or replicas that disagree would keep contradicting each other.
        for trouble, present in seen.items():
            if present is not None and present != self._reported.get(trouble):
                await self._records.write(report, self._policy, trouble, present)
                self._reported[trouble] = present
