"""A test that forgets a fake's address reaches no real service."""

import socket
import subprocess
import sys

import pytest

NAME = "tracker.invalid"


def test_a_test_and_its_commands_may_look_up_only_this_machine():
    assert socket.getaddrinfo("localhost", 80)
    with pytest.raises(socket.gaierror, match="A test may not"):
        socket.getaddrinfo(NAME, 443)
    command = [sys.executable, "-c", f"import socket; socket.getaddrinfo('{NAME}', 443)"]
    assert "A test may not" in subprocess.run(command, capture_output=True, text=True).stderr
