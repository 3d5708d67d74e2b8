"""Checks the actions for `deskhand doctor`. It connects to each service, and sends no request."""

import asyncio
from urllib.parse import urlsplit

from agent.config import ActionConfig
from agent.tools.toolbox import Toolbox
from agent.types import Question
from bot.desk.chat.platform import Check, Misconfigured, attempt
from knowledge.http_clients import proxy_for


async def check_actions(toolbox: Toolbox, *, has_model: bool) -> list[Check]:
    trials = (attempt(f"Action {a.name}", _try(a, toolbox)) for a in toolbox.actions)
    checks = list(await asyncio.gather(*trials))
    if checks and not has_model:
        remedy = "Only a model can propose one. Set OPENAI_API_KEY or OPENAI_BASE_URL."
        checks.append(Check("Actions", False, remedy))
    return checks


async def _try(action: ActionConfig, toolbox: Toolbox) -> str:
    if not action.server:
        return await _try_url(action)
    if not await toolbox.proposing(action, Question("", "", "")):
        raise Misconfigured(f"The MCP server {action.server} is down, or has no tool of that name.")
    return f"The MCP server {action.server} lists it. Nothing was called."


async def _try_url(action: ActionConfig) -> str:
    """Connects to where a call would first go: the service or, if one is set, the proxy."""
    proxy = None
    try:
        proxy = proxy_for(action.url)
        await asyncio.wait_for(_connect(proxy or action.url), action.seconds)
    except (OSError, ValueError) as error:
        kind = type(error).__name__
        if proxy:
            remedy = "Check HTTPS_PROXY and HTTP_PROXY, or name the service in NO_PROXY."
            raise Misconfigured(f"Its proxy can't be reached ({kind}). {remedy}") from None
        remedy = "Start it, or correct the url in deskhand.toml."
        raise Misconfigured(f"Its service can't be reached ({kind}). {remedy}") from None
    if proxy:
        return "Its proxy takes connections. The service behind it was not tried."
    return "Its service takes connections. Nothing was called."


async def _connect(address: str) -> None:
    url = urlsplit(address)
    is_secure = url.scheme == "https"
    port = url.port or (443 if is_secure else 80)
    _, writer = await asyncio.open_connection(url.hostname, port, ssl=is_secure)
    writer.transport.abort()
