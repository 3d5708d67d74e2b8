import os
from contextlib import AsyncExitStack
from dataclasses import dataclass
from unittest import mock

import httpx
import pytest

from bot.api.application import build_application
from bot.api.work import Work
from bot.app import App
from bot.desk.desk import Desk
from knowledge.knowledge_base import KnowledgeBase

API = {"Authorization": "Bearer api-token"}
TOKENS = {"DESKHAND_API_TOKEN": "api-token", "DESKHAND_INSIGHTS_TOKEN": "read-token"}
HELLO = {"question": "hello"}


@dataclass
class Served:
    app: App
    desk: Desk
    knowledge: KnowledgeBase
    work: Work
    client: httpx.AsyncClient


@pytest.fixture
async def serve(tmp_path, monkeypatch):
    """The routes over a real desk, whose index is empty and whose queue is not started."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()

    async def open_desk(**settings):
        with mock.patch.dict(os.environ, DESKHAND_DOCS="docs", DESKHAND_WEB="off"):
            os.environ.update(TOKENS | settings)
            app = App.load()
        records = stack.enter_context(app.open_records())
        knowledge = stack.enter_context(app.open_knowledge(records))
        memory = await stack.enter_async_context(app.open_memory())
        agent = await stack.enter_async_context(app.open_agent(knowledge, memory))
        desk = Desk(
            records, app.policy, app.phrases, knowledge, agent, memory, app.models_config.models
        )
        desk.taking_work = True
        work = Work(desk)
        application = build_application(app.settings, desk, knowledge, app.platforms(), work)
        routes = httpx.ASGITransport(application)
        client = httpx.AsyncClient(transport=routes, base_url="http://test", headers=API)
        return Served(app, desk, knowledge, work, await stack.enter_async_context(client))

    async with AsyncExitStack() as stack:
        yield open_desk
