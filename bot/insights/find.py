"""Finds questions by words that may lie anywhere in what was said about them."""

import re
import unicodedata

from sqlalchemy import ColumnElement, and_, func, select, union_all
from sqlalchemy.orm import InstrumentedAttribute, aliased

from bot.desk.turns.resolutions import IS_QUESTION
from bot.records.tables import Event, Handoff, Turn

_APOSTROPHES = "'’‘ʼ`´"
_AROUND_A_WORD = '"“”„«».,;:?!()。，？！' + _APOSTROPHES
_MOST_WORDS = 12


def matching(find: str, *, whole_conversation: bool) -> ColumnElement[bool]:
    """Matches the question with that id, or those whose timeline or conversation has every word."""
    words = unicodedata.normalize("NFC", find).split()[:_MOST_WORDS]
    tests = [Turn.id == find, *(_said(word.strip(_AROUND_A_WORD) or word) for word in words)]
    if whole_conversation:
        conversations = select(Turn.conversation).correlate(None)
        tests = [Turn.conversation.in_(conversations.where(test)) for test in tests]
    return tests[0] | and_(*tests[1:])


def _said(word: str) -> ColumnElement[bool]:
    later = aliased(Turn)
    before = select(Turn.id).where(
        Turn.conversation == later.conversation, Turn.sent_at <= later.sent_at, IS_QUESTION
    )
    # What is written after a hand-off has no reply, and is told with the question before it.
    question = before.order_by(Turn.sent_at.desc()).limit(1).correlate(later).scalar_subquery()
    added = select(func.coalesce(func.nullif(later.merged_into, ""), question))
    added = added.where(later.outcome == "", _holds(later.text, word))
    afterwards = select(Event.turn_id).where(_holds(Event.text, word))
    reasons = select(Handoff.turn_id).where(_holds(Handoff.reason, word))
    own = _holds(Turn.text, word) | _holds(Turn.reply, word)
    return own | Turn.id.in_(union_all(added, afterwards, reasons))


def _holds(text: InstrumentedAttribute[str], word: str) -> ColumnElement[bool]:
    """Matches a text with the word in any case. Databases ignore case only in ASCII."""
    spellings = [_spellings(letter) for letter in word]
    is_plain = [len(ways) == 1 or ways.isascii() for ways in spellings]
    rough = "".join(
        re.sub(r"[%_/]", r"/\g<0>", letter) if plain else "_"
        for letter, plain in zip(word, is_plain, strict=True)
    )
    alike = text.ilike(f"%{rough}%", escape="/")
    pattern = "".join(f"[{ways}]" if ways[1:] else re.escape(ways) for ways in spellings)
    return alike if all(is_plain) else alike & text.regexp_match(pattern.replace("\0", ""))


def _spellings(letter: str) -> str:
    if letter in _APOSTROPHES:
        return _APOSTROPHES
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    return "".join(sorted(case for case in cases if len(case) == 1))
