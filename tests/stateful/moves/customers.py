"""What customers and their colleagues do."""

import re

from tests.scenarios.office import REFUND
from tests.stateful.moves.catalogue import move
from tests.stateful.rules import is_promise
from tests.stateful.story import Conversation, Message, Request

PARTNER_QUESTION = "What is the partner discount code for resellers?"
GAP_QUESTION = "Do you sell gift vouchers?"
ACTION_REQUEST = "Could you please extend the trial of {}?"
TERMS_QUESTION = REFUND + " Our team is {}."
REPORTS = (
    "The app crashes when I restore the folder {}.",
    "Since the update, the app crashes whenever I restore {}.",
    "Sorting the list {} by size shows blank rows.",
    "Please add a purple theme for {}.",
)
REQUESTS = (
    TERMS_QUESTION,
    *REPORTS[::2],
    "How do I install the app on Linux? The laptop is called {}.",
    "I can't sign in as {}. How do I reset my password?",
    PARTNER_QUESTION + " I am with {}.",
    GAP_QUESTION + " It is for {}.",
    GAP_QUESTION + " It is for {}.",
    "What does UTC stand for in {} timestamps?",
    "Where is my order? The name on it is {}.",
    "Where is my order? The name on it is {}.",
    "Why does my script for {} stop with a syntax error?",
    "The export for {} would be nicer with colours, can you pass this on?",
    "I want to talk to a person about {}.",
    "Under the GDPR, please erase all my personal data. I am {}.",
)
OBJECTIONS = (
    "That is wrong, it did not work for {}. What else can I try?",
    "That can't be right, we pay for more at {}. Can you check?",
)


def write(world, conversation, author, wording, *, mention):
    story, channel = world.story, conversation.channel
    marker = world.customers_words(channel, author) if "{}" in wording else None
    text = wording.format(marker and marker.word)
    said = channel.chat.say(author, channel.id, text, thread=conversation.thread, mention=mention)
    if not conversation.messages:
        conversation.thread = said.thread
        story.conversations.append(conversation)
    message = Message(conversation, author, said, text, marker, mention)
    conversation.messages.append(message)
    story.messages.append(message)
    story.note_wording(message)
    story.tell(
        f"{author} writes in {conversation} ({_state(world, channel)}): {'@bot ' * mention}{text}"
    )
    return message


def ask(world, conversation, author, wording, *, mention):
    message = write(world, conversation, author, wording, mention=mention)
    _expect_reply(world, message)


def _state(world, channel):
    is_paused = world.story.switches.paused & {channel.id, "all"}
    return world.mode(channel) + ", paused" * bool(is_paused)


def _expect_reply(world, message):
    """If the manual says that the desk takes it up."""
    conversation, mode = message.conversation, world.mode(message.conversation.channel)
    is_asker = message.author == conversation.asker
    if mode == "off":
        return
    if message.mentions_bot or conversation.channel.user:
        what = "a question to the bot"
        conversation.called_bot |= is_asker
    elif is_asker and conversation.called_bot:
        what = "a follow-up"
    elif mode in ("auto", "draft"):
        what = "an unasked question" if is_asker else "a colleague's question"
    else:
        return
    if conversation.staff_joined and not message.mentions_bot:
        return  # A member of staff is in the thread, and reads it there.
    what += " during a pause" * ("paused" in _state(world, conversation.channel))
    _owe(world, conversation, message.author, what, message)


def _owe(world, conversation, author, what, message):
    story = world.story
    story.requests.append(
        Request(conversation, author, what, story.step, len(world.posts), message)
    )


def _wording(world, more=()):
    drawn = world.configuration
    return world.pick([*REQUESTS, *more, *[ACTION_REQUEST] * (4 if drawn.actions else 1)])


def _recent(world, things):
    """Mostly one of the last few, so that moves pile up on the same conversation."""
    things = list(things)
    return world.pick(things[-4:] if world.chance(0.7) else things)


def _thread(world):
    going = (c for c in world.story.conversations if c.can_go_on and not c.channel.user)
    return _recent(world, going)


def _standing(world):
    standing = [m for m in world.story.messages if m.marker and not m.deleted]
    return _recent(world, filter(_is_report, standing) if world.chance(0.25) else standing)


def _colleague(world, conversation):
    people = world.customers[conversation.channel.chat]
    return world.pick(user for user in people if user != conversation.asker)


def _new_thread(world, channels=None):
    channel = world.pick(world.channels if channels is None else channels)
    return Conversation(channel, world.pick(world.customers[channel.chat]))


@move(16)
def post(world):
    thread = _new_thread(world)
    mention = world.chance(0.9 if world.mode(thread.channel) == "mention" else 0.5)
    ask(world, thread, thread.asker, _wording(world), mention=mention)


def ask_for_terms_in(world, channels):
    thread = _new_thread(world, channels)
    ask(world, thread, thread.asker, TERMS_QUESTION, mention=True)


@move(3)
def write_to_another_account(world):
    """One who has written in an account's channel, and may be remembered."""
    said = _recent(world, (m for m in world.story.messages if m.conversation.channel.account))
    there = said.conversation.channel
    channel = world.pick(
        c for c in world.channels if c.chat is there.chat and c.account not in ("", there.account)
    )
    ask(world, Conversation(channel, said.author), said.author, _wording(world), mention=True)


@move(3)
def member_asks_for_terms(world):
    dm = world.dms[world.member]
    channel = world.pick([dm, *(each for each in world.channels if each.chat is dm.chat)])
    thread = _direct(world, dm) if channel is dm else Conversation(channel, dm.user)
    ask(world, thread, dm.user, TERMS_QUESTION, mention=channel is not dm)


@move(6)
def report(world):
    thread = _new_thread(world, (c for c in world.channels if c.account or world.chance(0.4)))
    mention = world.mode(thread.channel) == "mention" or world.chance(0.5)
    ask(world, thread, thread.asker, world.pick(REPORTS), mention=mention)


def _is_report(message):
    return message.marker and message.text.replace(message.marker.word, "{}") in REPORTS


@move(2)
def add_details(world):
    """They ask nothing, so no reply is owed."""
    reported = (m for m in world.story.messages if _is_report(m) and m.conversation.can_go_on)
    said = _recent(world, reported)
    write(world, said.conversation, said.author, "It happens on version 4.2, on {}.", mention=False)


@move(3)
def ask_what_others_asked(world):
    """With no marker, so that the cache may answer."""
    thread = _new_thread(world)
    world.pick([thread] * (_state(world, thread.channel) in ("mention", "auto")))
    ask(world, thread, thread.asker, world.pick([PARTNER_QUESTION, REFUND]), mention=True)


def _direct(world, dm):
    """In a pane, they go on in their last thread or start another."""
    earlier = [each for each in world.story.conversations if each.channel is dm and each.can_go_on]
    goes_on = earlier and (not earlier[-1].thread or world.chance(0.6))
    return earlier[-1] if goes_on else Conversation(dm, dm.user)


@move(1.5)
def open_the_pane(world):
    slack = world.chats[0]
    user = world.pick(world.customers[slack] * world.configuration.pane)
    world.story.tell(f"{user} opens the pane")
    slack.open_dm(user)


@move(8)
def direct_message(world):
    dm = world.pick(world.dms.values())
    ask(world, _direct(world, dm), dm.user, _wording(world), mention=False)


@move(1)
def ask_for_an_action(world):
    dm = world.pick(world.dms.values())
    ask(world, _direct(world, dm), dm.user, ACTION_REQUEST, mention=False)


@move(8)
def follow_up(world):
    thread = _thread(world)
    ask(world, thread, thread.asker, _wording(world, OBJECTIONS), mention=world.chance(0.2))


@move(5)
def colleague_writes(world):
    thread = _thread(world)
    wording = _wording(world, OBJECTIONS * 3)
    ask(world, thread, _colleague(world, thread), wording, mention=world.chance(0.4))


@move(1.5)
def say_it_is_solved(world):
    thread = _thread(world)
    write(world, thread, thread.asker, "Thanks, that fixed it for {}!", mention=False)
    requests = world.story.requests
    requests[:] = [r for r in requests if (r.conversation, r.author) != (thread, thread.asker)]


@move(6)
def edit(world):
    story, message = world.story, _standing(world)
    old, channel = message.marker, message.conversation.channel
    kind = "anew" if old.erased else world.pick(["anew", "typo", "thanks"])
    was_owed = [request for request in story.requests if request.message is message]
    if kind == "thanks":
        story.void_approvals(message, "edited")
        message.text += " Thanks!"
    else:
        was_forgotten = old.erased == "forgotten"
        story.erase(message, "edited")
        like = old if kind == "typo" else None
        new = message.marker = world.customers_words(channel, old.owner, like)
        new.left_in.update(old.left_in)
        wording = message.text.replace(old.word, "{}") if like else _wording(world)
        message.text = wording.format(new.word)
        for request in was_owed if not was_forgotten else ():
            _owe(world, request.conversation, request.author, "an edited question", message)
    story.note_wording(message)
    story.tell(f"{message.author} edits {old.word} in {message.conversation} to: {message.text}")
    channel.chat.edit(message.said, message.text, mention=message.mentions_bot)


@move(4)
def delete(world):
    message = _standing(world)
    conversation = message.conversation
    world.story.tell(f"{message.author} deletes {message.marker.word} in {conversation}")
    message.deleted = True
    world.story.erase(message, "deleted" if world.is_up else "deleted (while down)")
    on_record = (m for m in conversation.messages if m.marker and not m.marker.erased)
    conversation.called_bot &= any(message.mentions_bot for message in on_record)
    conversation.channel.chat.delete(message.said)


@move(2)
def forget(world):
    user = _standing(world).author
    dm = world.dms[user]
    if world.chance(0.5):
        world.command(dm, "/deskhand forget", user, notes=2)
    else:
        world.command(world.staff_channel, f"/deskhand forget {user}", notes=2)
    _note_forgotten(world, user)


@move(0.7)
def forget_by_button(world):
    _, user, _ = _press(world, ("Erase what this bot holds about me",), by_anyone=True, notes=2)
    _note_forgotten(world, user)


def _note_forgotten(world, user):
    for message in world.story.messages:
        if message.author == user:
            world.story.erase(message, "forgotten")
            message.conversation.called_bot &= message.conversation.asker != user
    if world.backup:
        world.backup.forgotten_since.add(user)


@move(1)
def see_memory(world):
    thread = _new_thread(world)
    world.command(thread.channel, "/deskhand memory", thread.asker)


def _turns_named(post):
    return set(re.findall(r"[0-9a-f]{20,28}(?![0-9a-f-])", str(post.buttons)))


def _press(world, labels, *, by_anyone, notes=1):
    conversation, post, label = _recent(
        world,
        (
            (each, post, label)
            for each in world.story.conversations
            if each.can_go_on
            for post in each.channel.chat.posts(each.channel.id, each.thread)
            for label in post.buttons
            if label in labels
        ),
    )
    channel, user = conversation.channel, conversation.asker
    if by_anyone and not channel.user and world.chance(0.3):
        user = _colleague(world, conversation)
    world.story.tell(f"{user} presses {label} in {conversation}")
    # A reply in a DM may belong to a question in a channel, whose button names the same turn.
    asked = [
        each
        for each in world.story.conversations
        if channel.user and not each.channel.user and each.channel.chat is channel.chat
        for other in channel.chat.posts(each.channel.id, each.thread)
        if _turns_named(other) & _turns_named(post)
    ]
    return (
        (asked or [conversation])[-1],
        user,
        world.follow(channel, channel.chat.press(user, post, label), notes),
    )


@move(4)
def vote(world):
    _press(world, ("Helpful", "Not helpful", "Good", "Not good"), by_anyone=True)


@move(3)
def talk_to_a_person(world):
    conversation, user, note = _press(world, ("Talk to a person",), by_anyone=False)
    if is_promise(note):
        _owe(world, conversation, user, "a press of Talk to a person", None)
