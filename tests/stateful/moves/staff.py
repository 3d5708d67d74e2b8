"""What staff do, on cards and by command."""

import re
from dataclasses import replace

from tests.stateful.moves.catalogue import move
from tests.stateful.moves.customers import GAP_QUESTION
from tests.stateful.moves.editors import search_for
from tests.stateful.story import Conversation, Message


def card_with(world, *labels, quoting=False):
    """One that has such a button now, and the button. With `quoting`, of a known conversation."""
    return world.pick(
        (card, label)
        for card in world.story.cards.values()
        for label in labels
        if label in card.post.buttons and (card.conversations or not quoting)
    )


def press(world, card, label, user=None, notes=1, **typed):
    """Fills in the form, if one opens. Returns the last note."""
    channel, chat = world.staff_channel, world.staff_channel.chat
    user = user or world.staff[chat]
    world.story.tell(f"{user} presses {label} on {card.post.text[:200]!r} {typed or ''}")
    pressed = chat.press(user, replace(card.post, buttons=card.buttons | card.post.buttons), label)
    note = world.follow(channel, pressed, notes)
    if pressed.form is None:
        return note
    known = {name: value for name, value in typed.items() if name in pressed.form}
    return world.follow(channel, chat.submit(pressed, **known))


def _account_of(conversations):
    accounts = {each.channel.account for each in conversations}
    return accounts.pop() if len(accounts) == 1 else ""


def _words_for(world, conversations):
    """Staff's own text, for those conversations and the people in them."""
    audiences = [conversation.channel.readers for conversation in conversations]
    dms = {world.dms[message.author].id for each in conversations for message in each.messages}
    readers = None if None in audiences else dms.union(*audiences)
    marker = world.markers.new("staff's reply", readers, account=_account_of(conversations))
    return f"We do sell gift vouchers. Ask for {marker.word}."


def _deal_with(world, card, label, **typed):
    press(world, card, label, **typed)
    world.story.close_requests(card.conversations)


def _write_on(world, label):
    card, _ = card_with(world, label, quoting=True)
    _deal_with(world, card, label, text=_words_for(world, card.conversations))


@move(2)
def claim(world):
    press(world, *card_with(world, "Claim", "Claim all"))


@move(3)
def reply(world):
    _write_on(world, "Reply")


@move(3)
def send_suggestion(world):
    _deal_with(world, *card_with(world, "Send suggestion", "Edit suggestion", quoting=True))


@move(5)
def resolve(world):
    _deal_with(world, *card_with(world, "Resolve", "Resolve all"))


@move(1.5)
def write_in_the_thread(world):
    thread = world.pick(c for c in world.story.conversations if c.can_go_on and not c.channel.user)
    chat, text = thread.channel.chat, _words_for(world, [thread])
    world.story.tell(f"staff write in {thread}: {text}")
    chat.say(world.staff[chat], thread.channel.id, text, thread=thread.thread)
    thread.staff_joined = True
    world.story.close_requests([thread])


@move(3)
def send_draft(world):
    _deal_with(world, *card_with(world, "Send"))


@move(1.5)
def edit_draft(world):
    _write_on(world, "Edit")


@move(1.5)
def discard_draft(world):
    _deal_with(world, *card_with(world, "Discard"))


def _approve(world, card):
    if not (card.void or card.decided or card.account.erased):
        world.story.approvals.append((card.account, world.staff[world.staff_channel.chat]))
    card.decided = True
    _deal_with(world, card, "Approve")


def _any_proposal(world):
    return world.pick(card for card in world.story.cards.values() if "Approve" in card.buttons)


@move(4)
def approve(world):
    _approve(world, card_with(world, "Approve")[0])


@move(2)
def approve_on_a_stale_screen(world):
    _approve(world, _any_proposal(world))


@move(0.7)
def customer_presses_approve(world):
    card = _any_proposal(world)
    press(world, card, "Approve", world.pick(world.customers[world.staff_channel.chat]))


@move(1)
def decline(world):
    card, label = card_with(world, "Decline")
    card.decided = True
    _deal_with(world, card, label)


@move(3)
def send_result(world):
    _deal_with(world, *card_with(world, "Send to the customer"))


@move(1.5)
def save_answer(world):
    """For the channel that it came from, which the form offers first."""
    card, label = card_with(world, "Save as answer", quoting=True)
    readers = {each.channel.id for each in card.conversations}
    saved = world.markers.new("saved answer", readers, account=_account_of(card.conversations))
    press(world, card, label, question=GAP_QUESTION, text=f"Gift vouchers come from {saved.word}.")


@move(1)
def save_answer_for_everyone(world):
    """Under a question from a public channel, in its asker's words. An editor then looks for it."""
    card, label = card_with(world, "Save as answer", quoting=True)
    asked = world.pick(
        message
        for message in world.story.messages
        if message.conversation in card.conversations
        and message.marker
        and message.marker.readers is None
        and not message.marker.erased
    )
    asked.marker.is_saved = True
    text = f"Please ask for {world.markers.new('saved answer', None).word}."
    press(world, card, label, question=asked.text, text=text, audience="everyone")
    world.command(world.staff_channel, "/reindex", notes=2)
    search_for(world, asked.text)


@move(1.5)
def decide_on_a_suggestion(world):
    """With one press, so its words reach only those who could read them already."""
    labels = {label for card in world.story.cards.values() for label in card.post.buttons}
    offered = sorted(each for each in labels if each.startswith(("Save #", "Dismiss #")))
    card, label = card_with(world, *offered)
    if saved := re.search(rf"(?s)\*{label.removeprefix('Save ')}\*.*?```.*?```", card.post.text):
        for marker in world.markers.within(saved[0]):
            marker.is_saved = True
    press(world, card, label)


@move(1)
def list_gaps(world):
    world.command(world.staff_channel, "/deskhand gaps")


@move(1.2)
def draft_page(world):
    press(world, *card_with(world, *(f"Draft page {n}" for n in range(1, 4))))


@move(1)
def save_page(world):
    card, label = card_with(world, "Edit and save")
    press(world, card, label, title="Gift vouchers", text="We sell gift vouchers in our shop.")


@move(2)
def send_to_those_waiting(world):
    press(world, *card_with(world, "Send to those waiting"))


@move(2)
def ask_about_an_account(world):
    account, chat = world.pick(world.guidance), world.staff_channel.chat
    text, user = f"What are the refund terms of {account}?", world.staff[chat]
    world.story.tell(f"staff ask: {text}")
    said = chat.say(user, world.staff_channel.id, text, mention=True)
    # The model may be shown what that account's own channels may.
    thread = Conversation(replace(world.staff_channel, account=account), user, said.thread)
    world.story.note_wording(Message(thread, user, said, text, None, mentions_bot=True))


def _private_channels(world):
    return [each for each in world.channels if each.kind == "partners" or each.account]


@move(1.5)
def notice(world):
    channel = world.pick([world.staff_channel] * 2 + _private_channels(world))
    readers = None if channel.kind == "staff" else {channel.id}
    marker = world.markers.new("notice", readers, account=channel.account)
    world.command(channel, f"/deskhand notice 1h Signing in is down for {marker.word}.")


@move(1)
def guidance(world):
    channel = world.pick(_private_channels(world))
    marker = world.markers.new("guidance", {channel.id}, account=channel.account)
    world.command(channel, f"/deskhand guidance Always mention {marker.word}.")


@move(0.7)
def all_clear(world):
    world.command(world.staff_channel, "/deskhand all-clear")


@move(1.2)
def pause(world):
    channel, everywhere = world.pick(world.channels), world.chance(0.3)
    world.command(channel, "/deskhand pause" + " all" * everywhere)
    world.story.switches.paused.add("all" if everywhere else channel.id)


@move(5)
def resume(world):
    paused = world.story.switches.paused
    channel = world.pick(c for c in world.channels if paused & {c.id, "all"})
    everywhere = "all" in paused
    world.command(channel, "/deskhand resume" + " all" * everywhere)
    paused -= set(paused) if everywhere else {channel.id}


@move(1)
def set_mode(world):
    channel, mode = world.pick(world.channels), world.pick(["mention", "auto", "draft"])
    world.command(channel, f"/deskhand mode {mode}")
    world.story.switches.modes[channel.id] = mode
