"""`/reindex`, and its check on the answers that customers found helpful."""

import pytest

from tests.scenarios.office import Customer

pytestmark = pytest.mark.slow


def test_reindex_reports_privately_what_changed(office, chat):
    bot, name = office.bot, chat.name
    for page in ("old", "kept"):
        bot.write_page(f"{name}/{page}.md", f"# {page}\n\nA page about {page} candles.")
    office.reindex(chat)
    (bot.docs / name / "old.md").unlink()
    bot.write_page(f"{name}/kept.md", "# kept\n\nIt has changed.")
    bot.write_page(f"{name}/new.md", "# new\n\nA new page about candles.")
    bot.write_page(f"{name}/broken.pdf", "not a PDF")
    channel = chat.add_channel()
    exchange = chat.command(chat.add_user(admin=True), channel, "/reindex")
    report = exchange.wait_note(2)
    (bot.docs / name / "broken.pdf").unlink()
    assert "1 added, 1 updated, 1 removed, 1 skipped" in report
    assert all(f"{name}/{file}" in report for file in ("new.md", "kept.md", "old.md", "broken.pdf"))
    assert chat.posts(channel) == []


def test_a_named_admin_may_reindex(shared, chat):
    exchange = chat.command(shared.admins[chat.name], chat.add_channel(), "/reindex")
    assert "unchanged" in exchange.wait_note(2)


@pytest.mark.parametrize("who", ["customer", "staff", "outsider"])
def test_anyone_else_is_politely_refused(office, chat, who):
    user = office.staff_on[chat] if who == "staff" else chat.add_user(outsider=who == "outsider")
    exchange = chat.command(user, chat.add_channel(), "/reindex")
    assert exchange.wait_note() == "Sorry, only admins can do that."


def test_two_at_once_make_one_sync(shared, office):
    """Had the second run a sync of its own, it would have found nothing to add."""
    pages = [f"bulk/{number}.md" for number in range(120)]
    for page in pages:
        office.bot.write_page(page, f"# Ledger {page}\n\n" + f"Entry for {page}. " * 40)
    admins = [
        (chat, chat.add_user(admin=True), chat.add_channel()) for chat in shared.chats.values()
    ]
    exchanges = [chat.command(admin, channel, "/reindex") for chat, admin, channel in admins]
    assert ["120 added" in exchange.wait_note(2) for exchange in exchanges] == [True, True]
    for page in pages:
        (office.bot.docs / page).unlink()
    assert "120 removed" in office.reindex(office.staff_chat)


def test_a_helpful_answer_that_lost_its_source_is_reported(office, chat):
    page, question = f"wicks-{chat.name}.md", f"How often should I trim the wick in {chat.name}?"
    office.bot.write_page(page, "# Trimming the wick\n\nTrim the wick every nine days.")
    office.reindex(chat)
    customer = Customer(chat)
    chat.press(customer.id, customer.ask(question), "Helpful").wait_note()
    assert question not in office.reindex(chat)

    (office.bot.docs / page).unlink()
    calls = len(office.model.requests)
    report = office.reindex(chat)
    assert "lost their source" in report
    assert question in report
    office.wait_card("lost their source", question, page)
    assert len(office.model.requests) == calls
