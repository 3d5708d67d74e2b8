"""Keeps a lasting fault from filling the log."""

import logging
import time

_REMEMBERED = 1000


class LogOnce:
    def __init__(self, logger: logging.Logger, seconds: float = 3600) -> None:
        self._logger = logger
        self._seconds = seconds
        self._logged_at: dict[str, float] = {}

    def warning(self, line: str) -> None:
        last = self._logged_at.get(line)
        if last is not None and time.monotonic() - last < self._seconds:
            return
        if len(self._logged_at) >= _REMEMBERED:
            self._logged_at.clear()
        self._logged_at[line] = time.monotonic()
        self._logger.warning("%s", line)
