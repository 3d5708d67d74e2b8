"""Keeps a test from looking up any host but this machine, the model hub and a proxy.

Python imports it at start-up from `PYTHONPATH`, so it holds in a scenario's `deskhand` too.
"""

import os
import re
import socket
from urllib.parse import urlsplit

ALLOWED = re.compile(r"|(?:.+\.)?(?:localhost|huggingface\.co|hf\.co)|[\d.]+|.*:.*")
NAMED_IN = ("HF_ENDPOINT", "HTTPS_PROXY", "https_proxy")
look_up = socket.getaddrinfo


def look_up_if_allowed(host, *more, **options):
    name = os.fsdecode(host or "")
    named = {urlsplit(os.environ.get(setting, "")).hostname for setting in NAMED_IN}
    if not (ALLOWED.fullmatch(name) or name in named):
        raise socket.gaierror(socket.EAI_NONAME, f"A test may not look up {name}")
    return look_up(host, *more, **options)


socket.getaddrinfo = look_up_if_allowed
