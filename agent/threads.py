"""Turns earlier threads into evidence, without what held for their customer alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from agent.checks.quantities import CURRENCIES, quantities
from agent.citations import Citation
from agent.evidence import Evidence
from agent.message.intents import has_question_mark
from agent.types import Question
from knowledge.search.threads import FoundThread
from knowledge.text.sentences import sentences, split_sentences
from knowledge.text.words import FENCED_CODE
from knowledge.threads import ANYWHERE, Thread, ThreadPost

RELATED, SIMILAR = 0.3, 0.55
"""The closeness from which a model is shown a thread, and from which one is offered without."""
MOST_REPLIES = 4
LONGEST_QUESTION, LONGEST_REPLY, LONGEST_TITLE = 400, 700, 90
_WHO = {"asker": "Asker", "staff": "Our staff", "member": "A member"}
_SOLVED = {
    "": "not known to be solved",
    "confirmed": "the asker confirmed that it worked",
    "accepted": "a reply was accepted as the answer",
    "tagged": "tagged as solved",
}


class ThreadJudge(Protocol):
    """Judges what people wrote. Its methods block, and raise `KnowledgeError`."""

    def confirms(self, text: str) -> bool:
        """Whether an asker says that their problem is solved."""

    def promises(self, sentences: Sequence[str]) -> list[bool]:
        """For each, whether it grants or promises something, or speaks of prices and terms."""


@dataclass(frozen=True)
class Retold:
    """A thread as another customer may hear of it."""

    evidence: Evidence
    """For a model: who said what, and how it ended."""
    answer: str
    """The reply that staff gave, or that worked. Empty if there is none, or it held a promise."""


def retell(found: FoundThread, question: Question, judge: ThreadJudge) -> Retold | None:
    """Returns None if no reply is left."""
    thread = _with_confirmation(found.thread, judge)
    posts = [
        replace(post, text=_general(post.text, LONGEST_REPLY if n else LONGEST_QUESTION, judge))
        for n, post in enumerate(_telling_posts(thread))
    ]
    if not any(post.text for post in posts if post.role != "asker"):
        return None
    title = _general(thread.title, LONGEST_TITLE, judge) or "".join(sentences(posts[0].text)[:1])
    day = f"{thread.opened_at:%Y-%m-%d}"
    cited = Citation("thread", thread.path, title[:LONGEST_TITLE], _link(thread, question), day)
    by = "our staff" if any(post.role == "staff" for post in thread.posts) else "a member"
    lines = [
        f"{_WHO[post.role]}{' (accepted)' * post.is_answer}: {post.text}"
        for post in posts
        if post.text
    ]
    text = "\n".join([f"Answered by {by}; {_SOLVED[thread.solved]}.", *lines])
    return Retold(Evidence(cited, text), _answer(thread, posts))


def _with_confirmation(thread: Thread, judge: ThreadJudge) -> Thread:
    last = next(post for post in reversed(thread.posts) if post.role == "asker")
    if thread.solved or last.at <= thread.replies[0].at or not judge.confirms(last.text):
        return thread
    return replace(thread, solved="confirmed")


def _telling_posts(thread: Thread) -> list[ThreadPost]:
    """The question, a few replies (the accepted one, then staff's), and the asker's last word."""
    replies = sorted(thread.replies, key=lambda post: (not post.is_answer, post.role != "staff"))
    asked = [post for post in thread.posts if post.role == "asker"]
    chosen = {asked[0], asked[-1], *replies[: MOST_REPLIES - 1], thread.replies[-1]}
    return [post for post in thread.posts if post in chosen]


def _general(text: str, longest: int, judge: ThreadJudge) -> str:
    """A text's beginning. A line is cut at a promise, since what follows often spells it out."""
    lines: list[str] = []
    room = longest
    for block in _blocks(text):
        pieces = [block] if FENCED_CODE.match(block) else split_sentences(block)
        kept: list[str] = []
        for piece in pieces:
            if (room := room - len(piece)) < 0 and (lines or kept):
                break
            kept.append(piece[:longest])
        if not kept:
            break
        flags = zip(kept, judge.promises(kept), strict=True)
        first = next(
            (n for n, (piece, flag) in enumerate(flags) if flag or _has_money(piece)), None
        )
        lines.append("".join(kept[:first]).rstrip())
    return "\n".join(filter(None, lines))


def _blocks(text: str) -> list[str]:
    """Its code blocks, and its other lines."""
    blocks, start = [], 0
    for code in FENCED_CODE.finditer(text):
        blocks += [*text[start : code.start()].splitlines(), code[0]]
        start = code.end()
    return [block for block in (*blocks, *text[start:].splitlines()) if re.search(r"\w", block)]


def _has_money(text: str) -> bool:
    return any(figure.unit in CURRENCIES for figure in quantities(text))


def _answer(thread: Thread, posts: Sequence[ThreadPost]) -> str:
    said = [p for p in posts if p.role != "asker" and p.text and not has_question_mark(p.text)]
    worked = said[-1:] if thread.solved == "confirmed" else []
    best = [*(p for p in said if p.is_answer), *worked, *(p for p in said if p.role == "staff")]
    return best[0].text if best else ""


def _link(thread: Thread, question: Question) -> str | None:
    """People of another company, in a shared channel, can open no other channel's thread."""
    reach = ":".join(thread.place.split(":")[:2]) + ":" if question.is_shared else thread.opens_in
    opens = thread.opens_in == ANYWHERE or (thread.opens_in and question.thread.startswith(reach))
    return (thread.url or None) if opens else None
