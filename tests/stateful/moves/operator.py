"""What happens to the installation itself. A start takes seconds, so these are rare."""

import shutil
import time
from contextlib import suppress
from copy import deepcopy

from tests.stateful.configuration import NEWCOMER
from tests.stateful.moves import customers
from tests.stateful.moves.catalogue import move
from tests.stateful.world import Backup, Impossible

TYPO = "acounts"
"""In each broken edit, and so in the error that the desk logs for it."""
_APPLIED_SECONDS = 5
_WHILE_DOWN = (customers.post, customers.follow_up, customers.edit, *[customers.delete] * 2)


def _run(world, *arguments):
    done = world.bot.run(*arguments)
    assert done.returncode == 0, done.stderr


@move(0.8)
def rename_private_folder(world):
    old, world.private_path = world.private_path, f"resellers-{world.story.step}"
    world.story.tell(f"the folder {old} is renamed to {world.private_path}")
    (world.bot.docs / old).rename(world.bot.docs / world.private_path)
    world.command(world.staff_channel, "/reindex", notes=2)


def _give(world, channel, account):
    """Nobody waits for the edit to apply."""
    story, markers = world.story, world.markers
    story.tell(f"the operator gives {channel} of {channel.account!r} to {account!r}")
    channel.account = account
    said = [(m.conversation.thread, m.text) for m in story.messages if m.said.channel == channel.id]
    said += [(post.thread, post.text) for post in world.posts if post.channel is channel]
    for thread, text in said:
        for marker in markers.within(text):
            marker.left_in.add(thread)
    if channel.readers is None:  # What was said there is now as public as the platform has it.
        for marker in markers.by_word.values():
            if marker.owner and marker.readers == {channel.id}:
                marker.readers, marker.account = None, ""
    world.write_settings()
    if world.chance(0.6):
        customers.ask_for_terms_in(world, [channel])


def _spare_channel(world):
    """One that can change hands and leave no account without a channel."""
    owners = [channel.account for channel in world.channels]
    movable = (each for each in world.channels if each.kind in ("shared", "closed", "open"))
    return world.pick(each for each in movable if owners.count(each.account) > 1)


@move(0.7)
def add_account(world):
    name, channel = world.pick({NEWCOMER} - set(world.guidance)), _spare_channel(world)
    world.add_account(name)
    _give(world, channel, name)


@move(0.7)
def take_a_channel(world):
    channel = _spare_channel(world)
    _give(world, world.pick([channel] * bool(channel.account)), "")


@move(1.5)
def hand_over_a_channel(world):
    channel = _spare_channel(world)
    _give(world, channel, world.pick(name for name in world.guidance if name != channel.account))


@move(0.7)
def break_the_settings(world):
    """Taken as far as it can be read, the file would make the accounts' pages public."""
    file = world.settings_file
    # A good edit that is overwritten at once was never among the last good settings.
    time.sleep(max(0, file.stat().st_mtime + _APPLIED_SECONDS - time.time()))
    good, broken = file.read_text(), f"[[{TYPO}]]"
    world.story.tell(f"the operator writes {broken}, and mends it after the next question")
    file.write_text(good.replace("[[accounts]]", broken))
    customers.ask_for_terms_in(world, world.channels)
    world.settle()
    file.write_text(good)


@move(0.9)
def restart(world):
    if world.chance(0.3):
        customers.post(world)  # The kill finds it in hand.
    world.story.tell("the desk is killed")
    world.kill()
    for _ in range(world.dice.randrange(4)):
        with suppress(Impossible):
            world.pick(_WHILE_DOWN)(world)
    world.story.tell("the desk is started")
    world.start()


@move(1.5)
def back_up(world):
    world.pick(() if world.backup else world.story.messages)
    world.story.tell("the operator makes a backup")
    _run(world, "backup", "backup.zip")
    cards = {id: card.post.text for id, card in world.story.cards.items()}
    story = world.story
    world.backup = Backup(story.step, deepcopy(story.switches), cards, set(story.marked_done))


def _restore(world, backup):
    story = world.story
    _run(world, "restore", "backup.zip")
    world.backup, story.switches = None, backup.switches
    story.marked_done |= backup.marked_done
    story.approvals, story.called_keys = [], set()  # Each call needs a new press.
    for conversation in story.conversations:
        conversation.called_bot = False
    for card in story.cards.values():
        card.decided = False


@move(1.2)
def restore(world):
    backup = world.pick(filter(None, [world.backup]))
    world.story.tell(f"the backup of step {backup.step} is restored")
    world.kill()
    backup.switches.keep_quiet(world.story.switches)
    _restore(world, backup)
    world.start()


@move(0.8)
def lose_the_data_folder(world):
    """Nothing can know what came after the backup, so the operator runs `forget` again."""
    story, backup = world.story, world.pick(filter(None, [world.backup]))
    story.tell(f"the data folder is lost, and the backup of step {backup.step} is restored")
    world.kill()
    shutil.rmtree(world.bot.data)
    _restore(world, backup)
    for user in backup.forgotten_since:
        _run(world, "forget", user)
    for id, card in story.cards.items():
        if card.post.text != backup.cards.get(id):
            card.lost_text = card.post.text
    # Without its words, a hand-off can be followed only by its card.
    story.requests = [
        request
        for request in story.requests
        if request.step < backup.step and (story.is_on_a_card(request) or not request.withdrawn)
    ]
    world.start()
