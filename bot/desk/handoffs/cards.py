"""Draws the cards that staff see for hand-offs. An outage or a run of requests shares one card."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.memory.customers import Recollection
from bot.desk.chat.markup import block, bullets, inline, open_link
from bot.desk.chat.messages import Button, Place
from bot.desk.handoffs.problem_links import also_reported
from bot.desk.handoffs.summary import suggestion_buttons, summary_text
from bot.desk.policy import PRIORITIES, URGENT, Policy, Route
from bot.desk.replies.compose import reply_key
from bot.desk.replies.outbox import Card, find_outgoing, revise, say
from bot.desk.turns.open_parts import open_parts
from bot.desk.turns.turns import HTTP, SAME_VISIT, is_personal, merged_turns, question_of
from bot.platforms import title_of
from bot.records.tables import Handoff, Outgoing, Proposal, Turn

OUTAGE, UNANSWERED = "outage", "unanswered"
"""The labels of the hand-offs that share a card."""
ON_ONE_CARD = 50
ErasedBecause = Literal["deleted", "forgotten", "expired"]

_SHOWN_TURNS = 3
_ONE_MESSAGE = 1900
"""A card's most characters. One that outgrew a Discord message would go on far below."""
_SUMMARY_ERASED = "This summary was erased, because a message that it drew on changed or is gone."
_ERASED = {
    "deleted": "The message was deleted",
    "forgotten": "The customer's data was erased",
    "expired": "The message is past the retention period",
}
_TRIED = {
    "docs": "answered from the docs",
    "web": "answered from the web",
    "advice": "gave advice that is not from the docs",
    "tool": "answered with a tool",
    "clarify": "asked for details",
    "unknown": "searched and found no answer",
    "error": "failed to answer",
}


def card_key(card: str) -> str:
    return f"handoff:{card}"


def on_card(session: Session, card: str) -> Sequence[Handoff]:
    """Locks and returns a card's hand-offs, oldest first, without those erased after they ended."""
    is_shown = (Handoff.thread_key != "") | (Handoff.erased_because != "")
    sharing = select(Handoff).where(Handoff.card == card, is_shown)
    # Read afresh: a row that was loaded before this lock may hold words that are erased by now.
    locked = sharing.with_for_update().execution_options(populate_existing=True)
    return session.scalars(locked.order_by(Handoff.opened_at)).all()


def open_on_card(session: Session, card: Outgoing) -> Sequence[Handoff]:
    still_open = select(Handoff).where(Handoff.resolved_at.is_(None))
    return session.scalars(still_open.where(card_key("") + Handoff.card == card.key)).all()


def cards_of_threads(session: Session, thread_keys: Collection[str]) -> set[str]:
    return set(session.scalars(select(Handoff.card).where(Handoff.thread_key.in_(thread_keys))))


def under(card: Outgoing) -> Place:
    """Returns the thread under a posted card."""
    top = Place.from_key(card.place)
    return Place(top.platform, top.channel, next(iter(card.message_ids), ""))


def post_card(
    session: Session,
    policy: Policy,
    key: str,
    turn_id: str,
    card: Card,
    route: Route,
    account: str = "",
) -> None:
    """Posts a card in the route's channel, or else the staff channel, and pings as configured.

    That includes the owner of the turn's account, or with no turn of `account`.
    """
    place = route.channel or policy.staff_channel
    assert place, "without a staff channel, nothing makes a card"
    post = partial(say, session, key, place, *card, turn_id=turn_id, is_card=True)
    owner = policy.account(turn.account if (turn := session.get(Turn, turn_id)) else account).owner
    post(ping_staff=policy.ping_staff, ping_group=route.group, ping_user=owner)


def refresh_card(session: Session, card: str) -> None:
    """Redraws a card. A summary is on it if there is room, and otherwise in a post under it."""
    if not (handoffs := on_card(session, card)):
        return
    text, buttons = card_text(session, handoffs), card_buttons(session, handoffs)
    first, *others = handoffs
    written = summary_text(session, first)
    if others or (written and _is_apart(session, first, len(text + written))):
        for handoff in handoffs:
            _post_summary(session, handoff)
        text += "\n\nThe summary is under this card." * (not others)
    elif written:
        text, buttons = f"{text}\n\n{written}", buttons + suggestion_buttons(session, first)
    revise(session, card_key(card), text, buttons)


def refresh_summary(session: Session, handoff: Handoff) -> None:
    """Shows a summary that was written or erased just now, wherever it belongs."""
    if post := find_outgoing(session, _summary_key(handoff)):
        if handoff.summary or post.message_ids or post.unsure_since:
            revise(session, post.key, *_summary_post(session, handoff))
        else:
            session.delete(post)
    refresh_card(session, handoff.card)


def _summary_key(handoff: Handoff) -> str:
    return f"summary:{handoff.id}"


def _is_apart(session: Session, handoff: Handoff, characters: int) -> bool:
    return characters > _ONE_MESSAGE or bool(find_outgoing(session, _summary_key(handoff)))


def _post_summary(session: Session, handoff: Handoff) -> None:
    """Posts it under the card, or takes from that post a suggestion that is no longer offered."""
    if not handoff.summary:
        return
    key, (text, buttons) = _summary_key(handoff), _summary_post(session, handoff)
    if post := find_outgoing(session, key):
        if post.buttons and not buttons:
            revise(session, key, text)
    elif card := find_outgoing(session, card_key(handoff.card)):
        place, turn_id = under(card), handoff.turn_id
        say(session, key, place, text, buttons, turn_id=turn_id, title="Hand-off", is_card=True)


def _summary_post(session: Session, handoff: Handoff) -> Card:
    if not handoff.summary:
        return _SUMMARY_ERASED, []
    who = customer(handoff, session.get_one(Turn, handoff.turn_id))
    heading = f"**{handoff.id[:6]}** from {who}{open_link(handoff.link)}"
    return f"{heading}\n\n{summary_text(session, handoff)}", suggestion_buttons(session, handoff)


def recent_turns(session: Session, turn: Turn) -> list[Turn]:
    """Returns the thread's last questions up to this one, oldest first."""
    if turn.erased:
        return []
    asked = select(Turn).where(
        Turn.thread_key == turn.thread_key,
        Turn.outcome.not_in(("", "chat")) | (Turn.id == turn.id),
        Turn.sent_at.between(turn.sent_at - SAME_VISIT, turn.sent_at),
    )
    return list(session.scalars(asked.order_by(Turn.sent_at.desc()).limit(_SHOWN_TURNS)))[::-1]


def main_turn(session: Session, turn: Turn) -> Turn:
    """Returns the turn that says what the customer wanted, which "a person, please" does not."""
    if not turn.outcome:  # It was left to staff as it stands.
        return turn
    tried = [earlier for earlier in recent_turns(session, turn) if earlier.outcome in _TRIED]
    # What follows a miss is mostly about that miss, as in "who can I ask, then?".
    while len(tried) > 1 and tried[-2].outcome == tried[-1].outcome == "unknown":
        tried.pop()
    return tried[-1] if tried else turn


def main_question(session: Session, turn: Turn) -> str:
    return question_of(session, main_turn(session, turn))


def is_about_own_data(session: Session, turn: Turn) -> bool:
    """Whether something was looked up or done for this asker, in a thread that others can read."""
    if turn.direct or turn.erased:
        return False
    theirs = select(Turn).where(Turn.conversation == turn.conversation, Turn.author == turn.author)
    acted_on = theirs.where(Turn.id.in_(select(Proposal.turn_id)))
    return any(map(is_personal, session.scalars(theirs))) or bool(session.scalar(acted_on.limit(1)))


def attachments(turns: Sequence[Turn]) -> str:
    files = [file for turn in turns for file in turn.files]
    return "".join(
        f"\nAttached {inline(file['name'])}"
        + (f" · [Open]({url})" if (url := file.get("url")) else "")
        for file in files
    )


def customer(named: Handoff | Proposal | None, turn: Turn, channel_name: str = "") -> str:
    """Says who asked and where, with the names that the hand-off or proposal has stored."""
    channel_name = named.channel_name if named else channel_name
    who = inline(turn.author, 60) if turn.author else "a customer"
    if turn.platform == HTTP:
        return f"{who} over HTTP"
    name = f"{inline(named.customer_name, 40)} " if named and named.customer_name else ""
    channel = inline(f"#{channel_name}" if channel_name else turn.channel, 40)
    platform = title_of(turn.platform)
    where = f"a {platform} DM" if turn.direct else f"{channel} on {platform}"
    return f"{name}{who}{of_account(turn)} in {where}"


def of_account(turn: Turn) -> str:
    """Returns the words that follow a customer's name to give their account, if they have one."""
    return f" of **{turn.account}**" if turn.account else ""


def subject(session: Session, handoff: Handoff) -> str:
    """Returns the customer's question on one line, or the reason if their words were erased."""
    if handoff.erased_because:
        return f"a request ({handoff.reason}; its words were erased)"
    return inline(main_question(session, session.get_one(Turn, handoff.turn_id)))


def summary(session: Session, handoff: Handoff) -> str:
    """Describes a hand-off on one line, led by the code for `/deskhand claim` and `resolve`."""
    turn = session.get_one(Turn, handoff.turn_id)
    question = subject(session, handoff)
    if not turn.erased and handoff.priority == URGENT and main_turn(session, turn) is not turn:
        question += f", then {inline(question_of(session, turn))}"  # These words made it urgent.
    line = f"**{handoff.id[:6]}** {question} from {customer(handoff, turn)}, {status(handoff)}"
    return line + open_link(handoff.link)


def card_text(session: Session, handoffs: Sequence[Handoff]) -> str:
    first = handoffs[0]
    priority = f"**Priority:** {PRIORITIES[max(handoff.priority for handoff in handoffs)]}"
    if len(handoffs) > 1:
        what = "reports of an outage" if first.label == OUTAGE else "requests have had no answer"
        lines = [
            summary(session, handoff) + also_reported(session, handoff, " · ")
            for handoff in handoffs[:ON_ONE_CARD]
        ]
        more = f"\n… and {len(handoffs) - len(lines)} more" * (len(handoffs) > len(lines))
        listed = bullets(lines, ON_ONE_CARD) + more
        return f"**Hand-off:** {len(handoffs)} {what}\n\n{listed}\n\n{priority}"
    turn = session.get_one(Turn, first.turn_id)
    lines = [f"**Hand-off** from {customer(first, turn)}: {first.reason}{open_link(first.link)}"]
    lines[0] += also_reported(session, first, "\n")
    for earlier in recent_turns(session, turn):
        files = attachments([earlier, *merged_turns(session, earlier)])
        asked = block(question_of(session, earlier), 350)
        lines.append(f"{asked}{files}\nDeskhand {_what_was_tried(session, earlier)}")
    if is_about_own_data(session, turn):
        lines.append("This is about their own account, so **Reply** goes to them by DM.")
    if first.erased_because:
        still = " The request is still open, and Reply still reaches them."
        lines.append(
            f"{_ERASED[first.erased_because]}, so the words are gone."
            + still * _can_reply(first, turn)
        )
    if others := _other_handoffs(session, first, turn):
        lines.append(f"**Their earlier hand-offs**\n{bullets(others, len(others))}")
    lines += [f"**They said before**\n{first.remembered}"] if first.remembered else []
    return "\n\n".join([*lines, f"{priority} · **Status:** {status(first)}"])


def _other_handoffs(session: Session, handoff: Handoff, turn: Turn) -> list[str]:
    """A colleague may have dealt with the same request, or be dealing with it."""
    theirs = select(Handoff).join(Turn, Turn.id == Handoff.turn_id)
    theirs = theirs.where(Turn.author == turn.author, Turn.platform == turn.platform, ~Turn.erased)
    earlier = theirs.where(Handoff.opened_at < handoff.opened_at).order_by(Handoff.opened_at.desc())
    return [
        f"{other.opened_at:%Y-%m-%d}, {other.reason}: {status(other)}"
        for other in (session.scalars(earlier.limit(_SHOWN_TURNS)) if turn.author else ())
    ]


def show_recollections(recollections: Sequence[Recollection]) -> str:
    lines = [
        f"{one.day}, {one.subject}: {inline(one.text)}" + " (in private)" * bool(one.readers)
        for one in recollections
    ]
    return bullets(lines, len(lines))


def _what_was_tried(session: Session, turn: Turn) -> str:
    if actions := session.scalars(select(Proposal.action).where(Proposal.turn_id == turn.id)).all():
        return f"proposed {', '.join(map(inline, actions))}, which has a card of its own"
    if turn.draft and not turn.shown:
        return "wrote a draft, which the customer has not seen"
    # The turn that opens the hand-off has no post yet, and gets one a moment later.
    if turn.outcome in _TRIED and not turn.shown and find_outgoing(session, reply_key(turn)):
        return "could not post its reply"
    titles = ", ".join(dict.fromkeys(inline(source["title"], 50) for source in turn.sources[:3]))
    tried = _TRIED.get(turn.outcome, "passed it on") + (f": {titles}" if titles else "")
    if (part := open_parts(session, [turn.id]).get(turn.id)) is not None:
        tried += f", but left {inline(part, 120) if part else 'a part'} open"
    return tried


def status(handoff: Handoff) -> str:
    if handoff.resolved_at:
        rating = {True: ", rated good", False: ", rated not good", None: ""}[handoff.satisfied]
        return f"resolved{rating}"
    if not handoff.claimed_by:
        return "unclaimed"
    return f"claimed by {inline(handoff.claimed_by)}" + ", replied" * bool(handoff.first_reply_at)


def _can_reply(handoff: Handoff, turn: Turn) -> bool:
    return handoff.resolved_at is None and turn.platform != HTTP


def card_buttons(session: Session, handoffs: Sequence[Handoff]) -> list[Button]:
    first, alone, buttons = handoffs[0], len(handoffs) == 1, []
    if any(handoff.resolved_at is None for handoff in handoffs):
        buttons.append(Button("claim", first.card, "Claim" if alone else "Claim all"))
        if alone and _can_reply(first, session.get_one(Turn, first.turn_id)):
            buttons.append(Button("reply", first.id, "Reply"))
        if alone or first.label != OUTAGE:
            # With how many it shows, so that a press spares one that has joined it since.
            ref = f"{first.card}-{len(handoffs)}"
            buttons.append(Button("resolve", ref, "Resolve" if alone else "Resolve all"))
        if first.label == OUTAGE:
            buttons.append(Button("write_notice", first.card, "Send a notice"))
            buttons.append(Button("all_clear", first.card, "All clear"))
    if alone and first.last_reply:
        buttons.append(Button("save_reply", first.id, "Save as answer"))
    return buttons
