"""A running desk with staff, and the few moves that every story is made of."""

import sqlite3
from contextlib import closing

from tests.fakes.loopback import wait_until

ANSWER_BUTTONS = ["Helpful", "Not helpful", "Talk to a person"]
REFUND = "Can I get a refund?"
REFUND_ANSWER = "within 30 days"
DONT_KNOW = "I don't know"
_TIMERS = "kind = 'unanswered' AND subject = id AND author = ?"


def staff_section(staff_channel, chats):
    groups = {"slack": "slack_group", "discord": "discord_role"}
    lines = [f'{groups[chat.name]} = "{chat.staff_group}"' for chat in chats]
    return "\n".join(["[staff]", f'channel = "{staff_channel}"', "ping = true", *lines, ""])


def history_section(file, name="past", audience="public = true"):
    kind = "tickets" if file.suffix == ".csv" else "slack_export"
    return f"[[sources]]\nname = '{name}'\nkind = '{kind}'\nlocation = '{file}'\n{audience}\n"


class Customer:
    def __init__(self, chat, channel=None, *, direct=False):
        self.chat = chat
        self.id = chat.add_user()
        self.direct = direct
        self.channel = chat.dm(self.id) if direct else channel or chat.add_channel()
        self.thread = ""

    def say(self, text, *, mention=False, **options):
        """In the customer's own thread, which their first message starts."""
        said = self.chat.say(
            self.id, self.channel, text, thread=self.thread, mention=mention, **options
        )
        self.thread = said.thread
        return said

    def ask(self, text, *, mention=None, **options):
        """Returns the next post. The first message in a channel mentions the bot."""
        before = len(self.replies()) if self.thread or self.direct else 0
        opens = not (self.thread or self.direct)
        self.said = self.say(text, mention=opens if mention is None else mention, **options)
        return self.wait_replies(before + 1)[before]

    def replies(self):
        return self.chat.posts(self.channel, self.thread)

    def wait_replies(self, count):
        return self.chat.wait_posts(self.channel, self.thread, count)


class Office:
    def __init__(self, bot, staff_chat, staff_channel):
        self.bot = bot
        self.staff_chat = staff_chat
        self.staff_channel = staff_channel
        # Made before the bot first looks: it remembers a group's members for a minute.
        self.staff_on = {chat: chat.add_user(staff=True) for chat in bot.chats}
        self.staff = self.staff_on[staff_chat]

    def cards(self, *words):
        posts = self.staff_chat.posts(self.staff_channel)
        return [post for post in posts if all(word in post.text for word in words)]

    def wait_card(self, *words):
        return wait_until(lambda: self.cards(*words), f"a card with {words}")[-1]

    def press(self, card, label):
        return self.staff_chat.press(self.staff, card, label)

    def fill_in(self, card, label, **values):
        opened = self.press(card, label)
        opened.wait_form()
        return self.staff_chat.submit(opened, **values).wait_note()

    def command(self, chat, channel, line):
        return chat.command(self.staff_on[chat], channel, line).wait_note()

    def reindex(self, chat):
        return chat.command(chat.add_user(admin=True), chat.add_channel(), "/reindex").wait_note(2)

    def settle(self, chat):
        """Returns once all that was said on the platform has been dealt with."""
        Customer(chat, direct=True).ask("thanks")
        unfinished = """SELECT 1 FROM jobs WHERE kind IN ('answer', 'amend')
        UNION SELECT 1 FROM outgoing WHERE pending"""
        wait_until(lambda: not self.query(unfinished), "the desk to fall idle")

    def watched(self, customer):
        """The conversation of each of their requests that is on a timer."""
        return self.query(f"SELECT conversation FROM turns, jobs WHERE {_TIMERS}", customer.id)

    def end_timers(self, customer):
        theirs = f"SELECT number FROM turns, jobs WHERE {_TIMERS}"
        self.query(f"UPDATE jobs SET due_at = '2020-01-01' WHERE number IN ({theirs})", customer.id)

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.bot.data / "records.sqlite")) as database, database:
            return database.execute(sql, parameters).fetchall()
