"""`deskhand.toml` is edited while the desk serves."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer, Office, staff_section

pytestmark = pytest.mark.slow

SECRET = "# Reseller discount\n\nResellers get a discount of 37% with the code MARIGOLD.\n"
DISCOUNT = "What discount do resellers get?"
TERMS = "# Terms\n\n## Refunds\n\nYou can get a full refund within 91 days of a charge.\n"
PRIVATE = '[[private]]\npath = "internal"\n'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with FakeSlack() as chat, FakeOpenAI() as model:
        staff = chat.add_channel()
        config = staff_section(staff, [chat]) + PRIVATE
        folder = tmp_path_factory.mktemp("edits")
        bot = Deskhand(folder, chat, model, config=config, DESKHAND_SYNC_SECONDS=3600, PIN="c0ffee")
        bot.write_page("internal/discount.md", SECRET)
        with bot:
            office = Office(bot, chat, staff)
            office.model, office.config, office.file = model, config, folder / "deskhand.toml"
            yield office


@pytest.fixture
def desk(served):
    served.model.reset()
    yield served
    served.file.write_text(served.config)
    assert "MARIGOLD" not in Customer(served.staff_chat).ask(DISCOUNT).text
    wait_until(
        lambda: (
            not served.query("SELECT 1 FROM marks WHERE name = 'alert:settings' AND value != ''")
        ),
        "the all-clear",
    )


def account(channel, path):
    return f'[[accounts]]\nname = "Acme"\nchannels = ["{channel}"]\npath = "{path}"\n'


def test_a_new_customer_is_one_entry(desk):
    acme = Customer(desk.staff_chat)
    desk.bot.write_page("acme/terms.md", TERMS)
    desk.file.write_text(desk.config + account(acme.channel, "acme"))
    acme.ask(REFUND)
    assert "from Acme" in desk.model.sent() and "91 days" in desk.model.sent()
    desk.model.reset()
    assert REFUND_ANSWER in Customer(desk.staff_chat).ask(REFUND).text
    assert "91 days" not in desk.model.sent()
    (desk.bot.docs / "acme/terms.md").unlink()


def test_the_pages_of_an_account_that_is_removed_stay_hidden_until_released(desk):
    desk.bot.write_page("former/terms.md", TERMS.replace("91", "83"))
    desk.file.write_text(desk.config + account(desk.staff_chat.add_channel(), "former"))
    Customer(desk.staff_chat).ask("hello")
    desk.file.write_text(desk.config)
    desk.wait_card("No account has `former`")
    desk.bot.restart()
    Customer(desk.staff_chat).ask("Is there a refund after 70 days?")
    assert "83 days" not in desk.model.sent()
    desk.file.write_text('released = ["former"]\n' + desk.config)
    Customer(desk.staff_chat).ask("Is there a refund after 80 days?")
    assert "83 days" in desk.model.sent()
    (desk.bot.docs / "former/terms.md").unlink()


def test_a_renamed_account_keeps_what_was_its_own_and_the_next_one_gets_none(desk):
    chat, channel = desk.staff_chat, desk.staff_chat.add_channel()
    entry = account(channel, "renamed") + "may_be_empty = true\n"
    desk.file.write_text(desk.config + entry)
    desk.command(chat, channel, "/deskhand guidance Their password hint is OTTER.")
    Customer(chat, channel).ask(REFUND)
    for name, path, is_kept in (("Acme Corp", "renamed", True), ("Globex", "other", False)):
        desk.model.reset()
        desk.file.write_text(desk.config + entry.replace("Acme", name).replace("renamed", path))
        Customer(chat, channel).ask(f"How do we at {name} install it?")
        assert ("OTTER" in desk.model.sent()) == is_kept
    accounts = desk.query("SELECT account FROM turns WHERE channel = ? ORDER BY sent_at", channel)
    assert accounts == [("Acme Corp",), ("Acme Corp",), ("Globex",)]
    desk.wait_card("passed from Acme Corp to Globex")


def test_an_entry_may_come_before_its_pages(desk):
    acme = Customer(desk.staff_chat)
    desk.file.write_text(desk.config + account(acme.channel, "later"))
    desk.wait_card("later matches no file", "line 10")
    desk.bot.write_page("later/terms.md", TERMS)
    desk.reindex(desk.staff_chat)
    Customer(desk.staff_chat).ask("Is there a refund after 60 days?")
    assert "91 days" not in desk.model.sent()
    desk.wait_card("good again")
    acme.ask(REFUND)
    assert "91 days" in desk.model.sent()
    (desk.bot.docs / "later/terms.md").unlink()


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (lambda good: good.replace('"internal"', '"internal'), "line 6"),
        (lambda good: good.replace("path =", "pth ="), "Did you mean path? (line 6)"),
        (lambda good: good.replace('"internal"', '"internl"'), "internl matches no file"),
        (lambda good: good + 'channels = ["${PIN}"]\n', "${PIN}"),
        (lambda good: "", "is empty"),
        (lambda good: None, "Can't read"),
    ],
)
def test_a_broken_edit_keeps_the_last_good_settings(desk, edit, told):
    if (text := edit(desk.config)) is None:
        desk.file.unlink()
    else:
        desk.file.write_text(text)
    assert REFUND_ANSWER in Customer(desk.staff_chat).ask(REFUND).text
    Customer(desk.staff_chat).ask(DISCOUNT)
    assert "MARIGOLD" not in desk.model.sent()
    assert "c0ffee" not in desk.wait_card("last good", told).text + desk.bot.log()


def test_what_is_hidden_while_the_model_writes_is_not_sent(desk):
    reseller = Customer(desk.staff_chat)
    desk.file.write_text(desk.config + f'channels = ["{reseller.channel}"]\n')
    assert "MARIGOLD" in reseller.ask(DISCOUNT).text

    def hide(_):
        desk.file.write_text(desk.config)
        return "ANSWER: Resellers get a discount of 37% with the code MARIGOLD."

    desk.model.script(hide)
    reseller.thread = ""
    assert "MARIGOLD" not in reseller.ask("Which code do resellers use for their discount?").text


CHANGES = {
    "its account leaves": lambda good, channel: (
        good + account(channel, "theirs"),
        good + account("C0ELSEWHERE", "theirs"),
    ),
    "its account is removed": lambda good, channel: (good + account(channel, "theirs"), good),
    "a rule drops it": lambda good, channel: (good + f'channels = ["{channel}"]\n', good),
    "a page turns private": lambda good, channel: (good.removesuffix(PRIVATE), good),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_waits_for_staff_is_not_sent_once_its_channel_may_not_see_it(desk, change):
    chat, channel = desk.staff_chat, desk.staff_chat.add_channel()
    before, after = CHANGES[change](desk.config, channel)
    desk.bot.write_page("theirs/discount.md", SECRET * ("account" in change))
    desk.file.write_text(before)
    desk.model.summary = lambda body: (
        f"SUMMARY: A reseller.\nSUGGESTED: {'MARIGOLD' if 'MARIGOLD' in str(body) else 'Hello'}."
    )
    waiting, asker = Customer(chat, channel), Customer(chat, channel)
    desk.model.always = "NOT_FOUND"
    assert "MARIGOLD" not in waiting.ask(f"{DISCOUNT} I want to talk to a person.").text
    desk.model.always = None
    card = desk.wait_card("Suggested reply", waiting.id, "MARIGOLD")
    desk.command(chat, channel, "/deskhand mode draft")
    asker.say(DISCOUNT, mention=True)
    draft = desk.wait_card("Draft", asker.id, "MARIGOLD")

    desk.file.write_text(after)

    assert "dealt with" in desk.press(draft, "Send").wait_note()
    assert asker.replies() == [] and desk.wait_card("Hand-off", asker.id)
    wait_until(lambda: "Hello" in card.text and "MARIGOLD" not in card.text, "a new suggestion")
    (desk.bot.docs / "theirs/discount.md").unlink()


@pytest.mark.parametrize("audience", ["public = true", 'channels = ["{}"]'])
def test_a_draft_is_not_sent_once_its_channel_loses_the_lookup(desk, tmp_path, audience):
    chat, asker = desk.staff_chat, Customer(desk.staff_chat)
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as shop, shop:
        shop.execute("CREATE TABLE crates AS SELECT 8123 AS crates")
    config = f"""{desk.config}[[lookups]]
name = "crates"
description = "The crates in stock."
database = "sqlite:///{tmp_path}/shop.sqlite"
query = "SELECT crates FROM crates"
"""
    desk.file.write_text(config + audience.format(asker.channel))
    desk.command(chat, asker.channel, "/deskhand mode draft")
    desk.model.script(Call("crates"), "ANSWER: There are 8123 crates in stock.", "OK")
    asker.say("How many crates are in stock?", mention=True)
    draft = desk.wait_card("Draft", asker.id, "8123")
    desk.file.write_text(config + 'channels = ["C0ELSEWHERE"]')
    assert "dealt with" in desk.press(draft, "Send").wait_note()
    assert asker.replies() == []


def test_a_draft_outlasts_a_change_that_hides_none_of_it(desk):
    chat, asker = desk.staff_chat, Customer(desk.staff_chat)
    desk.command(chat, asker.channel, "/deskhand mode draft")
    asker.say(REFUND, mention=True)
    draft = desk.wait_card("Draft", asker.id)
    desk.file.write_text(desk.config + account(asker.channel, "new") + "may_be_empty = true\n")
    assert "Sent" in desk.press(draft, "Send").wait_note()


def test_a_file_that_is_half_written_is_not_applied(desk):
    with desk.file.open("w") as file:
        file.write(desk.config.removesuffix(PRIVATE))
        file.flush()
        asker = Customer(desk.staff_chat)
        asker.say(DISCOUNT, mention=True)
        time.sleep(0.3)
        file.write(PRIVATE)
    asker.wait_replies(1)
    assert "MARIGOLD" not in desk.model.sent()


def test_a_private_folder_and_its_rule_can_be_renamed_together(desk):
    docs = desk.bot.docs
    (docs / "internal").rename(docs / "staff")
    desk.file.write_text(desk.config.replace("internal", "staff"))
    Customer(desk.staff_chat).ask(DISCOUNT)
    assert "MARIGOLD" not in desk.model.sent() and "Lanternbox" in desk.model.sent()
    (docs / "staff").rename(docs / "internal")


def test_tools_sources_phrases_and_staff_change_too(desk, tmp_path):
    chat, newcomer = desk.staff_chat, desk.staff_chat.add_user()
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as shop, shop:
        shop.execute("CREATE TABLE stock AS SELECT 4711 AS lanterns")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/llamas.md").write_text("# Llamas\n\nLlamas are delivered on Tuesdays.\n")
    config = desk.config.replace(chat.staff_group, chat.add_group("night-shift", newcomer))
    config += f"""[[lookups]]
name = "stock"
description = "What is in stock."
database = "sqlite:///{tmp_path}/shop.sqlite"
query = "SELECT lanterns FROM stock"
public = true
[[sources]]
name = "more"
kind = "folder"
location = "{tmp_path}/more"
[phrases.greeting]
en = "Ahoy there!"
"""
    desk.file.write_text(config)
    assert "Ahoy" in Customer(chat).ask("hello").text
    assert "Tuesdays" in Customer(chat).ask("When are llamas delivered?").text
    desk.model.script(Call("stock"))
    Customer(chat).ask("How many lanterns are in stock?")
    assert "4711" in desk.model.sent()
    for user, is_staff in ((newcomer, True), (desk.staff, False)):
        note = chat.command(user, desk.staff_channel, "/deskhand stats").wait_note()
        assert ("Conversations" in note) == is_staff
