"""Bugs and wishes from several accounts, from a report to "it's fixed"."""

import json

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.accounts.moves import drafts, person_at
from tests.scenarios.office import REFUND, Customer

pytestmark = pytest.mark.slow

CRASH = "The app crashes when I restore a folder named {word}."
ASKS = "BUG: Sorry about that. Which version are you on?"
ISSUE = "TITLE: Restoring a folder crashes the app\nBODY: Steps: restore a folder."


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


def test_a_later_report_is_drafted_with_its_threads_opening_and_shows_its_file(desk):
    customer = Customer(desk.slack)
    customer.ask("How long should a backup of archive.pst take?")
    desk.model.always, desk.model.issue = drafts(ASKS), ISSUE.replace("Restoring", "Copying")

    customer.ask("It still hangs with the mail closed", files=[("app.log", "text/plain", b"E11")])

    desk.wait_card("Copying a folder", "app.log")
    assert "should a backup" in str(desk.model.issue_drafts[-1])
