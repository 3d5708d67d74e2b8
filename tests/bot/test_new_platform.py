"""A third platform is a folder and a word in the list. This adds one to a copy of `bot`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow

SETUP = """
from bot.desk.chat.platform import Check
from bot.settings.fields import UNSET, BaseEnvironment, Token
from bot.settings.platform_setup import PlatformSetup


class PigeonSettings(BaseEnvironment):
    pigeon_password: Token = UNSET


class Pigeon:
    name = "pigeon"

    def __init__(self, flock):
        self.flock = flock

    async def check(self, staff_channel):
        return [Check("Pigeon loft", True, f"{self.flock} in {staff_channel}")]

    async def close(self):
        pass


SETUP = PlatformSetup(
    title="PigeonPost",
    settings=PigeonSettings,
    other_names={"DOVE_KEY": "PIGEON_PASSWORD"},
    group_key="pigeon_flock",
    build=lambda settings, flock, _: Pigeon(flock) if settings.pigeon_password else None,
    channel_id=r"loft-\\d+",
    typed_channel_id=r"loft-\\d+",
    place_mention=r"#loft-\\d+",
    user_mention=r"@ring-\\d+",
    example_channel="loft-1",
    finding_channel_id="On PigeonPost it is over the door.",
    asked={"PIGEON_PASSWORD": "coo-"},
    steps="  1. Buy a pigeon.",
)
"""
REMEMBER = """
import asyncio
from agent.memory.customers import Customer, Recollection
from bot.app import App

async def main():
    async with App.load().open_memory() as memory:
        said = Recollection("question", "Pro", "2027-01-01T00:00:00", "", "thread", "message")
        await memory.customers.note_question(Customer("pigeon", "ring-12"), said)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    bot = shutil.copytree(ROOT / "bot", folder / "bot")
    (bot / "pigeon").mkdir()
    (bot / "pigeon/__init__.py").touch()
    (bot / "pigeon/setup.py").write_text(SETUP)
    listed = bot / "platforms.py"
    listed.write_text(listed.read_text().replace('"discord")', '"discord", "pigeon")'))
    return folder


@pytest.fixture
def python(source, tmp_path):
    def run(code, *arguments, **variables):
        path = os.pathsep.join(map(str, (source, ROOT)))
        env = os.environ | {"PYTHONPATH": path, "DESKHAND_WEB": "off"} | variables
        command = [sys.executable, "-c", code, *arguments]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert "Traceback" not in result.stderr, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def deskhand(python):
    return lambda *words, **env: python("from bot.cli.main import main; main()", *words, **env)


def test_init_sets_it_up_and_doctor_checks_it(deskhand, tmp_path):
    (tmp_path / "deskhand.toml").write_text("[staff]\npigeon_flock = 'racers'\n")
    flags = ("init", "--docs", ".", "--platform", "pigeon", "--pigeon-password")
    assert "PIGEON_PASSWORD starts with coo-" in deskhand(*flags, "moo")
    wrong = deskhand(*flags, "coo-1", "--staff-channel", "?")
    assert "pigeon:loft-1" in wrong and "over the door" in wrong
    assert "PigeonPost\n  1. Buy a pigeon." in deskhand(
        *flags, "coo-1", "--staff-channel", "loft-7"
    )
    assert "pigeon:loft-7" in (tmp_path / "deskhand.toml").read_text()
    (tmp_path / ".env").write_text((tmp_path / ".env").read_text().replace("DESKHAND_DOCS", "#"))
    assert "Pigeon loft: racers in loft-7" in deskhand("doctor")


def test_serve_names_its_settings(deskhand):
    said = deskhand("serve", DOVE_KEY="coo-1")
    assert "Did you mean PIGEON_PASSWORD?" in said and "PIGEON_PASSWORD or PORT" in said


def test_its_secret_is_masked_in_the_log(deskhand):
    # The warning of a mistyped setting is the first line that is logged.
    said = deskhand("serve", PIGEON_PASSWORD="SESAME", DESKHAND_SESAME="1")
    assert "DESKHAND_[secret] is not a setting" in said


def test_its_ids_are_known_in_text(python):
    code = """
from bot.insights.names import Names
print(Names({"#loft-7": "#help"}, {}).spell("@ring-12 asked in #loft-7"))
"""
    assert python(code) == "@someone asked in #help\n"


def test_export_has_what_is_remembered_there(python, deskhand, tmp_path):
    python(REMEMBER)
    deskhand("export", "out", "--customer", "ring-12")
    [kept] = json.loads((tmp_path / "out/customer-ring-12.json").read_text())["remembered"]
    assert (kept["platform"], kept["text"]) == ("pigeon", "Pro")
