"""One try at an approved action, over HTTP or MCP, and what it lets us conclude."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import aiohttp

from agent.config import ActionConfig
from agent.tools.tool import RESULT_CHARACTERS, NoAnswer, NotSent, ToolFailed
from agent.tools.toolbox import Toolbox
from bot.desk.chat.markup import inline, shorten
from bot.records.tables import Proposal
from knowledge.http_clients import open_session, retry_after

_MOST_BYTES = 2**20
_LONGEST_PAUSE = 300


@dataclass(frozen=True)
class Attempt:
    kind: Literal["done", "refused", "not sent", "unsure", "unclear"]
    """Unsure: no answer came. Unclear: one came, and another try would be no clearer."""
    detail: str = ""
    """For staff. It holds no address, since that is often the secret."""
    result: str = ""
    """What the customer may be told."""
    retry_after: float = 0.0


async def call(action: ActionConfig, proposal: Proposal, account: str, toolbox: Toolbox) -> Attempt:
    who = {"user": proposal.user, "approved_by": proposal.decided_by}
    who |= {"account": account} if account else {}
    if action.server:
        return await _call_tool(action, proposal, who, toolbox)
    body = {"action": proposal.action, "arguments": proposal.arguments, **who}
    try:
        return await _post(action, proposal.id, body)
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        return Attempt("not sent", f"The service could not be reached ({type(error).__name__}).")
    except (aiohttp.ClientError, TimeoutError) as error:
        return Attempt("unsure", f"The service gave no answer ({type(error).__name__}).")


async def _post(action: ActionConfig, key: str, body: dict[str, Any]) -> Attempt:
    headers = {**action.headers, "Idempotency-Key": key}
    async with (
        open_session(aiohttp.ClientTimeout(total=action.seconds)) as http,
        http.post(action.url, json=body, headers=headers, allow_redirects=False) as response,
    ):
        content = b""
        while len(content) <= _MOST_BYTES and (piece := await response.content.readany()):
            content += piece
    status, result = response.status, _result(content)
    said = f"The service answered with status {status}."
    if status < 300 and result is not None:
        return Attempt("done", result=result)
    if status < 400:  # A wrong address often answers with a web page or a redirect.
        return Attempt("unclear", f"{said} Deskhand expects status 200 and a JSON object.")
    pause = retry_after(response.headers.get("Retry-After"), longest=_LONGEST_PAUSE)
    if status in (408, 425, 429):
        return Attempt("not sent", said, retry_after=pause)
    if 400 <= status < 500:
        return Attempt("refused", said, result or "")
    return Attempt("unsure", said, retry_after=pause)


def _result(content: bytes) -> str | None:
    try:
        fields = json.loads(content or b"{}")
        return _as_text(fields.get("result")) if isinstance(fields, dict) else None
    except (ValueError, RecursionError):
        return None


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        value = "\n".join(f"- {name}: {_as_text(part)}" for name, part in value.items())
    text = (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )
    return text.strip()


async def _call_tool(
    action: ActionConfig, proposal: Proposal, who: dict[str, str], toolbox: Toolbox
) -> Attempt:
    meta = {f"deskhand/{k}": v for k, v in {**who, "idempotency_key": proposal.id}.items()}
    try:
        return Attempt("done", result=await toolbox.call_approved(action, proposal.arguments, meta))
    except NotSent:
        return Attempt("not sent", "The MCP server could not be reached.")
    except NoAnswer:
        return Attempt("unsure", "The MCP server gave no answer.")
    except ToolFailed as failure:
        return Attempt("refused", f"The tool reported an error: {inline(str(failure), 400)}")


def fit_to_show(text: str, secrets: tuple[str, ...]) -> str:
    """Masks our secrets in a service's answer, which may repeat the headers, and shortens it."""
    for secret in secrets:
        text = text.replace(secret, "[secret]")
    return shorten(text, RESULT_CHARACTERS)
