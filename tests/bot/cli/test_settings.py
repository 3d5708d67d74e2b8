import os
from pathlib import Path

import pytest

from bot.app import App
from bot.cli.env_file import update_env_file
from bot.settings.environment import Settings, read_env_file
from bot.settings.fields import SettingsError
from knowledge.config import SourceConfig
from tests.bot.cli.conftest import mode, write


def load(**environment):
    os.environ.update(environment)
    return App.load()


def test_the_environment_wins_over_an_env_file_as_windows_saves_it():
    Path(".env").write_bytes(
        b"\xef\xbb\xbfDESKHAND_COMPANY='A & B'\r\n\r\nexport DESKHAND_TONE = dry #\r\nPORT=1\r\n"
    )
    settings = load(PORT=" 8080\n", DESKHAND_TONE="", DESKHAND_WEB="OFF").settings
    assert (settings.deskhand_company, settings.deskhand_tone) == ("A & B", "dry")
    assert (settings.port, settings.deskhand_web) == (8080, "off")


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize(
    "path", [r"C:\new\the docs", r"\\nas\team\bob", "D:\\files\\", r"docs\v2", r"C:\Año"]
)
def test_a_windows_path_in_the_env_file_is_read_as_written(path, quote):
    names = [name for name, field in Settings.model_fields.items() if "Path" in str(field)]
    lines = [f"{name.upper()}={quote}{path}{quote} # ours\r\n" for name in names]
    write(".env", "".join(lines) + 'DESKHAND_TONE="dry\\nand brief"')
    found = read_env_file()
    assert found.pop("DESKHAND_TONE") == "dry\nand brief"
    assert len(found) >= 4 and set(found.values()) == {path}


@pytest.mark.parametrize("path", [r"C:\new\Bob's docs", r"\\nas\team", "D:\\", "/srv/James' #1"])
def test_a_path_that_init_wrote_is_read_back(path):
    update_env_file({"DESKHAND_DOCS": path})
    assert read_env_file() == {"DESKHAND_DOCS": path}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"PORT=1\n\nDESKHAND_DOCS: docs\n", ".env, line 3"),
        (b'OPENAI_API_KEY="sk-secret\n', ".env, line 1"),
        (b"# a key\nsk-secret\n", ".env, line 2"),
        ("PORT=1".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_broken_env_file_is_named(deskhand, content, said):
    Path(".env").write_bytes(content)
    error = deskhand("index", "--json", status=2).json["error"]
    assert said in error and "sk-secret" not in error


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("DESKHAND_WEB", "duckduckg", "Did you mean duckduckgo?"),
        ("DESKHAND_WEB", "searxng", "DESKHAND_SEARXNG_URL"),
        ("DESKHAND_WEB", "serper", "SERPER_API_KEY"),
        ("DESKHAND_SYNC_SECONDS", "1m", "must be a valid number"),
        ("DESKHAND_SYNC_SECONDS", "0", "greater than 0"),
        ("DESKHAND_POLISH", "maybe", "true or false"),
        ("DESKHAND_DAILY_SPEND", "5", "DESKHAND_INPUT_PRICE"),
        ("DESKHAND_DISCORD_GUILDS", "My Server", "Copy Server ID"),
        ("DESKHAND_EMBEDDINGS_URL", "http://127.0.0.1/v1", "DESKHAND_EMBEDDER"),
        ("DESKHAND_EMBEDDER", "./models/gone", "no folder"),
        ("DESKHAND_RERANKER", "~nobody-here/gone", "no folder"),
        ("OPENAI_BASE_URL", "localhost:11434", "whole URL"),
        ("OPENAI_API_KEY", "“secret”", "curly quote"),
        ("QDRANT_URL", "http://127.0.0.1:port", "whole URL"),
        ("DATABASE_URL", "mysql://me:secret@127.0.0.1/db", "postgresql://"),
        ("DATABASE_URL", "postgres://me:secret@127.0.0.1:port/db", "postgresql://"),
    ],
)
def test_a_wrong_value_is_named_and_not_repeated(deskhand, docs, name, value, said):
    os.environ[name] = value
    error = deskhand("ask", "hello", status=2).err
    assert name in error and said in error and "secret" not in error


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("DESKHAND_DOC", "DESKHAND_DOCS"),
        ("DESKHAND_SYNC_SECS", "DESKHAND_SYNC_SECONDS"),
        ("DESKHAND_PORT", "PORT"),
        ("DESKAND_DOCS", "DESKHAND_DOCS"),
        ("SLACK_BOT_TOKN", "SLACK_BOT_TOKEN"),
        ("DISCORD_BOT_TOKEN", "DISCORD_TOKEN"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(name, meant):
    write(".env", f"{name}=1")
    assert load().warnings == (f"{name} is not a setting, and is ignored. Did you mean {meant}?",)


def test_other_variables_get_no_warning():
    write("deskhand.toml", '[handoff]\ncontact = "${DESKHAND_CONTACT}"')
    assert load(DESKHAND_CONTACT="x", DESKHAND_TEST_X="1", PORTS="1", SLACK_URL="x").warnings == ()


@pytest.mark.parametrize(
    ("environment", "vision"),
    [
        ({"OPENAI_API_KEY": "k"}, True),
        ({"OPENAI_BASE_URL": "http://127.0.0.1/v1"}, False),
        ({"OPENAI_BASE_URL": "http://127.0.0.1/v1", "DESKHAND_VISION": "yes"}, True),
    ],
)
def test_vision_is_assumed_only_of_openai(environment, vision):
    assert load().agent_config.model is None
    assert load(**environment).agent_config.model.vision is vision


@pytest.mark.parametrize(
    "lasting", [{"DESKHAND_DATA": "/data"}, {"DATABASE_URL": "postgres://d/b"}]
)
def test_a_procfile_host_needs_a_place_that_lasts(lasting):
    load().check_data_lasts()
    with pytest.raises(SettingsError, match=r"DATABASE_URL.*DESKHAND_DATA"):
        load(DYNO="web.1").check_data_lasts()
    load(**lasting).check_data_lasts()


def test_tracing_stays_off():
    load(LANGSMITH_TRACING="true", LANGCHAIN_TRACING_V2="true")
    assert os.environ["LANGSMITH_TRACING"] == os.environ["LANGCHAIN_TRACING_V2"] == "false"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_the_database_url_is_made_plain(scheme):
    assert load(DATABASE_URL=f"{scheme}://a:b@db:5432/c").database == "postgresql://a:b@db:5432/c"


def test_the_docs_option_wins_over_git_and_git_over_the_folder():
    app = load(DESKHAND_DOCS="~/a", DESKHAND_DOCS_GIT="/repo")
    assert app.knowledge_config.docs == SourceConfig(
        "git", "/repo", options={"branch": "", "folder": ""}
    )
    assert app.settings.deskhand_docs == Path.home() / "a"
    assert "DESKHAND_DOCS is ignored" in app.warnings[0]
    assert App.load(Path("b")).knowledge_config.docs == Path("b")


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        (["SLACK_BOT_TOKEN"], "SLACK_APP_TOKEN"),
        (["SLACK_APP_TOKEN"], "SLACK_BOT_TOKEN"),
        (["SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET"], "PORT"),
        (["DESKHAND_DISCORD_GUILDS"], "DISCORD_TOKEN"),
    ],
)
def test_a_half_configured_platform_names_what_is_missing(given, missing):
    assert load().platforms() == []
    with pytest.raises(SettingsError, match=missing):
        load(**dict.fromkeys(given, "1")).platforms()


@pytest.mark.parametrize("made_by_hand", [False, True])
def test_the_data_is_for_its_owner_only(made_by_hand):
    if made_by_hand:
        Path(".deskhand").mkdir(mode=0o755)
    with load().open_records():
        assert mode(".deskhand") == 0o700
        assert {mode(file) for file in Path(".deskhand").iterdir()} == {0o600}


def test_a_shared_folder_keeps_its_mode():
    write("shared/theirs.txt", "")
    Path("shared").chmod(0o755)
    assert mode(load(DESKHAND_DATA="shared").data_folder()) == 0o755
