import os
from pathlib import Path

import pytest

from agent.config import McpServer, SqlLookup
from bot.app import App
from bot.desk.chat.messages import Place
from bot.desk.policy import ChannelRule
from bot.settings.fields import SettingsError
from tests.bot.cli.conftest import write

LOOKUP = (
    '[[lookups]]\nname = "orders"\ndescription = "d"\ndatabase = "sqlite://"\nquery = "q :me"\n'
)
ACME = "[[accounts]]\nname = 'Acme'\nchannels = ['C1']\npath = 'a'\n"
TRACKER = "[tracker]\nkind = 'github'\nlocation = 'https://github.com/o/r'\ntoken = 't'\n"


def load(text):
    write("deskhand.toml", text)
    return App.load()


def test_every_table_reaches_its_room():
    write(".env", "TOKEN=abc")
    app = load(
        '\ufeffdm_mode = "Draft"\n'
        '[channels.42]\nmode = "auto"\npaths = ["./a/"]\nweb = false\n'
        "[staff]\nchannel = 7\ndiscord_role = 8\nping = true\n"
        '[handoff]\ncontact = "$${TOKEN}"\ntopics = ["refund"]\nreminder_minutes = 5\n'
        f'{LOOKUP}asker_parameter = "me"\n'
        '[[mcp_servers]]\nname = "m"\nallow = ["t"]\nurl = "http://127.0.0.1/mcp"\n'
        'headers = { Key = "Bearer ${TOKEN}" }\nchannels = [42, "C1"]\n'
        '[phrases.helpful]\nen = "Great"\n'
    )
    policy = app.policy
    assert (policy.dm_mode, policy.channels) == (
        "draft",
        {"42": ChannelRule("auto", ("a",), False)},
    )
    assert (policy.staff_channel, policy.ping_staff) == (Place("discord", "7"), True)
    assert (policy.contact, policy.handoff_topics) == ("${TOKEN}", ("refund",))
    assert (policy.scope().tools, policy.scope("42").tools) == ({"orders"}, {"orders", "m"})
    assert app.agent_config.lookups == (SqlLookup("orders", "d", "sqlite://", "q :me", {}, "me"),)
    assert app.agent_config.mcp_servers == (
        McpServer("m", ("t",), url="http://127.0.0.1/mcp", headers={"Key": "Bearer abc"}),
    )
    assert app.phrases.say("helpful", "en") == "Great"


@pytest.mark.parametrize("path", ["a/b", "./a/b/", "a\\b\\", "a/b/**", " a//b ", ".\\a\\b\\**"])
def test_paths_are_normalised(path):
    assert load(f"[[private]]\npath = '{path}'").policy.scope().hidden == ("a/b",)


def test_an_accounts_pages_are_its_own_in_any_spelling():
    policy = load("[[private]]\npath = 'A'\nchannels = ['C2']\n" + ACME).policy
    theirs, granted, public = (policy.scope(channel) for channel in ("C1", "C2", "C3"))
    assert (theirs.account, theirs.own, theirs.granted, theirs.hidden) == (
        "Acme",
        ("A",),
        ("A",),
        (),
    )
    assert (granted.account, granted.granted, public.hidden) == ("", ("A",), ("A",))
    assert policy.for_account(public, "Acme").hidden == ()


def test_entries_for_one_path_are_merged():
    app = load("private = [{path='a', channels=['C1']}, {path='A/', channels=['C2']}]")
    assert app.policy.private == {"a": ("C1", "C2")}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[privat]]\npath = 'a'", "privat is not a key. Did you mean private?"),
        ("[[Private]]\npath = 'a'", "Did you mean private?"),
        ("[private]\npath = 'a'", "must be written [[private]]"),
        ("[[private]]\npaths = ['a']", "private[1].paths is not a key. Did you mean path?"),
        ("private = ['a']", "private[1] must be a table"),
        ("[staff]\nprivate = []", "belongs at the top"),
        ("[[private]]\npath = 'a/*.md'", "can't be a pattern"),
        ("[[private]]\npath = '/srv/docs/a'", "relative to it"),
        ("[[private]]\npath = '../a'", "inside the docs folder"),
        ("[[private]]\npath = ''", "inside the docs folder"),
        ('[[private]]\npath = "a\\team"', "write / between folders"),
        ("[[private]]\npath = 'a'\nchannels = ['#staff']", "Copy Channel ID"),
        ("[[private]]\npath = 'a'\nchannels = ['']", "must be a channel's id"),
        ("[[private]]\npath = 'a'\nchannels = 'C1'", "must be a list"),
        ("[channels.general]", "channels.general must be a channel's id"),
        ("[channels.#general]", "Name a channel by its id"),
        ("[channels.C1]\nmode = 'automatic'", "Did you mean auto?"),
        ("[channels.C1]\ncolour = 1", "Choose from mode, paths, web"),
        ("[channels.C1]\nmode = 'draft'", "needs staff.channel"),
        ("default_mode = mention", "line 1"),
        ("[handoff]\nwebhook = '${NOT_SET}'", "handoff.webhook reads ${NOT_SET}"),
        ("[handoff]\nwebhook = 'example.com'", "whole URL"),
        ((LOOKUP + "public = true\n") * 2, "are named orders"),
        (LOOKUP + "asker_parameter = 'you'", "no :you in its query"),
        (LOOKUP + "asker_parameter = 'me'\nparameters = {me = 'x'}", "keep one"),
        ("[[mcp_servers]]\nname = 'm'\nallow = []", "either a command or a url"),
        ("[phrases.helpfull]\nen = 'x'", "there is no phrase 'helpfull'"),
        ("[[accounts]]\nname = 'Acme'", "needs channels"),
        ("[[accounts]]\nname = '[a](b)'\nchannels = ['C1']", "plain name"),
        (ACME + ACME.replace("Acme", "Globex"), "with Acme: give each its own path. (line 8)"),
        (ACME + ACME.replace("C1", "C2").replace("'a'", "'b'"), "give each its own name"),
        ("staff.channel = 'C1'\n" + ACME, "shares C1 with staff"),
        (ACME + "\n# Soon\nreply_minutes = 'soon'\n[staff]", "(line 7)"),
        ("[handoff]\ntopics = [\n'a',\n]\ncontct = 'x'", "Did you mean contact? (line 5)"),
        (ACME + "owner = '@someone'", "must be a user's id"),
        (LOOKUP + "account_parameter = 'firm'", "no :firm in its query"),
        (TRACKER, "a tracker needs staff.channel. (line 1)"),
        (TRACKER.replace("/o/r", ""), "tracker has a location that"),
    ],
)
def test_a_mistake_stops_the_command_and_is_named(deskhand, text, said):
    write("deskhand.toml", text)
    error = deskhand("search", "salaries", "--docs", ".", "--json", status=2).json["error"]
    assert "deskhand.toml" in error and said in error


def source(kind, location, more=""):
    return f'[[sources]]\nname = "s"\nkind = "{kind}"\nlocation = "{location}"\n{more}\n'


MCP = '[[mcp_servers]]\nname = "m"\nallow = ["t"]\n'


@pytest.mark.parametrize(
    "entry",
    [
        LOOKUP,
        source("website", "https://example.com/", 'header = "Cookie: s3cret"'),
        source("website", "https://example.com/?key=s3cret"),
        source("zendesk", "https://example.com", 'email = "a@example.com"\ntoken = "s3cret"'),
        source("zendesk", "https://example.com", 'client_id = "a"\nclient_secret = "s3cret"'),
        source("git", "https://s3cret@example.com/docs.git"),
        source("git", "git@example.com:acme/docs.git"),
        source("git", "ssh://example.com/docs.git"),
        MCP + 'url = "https://example.com/mcp"\nheaders = { Key = "s3cret" }\n',
        MCP + 'url = "https://example.com/mcp?key=s3cret"\n',
    ],
)
def test_what_a_visitor_could_not_read_has_no_default_audience(entry):
    for said in ("", "public = false", "public = true\nchannels = ['C1']"):
        with pytest.raises(SettingsError, match=r"channels.* public = true") as refusal:
            load(entry + said)
        assert "s3cret" not in str(refusal.value)
    app = load(entry + "public = true")
    assert not app.policy.scope().hidden and app.policy.scope().tools == app.policy.tools.keys()
    assert len(app.agent_config.lookups + app.agent_config.mcp_servers) == len(app.policy.tools)
    scope = load(entry + "channels = ['C1']").policy.scope()
    assert not scope.tools and scope.hidden == ("s",) * ("sources" in entry)


@pytest.mark.parametrize(
    "entry",
    [
        LOOKUP + "asker_parameter = 'me'\n",
        source("website", "https://example.com/@acme/"),
        source("zendesk", "https://example.com"),
        source("git", "https://example.com:8443/docs.git"),
        source("git", "C:/repositories/docs"),
        source("folder", "more"),
    ],
)
def test_the_rest_is_for_everyone_unless_it_is_called_not_public(entry):
    assert not load(entry).policy.scope().hidden
    with pytest.raises(SettingsError, match="is not public"):
        load(entry + "public = false")


def test_a_rule_that_matches_nothing_stops_every_command_until_it_may_be_empty(deskhand, docs):
    deskhand("index")
    write("deskhand.toml", '[[private]]\npath = "biling"\n')
    for command in (["search", "Prices of the plans"], ["ask", "Refunds?"], ["index"]):
        assert "biling matches no file" in deskhand(*command, status=2).err
    app = App.load()
    with app.open_records() as records, app.open_knowledge(records):
        assert "biling matches no file" in deskhand("search", "Prices", status=2).err
    write("deskhand.toml", '[[private]]\npath = "biling"\nmay_be_empty = true')
    assert deskhand("index", "--json").json["warnings"] == []
    assert "biling" not in deskhand("doctor").out


def test_a_named_file_must_exist(deskhand):
    os.environ["DESKHAND_CONFIG"] = "gone.toml"
    assert "gone.toml" in deskhand("index", status=2).err


@pytest.mark.parametrize(
    "stray", ["docs/deskhand.toml", "deskhand.toml.txt", "deskhand.yaml", ".deskhand.toml"]
)
def test_a_misplaced_file_stops_it(deskhand, docs, stray):
    write(stray, '[[private]]\npath = "billing"')
    assert f"{stray} looks like the settings" in deskhand("ask", "Refunds?", status=2).err


@pytest.mark.slow
def test_a_lost_file_stops_it_until_an_empty_one_publishes_the_pages(deskhand, docs):
    write("deskhand.toml", '[[private]]\npath = "billing"\nchannels = ["C1"]')
    assert "billing/" not in deskhand("search", "Prices of the plans").out
    Path("deskhand.toml").unlink()
    for command in (["search", "Prices of the plans"], ["ask", "Refunds?"], ["index"]):
        assert "last used with private rules" in deskhand(*command, status=2).err
    write("deskhand.toml", "")
    assert "billing/" in deskhand("search", "Prices of the plans").out
    Path("deskhand.toml").unlink()
    assert "billing/" in deskhand("search", "Prices of the plans").out


@pytest.mark.slow
def test_a_lost_file_with_a_private_source_stops_it(deskhand, docs):
    Path("staff").mkdir()
    write("staff/margins.md", "# Margins\n\nResellers get a margin of 40%.")
    write(
        "deskhand.toml",
        '[[sources]]\nname = "staff"\nkind = "folder"\nlocation = "staff"\nchannels = ["C1"]',
    )
    assert "margins" not in deskhand("search", "Reseller margin").out
    Path("deskhand.toml").unlink()
    assert "last used with private rules" in deskhand("search", "Reseller margin", status=2).err


def test_a_channel_may_name_its_platform():
    write(
        "deskhand.toml",
        '[staff]\nchannel = "slack:C1"\n[channels."discord:42"]\nmode = "auto"\n'
        '[[private]]\npath = "a"\nchannels = ["Slack:C2", "discord:42"]\n',
    )
    policy = App.load().policy
    assert policy.staff_channel == Place("slack", "C1")
    assert policy.channels == {"42": ChannelRule("auto")}
    assert policy.private == {"a": ("C2", "42")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[staff]\nchannel = "discord:C1"', "must be a channel's id"),
        ("[channels.slack:C1]", "in quotes"),
        ('[channels.C1]\n[channels."slack:C1"]', "one channel twice"),
    ],
)
def test_a_wrongly_named_channel_is_explained(text, cause):
    write("deskhand.toml", text)
    with pytest.raises(SettingsError, match=cause):
        App.load()


STAFF = '[staff]\nchannel = "C1"\n'
ACTION = '[[actions]]\nname = "resend"\ndescription = "d"\n'
URL = 'url = "http://127.0.0.1/"\n'
SERVER = '[[mcp_servers]]\nname = "m"\nallow = []\ncommand = ["m"]\nchannels = ["C2"]\n'


def test_an_action_has_its_servers_channels_and_its_secrets_are_known():
    write(".env", "TOKEN=marigold")
    policy = load(
        f'{STAFF}{ACTION}{URL}headers = {{ Key = "Bearer ${{TOKEN}}" }}\n'
        f'[[actions]]\nname = "tool"\ndescription = "d"\nserver = "m"\n{SERVER}'
    ).policy
    assert (policy.actions_in("C3"), policy.actions_in("C2")) == ({"resend"}, {"resend", "tool"})
    assert policy.secrets == ("marigold",) and "marigold" not in repr(policy)
    assert policy.scope().tools == set(), "the terminal can post no card"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ACTION + URL, "need staff.channel"),
        (STAFF + ACTION, "needs either a url"),
        (STAFF + ACTION + 'server = "m"', "names no"),
        (STAFF + (ACTION + URL) * 2, "rename one"),
        (STAFF + ACTION + URL + 'headers = { Idempotency-Key = "1" }', "can't set"),
        (STAFF + ACTION + URL + "expire_minutes = 0", "expire_minutes"),
    ],
)
def test_an_action_that_cannot_work_is_refused(text, cause):
    with pytest.raises(SettingsError, match=cause):
        load(text)
