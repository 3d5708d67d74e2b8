"""Caches the reply, adds its notes and what happens next, and remembers the turn."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from agent.checks.links import addresses
from agent.citations import in_markdown
from agent.memory import thread
from agent.memory.thread import LONGEST_LINE, Line
from agent.message.attachments import excerpt
from agent.nodes.retrieve import contact_section
from agent.state import Run, State
from agent.types import Answer
from knowledge.text.masking import MASK


async def reply(state: State, run: Run) -> State:
    given = replace(state["reply"], sources=tuple(dict.fromkeys(state["reply"].sources)))
    if verdict := state.get("correction") or state.get("verdict"):
        draft = verdict.draft
        given = replace(given, omits_a_part=draft.omits_a_part, open_part=draft.open_part)
    is_stranded = run.question.is_handed_off and not run.question.has_staff
    if given.falls_short or is_stranded:
        given = replace(given, closing=await _how_to_reach_us(given, state, run))
    key = state.get("cache_key", "")
    if key and state.get("cacheable") and not given.is_partial:
        kept = {"body": given.body, "sources": [asdict(cited) for cited in given.sources]}
        await run.resources.memory.cache(key, run.question.thread, kept)
    elif state["next"] != "cached":
        key = ""
    notes = (run.resources.phrases.say(note, state["reading"].language) for note in _notes(state))
    return State(reply=replace(given, notes=tuple(notes), cache_key=key), lines=_lines(state, run))


async def _how_to_reach_us(given: Answer, state: State, run: Run) -> str:
    """Empty if the reply says so itself. The desk puts its own line here when it has staff."""
    phrases, language = run.resources.phrases, state["reading"].language
    section, contact = await contact_section(run), run.resources.config.contact
    known = addresses(contact or "".join(source.text for source in section))
    if known & addresses(given.body) or (contact and contact in given.body):
        return ""
    contact = contact or "".join(in_markdown(s.citation, phrases, language) for s in section)
    return phrases.say("contact" if contact else "no_contact", language, contact=contact)


def _notes(state: State) -> Iterator[str]:
    reading = state["reading"]
    if MASK in reading.said["text"] or MASK in reading.attached.text:
        yield "secret_hidden"
    if reading.attached.unread_images or (reading.attached.images and not state.get("saw_images")):
        yield "image_unread"
    if reading.attached.unread_files:
        yield "file_unread"
    if any(cited.kind == "web" for cited in state["reply"].sources):
        yield "from_the_web"


def _lines(state: State, run: Run) -> list[Line]:
    question, given, said = run.question, state["reply"], state["reading"].said
    asked = Line(id=question.id, role="user", text=excerpt(said["text"], LONGEST_LINE))
    if "attached" in said:
        asked["attached"] = excerpt(said["attached"], LONGEST_LINE // 2)
    # What was looked up for one customer is not context for another in the same thread.
    read = [source.citation for source in state.get("sources", ())]
    is_personal = any(cited.kind == "tool" and cited.title != "calculate" for cited in read)
    answered = Line(
        id=question.id,
        role="assistant",
        text=excerpt(given.body, LONGEST_LINE),
        outcome=given.outcome,
        audience=thread.audience(question.scope, question.asker if is_personal else ""),
    )
    return thread.trimmed([*state["lines"], asked, answered])
