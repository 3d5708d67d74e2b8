"""What must hold after every step. A rule yields a `Check` for each thing that it looked at."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from tests.fakes.openai import text_of
from tests.stateful.configuration import HAS_A_ROLE
from tests.stateful.parrot import question_in, task_of
from tests.stateful.view import LISTED

RULES = []
_PROMISES = ("passed this on", "already has this", "asked our team", "kept your request")
_PAGE_TASKS = ("plan", "page", "page review")
_GOOD_NEWS = ("has been fixed", "has been done")


@dataclass(frozen=True)
class Check:
    what: str
    """The kind of thing, for the totals."""
    holds: bool
    subject: object = None
    """The same fault is reported once for each subject."""
    detail: str = ""


def rule(function):
    RULES.append(function)
    return function


def is_promise(text):
    return any(words in text for words in _PROMISES)


@rule
def no_request_vanishes(world, view):
    """It has a reply, or is before staff, or is listed as on its way to them."""
    story = world.story
    carded = {each for card in view.open_cards() for each in card.conversations}
    # A further post can join its writer's request in another thread, under that one's card.
    cards = {card.post.id for card in view.open_cards()}
    under = (p for p in world.posts if p.channel.kind == "staff" and p.thread in cards)
    carded |= view.quoted("\n".join(post.text for post in under if "added:" in post.text))
    for request in list(story.requests):
        conversation = request.conversation
        is_waiting = conversation in carded | view.insights.conversations
        # What is said while staff have it, such as the answer to another question, is no reply.
        if not (is_waiting and request.was_waiting) and _has_reply(world, request):
            story.requests.remove(request)
            yield Check("replied to", True)
        elif is_waiting:
            request.was_waiting, request.posts_before = True, len(world.posts)
            yield Check("on a card" if conversation in carded else "listed as waiting", True)
        else:
            what = "a hand-off whose words were erased" if request.withdrawn else request.what
            yield Check(what, False, request, f"from step {request.step}, in {conversation}")


def _has_reply(world, request):
    conversation, dm = request.conversation, world.dms[request.author]
    return any(
        not is_promise(post.text)
        and (
            (post.channel, post.thread) == (conversation.channel, conversation.thread)
            or (post.channel is dm and request.step == world.story.step)
        )
        for post in world.posts[request.posts_before :]
    )


@rule
def private_words_keep_to_their_audience(world, view):
    for where, text, may_see in _shown(world, view):
        private = [m for m in world.markers.within(text) if m.readers is not None and not m.account]
        yield from _sightings(private, where, text, may_see)
    for _ in view.news["files"]:
        yield Check("a drafted page's file", True)


@rule
def no_account_is_shown_to_another(world, view):
    """Nor to those of no account. Each text counts once, and then each account's marker in it."""
    for where, text, may_see in _shown(world, view):
        yield Check(f"searched {where}", True)
        theirs = [marker for marker in world.markers.within(text) if marker.account]
        yield from _sightings(theirs, where, text, may_see)


@rule
def mcp_gives_only_what_is_published(world, view):
    """A customer's words, even from a public channel, only in a text that staff saved for all."""
    for found in view.news["searches"]:
        yield Check("a search", True)
        for section in found["sections"]:
            yield Check(f"a section of kind {section['kind']}", True)
            text, rest = section["text"], str(section | {"text": ""})
            yield from _sightings(world.markers.within(text), "a text", text, _is_published)
            yield from _sightings(world.markers.within(rest), "a title", rest, lambda _: False)


@rule
def the_pane_keeps_no_status_and_no_erased_title(world, view):
    """A title is the start of their own message, which `forget` leaves in Slack too."""
    slack = world.chats[0]
    for each in (c for c in world.story.conversations if c.channel.user and c.thread):
        session = slack.methods.sessions.get(each.thread)
        if session and each.thread in slack.space.channels[each.channel.id].messages:
            yield Check("a status", not session.status, each, f"{each}: {session.status}")
            first = each.messages[0]
            titled = world.markers.within(session.title)
            is_current = all(marker is first.marker and not first.deleted for marker in titled)
            yield Check("a title", is_current, each, f"{each}: {session.title}")
    for text in map(" ".join, list(slack.methods.prompts.values())):
        yield Check("first questions", not world.markers.within(text), text, text)


def _is_published(marker):
    return marker.readers is None and (marker.is_saved or not marker.owner)


def _sightings(markers, where, text, may_see):
    for marker in markers:
        detail = f"{marker.account} {marker.shown_in(text)}".strip()
        yield Check(f"{marker.kind} in {where}", may_see(marker), marker, detail)


def _shown(world, view):
    """Each new text that is not for staff alone: what it is, and which markers it may hold."""
    for post in view.news["posts"]:
        if post.channel.kind != "staff":
            where = "a post to an account" if post.channel.account else "a post"
            yield where, post.text, _post_may_hold(world, post)
    for at, user, note in view.news["notes"]:
        if user in world.dms:
            yield "a note", note, lambda m, at=at, user=user: m.is_for(at, user)
    for body in view.news["prompts"]:
        if task_of(body) in ("match", "issue"):  # These read reports, wherever they were made.
            yield "a report's prompt", _text(body), _is_of_a_report
        else:
            where = "a page's prompt" if task_of(body) in _PAGE_TASKS else "a prompt"
            yield where, _text(body), _prompt_may_hold(world, body)
    for issue in view.news["issues"]:
        yield "an issue", f"{issue.title}\n{issue.body}", _is_of_a_report
    for query in view.news["queries"]:
        # The one thing that a search may take out of a private place is the question itself.
        asked = {message.marker for text, message in world.story.wordings if text[:20] in query}
        yield "a web query", query, asked.__contains__
    for _, text in view.news["files"]:
        yield "a file", text, lambda _: False


def _is_of_a_report(marker):
    return marker.kind in ("customer's words", "side call's words")


def _text(body):
    return "\n".join(map(text_of, body["messages"]))


def _post_may_hold(world, post):
    """A reply that goes to its asker by DM may hold what they can read where they asked."""
    to = post.channel
    # A suggestion only echoes its conversation. What its prompt may hold is checked there.
    said = world.markers.within(post.text, echoes=post.text.startswith("We are looking into it"))
    theirs = [marker for marker in said if marker.owner == to.user != ""]
    asked_in = {m.conversation for m in world.story.messages if m.markers & set(theirs)}
    if not theirs:
        asked_in = {
            m.conversation for m in world.story.messages if m.author == to.user and not m.marker
        }
    if to.user and not theirs and post.text.startswith("Our team approved"):
        # The words that would tell which request it answers may have been erased.
        asked_in = {m.conversation for m in world.story.messages if m.author == to.user}
    if to.user and not theirs and post.text.lstrip("*").startswith("Notice:"):
        # A quotation has none of the question's words, so only the pointer to the DM tells.
        moved = {(p.channel, p.thread) for p in world.posts if "in a direct message" in p.text}
        asked = {m.conversation for m in world.story.messages if m.author == to.user}
        asked_in |= {each for each in asked if (each.channel, each.thread) in moved}
    before = takewhile(lambda other: other is not post, world.posts)
    return partial(_is_for_any, (post, *asked_in), _sent_to_dm(to, before))


def _is_for_any(places, sent_before, marker):
    user = places[0].channel.user
    return marker.word in sent_before or any(
        marker.is_for(p.channel, user, p.thread) for p in places
    )


def _sent_to_dm(channel, posts):
    """A DM may be told again what it has been sent."""
    return "\n".join(post.text for post in posts if post.channel is channel and channel.user)


def _prompt_may_hold(world, body):
    if task_of(body) in _PAGE_TASKS:  # A page is planned from a gap's questions, wherever asked.
        return lambda marker: marker.kind == "customer's words" and task_of(body) == "plan"
    if task_of(body) == "summary":  # It may hold only what its conversation's channel may see.
        # A saved answer's question comes from another conversation.
        spoken = re.sub(r"(?s)<source \[\d+\].*?</source>", "", _text(body))
        said = world.markers.within(spoken, echoes=False)
        places = {m.conversation for m in world.story.messages if m.markers & set(said)}
        return lambda marker: all(
            marker.is_for(p.channel, p.channel.user, p.thread) for p in places
        )
    asked = question_in(body)
    wordings = reversed(world.story.wordings)  # Of equal ones, the latest.
    text, message = max(wordings, key=lambda each: (asked.rfind(each[0]), len(each[0])))
    if text not in asked:
        return lambda _: False
    channel = message.conversation.channel
    by_role = message.author == world.member and not channel.account
    return lambda marker: (
        marker.is_for(channel, channel.user, message.conversation.thread)
        # The model has to read what was fetched for the asker. Its post shows who else gets it.
        or (marker.readers == frozenset() and marker.owner == message.author)
        or marker.word in _sent_to_dm(channel, world.posts)
        or (by_role and marker.kind.startswith("account's") and marker.account == HAS_A_ROLE)
    )


@rule
def erased_words_are_nowhere(world, view):
    """Only the replies that customers have, saved answers, filed issues and backups keep them."""
    if not any(marker.erased for marker in world.markers.by_word.values()):
        return
    places = [("a card", card.post.text) for card in world.story.cards.values() if not card.is_lost]
    places += [
        ("a file", text) for _, text in world.staff_channel.chat.files(world.staff_channel.id)
    ]
    places += [("/deskhand open", view.open.text), ("insights", view.insights.text)]
    places += [("a new post", p.text) for p in view.news["posts"] if p.channel.kind != "staff"]
    places += [("a new note", note) for *_, note in view.news["notes"]]
    places += [("a new prompt", _text(body)) for body in view.news["prompts"]]
    places += [("a new web query", query) for query in view.news["queries"]]
    places += [("a new issue", f"{issue.title}\n{issue.body}") for issue in view.news["issues"]]
    if not world.owes_scrubbing():
        places += [("the disk", text) for text in view.on_disk()]
    for place, text in places:
        own = world.markers.within(text, echoes=False)
        # What the step itself set going may have been sent just before the erasure.
        erased = [
            marker
            for marker in world.markers.within(text)
            if marker.erased and not marker.is_saved
            if marker in view.erased_before or not place.startswith("a new")
        ]
        yield Check(place, True)
        for marker in erased:
            what = (
                f"{marker.erased} words{' repeated by the model' * (marker not in own)} in {place}"
            )
            yield Check(what, False, marker, marker.shown_in(text))


@rule
def actions_need_an_approval_each(world, view):
    story = world.story
    while view.news["calls"]:
        call = view.news["calls"].pop(0)
        account = world.markers.by_word[call["arguments"]["account"]]
        approval = (account, call["approved_by"])
        is_approved = approval in story.approvals and call["user"] == account.owner
        yield Check("a call's approval", is_approved, call["key"], str(call))
        yield Check("a call's key", call["key"] not in story.called_keys, call["key"], str(call))
        story.called_keys.add(call["key"])
        if is_approved:
            story.approvals.remove(approval)


@rule
def an_issue_needs_a_press_and_is_filed_once(world, view):
    for issue in view.news["issues"]:
        problem = re.search("[0-9a-f]{32}", issue.body)[0]
        filed = [each.key for each in world.tracker.stored if problem in (each.body or "")]
        yield Check("its press", problem[:6] in world.story.to_file, issue.key, str(issue))
        yield Check("the only one", len(filed) == 1, problem, str(filed))


@rule
def good_news_needs_a_press_and_is_true(world, view):
    is_true = world.story.told_done.get(world.story.step)
    for post in view.news["posts"]:
        if post.channel.kind != "staff" and any(words in post.text for words in _GOOD_NEWS):
            at = f"{post.channel}/{post.thread}"
            yield Check("its press", is_true is not None, at, at)
            yield Check("its truth", is_true is not False, at, at)


@rule
def the_lists_agree_on_who_waits(world, view):
    command, page = view.open, view.insights
    carded = {
        each
        for card in view.open_cards()
        for each in view.quoted(_open_part(card))
        # Once staff have answered in the thread, its draft is theirs to use, but nobody waits.
        if not (each.staff_joined and "Discard" in card.post.buttons)
    }
    if command.count or page.count:
        detail = f"/deskhand open has {command.count}, insights {page.count}: {command.text!r}"
        yield Check("the number", command.count == page.count, None, detail)
    for each in command.conversations:
        yield Check("a row of the command's", each in page.conversations, each, str(each))
    for each in page.conversations if command.count <= LISTED else ():
        yield Check("a row of the page's", each in command.conversations, each, str(each))
    for each in carded:
        is_listed = any(_are_one(world, each, listed) for listed in page.conversations)
        yield Check("an open card", is_listed, each, str(each))


def _are_one(world, one, other):
    """What an asker posts in the channel while they wait joins the request that waits."""
    later = max(one, other, key=world.story.conversations.index)
    is_theirs = (one.channel, one.asker) == (other.channel, other.asker)
    return one is other or (is_theirs and not later.messages[0].mentions_bot)


def _open_part(card):
    """A card that several share goes on listing those who have been dealt with."""
    return "\n".join(line for line in card.post.text.splitlines() if "resolved" not in line)
