"""What staff and engineers do about bugs and requests."""

import re

from tests.stateful.moves.catalogue import move
from tests.stateful.moves.staff import press


def _card(world, *labels):
    """A problem's card with such a button, at times on a screen that is out of date."""
    is_stale = world.chance(0.25)
    return world.pick(
        (card, label)
        for card in world.story.cards.values()
        for label in labels
        if card.problem and label in (card.buttons if is_stale else card.post.buttons)
    )


@move(6)
def file_issue(world):
    card, label = _card(world, "File")
    if world.chance(0.3):  # The story goes on while the desk waits to try again.
        world.tracker.script(world.pick(["lose_response", "error_before"]))
    world.story.to_file.add(card.problem)
    press(world, card, label)


@move(1.5)
def edit_issue(world):
    """The other field keeps the reporters' words."""
    press(world, *_card(world, "Edit"), **{world.pick(["title", "text"]): "It is broken"})


@move(1)
def link_issue(world):
    card, label = _card(world, "Link")
    known = [issue.key for issue in world.tracker.issues]
    known += [other.problem for other in world.story.cards.values() if other.problem]
    text = world.pick(known) if world.chance(0.6) else world.tracker.add("Known to engineers")
    press(world, card, label, text=text)


@move(4)
def send_workaround(world):
    card, label = _card(world, "Workaround")
    named = [name for name in world.guidance if name in card.post.text]
    if named and world.chance(0.8):
        marker = world.markers.terms("workaround", world.pick(named))
    else:
        marker = world.markers.new("workaround", None)
    press(world, card, label, text=f"Switch on {marker.word}.", audience=marker.account or "*")


@move(2)
def mark_done(world):
    card, label = _card(world, "Mark fixed", "Mark done")
    if press(world, card, label).startswith("It is"):
        world.story.marked_done.add(card.problem)


@move(1)
def turn_down(world):
    press(world, *_card(world, "Not planned", "Not a bug", "Not a request"))


@move(1)
def reopen(world):
    card, label = _card(world, "Reopen")
    press(world, card, label)
    world.story.marked_done.discard(card.problem)


def _set_issue(world, state):
    tracker = world.tracker
    issue = world.pick(each for each in tracker.issues if each.state != tracker.states[state])
    world.story.tell(f"the issue {issue.key} becomes {state}")
    tracker.close(issue.key, state)


@move(4)
def finish_issue(world):
    _set_issue(world, "done")


@move(1.5)
def reopen_or_drop_issue(world):
    _set_issue(world, world.pick(["open", "not_planned", "duplicate"]))


@move(6)
def tell_them_it_is_done(world):
    story, tracker = world.story, world.tracker
    card, label = _card(world, "Tell them it's fixed", "Tell them it's done")
    shown = " ".join(c.post.text for c in story.cards.values() if c.problem == card.problem)
    states = [tracker.issue(key).state for key in re.findall(r"#\d+", shown)]
    is_done = card.problem in story.marked_done or tracker.states["done"] in states
    story.told_done[story.step] = is_done
    press(world, card, label, notes=2)


@move(1.5)
def tell_them_it_is_not_planned(world):
    press(world, *_card(world, "Tell them it's not planned"), notes=2)


@move(1)
def list_problems(world):
    world.command(world.staff_channel, "/deskhand bugs")
