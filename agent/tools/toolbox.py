"""The configured lookups, MCP servers and actions, handed out by scope."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from agent.config import ActionConfig, AgentConfig
from agent.tools.actions import proposing
from agent.tools.tool import Tool
from agent.types import Question

if TYPE_CHECKING:
    from agent.tools.lookups import Lookup
    from agent.tools.mcp_servers import McpConnection


@dataclass(frozen=True)
class Toolbox:
    lookups: Sequence["Lookup"]
    servers: Mapping[str, "McpConnection"]
    actions: Sequence[ActionConfig]

    async def granted(self, question: Question, built_in: Sequence[Tool]) -> dict[str, Tool]:
        names = question.scope.tools
        offered = [(one.name, one.tool(question)) for one in self.lookups if one.name in names]
        for server in self.servers.values():
            if server.name in names:
                offered += [(server.name, tool) for tool in await server.tools()]
        for action in self.actions:
            if action.name in names and (tool := await self.proposing(action, question)):
                offered.append(("propose", tool))
        tools = {tool.name: tool for tool in built_in}
        for owner, tool in offered:
            name = f"{owner}_{tool.name}"[:64] if tool.name in tools else tool.name
            tools[name] = replace(tool, name=name)
        return tools

    async def proposing(self, action: ActionConfig, question: Question) -> Tool | None:
        """Returns the tool that proposes an action; None if its MCP server has not listed it."""
        if not action.server:
            return proposing(action, question)
        schema = await self.servers[action.server].schema_of(action.name)
        return proposing(action, question, schema) if schema else None

    async def call_approved(
        self, action: ActionConfig, arguments: Mapping[str, Any], meta: Mapping[str, str]
    ) -> str:
        """Runs an MCP action, for the desk alone. Raises `ToolFailed`, or one of its kinds."""
        server = self.servers[action.server]
        return await server.call_approved(action.name, arguments, meta, action.seconds)


@asynccontextmanager
async def open_toolbox(config: AgentConfig) -> AsyncIterator[Toolbox]:
    lookups: list[Lookup] = []
    servers: dict[str, McpConnection] = {}
    async with AsyncExitStack() as stack:
        for lookup in config.lookups:
            module = await asyncio.to_thread(import_module, "agent.tools.lookups")
            lookups.append(await asyncio.to_thread(module.Lookup, lookup))
            stack.callback(lookups[-1].close)
        for server in config.mcp_servers:
            module = await asyncio.to_thread(import_module, "agent.tools.mcp_servers")
            actions = [action.name for action in config.actions if action.server == server.name]
            servers[server.name] = module.McpConnection(server, actions)
            stack.push_async_callback(servers[server.name].close)
        yield Toolbox(lookups, servers, config.actions)
