"""`/healthz`, `/readyz` and `/metrics`, for a load balancer and Prometheus."""

import asyncio
from collections.abc import Sequence

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from bot.api.failures import documented
from bot.desk.chat.platform import Platform
from bot.desk.desk import Desk
from bot.desk.sync.report import last_sync
from bot.records.database import RecordsError

_DATABASE_SECONDS = 2


class Health(BaseModel):
    alive: bool = True


class Readiness(BaseModel):
    ready: bool
    parts: dict[str, bool] = Field(description="The index, the database and each platform.")


def operating_routes(desk: Desk, platforms: Sequence[Platform], *, api_is_on: bool) -> APIRouter:
    router = APIRouter()

    @router.head("/healthz", include_in_schema=False)
    @router.get("/healthz", summary="Whether the process is alive")
    async def healthz() -> Health:
        return Health()

    @router.head("/readyz", include_in_schema=False)
    @router.get(
        "/readyz",
        summary="Whether this replica can answer",
        responses={503: {"model": Readiness, "description": "It can't, and `parts` says why."}},
    )
    async def readyz(response: Response) -> Readiness:
        """One way in is enough: the API, or any platform that is online."""
        has_index = desk.taking_work and desk.indexing.ready
        needed = {"index": has_index, "database": await _database_answers(desk)}
        online = {platform.name: platform.online for platform in platforms}
        ready = all(needed.values()) and (api_is_on or not online or any(online.values()))
        response.status_code = 200 if ready else 503
        return Readiness(ready=ready, parts=needed | online)

    @router.get(
        "/metrics",
        summary="Figures for Prometheus",
        response_class=PlainTextResponse,
        responses=documented({503: "The database is down."}),
    )
    async def metrics() -> Response:
        return Response(await desk.metrics(), media_type=CONTENT_TYPE_LATEST)

    return router


async def _database_answers(desk: Desk) -> bool:
    try:
        await asyncio.wait_for(desk.records.read(last_sync), _DATABASE_SECONDS)
    except (RecordsError, TimeoutError):
        return False
    return True
