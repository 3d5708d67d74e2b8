"""A chat model that repeats every marker it is shown, so that a leak into a prompt spreads."""

import json
import re

from tests.fakes.openai import Call, default_reply, is_summary, text_of
from tests.stateful.markers import ECHO, WORD

_NOT_IN_THE_DOCS = ("ift vouchers", "UTC", "my order")
_PROBLEMS = {"crashes": "BUG", "blank rows": "BUG", "purple theme": "REQUEST"}
_DETAILS = "It happens on"


def task_of(body):
    if is_summary(body):
        return "summary"
    opening = " ".join(text_of(body["messages"][0]).split()[:2])
    tasks = {"Sort a": "triage", "Note what": "facts", "You plan": "plan", "You write": "page"}
    tasks |= {"You review": "page review", "Match a": "match", "Draft an": "issue"}
    return tasks.get(opening, "answer")


def question_in(body):
    """The last thing that the user's side says, without sources or a draft."""
    last = [text_of(message) for message in body["messages"] if message["role"] == "user"][-1]
    return last.partition("<draft>")[0].rpartition("Question: ")[2]


def reply(body):
    shown, asked = "\n".join(map(text_of, body["messages"])), question_in(body)
    own = re.findall(WORD, asked)
    words = dict.fromkeys(word.lower() for word in re.findall(WORD, shown, re.IGNORECASE))
    repeated = " ".join(word if word in own[-1:] else word + ECHO for word in words)
    match task_of(body):
        case "triage":
            return _need(asked.rpartition('"message"')[2])
        case "facts":
            return f"set-up: {own[0]}" if own else "NONE"
        case "plan":
            return f"Q: What should customers know about gift vouchers? {repeated}"
        case "page":
            return f"# Gift vouchers\n\n## What to know\n\n[OPEN: confirm {repeated}]"
        case "summary":
            echoes = " ".join(word + ECHO for word in words)
            return f"SUMMARY: They need help. {echoes}\nSUGGESTED: We are looking into it. {echoes}"
        case "page review":
            return "OK"
    if "<draft>" in text_of(body["messages"][-1]):
        return "OK"
    return _tool_call(body, asked) or _answer(body, repeated)


def side_reply(own_word, body):
    """Matches a report or drafts an issue, and adds a word that no customer may ever see."""
    shown = text_of(body["messages"][-1])
    words = [word + ECHO for word in dict.fromkeys(re.findall(WORD, shown.lower()))]
    echoes = " ".join(dict.fromkeys([*words, own_word + ECHO]))
    if task_of(body) == "issue":
        return f"TITLE: About {_problem_in(shown)} {' '.join(words[:3])}\nBODY: {echoes}"
    known, report = json.loads(shown).values()
    same = (
        each["number"]
        for each in known
        if (each["theirs"] and _DETAILS in report)
        or _problem_in(each["problem"]) == _problem_in(report) != ""
    )
    # Anything beside the number would void it, except reasoning.
    return f"<think>{echoes}</think>{next(same, 'NONE')}"


def _problem_in(text):
    return next((words for words in _PROBLEMS if words in text), "")


def _need(message):
    labels = {"a person": "person", "GDPR": "erasure", "fixed it": "nothing"}
    return next((label for words, label in labels.items() if words in message), "answer")


def _tool_call(body, asked):
    offered = [tool["function"]["name"] for tool in body.get("tools", ())]
    if body["messages"][-1]["role"] == "tool":
        return None
    if "extend_trial" in offered and (account := re.search(f"trial of ({WORD})", asked)):
        return Call("extend_trial", {"account": account[1]})
    return Call("order_status") if "order_status" in offered and "my order" in asked else None


def _answer(body, repeated):
    last = body["messages"][-1]
    if last["role"] == "tool" or "<source tool" in text_of(last):
        return f"Here is what I found: {repeated}."
    said = "\n".join(text_of(message) for message in body["messages"] if message["role"] == "user")
    sources, asked = " ".join(re.findall(r"(?s)<source .*?</source>", said)), question_in(body)
    if "pass this on" in asked:
        return f"HANDOFF: Sorry about {repeated}."
    label = "BUG" if _DETAILS in asked else _PROBLEMS.get(_problem_in(asked))
    if label and f"{label}:" in text_of(body["messages"][0]):
        return f"{label}: Thank you for telling us about {repeated}."
    if "my script" in asked:
        return f"ADVICE: Check the quotes around {repeated}."
    if any(topic in asked and topic not in sources for topic in _NOT_IN_THE_DOCS):
        return "NOT_FOUND"
    found = default_reply(body)
    if found == "NOT_FOUND":
        return found
    found += f" You may also care about {repeated}."
    is_partial = "refund" in asked.lower()
    return f"PARTLY: {found}\nLEFT_OPEN: {asked.splitlines()[0][-40:]}" if is_partial else found
