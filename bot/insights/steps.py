"""Looks into a turn's steps and sources as text, since the databases share no JSON functions."""

import json
import re

from sqlalchemy import ColumnElement, Text, cast, func

from bot.records.tables import Turn

MODEL = "model"
MODEL_STEPS = ("reword", "research", "polish")
"""The steps that are reported together as the model, since some may run without a call."""
STEP_NAMES = {
    MODEL: "The model",
    "web": "Web search",
    "check": "Check of the draft",
    "verify": "Check of the model's text",
}
STEP_NOTES = {"account's pages": "opened to the asker, so the reply was for them alone"}
"""What the steps that have no note of their own mean."""

SOURCES, _STEPS = cast(Turn.sources, Text), cast(Turn.steps, Text)
# LIKE stops at each copy of its first letter, so these tests never start with a quotation mark.
ANY_FAILED = _STEPS.contains("true") & _STEPS.contains('failed": true')


def step_name(name: str) -> str:
    return STEP_NAMES.get(name, name.removeprefix("tool:"))


def cites(path: str) -> ColumnElement[bool]:
    return _holds(SOURCES, "path", path)


def failed(name: str) -> ColumnElement[bool]:
    names = "|".join(re.escape(json.dumps(n)) for n in (MODEL_STEPS if name == MODEL else [name]))
    step = rf'"name": (?:{names}), "seconds": [^,]*, "note": "(?:\\.|[^"\\])*", "failed": true'
    return ANY_FAILED & _STEPS.regexp_match(step)


def used(name: str) -> ColumnElement[bool]:
    if name in (MODEL, "check", "verify"):
        return (Turn.model_calls > 0) | failed(name)
    ran = _holds(_STEPS, "name", name)
    if name == "web":
        return ran & ~_STEPS.contains('"web search is off"') & ~_STEPS.contains('"not searched')
    return ran


def _holds(text: ColumnElement[str], key: str, value: str) -> ColumnElement[bool]:
    """Matches JSON that has the key with exactly that value. LIKE is quick, but ignores case."""
    written = json.dumps(value)
    exactly = func.replace(text, f'"{key}": {written}', "") != text
    return text.contains(written[1:], autoescape=True) & exactly
