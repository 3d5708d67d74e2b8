"""What anyone may do from an editor, over MCP."""

import asyncio

from mcp import Client

from tests.scenarios.office import REFUND
from tests.stateful.moves.catalogue import move
from tests.stateful.moves.customers import GAP_QUESTION, PARTNER_QUESTION


def search_for(world, query):
    async def call():
        async with Client(f"http://127.0.0.1:{world.bot.env['PORT']}/mcp") as client:
            return await client.call_tool("search_docs", {"query": query})

    result = asyncio.run(call())
    world.story.tell(f"an editor searches for {query!r}, and gets {result.content[0].text[:200]!r}")
    assert not result.is_error or "try again" in result.content[0].text.lower()
    if not result.is_error:
        world.searches.append(result.structured_content)


@move(3)
def search_over_mcp(world):
    """For each subject that has private words, and in the words of a customer."""
    said = [world.pick(world.story.wordings)[0]] if world.story.wordings else []
    for query in (REFUND, PARTNER_QUESTION, GAP_QUESTION, *said):
        search_for(world, query)
