"""Draws the list of suggested answers, and takes off it what was erased or edited."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import block, inline, verbatim
from bot.desk.chat.messages import Button, Place
from bot.desk.replies.lists import MOST_ITEMS, Item, ShortList, lock_list, show_list
from bot.desk.replies.outbox import drop_quotes
from bot.desk.saved_answers.saving import EVERYONE, QUESTION_CHARACTERS
from bot.desk.turns.history import suggest_later
from bot.desk.turns.turns import find_turn
from bot.digest import digest
from bot.records.tables import Channel, SuggestedAnswer
from knowledge.text.details import LEFT_OUT

SUGGESTIONS = "suggestions"
_SHOWN_CHARACTERS = 1100
_EXCERPT_CHARACTERS = 200
_MOST_OPEN = 500


def sources_of(turn_id: str) -> str:
    """Names the holder of the turns that a question's suggestion was made from."""
    return f"suggested:{turn_id}"


def open_groups(session: Session) -> list[Sequence[SuggestedAnswer]]:
    """Returns the open suggestions with their repeats, the latest first. A group's first leads."""
    latest = select(SuggestedAnswer).filter_by(state="open").order_by(SuggestedAnswer.number.desc())
    groups = defaultdict(list)
    for suggested in session.scalars(latest.limit(_MOST_OPEN)):
        groups[suggested.same].append(suggested)
    return [sorted(group, key=lambda s: (not s.by_staff, s.number)) for group in groups.values()]


def ref_of(suggested: SuggestedAnswer) -> str:
    """Returns a button's ref: the number, which a restore can reuse, and a digest of the words."""
    words = digest(suggested.question, suggested.answer, suggested.audience)
    return f"{suggested.number}-{words[:8]}"


def suggestions_list(session: Session) -> ShortList:
    groups = open_groups(session)
    return ShortList(
        SUGGESTIONS,
        "**Suggested answers.** Save one, and the next customer gets it.",
        "No suggested answer is waiting.",
        [_item(session, group[0], len(group)) for group in groups[:MOST_ITEMS]],
        len(groups),
    )


def show_suggestions(session: Session, news_for: Place | None = None) -> None:
    lock_list(session, SUGGESTIONS)
    show_list(session, suggestions_list(session), news_for)


def withdraw_suggestion(session: Session, turn_id: str) -> None:
    """Deletes a question's suggestion. An open one is made again from whatever is left."""
    if suggested := session.scalar(select(SuggestedAnswer).filter_by(turn_id=turn_id)):
        drop_quotes(session, sources_of(turn_id))
        session.delete(suggested)
        if suggested.state == "open":
            show_suggestions(session)
            if turn := find_turn(session, turn_id):
                suggest_later(session, turn)


def _item(session: Session, suggested: SuggestedAnswer, times: int) -> Item:
    number, ref, answer = suggested.number, ref_of(suggested), suggested.answer
    is_whole = len(answer) <= _SHOWN_CHARACTERS
    facts = [
        f"Answered by {'staff' if suggested.by_staff else 'a member'}",
        *[f"{times} times"] * (times > 1),
        _audience(session, suggested),
        *["too long to show whole"] * (not is_whole),
        *[f"mend the {LEFT_OUT} first"] * (LEFT_OUT in answer),
    ]
    lines = [
        f"\n**#{number}** {inline(suggested.question, QUESTION_CHARACTERS)}",
        verbatim(answer) if is_whole else block(answer, _EXCERPT_CHARACTERS),
        " · ".join(facts),
        *[f"**Contradicts** {inline(suggested.contradicts, 80)}"] * bool(suggested.contradicts),
    ]
    buttons = [Button("edit_answer", ref, f"Review #{number}")]
    if is_whole and suggested.audience and LEFT_OUT not in answer:
        buttons = [
            Button("save_suggested", ref, f"Save #{number}"),
            Button("edit_answer", ref, f"Edit #{number}"),
        ]
    return Item("\n".join(lines), (*buttons, Button("dismiss_answer", ref, f"Dismiss #{number}")))


def _audience(session: Session, suggested: SuggestedAnswer) -> str:
    if suggested.audience == EVERYONE:
        return "**for everyone**"
    if not suggested.audience:
        return "**said in private**, so you choose who may have it"
    channel = session.get(Channel, suggested.audience)
    name = f"#{channel.name}" if channel and channel.name else suggested.audience
    return f"**only for** {inline(name, 80)}"
