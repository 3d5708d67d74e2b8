"""Runs uvicorn inside the serving loop."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from bot.api.application import build_application
from bot.api.work import Work
from bot.desk.chat.platform import Platform
from bot.desk.desk import Desk
from bot.settings.environment import Settings
from bot.settings.fields import SettingsError
from knowledge.knowledge_base import KnowledgeBase

logger = logging.getLogger(__name__)

_CONNECTIONS = 900
"""Below the usual limit of 1,024 open files."""
_WORK_SECONDS = 1.5
_RESPONSE_SECONDS = 1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `serve` decides what stops first.


@asynccontextmanager
async def listening(
    settings: Settings, desk: Desk, knowledge: KnowledgeBase, platforms: Sequence[Platform]
) -> AsyncIterator[None]:
    """Serves the HTTP routes, and stops within 3 s. Raises `SettingsError` if it can't bind."""
    work = Work(desk)
    config = uvicorn.Config(
        build_application(settings, desk, knowledge, platforms, work),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_CONNECTIONS,
        timeout_graceful_shutdown=_RESPONSE_SECONDS,
    )
    # They warn of every malformed request, so any passer-by could fill the log.
    for name in ("uvicorn.error", "python_multipart"):
        logging.getLogger(name).setLevel(logging.ERROR)
    server = _Server(config)
    with _bound(settings.deskhand_host, settings.port or 0) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        logger.info("Listening on %s, port %d", *listener.getsockname()[:2])
        try:
            yield
        finally:
            await work.stop(_WORK_SECONDS)
            server.should_exit = True
            await serving


def _bound(host: str, port: int) -> socket.socket:
    """Bound here, because uvicorn answers a port in use by ending the process."""
    host = host.strip("[]")
    try:
        listener = socket.create_server(
            (host, port),
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
            dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6(),
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise SettingsError(
            f"Can't listen on {host}, port {port}: {cause}. Check PORT and DESKHAND_HOST."
        ) from None
    # asyncio leaves this out on a socket that it didn't make, and each response waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
