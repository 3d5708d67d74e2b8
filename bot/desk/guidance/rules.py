"""Stores staff's rules, and gives them to answers, traces and the export."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.types import Answer, Question, Step
from bot.desk.chat.markup import counted
from bot.records.database import Records, lock_for_transaction
from bot.records.tables import Guidance
from knowledge.text.masking import mask_secrets

MOST_CHARACTERS = 500
MOST_RULES = 20
"""The most rules for all channels, and again for each one. Every prompt carries them."""
_EXPORT_FILE = "deskhand-guidance.md"


class WrongRule(Exception):
    """A rule can't be added or listed. The message tells staff what to change."""


def guidance_for(session: Session, channel: str, thread: str = "") -> tuple[str, ...]:
    """Returns a channel's rules: those for all channels, then its own, oldest first.

    A private thread on Discord can have rules too. With no channel, only those for all apply.
    """
    texts = select(Guidance.text).where(Guidance.channel.in_(("", channel, thread)))
    return tuple(session.scalars(texts.order_by(Guidance.channel != "", Guidance.number)))


def all_rules(session: Session) -> Sequence[Guidance]:
    return session.scalars(select(Guidance).order_by(Guidance.number)).all()


def add_rule(session: Session, written: str, channel: str) -> Guidance:
    """Adds a rule, unless that channel has it already. Raises `WrongRule`."""
    text = " ".join(mask_secrets(written).split())
    if len(text) > MOST_CHARACTERS:
        raise WrongRule(
            f"A rule can have {MOST_CHARACTERS} characters, and this one has {len(text):,}. "
            "Shorten it, or put the facts in the docs."
        )
    lock_for_transaction(session, "guidance")
    others = session.scalars(select(Guidance).where(Guidance.channel == channel)).all()
    if same := next((rule for rule in others if rule.text == text), None):
        return same
    if len(others) >= MOST_RULES:
        raise WrongRule(
            f"{'One channel' if channel else 'All channels together'} can have {MOST_RULES} rules, "
            "and that many are set. Remove one first: `/deskhand guidance remove NUMBER`."
        )
    rule = Guidance(text=text, channel=channel)
    session.add(rule)
    session.flush()
    return rule


def with_guidance_step(answer: Answer, question: Question) -> Answer:
    """Puts the rules and the channel's tone first in the trace, if a model wrote the answer."""
    tone = [f"Tone: {question.tone}"] if question.tone else []
    if not (answer.model and (question.guidance or tone)):
        return answer
    note = counted(len(question.guidance), "rule") + " and the channel's tone" * len(tone)
    # A step's `change` is for staff alone, and its `note` is not.
    step = Step("guidance", 0.0, note, change="\n".join([*question.guidance, *tone]))
    return replace(answer, steps=(step, *answer.steps))


def export_guidance(records: Records, folder: Path) -> str:
    """Writes the rules to one file and returns its name; empty if there was nothing to write."""
    with records.transaction(writes=False) as session:
        lines = [
            f"- Rule {rule.number}, for {rule.channel or 'all channels'}: {rule.text}\n"
            for rule in all_rules(session)
        ]
    file = folder / _EXPORT_FILE
    if not (lines or file.exists()):
        return ""
    # The export is often copied into the docs, where a draft is not indexed.
    file.write_text(f"---\ndraft: true\n---\n\n# Guidance\n\n{''.join(lines)}", encoding="utf-8")
    return file.name
