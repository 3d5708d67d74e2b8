"""What only a real process shows."""

import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from subprocess import PIPE

import pytest

DESKHAND = Path(sys.executable).with_name("deskhand")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["--help"], "fetch-models"), (["--version"], version("deskhand")), (["eval", "-h"], "--out")],
)
def test_help_and_version_load_nothing_heavy(arguments, said):
    command = [sys.executable, "-X", "importtime", DESKHAND, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert said in result.stdout and "typer" in imported
    assert not imported & {"bot.app", "numpy", "pydantic_settings", "rich", "sqlalchemy"}


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([DESKHAND, "--version"], stdout=writing, stderr=PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.slow
def test_chat_takes_any_bytes_and_ends_on_ctrl_c(docs):
    with subprocess.Popen(
        [DESKHAND, "chat"],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as chat:
        chat.stdin.write(b"How much does the Pro plan cost? \xff\n")
        chat.stdin.flush()
        assert chat.stdout.readline().strip()
        time.sleep(0.5)  # Python misses a signal that comes in the instant before it reads.
        chat.send_signal(signal.SIGINT)
        assert chat.wait(20) == 130
        assert b"Traceback" not in chat.stderr.read()
