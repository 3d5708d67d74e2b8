"""Searches the docs, and looks for the same question in the cache."""

import hashlib
import json
from dataclasses import replace

from agent.checks.links import addresses
from agent.citations import Citation
from agent.evidence import Evidence
from agent.memory import thread
from agent.nodes.read import is_thanks
from agent.prompts import prompts_hash
from agent.state import Reading, Run, State
from agent.threads import RELATED
from agent.types import Answer
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Findings
from knowledge.search.merging import PASSAGES_A_SEARCH
from knowledge.search.search import MAX_PAGES, NOTHING
from knowledge.text.sentences import sentences

LONG_POST_BYTES = 200
LONG_POST_SENTENCES = 3
SURE = 0.9
"""From this confidence on, rewording a long post isn't worth a call to the model."""
_CONTACT = "Contact us for support"
_NAMES_IT = 0.5


async def retrieve(state: State, run: Run) -> State:
    reading, ranked = state["reading"], NOTHING
    if is_searched := reading.query and not is_thanks(reading, run):
        ranked = await run.search(reading.query, reading.earlier, PASSAGES_A_SEARCH)
    for other in () if ranked.confident else state["other_readings"]:
        rival = await run.search(other.query, other.earlier, PASSAGES_A_SEARCH)
        if rival.confidence > ranked.confidence:
            reading, ranked = other, rival
    limit = run.resources.config.passages
    pages = ranked.pages[: max(limit, MAX_PAGES)]
    findings = replace(ranked, passages=ranked.passages[:limit], pages=pages)
    note = f"{len(findings.passages)} passages, confidence {findings.confidence:.2f}"
    found = State(reading=reading, findings=findings, ranked=ranked, sources=(), note=note)
    if run.question.only_if_confident and not findings.confident:
        return found | State(next="unsure")
    if is_searched:
        found["threads"] = await run.find_threads(reading)
    if not run.model(state):
        return found | State(next="passages")
    key = _cache_key(reading, findings, run)
    if key and (kept := await run.resources.memory.cached(key)):
        reply = Answer("docs", kept["body"], tuple(Citation(**cited) for cited in kept["sources"]))
        return found | State(cache_key=key, reply=reply, next="cached", note="from the cache")
    tokens = run.source_tokens(wide=True)
    whole = await run.compute(run.resources.knowledge.whole, run.question.scope, tokens)
    standing = tuple(map(Evidence.from_passage, whole)) or await _standing(run, tokens)
    found |= State(standing=standing, cache_key=key, next="passages")
    if whole:
        return (
            found
            | await shown(found, run, NOTHING)
            | State(note=f"{note}; the docs are shown whole")
        )
    if is_worth_rewording(reading.query, findings):
        return found | State(next="long post")
    return found | await shown(found, run, findings)


async def _standing(run: Run, tokens: int) -> tuple[Evidence, ...]:
    scope, knowledge = run.question.scope, run.resources.knowledge
    theirs = await run.compute(knowledge.private_pages, scope, tokens) if scope.granted else ()
    return tuple(dict.fromkeys([*map(Evidence.from_passage, theirs), *await contact_section(run)]))


async def shown(state: State, run: Run, findings: Findings, *, wide: bool = False) -> State:
    """Sets what the model reads: the standing sources, the sections found, then any threads."""
    found = await run.sections(findings, wide=wide)
    sections = [new for new in found if not any(old.holds(new) for old in state["standing"])]
    threads = await run.retold(state, RELATED) if run.resources.config.advice else ()
    passages = tuple(dict.fromkeys([*state["standing"], *sections, *(t.evidence for t in threads)]))
    return State(passages=passages, sources=passages)


def is_worth_rewording(query: str, findings: Findings) -> bool:
    is_long = len(query.encode()) >= LONG_POST_BYTES
    return is_long and len(sentences(query)) >= LONG_POST_SENTENCES and findings.confidence < SURE


async def contact_section(run: Run) -> tuple[Evidence, ...]:
    """Finds where the docs say how to reach the team, unless a contact is configured."""
    resources = run.resources
    if resources.config.contact:
        return ()
    if (key := (resources.knowledge.generation, run.question.scope)) not in resources.contacts:
        found = await run.search(_CONTACT)
        resources.contacts[key] = await run.compute(_named_as_contact, found, resources.knowledge)
    return resources.contacts[key]


def _named_as_contact(findings: Findings, knowledge: KnowledgeBase) -> tuple[Evidence, ...]:
    """The passage with an address whose title or heading comes closest, if that is close."""
    found = [passage for passage in findings.passages if addresses(passage.text)]
    names = [name for p in found for name in (p.title, p.heading.rpartition(">")[2] or p.title)]
    if not found:
        return ()
    wanted, *vectors = knowledge.embed([_CONTACT, *names])
    closeness, unrelated = vectors @ wanted, knowledge.unrelated_cosine()
    is_close = closeness.max() - unrelated >= _NAMES_IT * (1 - unrelated)
    return (Evidence.from_passage(found[closeness.argmax() // 2]),) if is_close else ()


def _cache_key(reading: Reading, findings: Findings, run: Run) -> str:
    """Empty unless this is a first question that a model would answer alike for anyone."""
    question, config = run.question, run.resources.config
    is_first = not reading.history and reading.asked is reading.said and not question.attachments
    if not (is_first and question.use_cache) or question.remembered or question.is_handed_off:
        return ""
    parts = [
        " ".join(reading.asked["text"].casefold().split()).rstrip("?？ "),
        thread.audience(question.scope),
        sorted(question.scope.tools),  # With a tool, the model might have called it instead.
        run.resources.knowledge.generation,
        # Generations are counted for each index, and one memory may serve several.
        [(passage.path, passage.url, passage.text) for passage in findings.passages],
        [repr(config.model), config.polish, config.passages, prompts_hash(run)],
        run.today.isoformat(),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
