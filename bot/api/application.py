"""Builds the FastAPI application from its routes."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI

from bot.api.actions import action_routes
from bot.api.docs_page import docs_routes
from bot.api.failures import handle_failures
from bot.api.guards import Token
from bot.api.health import operating_routes
from bot.api.indexing import indexing_routes
from bot.api.insights import insights_routes
from bot.api.memory import memory_routes
from bot.api.platform_events import event_routes
from bot.api.questions import question_routes
from bot.api.work import Work
from bot.desk.chat.platform import Platform
from bot.desk.desk import Desk
from bot.settings.environment import Settings
from knowledge.knowledge_base import KnowledgeBase


def build_application(
    settings: Settings,
    desk: Desk,
    knowledge: KnowledgeBase,
    platforms: Sequence[Platform],
    work: Work,
) -> FastAPI:
    application = FastAPI(
        title="Deskhand",
        version=version("deskhand"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # Its records of failed requests would hold customers' text.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    handle_failures(application)
    api = Token("DESKHAND_API_TOKEN", settings.deskhand_api_token.get_secret_value())
    secret = settings.deskhand_insights_token.get_secret_value()
    insights = Token("DESKHAND_INSIGHTS_TOKEN", secret, for_browsers=True)
    docs = None if settings.deskhand_docs_git else settings.deskhand_docs
    serves_mcp = settings.deskhand_mcp != "off"
    for router in (
        question_routes(desk, work, api),
        indexing_routes(desk, work, api, docs if isinstance(docs, Path) else None),
        memory_routes(desk.customers, api),
        action_routes(desk.records, api),
        insights_routes(desk.records, desk.policy, work, insights, settings.deskhand_company),
        operating_routes(desk, platforms, api_is_on=bool(api.secret) or serves_mcp),
        event_routes(platforms),
        docs_routes(),
    ):
        application.include_router(router)
    if serves_mcp:
        from bot.api.mcp_route import mcp_routes  # The SDK is slow to import.

        application.include_router(mcp_routes(settings, desk, knowledge, work, api))
    return application
