"""What a request must pass before its body is read, and the bounds on that body."""

import asyncio
import base64
import hashlib
import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from fastapi.security.http import HTTPBase
from starlette.types import Message, Receive

from bot.api.failures import documented
from knowledge.readers.limits import MB

_SILENCE_SECONDS = 30
_REFUSALS = {
    401: "The token is missing or wrong.",
    404: "The token is not configured, so the route is off.",
    422: "A field is missing or wrong.",
    429: "Too many requests are in work.",
    503: "Deskhand is starting, stopping or paused, or its index, database or disk failed.",
}
_BODY_REFUSALS = {
    400: "The body is malformed.",
    408: "The body stalled.",
    413: "The body is too large.",
}


@dataclass(frozen=True)
class Token:
    """The secret that a group of routes asks for, and the name of its setting."""

    setting: str
    secret: str = field(repr=False)
    for_browsers: bool = False
    """Also taken as the password of Basic authentication."""
    wider: "Token | None" = None
    """A token with more rights, which opens these routes too."""

    def matches(self, authorization: str) -> bool:
        # Digests, so that the time taken doesn't tell the length either.
        offered = hashlib.sha256(self._offered(authorization)).digest()
        wanted = hashlib.sha256(self.secret.encode()).digest()
        return bool(self.secret) and hmac.compare_digest(offered, wanted)

    def check(self, authorization: str) -> None:
        if not self.secret:
            raise HTTPException(404, f"This route is off. Set {self.setting} to turn it on.")
        if self.matches(authorization) or (self.wider and self.wider.matches(authorization)):
            return
        cause = "The token is wrong" if self._offered(authorization) else "No token was found"
        remedy = f"{cause}. Send {self.setting} as `Authorization: Bearer TOKEN`"
        if self.for_browsers:
            challenge = {"WWW-Authenticate": 'Basic realm="Deskhand insights"'}
            raise HTTPException(401, f"{remedy}, or as the password with any name.", challenge)
        raise HTTPException(401, f"{remedy}.", {"WWW-Authenticate": "Bearer"})

    def _offered(self, authorization: str) -> bytes:
        scheme, _, credentials = authorization.partition(" ")
        if scheme.lower() == "bearer":
            return credentials.strip().encode()
        if scheme.lower() == "basic" and self.for_browsers:
            try:
                return base64.b64decode(credentials).partition(b":")[2]
            except ValueError:
                return b""
        return b""


def guarded_router(token: Token, *, body_bytes: int = 0) -> APIRouter:
    """Returns a router whose routes need the token. Give `body_bytes` if they read a body."""
    kind = token.setting.split("_")[1].lower()
    # These are for the schema alone. The route class does the checking.
    schemes = [
        HTTPBase(scheme=s, scheme_name=f"{kind}_{s}", description=token.setting, auto_error=False)
        for s in (("bearer", "basic") if token.for_browsers else ("bearer",))
    ]
    return APIRouter(
        route_class=guarded(token, body_bytes=body_bytes or MB),
        dependencies=[Depends(scheme) for scheme in schemes],
        responses=documented(_REFUSALS | _BODY_REFUSALS if body_bytes else _REFUSALS),
    )


def guarded(token: Token | None = None, *, body_bytes: int = MB) -> type[APIRoute]:
    """Returns a route class that checks first. A dependency would run after the body is read."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                if token:
                    token.check(request.headers.get("authorization", ""))
                return await handle(Request(request.scope, _bounded(request, body_bytes)))

            return guard

    return GuardedRoute


def _bounded(request: Request, limit: int) -> Receive:
    too_large = HTTPException(413, f"The request is over the limit of {limit // MB} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, "The rest of the request never came.") from None
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive
