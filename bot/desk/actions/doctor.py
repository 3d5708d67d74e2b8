"""Checks the actions for `deskhand doctor`. It connects to each service, and sends no request."""

import asyncio
from urllib.parse import urlsplit

from agent.config import ActionConfig
from agent.tools.toolbox import Toolbox
from agent.types import Question
from bot.desk.chat.platform import Check, Misconfigured, attempt


async def check_actions(toolbox: Toolbox, *, has_model: bool) -> list[Check]:
    trials = (attempt(f"Action {a.name}", _try(a, toolbox)) for a in toolbox.actions)
    checks = list(await asyncio.gather(*trials))
    if checks and not has_model:
        remedy = "Only a model can propose one. Set OPENAI_API_KEY or OPENAI_BASE_URL."
        checks.append(Check("Actions", False, remedy))
    return checks


async def _try(action: ActionConfig, toolbox: Toolbox) -> str:
    if not action.server:
        await _connect(action)
        return "Its service takes connections. Nothing was called."
    if not await toolbox.proposing(action, Question("", "", "")):
        raise Misconfigured(f"The MCP server {action.server} is down, or has no tool of that name.")
    return f"The MCP server {action.server} lists it. Nothing was called."


async def _connect(action: ActionConfig) -> None:
    url = urlsplit(action.url)
    is_secure = url.scheme == "https"
    try:
        port = url.port or (443 if is_secure else 80)
        async with asyncio.timeout(action.seconds):
            _, writer = await asyncio.open_connection(url.hostname, port, ssl=is_secure)
    except (OSError, ValueError) as error:
        cause = f"Its service can't be reached ({type(error).__name__})."
        raise Misconfigured(f"{cause} Start it, or correct the url in deskhand.toml.") from None
    writer.transport.abort()
