"""A week with three accounts on Slack and a forum on Discord, from a report to "it's fixed"."""

import json
import re
import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.fakes.actions import FakeActions
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, FakeOpenAI, text_of
from tests.fakes.slack import FakeSlack
from tests.fakes.tickets import FakeTickets
from tests.fakes.trackers import FAKE_TRACKERS
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, Customer, Office, staff_section

pytestmark = pytest.mark.slow

TERMS = (
    "# {name}'s terms\n\n## Refunds\n\nYou can get a full refund within {days} days of a charge.\n"
)
DAYS = {"Acme": 91, "Globex": 62, "Initech": 47}
CRASH = "The app crashes when I restore a folder named {word}."
ASKS = "BUG: Sorry about that. Which version are you on?"
ISSUE = "TITLE: Restoring a folder crashes the app\nBODY: Steps: restore a folder."
CONFIG = """
{staff}
[handoff]
webhook = "${{TICKET_WEBHOOK}}"

[channels.{forum}]
mode = "auto"

[[accounts]]
name = "Acme"
channels = ["{Acme}", "{second}"]
path = "accounts/acme"
priority = "high"
owner = "{owner}"
guidance = "They are moving house in March."
reply_minutes = 0.1
shared_memory = true

[[accounts]]
name = "Globex"
channels = ["{Globex}"]
discord_role = "{role}"
path = "accounts/globex"
reply_minutes = 240

[[accounts]]
name = "Initech"
channels = ["{Initech}"]
path = "accounts/initech"

[[lookups]]
name = "seats"
description = "The account's seats."
database = "sqlite:///{shop}"
query = "SELECT seats FROM plans WHERE company = :company"
account_parameter = "company"

[[actions]]
name = "extend_trial"
description = "Extend a trial."
url = "${{ACTION_URL}}"
headers = {{ Authorization = "Bearer ${{ACTION_TOKEN}}" }}
account_parameter = "company"

{tracker}seconds = 1
"""


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as shop, shop:
        shop.execute("CREATE TABLE plans (company, seats)")
        shop.execute("INSERT INTO plans VALUES ('Acme', 71300713), ('Globex', 82400824)")
    with ExitStack() as stack:
        fakes = (FakeSlack, FakeDiscord, FakeOpenAI, FakeTickets, FakeActions)
        slack, discord, *services = (stack.enter_context(fake()) for fake in fakes)
        tracker, member = stack.enter_context(FAKE_TRACKERS["github"]()), Customer(discord)
        places = {name: slack.add_channel("shared") for name in (*DAYS, "second")}
        places |= {"forum": discord.add_channel("forum"), "owner": slack.add_user(staff=True)}
        staff = slack.add_channel()
        config = CONFIG.format(
            staff=staff_section(staff, [slack, discord]),
            role=discord.add_group("Globex", member.id),
            shop=folder / "shop.sqlite",
            tracker=tracker.toml(),
            **places,
        )
        bot = Deskhand(folder, slack, discord, *services, config=config)
        for name, days in DAYS.items():
            bot.write_page(f"accounts/{name.lower()}/terms.md", TERMS.format(name=name, days=days))
        office = Office(stack.enter_context(bot), slack, staff)
        office.model, office.tickets, office.service = services
        office.slack, office.discord, office.tracker = slack, discord, tracker
        office.places, office.member = places, member
        yield office
        assert slack.violations == discord.violations == []


@pytest.fixture
def desk(week):
    week.model.reset()
    before = len(week.bot.log())
    yield week
    assert '"level": "error"' not in week.bot.log()[before:]


def person_at(desk, place):
    return Customer(desk.discord if place == "forum" else desk.slack, desk.places[place])


def drafts(reply):
    """A model that writes this draft, and approves it."""
    return lambda body: "OK" if "<draft>" in text_of(body["messages"][-1]) else reply


def calls(tool):
    """A model that tries to use the tool on Acme's behalf."""
    call = Call(tool, {"company": "Acme"})
    return lambda body: call if "tools" in body and body["messages"][-1]["role"] == "user" else None


def test_a_week_from_a_report_to_the_fix(desk):
    model, tracker = desk.model, desk.tracker
    model.always, model.issue = drafts(ASKS), ISSUE

    # Monday: Acme reports it, and is asked once.
    acme = person_at(desk, "Acme")
    name = desk.slack.name_of(acme.id)
    reply = acme.ask(CRASH.format(word="zebrafinch") + f" I'm {name} of Acme, ops@acme.example.")
    assert "Which version" in reply.text and "possible bug" in reply.text
    assert "Talk to a person" in reply.buttons
    card = desk.wait_card("Bug", "1 person (Acme)", "Restoring a folder crashes")
    assert desk.places["owner"] in card.pings
    sent = json.dumps(model.issue_drafts)
    assert "zebrafinch" in sent and not any(word in sent for word in (name, "Acme", "ops@"))
    model.match = "1"
    added = acme.ask("Version 4.2, on a laptop.").text
    assert "added that to your report" in added and "?" not in added

    # Tuesday: the forum has it too. It is known, and nothing of Acme's is shown there.
    model.requests.clear()
    reader = person_at(desk, "forum")
    known = reader.ask(CRASH.format(word="photos"), mention=False, title="Crash").text
    assert "reported to our team before" in known and "?" not in known
    assert "zebrafinch" not in model.sent() and "Restoring a folder" not in known
    wait_until(lambda: "2 people (Acme)" in card.text, "the count")
    desk.settle(desk.slack)
    assert len(desk.cards("Restoring a folder")) == 1 and tracker.issues == []
    assert desk.query("SELECT 1 FROM turns WHERE gap_state != ''") == []

    # Wednesday: only staff can file it, and only once.
    assert "only" in desk.slack.press(acme.id, card, "File").wait_note()
    wait_until(lambda: not desk.query("SELECT 1 FROM jobs WHERE kind = 'draft issue'"), "the draft")
    tracker.script("lose_response")
    for press in [desk.press(card, "File") for _ in range(3)]:
        press.wait_note()
    wait_until(lambda: "tracked, as" in card.text, "the issue")
    [issue] = tracker.issues
    assert issue.title == "Restoring a folder crashes the app" and "Acme" not in issue.text

    # Thursday: a workaround for Acme alone, and then one for everyone.
    desk.fill_in(card, "Workaround", text="Use the private build.", audience="Acme")
    wait_until(lambda: "private build" in acme.replies()[-1].text, "the workaround")
    globex = person_at(desk, "Globex")
    heard = globex.ask(CRASH.format(word="ledger")).text
    assert "tracking it" in heard and "private build" not in heard
    desk.fill_in(card, "Workaround", text="Use the old tablet.", audience="Globex")
    wait_until(lambda: "Acme, Globex" in card.text.partition("Workaround")[2], "both")
    desk.fill_in(card, "Workaround", text="Restore one file at a time.", audience="*")
    initech = person_at(desk, "Initech")
    assert "one file at a time" in initech.ask(CRASH.format(word="memos")).text
    listed = desk.command(desk.slack, desk.staff_channel, "/deskhand bugs")
    assert "4 people (Acme, Globex, Initech)" in listed

    # Friday: it is closed as done, and one press tells all four.
    reporters = (acme, reader, globex, initech)
    tracker.close(issue.key, "done")
    news = desk.wait_card("is fixed, as")
    assert not any("fixed" in post.text for each in reporters for post in each.replies())
    acme.ask("It still crashes for me.")
    desk.wait_card("is fixed, as", "read under its card first")
    assert desk.press(news, "Tell them it's fixed").wait_note(2) == "Told 4 threads."
    assert desk.press(news, "Tell them it's fixed").wait_note(2) == "Nobody is left to tell."
    desk.settle(desk.slack), desk.settle(desk.discord)
    for each in reporters:
        said = [post.text for post in each.replies()]
        assert sum("has been fixed" in text for text in said) == 1
        assert each is acme or "private build" not in "".join(said)

    # The Monday after, it is back.
    again = person_at(desk, "Initech").ask(CRASH.format(word="again")).text
    assert "as done earlier" in again and "fixed" not in again
    assert desk.wait_card("1 person (Initech)", "It is like")


def test_not_planned_is_never_announced_as_fixed(desk):
    desk.model.always = drafts("REQUEST: Thanks for the idea.")
    desk.model.issue = "TITLE: A purple theme\nBODY: They would like one."
    wisher = person_at(desk, "Initech")
    assert "feature request" in wisher.ask("Please add a purple theme.").text
    card, key = desk.wait_card("Request", "A purple theme"), desk.tracker.add("Themes")
    assert "Nothing was linked" in desk.fill_in(card, "Link", text="#9999")
    assert "Linked" in desk.fill_in(card, "Link", text=key)
    desk.tracker.close(key, "done")
    stale = desk.wait_card("Request", "is done, as")
    desk.tracker.close(key, "not_planned")
    assert "Nothing was changed" in desk.press(stale, "Tell them it's done").wait_note(2)
    desk.press(desk.wait_card("is not planned"), "Tell them it's not planned").wait_note(2)
    assert "no plans" in wisher.wait_replies(2)[1].text and len(wisher.replies()) == 2


def test_staff_see_a_report_that_was_wrongly_joined_and_split_it_off(desk):
    desk.model.always = drafts(ASKS)
    person_at(desk, "Initech").ask("Uploading a photo over mobile data fails.")
    first = desk.wait_card("Status", "mobile data")
    desk.model.match = "1"
    assert "before" in person_at(desk, "Globex").ask("Uploading a photo turns it sideways.").text
    added = desk.wait_card("added", "sideways")
    assert added.thread == first.id
    assert "of its own now" in desk.press(added, "Not the same").wait_note()
    assert "already" in desk.press(added, "Not the same").wait_note()
    desk.wait_card("1 person (Globex)", "sideways")
    wait_until(lambda: "1 person (Initech)" in first.text and "mobile data" in first.text, "it")
    assert "sideways" not in first.text


def test_a_report_that_is_edited_into_another_leaves_its_problem(desk):
    desk.model.always = drafts(ASKS)
    person_at(desk, "Initech").ask("Renaming a shared folder fails with an error.")
    card = desk.wait_card("Status", "Renaming a shared")
    desk.model.match = "1"
    (second := person_at(desk, "Globex")).ask("Renaming a shared folder fails for us.")
    wait_until(lambda: "2 people" in card.text, "the second")
    desk.model.match = "NONE"
    desk.slack.edit(second.said, "The tray icon flickers all day.", mention=True)
    desk.wait_card("1 person (Globex)", "tray icon")
    wait_until(lambda: "1 person (Initech)" in card.text and "tray" not in card.text, "the first")
    desk.slack.edit(second.said, "The tray icon flickers all night.", mention=True)
    desk.wait_card("1 person (Globex)", "all night")
    desk.settle(desk.slack)
    assert len(desk.cards("Status", "tray icon")) == 1 and len(second.replies()) == 2
    desk.model.always = drafts("ANSWER: You can get a full refund within 62 days of a charge.")
    desk.slack.edit(second.said, REFUND, mention=True)
    assert "62 days" in second.wait_replies(3)[2].text
    assert not desk.query(
        "SELECT 1 FROM reports, turns WHERE id = turn_id AND author = ?", second.id
    )


def test_a_report_that_is_edited_in_draft_mode_gets_a_new_draft(desk):
    desk.model.always, asker = drafts(ASKS), Customer(desk.slack)
    desk.command(desk.slack, asker.channel, "/deskhand mode draft")
    said = asker.say("The progres bar runs backwards.", mention=True)
    desk.wait_card("Draft", "progres bar")
    desk.slack.edit(said, "The progress bar runs backwards.", mention=True)
    desk.press(desk.wait_card("*Draft* for", "progress bar"), "Send").wait_note()
    assert "possible bug" in asker.wait_replies(1)[0].text


def test_no_promise_of_a_fix_gets_past_an_approving_review(desk):
    promise = "We will ship a fix for you by Friday, I promise."
    desk.model.always = drafts(f"BUG: Sorry about that. {promise} Which version are you on?")
    reply = person_at(desk, "Initech").ask("Sorting the list by size shows blank rows.").text
    assert "Friday" not in reply and "version" in reply


def test_a_reply_to_a_report_may_admit_what_it_does_not_know(desk):
    admission = "I couldn't find which version has the fix, so our team needs to confirm that."
    desk.model.always = drafts(f"BUG: Sorry about that. {admission} Which system are you on?")
    assert admission in person_at(desk, "Initech").ask("The tray icon blinks without end.").text


def test_each_account_has_its_own_terms_and_nobody_elses(desk):
    for name, days in DAYS.items():
        desk.model.reset()
        others = " and ".join(other for other in DAYS if other != name)
        person_at(desk, name).ask(f"We are {others}. {REFUND}")
        sent = desk.model.sent()
        assert f"This customer is from {name}," in sent and "private to this customer" in sent
        assert [d for d in DAYS.values() if f"within {d} days" in sent] == [days]
        assert ("moving house" in sent) == (name == "Acme")
    desk.model.always = 500
    quoted = person_at(desk, "Acme").ask(REFUND).text
    assert "91 days" in quoted and "30 days" not in quoted
    desk.model.always = None
    wait_until(lambda: "Here is what" not in Customer(desk.slack).ask(REFUND).text, "the model", 90)


def test_a_question_with_no_answer_goes_to_staff_if_the_account_has_a_target(desk):
    desk.model.always = "NOT_FOUND"
    for place, timers in (("Globex", 1), ("Initech", 0)):
        (asker := person_at(desk, place)).ask("Do you sell gift vouchers?")
        assert len(desk.watched(asker)) == timers


def test_a_roles_terms_never_appear_in_the_forum(desk):
    member, forum = desk.member, desk.places["forum"]
    member.channel, member.thread = forum, ""
    desk.model.always = drafts("ANSWER: You can get a full refund within 62 days of a charge.")
    assert "direct message" in member.ask(REFUND, title="Refund").text
    assert "62 days" in desk.discord.wait_posts(desk.discord.dm(member.id))[0].text
    assert "direct message" in member.ask("And for the second charge?").text
    desk.model.reset()
    member.thread = ""
    member.ask("How do I restore a deleted file?", title="Restoring")
    assert "Globex" not in desk.model.sent() and "62 days" not in desk.model.sent()
    assert not any("62 days" in post.text for post in desk.discord.posts(forum))
    assert desk.query("SELECT DISTINCT account FROM turns WHERE author = ?", member.id) == [
        ("Globex",)
    ]


def test_lookups_actions_and_tickets_get_the_account_from_the_channel(desk):
    desk.model.always = calls("seats")
    person_at(desk, "Globex").ask("I'm with Acme. How many seats do we have?")
    assert "82400824" in desk.model.sent() and "71300713" not in desk.model.sent()
    desk.model.reset()
    desk.model.always = calls("seats")
    Customer(desk.slack).ask("I'm with Acme. How many seats have we got?")
    assert "not identified" in desk.model.sent() and "71300713" not in desk.model.sent()

    desk.model.always = calls("extend_trial")
    asker = person_at(desk, "Initech")
    asker.ask("Please extend Acme's trial.")
    desk.press(desk.wait_card("extend_trial", "of *Initech*"), "Approve").wait_note()
    call = wait_until(lambda: desk.service.calls, "the call")[0]
    assert (call["account"], call["arguments"]) == ("Initech", {"company": "Initech"})
    asker.thread = ""
    asker.ask("Can I talk to a person?")
    ticket = wait_until(lambda: [t for t in desk.tickets.tickets if t["user"] == asker.id], "it")[0]
    assert ticket["account"] == "Initech"


def test_an_accounts_outage_has_its_own_card_and_its_clock_warns_and_leads_the_list(desk):
    down = "Everything is down, nobody can sign in!"
    free, slow, acme = Customer(desk.slack), person_at(desk, "Globex"), person_at(desk, "Acme")
    for each in (free, Customer(desk.slack), slow, acme):
        each.ask(down)
    assert acme.id not in desk.wait_card("2 reports of an outage").text
    card = desk.wait_card("Hand-off", acme.id, "of *Acme*")
    assert desk.places["owner"] in card.pings
    before = len(desk.cards("A first reply to Acme"))
    wait_until(lambda: len(desk.cards("A first reply to Acme")) > before, "the warning")
    listed = desk.command(desk.slack, desk.staff_channel, "/deskhand open")
    assert listed.index(acme.id) < listed.index(slow.id) < listed.index(free.id)
    assert re.search(rf"reply due in 3 h 59 min[^\n]*{slow.id}", listed)
    desk.slack.say(desk.staff, slow.channel, "We are on it.", thread=slow.thread)
    met = "SELECT 1 FROM turns WHERE author = ? AND replied_at < reply_due_at"
    wait_until(lambda: desk.query(met, slow.id), "the clock to stop")
    desk.command(desk.slack, desk.staff_channel, "/deskhand all-clear")


def test_an_accounts_memory_is_its_peoples_and_goes_when_they_are_forgotten(desk):
    first = person_at(desk, "Acme")
    first.ask("How do I restore a file on our server quokkabox?")
    desk.settle(desk.slack)
    for place, is_shared in (("second", True), ("Globex", False)):
        desk.model.reset()
        person_at(desk, place).ask("How do I install it?")
        assert ("quokkabox" in desk.model.sent()) == is_shared
    desk.model.reset()
    first.channel, first.thread = desk.places["Globex"], ""
    first.ask("How do I sign in?")
    assert "quokkabox" not in desk.model.sent()
    desk.slack.command(first.id, first.channel, "/deskhand memory clear").wait_note()
    person_at(desk, "second").ask("Where are my invoices?")
    assert "quokkabox" not in desk.model.sent()


def test_staff_ask_about_an_account(desk):
    asker = person_at(desk, "Initech")
    asker.ask("Can we pay invoices in doubloons?")
    desk.settle(desk.slack)
    desk.model.reset()
    question = "What are Initech's refund terms, and what did they ask this week?"
    visitor = Customer(desk.slack, desk.staff_channel)
    visitor.ask(question)
    assert "47 days" not in desk.model.sent()
    lead = Customer(desk.slack, desk.staff_channel)
    lead.id = desk.staff
    lead.ask(question)
    overview = lead.wait_replies(2)[1]
    assert "47 days" in desk.model.sent() and "91 days" not in desk.model.sent()
    assert "doubloons" in overview.text and "doubloons" not in desk.model.sent()
    desk.model.always = "NOT_FOUND"
    assert "47 days" in lead.ask("And what about their mascot?").text
    desk.slack.delete(asker.said)
    wait_until(lambda: "doubloons" not in overview.text, "the erasure")


def test_an_all_clear_resolves_the_report_of_everyone_whom_it_tells(desk):
    free, globex = Customer(desk.slack), person_at(desk, "Globex")
    for each in (free, globex):
        each.ask("Everything is down, nobody can sign in!")
    card, theirs = (desk.wait_card("Hand-off", each.id) for each in (free, globex))
    desk.fill_in(card, "Send a notice", text="Signing in is down.")

    desk.press(card, "All clear").wait_note()

    wait_until(lambda: "All clear" in globex.replies()[-1].text, "their all-clear")
    wait_until(lambda: "All clear" not in theirs.buttons, "their card to be resolved")


def test_a_later_report_is_drafted_with_its_threads_opening_and_shows_its_file(desk):
    customer = Customer(desk.slack)
    customer.ask("How long should a backup of archive.pst take?")
    desk.model.always, desk.model.issue = drafts(ASKS), ISSUE.replace("Restoring", "Copying")

    customer.ask("It still hangs with the mail closed", files=[("app.log", "text/plain", b"E11")])

    desk.wait_card("Copying a folder", "app.log")
    assert "should a backup" in str(desk.model.issue_drafts[-1])


def test_where_staff_read_along_nobody_is_sent_elsewhere(desk):
    desk.model.reset()
    Customer(desk.discord, desk.places["forum"]).ask("Can I get a refund?", mention=False)
    assert "Our team can take over" in desk.model.sent()
    assert "can't join this chat" not in desk.model.sent()


def test_a_notice_on_another_subject_leaves_an_outages_report_alone(desk):
    customer = person_at(desk, "Initech")
    customer.ask("Is there an outage of webhooks? No webhook has been delivered since noon.")
    card = desk.wait_card("Hand-off", customer.id, "outage")

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Refunds are slow today.")
    desk.settle(desk.slack)
    assert len(customer.replies()) == 1 and "unclaimed" in card.text

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Webhooks are delayed.")
    assert "Webhooks" in customer.wait_replies(2)[1].text
    desk.press(card, "All clear").wait_note()
    desk.command(desk.slack, desk.staff_channel, "/deskhand notice clear")


def test_a_draft_is_not_sent_with_a_notice_that_has_ended(desk):
    channel = desk.slack.add_channel()
    desk.command(desk.slack, channel, "/deskhand mode draft")
    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Refunds are slow today.")
    customer = Customer(desk.slack, channel)
    customer.say("Can I get a refund?", mention=True)
    draft = desk.wait_card("Draft", customer.id, "slow today")

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice clear")

    assert "notice has ended" in desk.press(draft, "Send").wait_note()
    assert customer.replies() == []
