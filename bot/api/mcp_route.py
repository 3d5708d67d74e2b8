"""`/mcp`: Streamable HTTP with no sessions, so that any replica can take any request."""

import logging
import re
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Message

from bot.api.guards import Token, guarded
from bot.api.mcp_tool import DocsTool
from bot.api.work import Work
from bot.desk.desk import Desk
from bot.settings.environment import Settings
from knowledge.knowledge_base import KnowledgeBase

# This machine's own pages, and a desktop app's scheme, which no website can send.
_LOCAL_ORIGIN = re.compile(
    r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?|(?!http)[\w.+-]+://.*"
)


def mcp_routes(
    settings: Settings, desk: Desk, knowledge: KnowledgeBase, work: Work, api: Token
) -> APIRouter:
    secret = settings.deskhand_mcp_token.get_secret_value()
    token = Token("DESKHAND_MCP_TOKEN", secret, wider=api) if secret else api
    needed = None if settings.deskhand_mcp == "public" else token
    router = APIRouter(route_class=guarded(needed), include_in_schema=False)
    # A tool each, so that holders of the API's token never wait behind the public.
    for_holders, for_anyone = (DocsTool(settings, desk, knowledge, work) for _ in range(2))
    # It warns of malformed messages, so any passer-by could fill the log.
    logging.getLogger("mcp.server").setLevel(logging.ERROR)

    @router.post("/mcp")
    async def mcp(request: Request) -> Response:
        _check_origin(request.headers)
        # Customers hold the MCP token, so it must not use up the API's room.
        anonymous = not api.matches(request.headers.get("authorization", ""))
        exchange = partial(_exchange, for_anyone if anonymous else for_holders, request)
        return await work.finish(work.start(exchange, anonymous=anonymous))

    return router


def _check_origin(headers: Headers) -> None:
    """Refuses other websites, and with them DNS rebinding, as a browser sends Origin with any POST.

    Host can't tell, since a proxy passes any name on. A rebound page is never https: Deskhand
    speaks plain HTTP.
    """
    origin = headers.get("origin", "").lower()
    own = f"https://{headers.get('host', '').lower()}"
    if origin not in ("", own) and not _LOCAL_ORIGIN.fullmatch(origin):
        raise HTTPException(403, "Another website's pages may not call /mcp.")


async def _exchange(tool: DocsTool, request: Request) -> Response:
    """Passes one request through the SDK, and returns its response."""
    # Read here, since the SDK's task group would wrap the guard's 408 or 413.
    unread: list[Message] = [{"type": "http.request", "body": await request.body()}]
    response = Response()

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status_code, response.raw_headers = message["status"], message["headers"]
        else:
            response.body += message.get("body", b"")

    manager = StreamableHTTPSessionManager(tool.server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(request.scope, receive, send)
    return response
