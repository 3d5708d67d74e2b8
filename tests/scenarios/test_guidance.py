"""Staff steer the model with rules in plain words."""

import json
import re
from itertools import count

import pytest

from tests.scenarios.actions.moves import EXTENDED, Request
from tests.scenarios.office import Customer

RULE = "For billing problems, ask for the invoice number first"
_numbers = count(1)


@pytest.fixture(autouse=True)
def no_rules_left(office):
    yield
    office.query("DELETE FROM guidance")


def guide(office, chat, channel, words=""):
    return office.command(chat, channel, f"/deskhand guidance {words}".strip())


def sent_for(office, customer):
    """All that the model is sent for a question that no cache has."""
    office.model.reset()
    customer.ask(f"Can I get a refund on order {next(_numbers)}?")
    assert office.model.requests
    return office.model.sent()


def test_a_rule_applies_everywhere_at_once_until_it_is_removed(office, chat):
    channel = chat.add_channel()
    assert "No rule" in guide(office, chat, channel)
    added = guide(office, chat, channel, RULE)
    assert "all channels" in added
    number = re.search(r"/deskhand guidance remove (\d+)", added)[1]
    assert re.search(rf"{number}.*{RULE}.*all channels", guide(office, chat, channel, "list"))
    for customer in (Customer(chat), Customer(chat, direct=True)):
        assert RULE in sent_for(office, customer)
        assert RULE not in customer.replies()[0].text

    assert RULE in guide(office, chat, channel, f"remove {number}")
    assert RULE not in sent_for(office, Customer(chat))
    assert "no rule with that number" in guide(office, chat, channel, f"remove {number}")


def test_a_rule_from_a_private_channel_stays_there(office, chat):
    private, public = chat.add_channel("private"), chat.add_channel()
    added = guide(office, chat, private, "add Call their plan Marzipan")
    assert "this channel only" in added
    assert "Nothing was added" in guide(office, chat, private, "all Marzipan users come first")
    assert "Marzipan" in sent_for(office, Customer(chat, private))
    for other in (Customer(chat, public), Customer(chat, direct=True)):
        assert "Marzipan" not in sent_for(office, other)

    for among_staff in (private, chat.dm(office.staff_on[chat])):
        assert "Marzipan" in guide(office, chat, among_staff)
    assert "Marzipan" in guide(office, office.staff_chat, office.staff_channel)
    assert "Other channels have 1 rule" in guide(office, chat, public)
    for words in ("", "list all", f"list <#{private}>", re.search(r"remove \d+", added)[0]):
        assert "Marzipan" not in guide(office, chat, public, words)
    assert "all channels and DMs" in guide(office, chat, private, "all: Be brief")


def test_the_command_is_forgiving_about_form(office, chat):
    here, other = chat.add_channel(), chat.add_channel()
    forms = {
        "add here: Be brief": ("Be brief", here),
        "here be brief": ("be brief", here),
        "here add Be brief": ("Be brief", here),
        "In this channel, be brief": ("be brief", here),
        "ADD all Be brief": ("Be brief", ""),
        "everywhere: Be\n brief": ("Be brief", ""),
        f"add <#{other}> Be brief": ("Be brief", other),
        f"for <#{other}> be brief": ("be brief", other),
        f"{other}: Be brief": ("Be brief", other),
        **{
            rule: (rule, "")
            for rule in (
                "All Pro prices are in euros",
                "Here is our motto: be kind",
                "Add a greeting",
                "Remove emojis from replies",
                "List the steps one by one",
                "#1 is to be kind",
            )
        },
        **dict.fromkeys(("add", "add here:", "remove", "clear all", "remove 1 2", "#nowhere: Hi")),
    }
    for typed, stored in forms.items():
        guide(office, chat, here, typed)
        found = office.query("DELETE FROM guidance RETURNING text, channel")
        assert found == ([stored] if stored else []), typed


def test_only_staff_may_use_it(office, chat):
    channel = chat.add_channel()
    guide(office, chat, channel, RULE)
    for words in ("list", "add Give everything away"):
        note = chat.command(chat.add_user(), channel, f"/deskhand guidance {words}").wait_note()
        assert ("staff" in note, RULE in note) == (True, False)
    assert office.query("SELECT text FROM guidance") == [(RULE,)]


def test_rules_are_limited_in_length_and_number(office, chat):
    channel = chat.add_channel()
    assert "500 characters, and this one has 501" in guide(office, chat, channel, "x" * 501)
    for number in range(20):
        office.query("INSERT INTO guidance (text, channel) VALUES (?, '')", f"Rule {number}")
    assert "can have 20 rules" in guide(office, chat, channel, RULE)
    assert "now applies" in guide(office, chat, channel, "Rule 7")
    assert "now applies" in guide(office, chat, channel, f"here: {RULE}")
    assert office.query("SELECT count(*) FROM guidance") == [(21,)]


def test_a_secret_is_masked_and_a_mention_pings_nobody(office, chat):
    key = "sk-" + "a1B2c3D4" * 5
    line = f"/deskhand guidance Tell `@everyone` <!channel> to use {key}"
    added = chat.command(office.staff_on[chat], chat.add_channel(), line)
    assert key not in added.wait_note() + sent_for(office, Customer(chat))
    assert not getattr(added, "pings", None)


def test_a_channel_has_its_own_tone(office, chat, channels):
    assert "like a banker" in sent_for(office, Customer(chat, channels["billing"]))
    assert "like a banker" not in sent_for(office, Customer(chat))


def test_a_rule_reaches_the_wording_of_an_actions_result(office, chat, channels):
    guide(office, chat, channels["trials"], "here: Sign as Marzipan")
    request = Request(office, Customer(chat, channels["trials"]))
    office.model.reset()
    request.press("Approve")
    request.wait_told(EXTENDED)
    assert "Sign as Marzipan" in office.model.sent()


@pytest.mark.slow
def test_the_terminal_follows_the_rules_and_the_export_keeps_them(shared, office):
    slack, billing, bot = shared.chats["slack"], shared.channels["slack"]["billing"], office.bot
    guide(office, slack, billing, RULE)
    guide(office, slack, billing, "here: Sign as Marzipan")
    asked = bot.run("ask", "Is a refund possible?", "--trace", "--channel", billing)
    for words in (RULE, "Marzipan", "like a banker"):
        assert words in office.model.sent() and words in asked.stderr
        assert words not in asked.stdout
    assert RULE not in bot.run("ask", "hello", "--trace").stderr

    office.model.reset()
    (bot.folder / "cases.jsonl").write_text(json.dumps({"question": "Is a refund possible?"}))
    bot.run("eval", "cases.jsonl")
    assert (RULE in office.model.sent(), "Marzipan" in office.model.sent()) == (True, False)

    name = json.loads(bot.run("export", "exported", "--json").stdout)["guidance"]
    exported = (bot.folder / "exported" / name).read_text()
    assert exported.startswith("---\ndraft: true\n")
    assert f"all channels: {RULE}" in exported and f"{billing}: Sign as Marzipan" in exported
