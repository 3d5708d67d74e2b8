"""`/query` and `/feedback`."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field, StrictBool
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.types import Outcome, Step
from bot.api.failures import documented, explain
from bot.api.guards import Token, guarded_router
from bot.api.work import Work
from bot.desk.answering.http import Answered
from bot.desk.desk import Desk
from bot.desk.policy import MESSAGE_CHARACTERS
from bot.desk.turns.turns import HTTP
from bot.records.tables import Turn
from knowledge.readers.limits import MB

_EVENTS = "text/event-stream"
_KEEP_ALIVE_SECONDS = 15
_NAME_CHARACTERS = 200


# A mistyped `thread` would otherwise lose the conversation without a word.
class Query(BaseModel, extra="forbid"):
    question: str = Field(
        max_length=MESSAGE_CHARACTERS, pattern=r"\S", examples=["How much is the Pro plan?"]
    )
    thread: str | None = Field(
        None,
        max_length=_NAME_CHARACTERS,
        description="Any name of yours. Questions under one name are one conversation.",
    )
    user: str | None = Field(
        None,
        max_length=_NAME_CHARACTERS,
        description="Your id for the customer, to remember them by from thread to thread.",
    )


class Source(BaseModel):
    kind: Literal["docs", "learned", "thread", "web", "tool"]
    path: str | None = Field(description="Relative to the docs folder.")
    title: str
    url: str | None
    heading: str


class ProposedAction(BaseModel):
    id: str = Field(description="For /actions/{id}.")
    action: str


class Reply(BaseModel):
    id: str = Field(description="For /feedback.")
    outcome: Outcome = Field(
        description="With advice, the reply rests on general knowledge and not on the docs."
    )
    answer: str = Field(description="The verified reply, in Markdown.")
    sources: list[Source]
    confidence: float = Field(description="The estimated chance that the docs hold the answer.")
    model_calls: int
    partial: bool = Field(False, description="Only if a part of the question is left open.")
    actions: list[ProposedAction] = Field(
        [], description="Only if staff were asked to approve any."
    )


class Vote(BaseModel, extra="forbid"):
    id: str = Field(max_length=_NAME_CHARACTERS, description="As /query gave it.")
    helpful: StrictBool


def question_routes(desk: Desk, work: Work, token: Token) -> APIRouter:
    router = guarded_router(token, body_bytes=MB)

    @router.post(
        "/query",
        summary="Answer a question",
        response_model=Reply,
        responses={200: {"description": "The answer.", "content": {_EVENTS: {}}}},
    )
    async def query(asked: Query, request: Request) -> Response:
        """With `Accept: text/event-stream`: `step` events, then one `answer` or `error`."""
        await work.wait_until_open()
        thread, user = (asked.thread or "").strip(), (asked.user or "").strip()
        ask = partial(desk.http.ask, asked.question.strip(), thread, user=user)
        if _EVENTS not in request.headers.get("accept", "").lower():
            return JSONResponse(_reply(await work.run(ask)))
        steps: asyncio.Queue[Step | None] = asyncio.Queue()  # The graph bounds its steps.
        turn = work.start(partial(ask, steps.put_nowait))
        turn.add_done_callback(lambda _: steps.put_nowait(None))
        if (first := await steps.get()) is None:
            await work.finish(turn)  # A refusal still gets a status of its own.
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(_events(first, steps, turn, work), 200, headers, _EVENTS)

    @router.post(
        "/feedback",
        summary="Rate an answer",
        response_description="The vote as stored.",
        responses=documented({404: "/query gave no such answer, or the API is off."}),
    )
    async def feedback(vote: Vote) -> Vote:
        """A later vote replaces an earlier one. An unhelpful answer becomes a gap."""
        asker = await desk.records.read(_asker, vote.id)
        if asker is None or not await desk.feedback.vote(vote.id, asker, helpful=vote.helpful):
            raise HTTPException(404, "/query gave no answer with that id, or it has been erased.")
        return vote

    return router


def _asker(session: Session, id: str) -> str | None:
    return session.scalar(select(Turn.author).where(Turn.id == id, Turn.platform == HTTP))


def _reply(answered: Answered) -> dict[str, Any]:
    actions = [{"id": one.id, "action": one.action} for one in answered.answer.proposed]
    reply = {"id": answered.id, **answered.answer.as_json()}
    return reply | {"actions": actions} if actions else reply


async def _events(
    step: Step | None, steps: asyncio.Queue[Step | None], turn: asyncio.Future[Answered], work: Work
) -> AsyncIterator[str]:
    while step:
        shown = asdict(step) | {"seconds": round(step.seconds, 3)}
        del shown["change"]  # It holds text that was not verified.
        yield _event("step", shown)
        while True:
            try:
                step = await asyncio.wait_for(steps.get(), _KEEP_ALIVE_SECONDS)
                break
            except TimeoutError:
                yield ": working\n\n"  # Proxies close a silent connection.
    try:
        last = _event("answer", _reply(await work.finish(turn)))
    except Exception as error:
        status, why = explain(error)
        yield _event("error", {"error": why})
        if status == 500:
            raise
    else:
        yield last


def _event(name: str, fields: dict[str, Any]) -> str:
    return f"event: {name}\ndata: {json.dumps(fields)}\n\n"
