"""The routes, put together."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI

from bot.api.failures import handle_failures
from bot.api.operating import operating_routes
from bot.api.platform_events import event_routes
from bot.api.work import Work
from bot.desk.desk import Desk
from bot.desk.platform import Platform
from bot.settings import Settings


def build_application(
    settings: Settings, desk: Desk, platforms: Sequence[Platform], work: Work
) -> FastAPI:
    application = FastAPI(
        title="Deskhand",
        version=version("deskhand"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Its records of failed requests would hold customers' text.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    handle_failures(application)
    api_is_on = bool(settings.deskhand_api_token.get_secret_value())
    application.include_router(operating_routes(desk, platforms, api_is_on=api_is_on))
    application.include_router(event_routes(platforms))
    return application
