import io
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from bot.cli.main import run

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples"


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """An empty working directory, with the web off."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, DESKHAND_WEB="off"):
        yield


@pytest.fixture
def deskhand(capsys, monkeypatch):
    """Runs the real command line in this process, and checks its exit status."""

    def call(*arguments, status=0, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        result = Result(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert "Traceback" not in result.err, result.err
        assert result.status == status, result
        return result

    return call


@pytest.fixture
def docs():
    shutil.copytree(EXAMPLES / "help-centre", "docs")
    os.environ["DESKHAND_DOCS"] = "docs"
    return Path("docs")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def mode(path):
    return Path(path).stat().st_mode & 0o777
