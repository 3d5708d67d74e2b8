"""The server's log: a line an event, with the turn's id, and no secret or message text."""

import json
import logging
import sys
import traceback
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime

from cachetools import TTLCache

from knowledge.text.masking import mask_secrets

_OWN_PACKAGES = ("agent", "bot", "knowledge", "scheduler")
_SHORTEST_SECRET = 6

current_turn: ContextVar[str] = ContextVar("current_turn", default="")
"""The id that log lines carry."""


class LogOnce:
    """Logs each warning once in a period, so that a lasting fault doesn't fill the log."""

    def __init__(self, logger: logging.Logger, seconds: float = 3600) -> None:
        self._logger = logger
        self._logged: TTLCache[str, bool] = TTLCache(1000, seconds)

    def warning(self, line: str) -> None:
        if line not in self._logged:
            self._logged[line] = True
            self._logger.warning("%s", line)


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool, with_text: bool, secrets: Iterable[str]) -> None:
        super().__init__()
        self._as_json = as_json
        self._with_text = with_text
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._masked(record.getMessage())
        details = {"turn": current_turn.get()} if current_turn.get() else {}
        details |= getattr(record, "figures", {})
        if record.exc_info and record.exc_info[1]:
            details["error"] = self._masked(self._trace(record.exc_info[1]))
        if self._as_json:
            line = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            return json.dumps({**line, "message": message, **details}, ensure_ascii=False)
        pairs = "".join(f" {name}={value}" for name, value in details.items())
        return f"{time[11:19]} {record.levelname:<7} {message}{pairs}"

    def _trace(self, error: BaseException) -> str:
        if self._with_text:
            return "".join(traceback.format_exception(error))
        # An exception's own words can quote the message that caused it.
        frames = "".join(traceback.format_tb(error.__traceback__))
        return f"{type(error).__name__}\n{frames}"

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return mask_secrets(text)


def log_to_stderr(*, as_json: bool, with_text: bool, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=as_json, with_text=with_text, secrets=secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in _OWN_PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)
    # It warns of each run that it skips because the last is still going, which is as intended.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # The desk reports an outage, once.
    logging.captureWarnings(True)
    # DBOS gives its logger a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").propagate = False
