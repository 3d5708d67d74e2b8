"""`/memory`: what is remembered about a `user` of `/query`."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from agent.memory.customers import Customer
from bot.api.guards import Token, guarded_router
from bot.desk.customers import CustomerMemory
from bot.desk.turns.turns import HTTP

User = Annotated[str, Query(pattern=r"\S", description="As it was given to /query.")]


class Remembered(BaseModel):
    subject: str = Field(description="`question`, or what a fact is about, such as `plan`.")
    text: str
    said_at: str


class Memory(BaseModel):
    remembered: list[Remembered]


def memory_routes(customers: CustomerMemory, token: Token) -> APIRouter:
    router = guarded_router(token)

    @router.get("/memory", summary="Show what is remembered about a user")
    async def memory(user: User) -> Memory:
        """Oldest first."""
        kept = await customers.everything(Customer(HTTP, user.strip()))
        return Memory.model_validate({"remembered": [one.as_json() for one in kept]})

    @router.delete("/memory", summary="Clear it", status_code=204)
    async def clear_memory(user: User) -> None:
        """Their conversations stay on record until `deskhand forget`."""
        await customers.clear(Customer(HTTP, user.strip()))

    return router
