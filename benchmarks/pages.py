"""Asks a question of each small, awkward page with no model, and checks what the reply holds.

Usage: python -m benchmarks.pages CASE...

A CASE is a folder with docs/ and case.json: `question`, `must_hold` and `must_not_hold`. With
`site`, docs/ is served on loopback and read from `start`. With `command`, its report is checked.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(folder))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def reply_to(folder: Path) -> tuple[str, bool]:
    case = json.loads((folder / "case.json").read_bytes())
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "QDRANT_"))}
    with served(folder / "docs") as site, TemporaryDirectory() as work:
        docs = site + case.get("start", "") if case.get("site") else folder / "docs"
        call = [case["command"]] if "command" in case else ["ask", case["question"]]
        printed = subprocess.run(
            [Path(sys.executable).with_name("deskhand"), *call, "--docs", docs, "--json"],
            cwd=work,
            env=environment | {"DESKHAND_WEB": "off"},
            check=True,
            capture_output=True,
        ).stdout
    reply = printed.decode() if "command" in case else json.loads(printed)["answer"]
    is_whole = all(text in reply for text in case["must_hold"])
    return reply, is_whole and not any(text in reply for text in case["must_not_hold"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+")
    folders = parser.parse_args().cases
    passed = 0
    for folder in folders:
        reply, is_right = reply_to(folder.resolve())
        passed += is_right
        print(f"{folder.name}: {'right' if is_right else f'WRONG {reply!r}'}", flush=True)
    print(f"{passed} of {len(folders)}")


if __name__ == "__main__":
    main()
