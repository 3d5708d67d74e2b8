"""`/PLATFORM/events`: passes each request to its platform, which checks the signature."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter, Request, Response

from bot.api.guards import guarded
from bot.desk.chat.platform import Platform


def event_routes(platforms: Sequence[Platform]) -> APIRouter:
    router = APIRouter(route_class=guarded(), include_in_schema=False)
    for platform in platforms:
        router.post(f"/{platform.name}/events")(partial(_pass_on, platform))
    return router


async def _pass_on(platform: Platform, request: Request) -> Response:
    status, headers, body = await platform.handle_http(await request.body(), request.headers)
    return Response(body, status, headers)
