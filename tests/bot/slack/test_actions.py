import pytest

from bot.desk.chat.actions import Action, Field, Form, Note
from bot.desk.chat.messages import Button, Place, Post
from bot.slack import interactions
from tests.bot.recording_desk import until

pytestmark = pytest.mark.usefixtures("platform")

FORM = Form(
    "save_form",
    "ref-1",
    "Save as answer",
    (
        Field("answer", "Answer", "As offered"),
        Field("remark", "Remark", required=False),
        Field("audience", "Audience", "here", choices=(("here", "Here"), ("all", "Everyone"))),
    ),
)


async def notes(exchange, count=1):
    await until(lambda: len(exchange.notes) >= count)
    return exchange.notes


async def test_a_command_gets_its_note_and_then_the_slow_result(slack, desk, user, channel):
    async def later():
        return "**2** added <!channel>"

    desk.responses = [Note("Working, <!here>", later)]
    exchange = slack.command(user, channel, f"/deskhand forget {slack.mention(user)} & co")
    assert await notes(exchange, 2) == ["Working, <!here>", "*2* added <!channel>"]
    assert exchange.pings == []
    place = Place("slack", channel)
    assert desk.actions == [Action("deskhand", user, place, text=f"forget {user} & co")]
    assert slack.posts(channel) == []


async def test_a_slow_desk_is_acknowledged_first(slack, desk, user, channel, monkeypatch):
    monkeypatch.setattr(interactions, "PATIENCE_SECONDS", 0.05)
    desk.open.clear()
    exchange = slack.command(user, channel, "/reindex")
    await until(lambda: exchange.acked_in)
    assert exchange.notes == []
    desk.open.set()
    assert await notes(exchange) == ["Done."]


async def test_slow_work_that_breaks_is_reported(slack, desk, user, channel):
    async def later():
        raise OSError("disk full")

    desk.responses = [Note("Working", later)]
    assert "didn't finish" in (await notes(slack.command(user, channel, "/reindex"), 2))[1]


async def test_a_long_note_outlasts_its_response_url(slack, desk, user, channel):
    paragraphs = [str(number) * 2000 for number in range(8)]
    desk.responses = [Note("\n\n".join(paragraphs))]
    assert await notes(slack.command(user, channel, "/deskhand gaps"), 8) == paragraphs


async def test_a_press_is_answered_in_its_thread(platform, slack, desk, user, channel):
    place = Place("slack", channel, slack.say(user, channel, "question").id)
    buttons = (Button("vote", "up-1", "Helpful"), Button("vote", "", "Not helpful"))
    await platform.post(place, Post("Answer", buttons), "key")
    exchange = slack.press(user, slack.posts(channel)[0], "Helpful")
    assert await notes(exchange) == ["Done."]
    assert exchange.note_threads == [place.thread]
    assert desk.actions == [Action("vote", user, place, "up-1")]


async def test_a_shortcut_opens_a_form_whose_submission_gets_a_note(slack, desk, user, channel):
    said = slack.say(user, channel, "Use *Settings* & restart")
    desk.responses = [FORM, Note("Saved.")]
    exchange = slack.pick(user, said, "Save as answer")
    offered = await until(lambda: exchange.form)
    assert offered == {"answer": "As offered", "remark": "", "audience": "here"}
    assert await notes(slack.submit(exchange, audience="all")) == ["Saved."]
    place = Place("slack", channel, said.id)
    assert desk.actions == [
        Action("save", user, place, said.id, "Use **Settings** & restart"),
        Action("save_form", user, place, "ref-1", fields={**offered, "audience": "all"}),
    ]


async def test_a_note_goes_to_a_dm_where_the_bot_may_not_write(slack, desk, user, channel):
    desk.responses = [FORM, Note("Saved.")]
    exchange = slack.pick(user, slack.say(user, channel, "text"), "Save as answer")
    await until(lambda: exchange.form)
    slack.forbid(channel)
    slack.submit(exchange)
    assert (await until(lambda: slack.posts(slack.dm(user))))[0].text == "Saved."


async def test_a_form_that_comes_too_late_asks_to_try_again(slack, desk, user, channel):
    desk.responses = [FORM]
    desk.open.clear()
    exchange = slack.pick(user, slack.say(user, channel, "text"), "Correct this answer")
    exchange.started -= 5
    desk.open.set()
    assert "try again" in (await notes(exchange))[0]
