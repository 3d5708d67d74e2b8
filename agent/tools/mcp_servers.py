"""An MCP server's allowed tools and actions. Heavy: imported only when one is configured."""

import asyncio
import logging
import re
import sys
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, cast

import httpx2
import mcp_types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from agent.config import McpServer
from agent.tools.tool import NoAnswer, NotSent, Result, Tool, ToolFailed

logger = logging.getLogger(__name__)

START_SECONDS = 60
RETRY_SECONDS = (0.2, 2, 10, 30)
MOST_PAGES = 20
# The SDK reports an HTTP failure in these words, under the code of a tool's own failure.
_HTTP_FAILURE = "Server returned an error response"


class McpConnection:
    """A connection to an MCP server. One task owns it, and reconnects when it breaks."""

    def __init__(self, config: McpServer, actions: Collection[str] = ()) -> None:
        """The tools named in `actions` are never lent to the model, even if allowed."""
        self.name = config.name
        self._config = config
        self._action_names = actions
        self._actions: dict[str, mcp_types.Tool] = {}
        self._tools: list[Tool] = []
        self._client: Client | None = None
        self._fault = ""
        self._tried = asyncio.Event()
        self._broken = asyncio.Event()
        self._calls: set[asyncio.Future[None]] = set()
        self._task = asyncio.create_task(self._stay_connected())

    async def tools(self) -> list[Tool]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._tried.wait(), self._config.seconds)
        self._tried.set()
        return self._tools

    async def check(self) -> str:
        """Waits for the first attempt to connect. Raises `ToolFailed`, with words for the admin."""
        await self._tried.wait()
        if self._fault:
            raise ToolFailed(f"It {self._fault}.")
        return f"It offers {', '.join([*(tool.name for tool in self._tools), *self._actions])}."

    async def schema_of(self, action: str) -> Mapping[str, Any] | None:
        """Returns an action's JSON Schema, or None if the server has not listed such a tool."""
        await self.tools()
        return listed.input_schema if (listed := self._actions.get(action)) else None

    async def call_approved(
        self, action: str, arguments: Mapping[str, Any], meta: Mapping[str, str], seconds: float
    ) -> str:
        if await self.schema_of(action) is None:
            raise NotSent("the server has not listed the tool")
        return await self._call(self._actions[action].name, dict(arguments), seconds, dict(meta))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task], timeout=10)

    async def _stay_connected(self) -> None:
        waits = iter(RETRY_SECONDS)
        while not self._task.cancelling():
            try:
                await self._serve()
                waits = iter(RETRY_SECONDS)
            except Exception as error:  # noqa: BLE001 - transports raise groups of anything
                self._report(f"failed ({_kind(error)}): check its command or url")
            self._client = None
            self._tried.set()
            if not self._task.cancelling():
                await asyncio.sleep(next(waits, RETRY_SECONDS[-1]))

    async def _serve(self) -> None:
        async with asyncio.timeout(START_SECONDS) as starting, AsyncExitStack() as stack:
            client = await stack.enter_async_context(Client(await self._transport(stack)))
            listed = await _list_tools(client)
            self._actions = {_name(t): t for t in listed if _name(t) in self._action_names}
            self._tools = [self._tool(tool) for tool in self._allowed(listed)]
            starting.reschedule(None)
            self._client = client
            self._broken.clear()
            self._tried.set()
            await self._broken.wait()
            self._client = None
            if self._calls:  # One may be an approved action. Each has its own time-out.
                await asyncio.wait(self._calls)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        config = self._config
        if config.command:
            program, *arguments = config.command
            server = StdioServerParameters(command=program, args=arguments, env=dict(config.env))
            # A child needs a real file, and sys.stderr may have been replaced.
            return stdio_client(server, sys.__stderr__ or sys.stderr)
        http = await asyncio.to_thread(
            httpx2.AsyncClient, headers=dict(config.headers), timeout=START_SECONDS
        )
        return streamable_http_client(config.url, http_client=await stack.enter_async_context(http))

    def _allowed(self, listed: list[mcp_types.Tool]) -> list[mcp_types.Tool]:
        listed = [tool for tool in listed if _name(tool) not in self._action_names]
        allowed = [tool for tool in listed if tool.name in self._config.allow and not _writes(tool)]
        usable = [*allowed, *self._actions.values()]
        self._fault = ""
        if missing := set(self._config.allow) - {tool.name for tool in usable}:
            self._report(f"has no read-only tool named {', '.join(sorted(missing))}")
        return allowed

    def _report(self, fault: str) -> None:
        self._fault = fault
        logger.warning("MCP server %s %s", self.name, fault)

    def _tool(self, listed: mcp_types.Tool) -> Tool:
        name = _name(listed)

        async def run(arguments: Mapping[str, Any]) -> Result:
            text = await self._call(listed.name, dict(arguments), self._config.seconds)
            return Result.cited_as(name, text or "No result.")

        return Tool(name, (listed.description or "")[:1000], listed.input_schema, run)

    async def _call(
        self,
        name: str,
        arguments: dict[str, Any],
        seconds: float,
        meta: dict[str, str] | None = None,
    ) -> str:
        if self._client is None:
            raise NotSent("the tool's server is not reachable")
        self._calls.add(ended := asyncio.get_running_loop().create_future())
        try:
            async with asyncio.timeout(seconds):
                result = await self._client.call_tool(name, arguments, meta=cast(Any, meta))
        except TimeoutError:
            raise NoAnswer("the tool took too long") from None
        except Exception as error:  # noqa: BLE001 - transports raise groups of anything
            if isinstance(error, MCPError) and error.code == mcp_types.INVALID_PARAMS:
                raise ToolFailed("the tool's server refused the arguments") from None
            if isinstance(error, MCPError) and _is_the_tools_own(error):
                raise ToolFailed(error.message[:300] or "the tool failed") from None
            self._broken.set()
            raise NoAnswer("the tool's server failed") from None
        finally:
            self._calls.discard(ended)
            ended.set_result(None)
        text = "\n".join(filter(None, map(_text_of, result.content)))
        if result.is_error:
            raise ToolFailed(text[:300] or "the tool failed")
        return text or str(result.structured_content or "")


async def _list_tools(client: Client) -> list[mcp_types.Tool]:
    listed: list[mcp_types.Tool] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        listed += page.tools
        if not (cursor := page.next_cursor):
            break
    return listed


def _is_the_tools_own(error: MCPError) -> bool:
    """Servers built on mcp-go report any failed tool as an internal error."""
    return error.code == mcp_types.INTERNAL_ERROR and error.message != _HTTP_FAILURE


def _text_of(part: mcp_types.ContentBlock) -> str:
    holder = part.resource if isinstance(part, mcp_types.EmbeddedResource) else part
    return str(getattr(holder, "text", ""))


def _name(tool: mcp_types.Tool) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", tool.name)[:64]


def _kind(error: BaseException) -> str:
    return _kind(error.exceptions[0]) if isinstance(error, ExceptionGroup) else type(error).__name__


def _writes(tool: mcp_types.Tool) -> bool:
    """Beside `readOnlyHint`, the protocol gives `destructiveHint` no meaning."""
    hints = tool.annotations or mcp_types.ToolAnnotations()
    if hints.read_only_hint is None:
        return hints.destructive_hint is True
    return not hints.read_only_hint
