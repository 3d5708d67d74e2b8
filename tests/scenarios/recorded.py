"""Completions that a model wrote, as the fake model plays them."""

import json
import re

from tests.fakes.openai import Call, is_summary, text_of

BUSY = """SELECT 1 FROM jobs WHERE kind IN ('answer', 'amend', 'summary')
UNION SELECT 1 FROM outgoing WHERE pending"""


def task_of(body):
    if text_of(body["messages"][0]).startswith("Sort a message"):
        return "triage"
    if is_summary(body):
        return "summary"
    return "review" if "<draft>" in text_of(body["messages"][-1]) else "draft"


def as_reply(text):
    calls = re.findall(r"^CALL (\w+) (\{.*\})$", text, re.MULTILINE)
    return [Call(name, json.loads(arguments)) for name, arguments in calls] or text
