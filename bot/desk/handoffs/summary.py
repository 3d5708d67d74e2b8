"""Shows staff a hand-off's summary and suggested reply."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import block, verbatim
from bot.desk.chat.messages import Button
from bot.desk.turns.turns import HTTP
from bot.digest import digest
from bot.records.tables import Event, Handoff, Turn

SUMMARY_CHARACTERS = 1000


def suggestion(session: Session, handoff: Handoff) -> str:
    """Returns the suggested reply; empty once staff have replied, sent a draft or resolved it."""
    if not handoff.suggested or handoff.first_reply_at or handoff.resolved_at:
        return ""
    conversation = session.get_one(Turn, handoff.turn_id).conversation
    drafts_sent = (
        select(Event.number)
        .join(Turn, Turn.id == Event.turn_id)
        .where(Turn.conversation == conversation, Event.kind.in_(("sent", "edited")))
        .where(Event.at >= handoff.opened_at)
    )
    return "" if session.scalar(drafts_sent.limit(1)) else handoff.suggested


def suggestion_ref(handoff: Handoff) -> str:
    """Returns a ref for this very text, so that a press on an outdated card can't send another."""
    return f"{handoff.id}-{digest(handoff.suggested)}"


def summary_text(session: Session, handoff: Handoff) -> str:
    if not handoff.summary:
        return ""
    text = f"**Summary** by AI\n{block(handoff.summary, SUMMARY_CHARACTERS)}"
    if suggested := suggestion(session, handoff):
        text += f"\n\n**Suggested reply**\n{verbatim(suggested)}"
    return text


def suggestion_buttons(session: Session, handoff: Handoff) -> list[Button]:
    if not suggestion(session, handoff) or session.get_one(Turn, handoff.turn_id).platform == HTTP:
        return []
    return [
        Button("send_suggestion", suggestion_ref(handoff), "Send suggestion"),
        Button("edit_suggestion", handoff.id, "Edit suggestion"),
    ]
