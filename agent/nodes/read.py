"""Masks the message, sets it in its thread, and answers what needs no search."""

import asyncio

from agent import thread
from agent.attachments import excerpt, read_attachments, trouble_lines
from agent.intents import is_vague, small_talk
from agent.masking import MASK, mask_secrets
from agent.phrases import phrase_language
from agent.state import Reading, Reply, State, Turn
from agent.thread import Line

LONGEST_QUESTION = 6000


async def read(state: State, turn: Turn) -> State:
    lines, reading = await asyncio.to_thread(_read, state.get("lines", []), turn)
    if reply := _reply_at_once(reading, turn):
        return State(lines=lines, reading=reading, reply=reply, next="nothing to look up")
    return State(lines=lines, reading=reading, next="question")


def _read(remembered: list[Line], turn: Turn) -> tuple[list[Line], Reading]:
    question, model = turn.question, turn.resources.config.model
    lines = thread.before(question, remembered)
    history = thread.visible(lines, question)
    can_see = bool(model and model.vision and question.use_model)
    attached = read_attachments(question.attachments, can_see)
    text = question.text.encode(errors="replace").decode().replace("\0", "").strip()
    said = Line(id=question.id, role="user", text=excerpt(mask_secrets(text), LONGEST_QUESTION))
    if attached.text:
        said["attached"] = attached.text
    asked = said
    if not text and not attached.text and (place := _last_question(history)) is not None:
        asked = history.pop(place)
    log = asked.get("attached", "")
    gist = "\n".join(trouble_lines(log)[-3:]) or log[:500]
    query = f"{asked['text']}\n{gist}".replace(MASK, " ").strip()
    spoken = [line["text"] for line in (*history, asked) if line["role"] == "user"]
    worded = [text for text in spoken if any(map(str.isalpha, text.replace(MASK, "")))]
    language = phrase_language(worded[-1].replace(MASK, "") if worded else "")
    return lines, Reading(said, asked, tuple(history), attached, query, language)


def _last_question(history: list[Line]) -> int | None:
    """The last message that asks something, or else the first that says something."""
    said = [
        place
        for place, line in enumerate(history)
        if line["role"] == "user" and not small_talk(line["text"]) and not is_vague(line["text"])
    ]
    asking = [place for place in said if {"?", "？"} & set(history[place]["text"])]
    return next(iter(asking[-1:] or said), None)


def _reply_at_once(reading: Reading, turn: Turn) -> Reply | None:
    phrases = turn.resources.phrases
    if reading.attached.text or reading.attached.images:
        return None
    if kind := small_talk(reading.query):
        return Reply("chat", phrases.say(kind, reading.language))
    if not reading.query:
        return Reply("clarify", phrases.say("what_do_you_need", reading.language))
    has_subject = any(not small_talk(text) and not is_vague(text) for text in reading.earlier)
    if is_vague(reading.query) and not has_subject:
        if reading.was_asked_back:
            return Reply("unknown", phrases.say("unknown", reading.language))
        return Reply("clarify", phrases.say("clarify", reading.language))
    return None
