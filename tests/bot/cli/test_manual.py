"""The manual and the examples, held to the code."""

import os
import re
import shutil
from pathlib import Path
from typing import get_args

from pydantic import SecretStr

from bot.app import App
from bot.cli.command_list import COMMANDS
from bot.settings.environment import Settings
from bot.settings.file import ConfigFile
from bot.settings.file_tables import Table
from tests.bot.cli.conftest import EXAMPLES, ROOT, write

SETTINGS, _, CONFIG = (ROOT / "docs/settings.md").read_text().partition("\n## deskhand.toml\n")
MANUAL = (ROOT / "docs/commands.md").read_text()


def rows(text):
    found = re.findall(r"(?m)^\| `([\w.]+)` \|(.*?)\|", text)
    return {name: default.strip("` ") for name, default in found}


def written(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    if value in (None, (), {}):
        return ""
    return (
        str(value).lower()
        if isinstance(value, bool)
        else str(value).replace(f"{Path.home()}/", "~/")
    )


def config_keys():
    for name, field in ConfigFile.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        table = next((kind for kind in kinds if kind in Table.__subclasses__()), None)
        name = {"channels": "channels.ID", "phrases": "phrases.NAME"}.get(name, name)
        if table:
            yield from ((f"{name}.{key}", inner) for key, inner in table.model_fields.items())
        else:
            yield name, field


def test_every_setting_is_listed_with_its_default():
    assert rows(SETTINGS) == {n.upper(): written(f) for n, f in Settings.model_fields.items()}


def test_every_key_of_the_settings_file_is_listed_with_its_default():
    assert rows(CONFIG) == {key: written(field) for key, field in config_keys()}


def test_the_examples_load_also_with_their_comments_taken_in():
    shutil.copy(ROOT / ".env.example", ".env")
    write(".env", re.sub(r"(?m)^#(?=[A-Z_]+=)", "", Path(".env").read_text()))
    os.environ.update(
        TICKET_WEBHOOK="http://127.0.0.1/", SHOP_DATABASE_URL="sqlite://", STATUS_TOKEN="t"
    )
    os.environ.update(BILLING_TOKEN="t", TRACKER_TOKEN="t")
    example = (EXAMPLES / "deskhand.toml").read_text()
    write("deskhand.toml", re.sub(r"(?m)^# (?=\[|\w+ = )", "", example))
    app = App.load()
    assert app.warnings == () and app.policy.tools.keys() == {"invoice_status", "status"}
    assert set(re.findall(r"(?m)^(\w+)=", Path(".env").read_text())) <= rows(SETTINGS).keys()
    write("deskhand.toml", re.search(r"(?s)```toml\n(.*?)```", CONFIG)[1])
    assert App.load().policy.scope().hidden == ("internal",)


def test_every_command_and_option_is_in_the_manual(deskhand):
    offered = set()
    for name in COMMANDS:
        assert f"`{name}" in MANUAL
        options = set(re.findall(r"(?m)^  (--[\w-]+)", deskhand(name, "--help").out))
        assert "--docs" in options and ("--json" in options) == (name not in ("serve", "chat"))
        offered |= options
    assert offered == set(re.findall(r"--[a-z][\w-]+", MANUAL))
