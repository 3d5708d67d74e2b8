"""Plays one thread's opening message through the real desk, whose posts are never delivered."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from sqlalchemy import Connection, delete, event, select, update
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.memory import open_memory
from agent.types import Answer, Question, Step
from bot.desk.answering.batch import Batch, next_batch
from bot.desk.channels.modes import chosen_mode, known_channel
from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Member, Platform
from bot.desk.desk import Desk
from bot.desk.intake.admit import Intake
from bot.desk.replies.compose import Composer
from bot.desk.turns.turns import thread_key_of
from bot.digest import digest
from bot.platforms import PLATFORMS
from bot.records.tables import Handoff, Problem, Report, Turn, now
from bot.rehearsal.counting import CountedModel, counting
from bot.rehearsal.rows import Row
from bot.rehearsal.stage import Stage
from knowledge.threads import Thread

if TYPE_CHECKING:
    from agent.model.client import ChatModel

_ELSEWHERE = "rehearsal"
"""The platform and channel of a question that was asked in no chat."""
_REMARKS = {
    "none": "Triage found no question for the company in it.",
    "chat": "It was taken for small talk.",
    "unknown": "It found no answer.",
    "error": "It ran into an error.",
    "handoff": "It was left to a person.",
}
_HELD_BACK = "Where nobody mentions it, it posts only answers from the docs."


class _EmptyPlatform:
    """What answering looks up on a platform, on which everyone is a nameless customer."""

    def __init__(self, name: str) -> None:
        self.name = name

    async def member(self, user: str) -> Member:
        return Member()

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        return []

    async def _nothing(self, *_: object) -> str:
        return ""

    async def _no(self, *_: object) -> bool:
        return False

    in_group = is_shared = _no
    name_of_user = name_of_channel = name_of_group = visibility = link = _nothing


class _WatchedAgent(Agent):
    """Counts its calls, uses no cache, and keeps its answers to be collected."""

    def __init__(self, agent: Agent) -> None:
        model, polisher = (
            cast("ChatModel | None", each and CountedModel(each))
            for each in (agent.resources.model, agent.resources.polish_model)
        )
        super().__init__(replace(agent.resources, model=model, polish_model=polisher))
        self.answers: dict[str, Answer] = {}

    async def answer(
        self, question: Question, on_step: Callable[[Step], None] | None = None
    ) -> Answer:
        alone = replace(question, use_cache=False)
        answer = self.answers[question.id] = await super().answer(alone, on_step)
        return answer


class Player:
    def __init__(self, stage: Stage, agent: Agent, channel: Place | None, setup: str) -> None:
        """With no `channel`, each question is asked where it was."""
        app = stage.app
        self._stage, self._channel, self._setup = stage, channel, setup
        self._agent = _WatchedAgent(agent)
        self.model = self._agent.resources.model
        self._intake = Intake(app.policy, Composer(app.phrases))
        self._desk = Desk(
            stage.records,
            app.policy,
            app.phrases,
            stage.knowledge,
            self._agent,
            agent.resources.memory,
            app.settings.deskhand_models_dir,
        )
        for name in (*PLATFORMS, _ELSEWHERE):
            self._desk.platforms.add(cast(Platform, _EmptyPlatform(name)))

    async def play(self, thread: Thread) -> Row:
        """Returns the row, without its grade. Raises `ModelFailed`."""
        records, id = self._stage.records, uuid4().hex
        # A new author each time, so that no rate limit or earlier post of theirs bears on it.
        place = replace(self._place_of(thread), thread=id)
        message = Message(place, id, id, thread.opening, thread.opened_at)
        with counting() as use:
            batch = await records.write(self._admit, message)
            await self._desk.questions.take(batch)
            answer = self._agent.answers.pop(batch.lead.id, Answer("unknown", ""))
        turn, why = await records.read(_what_became_of, batch.lead.id)
        outcome = turn.outcome or "none"
        remark = f"It went to staff: {why}." if why else _REMARKS.get(outcome, "")
        if not (turn.shown or remark):
            outcome, remark = "handoff" if turn.draft else "none", _HELD_BACK
        return Row(
            path=thread.path,
            asked=digest(thread.opening),
            setup=self._setup,
            outcome="handoff" if why else outcome,
            reply=turn.reply,
            remark=remark,
            is_a_gap=turn.outcome in ("unknown", "advice", "web"),
            retrieved=answer.retrieved,
            sources=tuple(turn.sources),
            confidence=turn.confidence,
            seconds=turn.seconds,
            answering=use,
        )

    def _place_of(self, thread: Thread) -> Place:
        if self._channel or thread.place:
            return self._channel or Place.from_key(thread.place)
        return Place(_ELSEWHERE, next(iter(self._stage.history.channels or ()), _ELSEWHERE))

    def _admit(self, session: Session, message: Message) -> Batch:
        """Stores it as a post where the bot reads every one, and elsewhere as a mention."""
        policy = self._stage.app.policy
        reads_all = chosen_mode(session, policy, message.place.channel) in ("auto", "draft")
        channel = known_channel(session, message.place)
        channel.mode = "auto" if reads_all else "mention"
        channel.mode_since, channel.paused = None, False
        self._intake.admit(session, replace(message, mentions_bot=not reads_all), too_long=False)
        batch = next_batch(session, policy, thread_key_of(message.place))
        assert batch, "a new thread's first message is always queued"
        return batch


@asynccontextmanager
async def open_player(stage: Stage, channel: Place | None, setup: str) -> AsyncIterator[Player]:
    event.listen(stage.records.engine, "commit", _resolve_handoffs)
    async with (
        open_memory(stage.scratch / "memory.sqlite") as memory,
        stage.app.open_agent(stage.knowledge, memory) as agent,
    ):
        yield Player(stage, agent, channel, setup)


def _resolve_handoffs(connection: Connection) -> None:
    """No hand-off is ever seen open, nor any problem, or one question would draw in the others."""
    if connection.get_execution_options().get("deskhand_writes"):
        connection.execute(update(Handoff).filter_by(resolved_at=None).values(resolved_at=now()))
        for table in (Report, Problem):
            connection.execute(delete(table))


def _what_became_of(session: Session, id: str) -> tuple[Turn, str]:
    why = session.scalar(select(Handoff.reason).filter_by(turn_id=id))
    return session.get_one(Turn, id), why or ""
