"""A desk that knows a Slack channel's, a Discord forum's and a repository's past."""

import json
from contextlib import ExitStack

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.github import FakeGitHub
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand

pytestmark = pytest.mark.slow

SOURCE = '[[sources]]\nname = "{}"\nkind = "{}"\nlocation = "{}"\npublic = true\n'
SOLVED = {
    "slack": ("The label printer shows error PX-77. What can I do?", "Turn the label roll over."),
    "discord": ("My barcode scanner beeps three times and stops.", "Charge the scanner's battery."),
    "github": (
        "The kiosk tablet flickers when Lanternbox starts.",
        "Lower the tablet's refresh rate.",
    ),
}


def test_each_history_is_found_by_ask_and_by_serve_until_it_is_deleted(tmp_path):
    with ExitStack() as stack:
        fakes = (FakeSlack(), FakeDiscord(), FakeGitHub())
        *chats, github = map(stack.enter_context, fakes)
        question, answer = SOLVED["github"]
        issue = github.open_issue("annlee", "Flicker", question)
        github.comment(issue, "sam", answer)
        github.open_discussion("annlee", "Hello", "Anyone?")
        config, asked = SOURCE.format("github", "github", github.location), {}
        for chat, kind in zip(chats, ("text", "forum"), strict=True):
            channel, (question, answer) = chat.add_channel(kind), SOLVED[chat.name]
            first = asked[chat.name] = chat.say(chat.add_user(), channel, question)
            chat.say(chat.add_user(admin=True), channel, answer, thread=first.thread)
            config += SOURCE.format(chat.name, "channel", f"{chat.name}:{channel}")
        bot = Deskhand(tmp_path, *chats, config=config)

        indexed = bot.run("index")
        assert indexed.returncode == 0 and "GitHub needs a token" in indexed.stderr
        question, _ = SOLVED["github"]
        answered = json.loads(bot.run("ask", question, "--json").stdout)
        assert [(s["kind"], s["path"], s["url"]) for s in answered["sources"]] == [
            ("thread", "github/issues/1", issue["url"])
        ]
        # The product's name is known from the docs, even at a first index.
        found = json.loads(bot.run("search", question, "--json").stdout)["threads"]
        assert found[0]["path"] == "github/issues/1" and question in found[0]["text"]

        stack.enter_context(bot)
        for chat in chats:
            first, channel = asked[chat.name], chat.add_channel()
            link = first.id.replace(".", "")

            def reply(chat=chat, channel=channel):
                said = chat.say(chat.add_user(), channel, SOLVED[chat.name][0], mention=True)
                return chat.wait_posts(channel, said.thread)[0].text

            assert link in reply()
            chat.delete(first)
            wait_until(lambda link=link: link not in reply(), "the thread to be forgotten")
            assert chat.posts(first.channel) == chat.violations == []


def test_a_first_index_fails_if_its_only_history_cannot_be_read(tmp_path):
    (tmp_path / "empty").mkdir()
    with FakeGitHub() as github:
        config = SOURCE.format("github", "github", f"{github.location}-gone")
        indexed = Deskhand(tmp_path, config=config, DESKHAND_DOCS=tmp_path / "empty").run("index")
    assert indexed.returncode == 1 and "private or doesn't exist" in indexed.stderr
