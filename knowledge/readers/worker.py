"""Reads files in a second process, so that one that takes too much time or memory can be ended."""

import atexit
import faulthandler
import hashlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from knowledge.errors import KnowledgeError, Unreadable
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_MEMORY_BYTES, MB

Result = TypeVar("Result")
Reader = Callable[[bytes, Includes], Result]
"""It and its result are pickled. The result is no tuple, since that asks for an included file."""

_IDLE_SECONDS = 5
# Windows has no clock of processor time. There, faulthandler ends the process with status 1.
_OUT_OF_TIME = 1 if sys.platform == "win32" else -signal.SIGPROF
_OUT_OF_MEMORY = 3


class Worker:
    """Starts its process when asked to read, and ends it when idle. Reads one file at a time."""

    def __init__(self, memory: int = MAX_MEMORY_BYTES) -> None:
        self._memory = memory
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0
        # A first sync reads some files twice, to learn the docs' language.
        self._offenders: deque[tuple[object, str]] = deque(maxlen=100)

    def read(
        self, reader: Reader[Result], content: bytes, includes: Includes, seconds: float
    ) -> Result:
        file = (includes.page, hashlib.sha256(content).digest())
        with self._lock:
            if reason := dict(self._offenders).get(file):
                raise Unreadable(reason)
            # Twice, since the process may have been killed from outside.
            for _ in range(2):
                try:
                    request = (reader, content, includes.page, seconds)
                    result: Result | KnowledgeError = self._ask(request, includes)
                except (EOFError, OSError, pickle.UnpicklingError):
                    if (status := self._end()) in (_OUT_OF_TIME, _OUT_OF_MEMORY):
                        break
                    continue
                except BaseException:
                    self._end(kill=True)  # Or the next file would get this one's text.
                    raise
                if isinstance(result, KnowledgeError):
                    raise result
                return result
            memory = f"it needs more than {self._memory // MB} MB of memory"
            reason = {
                _OUT_OF_TIME: f"reading it takes more than {seconds:g} seconds; split it",
                _OUT_OF_MEMORY: f"{memory}; split it",
            }.get(status, f"it crashes the reader, or {memory}; save it again, or split it")
            if not includes.paths:  # Else the fault may lie in another file.
                self._offenders.append((file, reason))
            raise Unreadable(reason)

    def _ask(self, request: object, includes: Includes) -> Any:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        _send(process.stdin, request)
        while isinstance(reply := pickle.load(process.stdout), tuple):
            _send(process.stdin, includes.load(*reply))
        self._last_used = time.monotonic()
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(self._memory)],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            assert process.stdout
            pickle.load(process.stdout)
        except (EOFError, OSError) as error:
            # Not `Unreadable`: no file is to blame, and the next sync must try again.
            raise KnowledgeError(f"The process that reads files did not start: {error}") from error
        atexit.register(self._end)
        threading.Thread(target=self._end_when_idle, args=[process], daemon=True).start()
        return process

    def _end_when_idle(self, process: subprocess.Popen[bytes]) -> None:
        while self._process is process:
            time.sleep(_IDLE_SECONDS)
            with self._lock:
                if self._process is process and time.monotonic() > self._last_used + _IDLE_SECONDS:
                    self._end()

    def _end(self, *, kill: bool = False) -> int:
        process, self._process = self._process, None
        if not process:
            return 0
        atexit.unregister(self._end)
        if kill:
            process.kill()
        with suppress(OSError), process:
            pass  # Closes its input, which ends it, and waits.
        return process.wait()


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve(memory: int) -> None:
    # These go to a whole process group, and the file in hand is not to blame.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # openpyxl imports numpy, which would reserve memory for every core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses, and a host may have set a lower one.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr

    def ask(message: object) -> Any:
        _send(replies, message)
        return pickle.load(requests)

    result: object = "ready"
    while True:
        reader, content, page, seconds = ask(result)
        _allow(seconds)
        try:
            result = reader(content, Includes(page, lambda *wanted: ask(wanted)))
        except KnowledgeError as error:
            result = error


def _allow(seconds: float) -> None:
    """Either clock ends the process even while a library holds the interpreter."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


if __name__ == "__main__":
    try:
        _serve(int(sys.argv[1]))
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
    except (EOFError, BrokenPipeError):
        os._exit(0)
