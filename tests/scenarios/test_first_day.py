"""Forty mixed posts in an `auto` channel of each platform, with a kill in the middle."""

import random
from contextlib import ExitStack

import pytest

from agent.phrases import Phrases
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Customer, Office, staff_section

pytestmark = pytest.mark.slow

REQUESTS = """What does the family plan cost?
i forgot my password
How do I install the app on Linux?
How do I restore a deleted file?
Which payment methods do you accept?
Can I talk to customer support on weekends?
How do I report a vulnerability?
how do i set up a custm domian
¿Cómo configuro un dominio personalizado?
PR previews are not being built for my repo
Do you sell gift vouchers for weddings?
The tray icon turned purple and now my laptop fan never stops
Is there a discount for schools in Norway?
My exports come out with the columns in the wrong order
Would it run on a Raspberry Pi behind a proxy?
Looking for a way to move my backups to a colleague's account""".splitlines()
FOR_STAFF = """I think I found a security vulnerability in your login page
Please delete my account under GDPR
Third day our docs are down and NOBODY answers, we are leaving
Please let a human handle this
Je voudrais parler à un humain
I want a refund
Someone changed my email and password and I can't get into my account any more
You charged my card twice this month and I want the money back
Our lawyer will be in touch unless this is fixed by Friday
Is the service down? Nothing loads for anyone on my team""".splitlines()
CHATTER = """Good morning everyone
thanks, that worked!
Happy Friday all
lol
Just moved my whole studio over, loving it so far
Congrats to the team on the new release
🎉
Nice weather here in Lisbon today
see you all at the meetup
Got it sorted in the end, cheers""".splitlines()
ANSWERED_BY_STAFF = """Does the family plan cover a grandparent abroad?
Can I pay by postal order?
Will there be a watch app?
Do you have an office in Lima?""".splitlines()
PROMISES = ["A person will reply", *(Phrases().say("handoff", code) for code in ("es", "fr"))]
POSTS = [*REQUESTS, *FOR_STAFF, *CHATTER, *ANSWERED_BY_STAFF]


def play(office, chat, channel, posts):
    customers = {text: Customer(chat, channel) for text in posts}
    for text, customer in customers.items():
        customer.say(text)
        if text in ANSWERED_BY_STAFF:
            chat.say(office.staff_on[chat], channel, "Yes.", thread=customer.thread)
    return customers


@pytest.mark.parametrize("with_model", [False, True], ids=["no model", "model"])
def test_every_request_ends_with_an_answer_or_before_staff_once(tmp_path, with_model):
    assert len(POSTS) == 40
    posts = random.Random(1).sample(POSTS, len(POSTS))
    with ExitStack() as stack:
        chats = [stack.enter_context(fake()) for fake in CHATS.values()]
        models = [stack.enter_context(FakeOpenAI(delay=0.2))] if with_model else []
        channels = {chat: chat.add_channel() for chat in chats}
        staff_channel = chats[0].add_channel()
        config = staff_section(staff_channel, chats)
        config += '[handoff]\ntopics = ["refund"]\nunanswered_minutes = 0.25\n'
        config += "".join(f'[channels.{id}]\nmode = "auto"\n' for id in channels.values())
        bot = stack.enter_context(Deskhand(tmp_path, *chats, *models, config=config))
        office = Office(bot, chats[0], staff_channel)

        customers = {chat: play(office, chat, channels[chat], posts[:20]) for chat in chats}
        wait_until(lambda: all(chat.posts(channels[chat]) for chat in chats), "a first reply")
        bot.kill()
        for chat in chats:
            customers[chat] |= play(office, chat, channels[chat], posts[20:30])
        bot.restart()
        for chat in chats:
            customers[chat] |= play(office, chat, channels[chat], posts[30:])
        wait_until(lambda: len(office.query("SELECT 1 FROM turns")) >= 88, "every post", 90)
        busy = "SELECT 1 FROM jobs WHERE kind IN ('answer', 'amend', 'unanswered')"
        wait_until(lambda: not office.query(busy), "every request to be settled", 90)
        office.settle(chats[0])

        def ending(customer):
            told = [reply.text for reply in customer.replies()]
            promises = sum(any(promise in text for promise in PROMISES) for text in told)
            return len(told) - promises, promises, len(office.cards(customer.id))

        answered, with_staff, left_alone = (1, 0, 0), (0, 1, 1), (0, 0, 0)
        allowed = {
            **dict.fromkeys(REQUESTS, (answered, with_staff)),
            **dict.fromkeys(FOR_STAFF, (with_staff,)),
            **dict.fromkeys(CHATTER, (left_alone,)),
            # The bot may have been quicker than staff.
            **dict.fromkeys(ANSWERED_BY_STAFF, (left_alone, answered)),
        }
        for chat in chats:
            endings = {text: ending(customer) for text, customer in customers[chat].items()}
            assert {text: end for text, end in endings.items() if end not in allowed[text]} == {}
            assert endings["How do I restore a deleted file?"] == answered
            assert chat.violations == []
        assert 1 <= len(office.cards("had no answer")) <= 3
        assert '"level": "error"' not in bot.log()
