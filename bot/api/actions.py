"""`/actions/{id}`: what became of an action that `/query` proposed."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.api.failures import documented
from bot.api.guards import Token, guarded_router
from bot.desk.turns.turns import HTTP
from bot.records.database import Records
from bot.records.tables import Proposal, ProposalState, Turn


class ActionStatus(BaseModel):
    id: str
    action: str
    arguments: dict[str, Any]
    state: ProposalState
    answer: str | None = Field(description="For the customer, in Markdown, once there is news.")


def action_routes(records: Records, token: Token) -> APIRouter:
    router = guarded_router(token)

    @router.get(
        "/actions/{id}",
        summary="Follow a proposed action",
        response_description="Its state, and what to tell the customer.",
        responses=documented({404: "/query proposed no such action, or the API is off."}),
    )
    async def action_status(id: str) -> ActionStatus:
        """Ask again while the state is `open`, `approved` or `unknown`."""
        if status := await records.read(_status, id):
            return status
        raise HTTPException(404, "/query proposed no action with that id, or it has been erased.")

    return router


def _status(session: Session, id: str) -> ActionStatus | None:
    over_http = (
        select(Proposal).join(Turn, Turn.id == Proposal.turn_id).where(Turn.platform == HTTP)
    )
    proposal = session.scalar(over_http.where(Proposal.id == id, ~Proposal.erased))
    if proposal is None:
        return None
    is_being_worded = proposal.state == "done" and not proposal.reply
    return ActionStatus(
        id=id,
        action=proposal.action,
        arguments=proposal.arguments,
        state="approved" if is_being_worded else proposal.state,
        answer=proposal.reply or None,
    )
