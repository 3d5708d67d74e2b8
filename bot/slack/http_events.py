"""Events that Slack sends over HTTP."""

from collections.abc import Mapping

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

HttpReply = tuple[int, dict[str, str], str]


def plain_reply(status: int, text: str) -> HttpReply:
    return status, {"content-type": "text/plain; charset=utf-8"}, text


async def dispatch_signed(
    app: AsyncApp, secret: str, body: bytes, headers: Mapping[str, str]
) -> HttpReply:
    if not secret:
        return plain_reply(404, "HTTP events are off: SLACK_SIGNING_SECRET is not set.")
    if not _is_signed(secret, body, headers):
        return plain_reply(401, "The signature is too old, or not made with SLACK_SIGNING_SECRET.")
    try:
        request = AsyncBoltRequest(body=body.decode(), headers=dict(headers))
    except (ValueError, AttributeError):
        return plain_reply(400, "The body is not a Slack payload.")
    response = await app.async_dispatch(request)
    return response.status, response.first_headers(), response.body


def _is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    try:
        return SignatureVerifier(secret).is_valid_request(body, dict(headers))
    except (ValueError, TypeError, OverflowError):
        return False
