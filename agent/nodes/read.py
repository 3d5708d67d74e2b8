"""Masks the message, sets it in its thread, and answers what needs no search."""

import asyncio
import re
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from agent.memory import thread
from agent.memory.customers import QUESTION
from agent.memory.thread import Line
from agent.message.attachments import Attached, excerpt, read_attachments, trouble_lines
from agent.message.intents import has_question_mark, is_greeting
from agent.message.referent import has_subject, referents
from agent.phrases import reply_language
from agent.state import Reading, Run, State
from agent.types import Answer
from knowledge.text.follow_ups import is_follow_up, refers_back
from knowledge.text.masking import MASK, mask_secrets
from knowledge.text.sentences import questions
from knowledge.text.vague import is_vague

LONGEST_QUESTION = 6000
_LABEL = re.compile(r"^\*\*[^*\n]+\*\*:?$", re.MULTILINE)


async def read(state: State, run: Run) -> State:
    lines, readings = await asyncio.to_thread(_read, state.get("lines", []), run)
    found = State(lines=lines, reading=readings[0], other_readings=tuple(readings[1:]))
    is_plain = not (run.model(state) and readings[0].query) or is_greeting(readings[0].query)
    if is_plain and (reply := fixed_reply(readings[0], run)):
        return found | State(reply=reply, next="nothing to look up")
    return found | State(next="question")


def _read(remembered: list[Line], run: Run) -> tuple[list[Line], list[Reading]]:
    question, model = run.question, run.resources.config.model
    lines = thread.before(question, remembered)
    history = thread.visible(lines, question)
    can_see = bool(model and model.vision and question.use_model)
    attached = read_attachments(question.attachments, can_see)
    text = question.text.encode(errors="replace").decode().replace("\0", "").strip()
    said = Line(id=question.id, role="user", text=excerpt(mask_secrets(text), LONGEST_QUESTION))
    if attached.text:
        said["attached"] = attached.text
    readings = []
    if not (attached.text or question.is_thanks) and _points_at_the_thread(text, history):
        theirs = {remark.id for remark in question.earlier if remark.by_asker}
        told = {place: _query(line) for place, line in enumerate(history) if _has_subject(line)}
        own = {place for place in told if history[place]["id"] in theirs}
        for place in referents(told, own):
            others = history[:place] + history[place + 1 :]
            # What others said before is not the subject of the asker's own problem.
            before = [history[n] for n in range(place) if n in own or place not in own]
            reading = _reading(said, history[place], others, before, attached)
            # A model reads the thread as it is, and only the search rests on this guess.
            as_said = text and run.model(State())
            readings.append(
                replace(reading, asked=said, history=tuple(history)) if as_said else reading
            )
    readings = readings or [_reading(said, said, history, history, attached)]
    if resumed := _resumed(readings[0], run):
        readings = [resumed] if is_vague(readings[0].query) else [*readings, resumed]
    return lines, [*readings, *_filled_in(readings[0])]


def _resumed(reading: Reading, run: Run) -> Reading | None:
    """A thread that opens with "it's happening again", read as following the asker's last one."""
    asked = [one for one in run.question.remembered if one.subject == QUESTION]
    if reading.earlier or not (asked and reading.query and is_follow_up(reading.query)):
        return None
    # A model can judge whether the old problem is meant. A quotation can't.
    if not (run.model(State()) or (is_vague(reading.query) and refers_back(reading.query))):
        return None
    last_thread = tuple(one.text for one in asked if one.thread == asked[-1].thread)
    query = last_thread[0] if is_vague(reading.query) else reading.query
    return replace(reading, query=query, earlier=last_thread)


def _filled_in(reading: Reading) -> list[Reading]:
    """A form searched without its heading and labels, which no page answers."""
    heading, *values = _LABEL.split(reading.query)
    query = "\n".join(map(str.strip, values)).strip()
    return [replace(reading, query=query)] if query and not has_question_mark(heading) else []


def _points_at_the_thread(text: str, history: list[Line]) -> bool:
    """A bare mention, or "any ideas?". Right after our reply, those words are about the reply."""
    follows_a_reply = bool(history) and history[-1]["role"] == "assistant"
    return not text or (is_vague(text) and not is_greeting(text) and not follows_a_reply)


def _has_subject(line: Line) -> bool:
    return line["role"] == "user" and ("attached" in line or has_subject(line["text"]))


def _without_chat(lines: list[Line]) -> list[Line]:
    """Leaves out the messages that were answered as small talk."""
    return [
        line for line, reply in pairwise([*lines, *lines[-1:]]) if reply.get("outcome") != "chat"
    ]


def _reading(
    said: Line, asked: Line, history: list[Line], before: list[Line], attached: Attached
) -> Reading:
    spoken = [line["text"].replace(MASK, "") for line in (*before, asked) if line["role"] == "user"]
    language = reduce(lambda usual, text: reply_language(text, usual), spoken[-3:], "en")
    return Reading(
        said=said,
        asked=asked,
        history=tuple(history),
        attached=attached,
        query=_query(asked),
        earlier=tuple(_query(line) for line in _without_chat(before) if _has_subject(line)),
        language=language,
    )


def _query(line: Line) -> str:
    log = line.get("attached", "")
    # An e-mail asks in words, where a log only reports.
    asking = [said[:300] for said in questions(log)]
    gist = "\n".join([*asking[:3], *trouble_lines(log)[-3:]]) or log[:500]
    return f"{line['text']}\n{gist}".replace(MASK, " ").strip()


def is_thanks(reading: Reading, run: Run) -> bool:
    """Returns whether it is only thanks. After a question back, "Pro, thanks" is not."""
    is_reply = reading.asked_back and (reading.earlier or not is_vague(reading.query))
    return run.question.is_thanks and not is_reply


def fixed_reply(reading: Reading, run: Run) -> Answer | None:
    """Returns the set reply to a message with nothing to look up, or None for a question."""
    phrases = run.resources.phrases
    if run.question.is_handed_off:
        return Answer("handoff", "")
    if "attached" in reading.asked or reading.attached.images:
        return None
    if is_greeting(reading.query):
        return Answer("chat", phrases.say("greeting", reading.language))
    if is_thanks(reading, run):
        return Answer("chat", phrases.say("thanks", reading.language))
    if not reading.query:
        return Answer("clarify", phrases.say("what_do_you_need", reading.language))
    if is_vague(reading.query) and not reading.earlier:
        if reading.asked_back:
            return Answer("unknown", phrases.say("unknown", reading.language))
        return Answer("clarify", phrases.say("clarify", reading.language))
    return None
