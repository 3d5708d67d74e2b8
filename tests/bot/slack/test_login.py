import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import bot.slack
from bot.desk.chat.platform import Misconfigured, Unreachable
from bot.desk.desk import MENU
from bot.settings.fields import SettingsError
from bot.slack.events import EVENTS
from bot.slack.login import ESSENTIAL_SCOPES
from bot.slack.manifest import creation_links, whole_manifest
from tests.fakes.slack.methods import HISTORY_SCOPES, SCOPES
from tests.fakes.slack.workspace import APP_TOKEN, BOT_TOKEN


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "SLACK_BOT_TOKEN.*xoxb-"),
        ({"SLACK_BOT_TOKEN": APP_TOKEN}, "SLACK_BOT_TOKEN.*xoxb-"),
        ({"SLACK_BOT_TOKEN": "xoxb-two\nlines"}, "SLACK_BOT_TOKEN.*copy it again"),
        ({"SLACK_BOT_TOKEN": "xoxb-two words"}, "SLACK_BOT_TOKEN.*xoxb-"),
        ({"SLACK_BOT_TOKEN": f"xoxe.{BOT_TOKEN}"}, "SLACK_BOT_TOKEN.*rotation"),
        ({"SLACK_APP_TOKEN": f"xoxe.{APP_TOKEN}"}, "SLACK_APP_TOKEN.*rotation"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "SLACK_APP_TOKEN.*connections:write"),
        ({"SLACK_APP_TOKEN": BOT_TOKEN}, "SLACK_APP_TOKEN.*xapp-"),
        ({"SLACK_APP_TOKEN": ""}, "SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET"),
        ({"DESKHAND_SLACK_API_URL": "no-scheme/api/"}, "DESKHAND_SLACK_API_URL"),
    ],
)
async def test_a_wrong_setting_is_named(build, changes, words):
    with pytest.raises((SettingsError, Misconfigured), match=words) as error:
        await build(**changes).log_in()
    assert not any(value and value in str(error.value) for value in changes.values())


async def test_only_a_scope_known_to_be_missing_and_essential_stops_it(build, slack, caplog):
    slack.space.scopes.remove("files:read")
    await build().log_in()
    assert "files:read" in caplog.text
    slack.space.scopes.remove("chat:write")
    with pytest.raises(Misconfigured, match=r"chat:write.*reinstall"):
        await build().log_in()
    slack.endpoints.reports_scopes = False
    await build().log_in()


async def test_an_outage_is_no_misconfiguration(build, slack):
    slack.set_outage(True)
    with pytest.raises(Unreachable):
        await build().log_in()
    assert [check.ok for check in await build().check("")] == [False]


async def test_checks_give_a_line_each(build, slack, channel):
    assert [check.ok for check in await build().check(channel)] == [True] * 5
    slack.space.scopes.remove("commands")
    checks = await build(SLACK_APP_TOKEN="xapp-wrong", staff_group="typo").check("#support")
    assert [check.ok for check in checks] == [True, False, False, False, False]
    remedies = ["commands", "SLACK_APP_TOKEN", "@typo", "channel's id"]
    assert all(words in check.detail for words, check in zip(remedies, checks[1:], strict=True))


def test_the_manifest_asks_for_just_the_scopes_that_the_code_uses():
    source = "".join(path.read_text() for path in Path(bot.slack.__file__).parent.glob("*.py"))
    methods = set(re.findall(r'"([a-z]+(?:\.[a-zA-Z]+)+)"', source))
    methods -= {"bot.slack", "manifest.json", "apps.connections.open"}
    assert methods == SCOPES.keys()
    needed = {*filter(None, SCOPES.values()), *HISTORY_SCOPES.values()}
    needed |= {"commands", "app_mentions:read", "channels:read", "groups:read", "im:read"}
    plain, agent = (whole_manifest(MENU, pane=pane) for pane in (False, True))
    assert set(agent["oauth_config"]["scopes"]["bot"]) == needed >= ESSENTIAL_SCOPES
    assert set(plain["oauth_config"]["scopes"]["bot"]) == needed - {"assistant:write"}


def test_the_manifest_has_the_events_commands_and_shortcuts():
    features, settings = whole_manifest(MENU)["features"], whole_manifest(MENU)["settings"]
    events = settings["event_subscriptions"]["bot_events"]
    assert {event.split(".")[0] for event in events} == set(EVENTS)
    assert {"message." + scope.split(":")[0] for scope in HISTORY_SCOPES.values()} <= set(events)
    commands = {command["command"]: command for command in features["slash_commands"]}
    assert commands.keys() == {"/reindex", "/deskhand"}
    assert commands["/deskhand"]["usage_hint"].split(" | ") == [
        each.name for each in MENU.of_kind("subcommand")
    ]
    assert {each["callback_id"]: each["name"] for each in features["shortcuts"]} == {
        each.name: each.label for each in MENU.of_kind("shortcut")
    }
    assert settings["interactivity"]["is_enabled"] and features["app_home"]["messages_tab_enabled"]


def test_the_creation_links_carry_the_manifests():
    queries = (parse_qs(urlsplit(link).query) for link in creation_links(MENU))
    plain, agent = (json.loads(query["manifest_json"][0]) for query in queries)
    assert plain == whole_manifest(MENU) and "agent_view" not in plain["features"]
    assert agent == whole_manifest(MENU, pane=True)
