"""Runs the real `deskhand serve` against loopback servers."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack

COMMAND = Path(sys.executable).with_name("deskhand")
HELP_CENTRE = Path(__file__).parents[2] / "examples" / "help-centre"
CHATS = {"slack": FakeSlack, "discord": FakeDiscord}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Deskhand:
    """One installation in a folder of its own, with a copy of the example docs."""

    def __init__(self, folder, *services, config="", command=COMMAND, **settings):
        self.folder = folder
        self.command = command
        self.docs = folder / "docs"
        self.data = folder / ".deskhand"
        self.chats = [service for service in services if hasattr(service, "connections")]
        folder.mkdir(parents=True, exist_ok=True)
        if "DESKHAND_DOCS" not in settings:
            shutil.copytree(HELP_CENTRE, self.docs)
        (folder / "deskhand.toml").write_text(config)
        self.env = {**os.environ, "DESKHAND_DOCS": str(self.docs), "DESKHAND_WEB": "off"}
        for service in services:
            self.env |= service.env()
        self.env |= {name: str(value) for name, value in settings.items()}
        self.process = None
        self._log_file = folder / "serve.log"
        self._log_start = 0

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        with self._log_file.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [self.command, "serve"], cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        return self

    def start(self):
        self.launch().wait_log('"Ready"', seconds=120)
        wait_until(lambda: all(chat.connections() for chat in self.chats), "connections")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def restart(self):
        self.kill()
        wait_until(lambda: not any(chat.connections() for chat in self.chats), "sockets to close")
        return self.start()

    def log(self):
        """Since the last launch."""
        return self._log_file.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_log(self, text, seconds=30):
        def logged():
            exited = self.process.poll() is not None
            found = text in self.log()
            assert found or not exited, f"deskhand exited:\n{self.log()}"
            return found

        wait_until(logged, f"{text!r} in the log", seconds)

    def run(self, *arguments, seconds=120):
        """Another command of the same installation."""
        return subprocess.run(
            [self.command, *arguments],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def write_page(self, path, text):
        page = self.docs / path
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(text)
