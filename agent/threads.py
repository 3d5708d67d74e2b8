"""Turns earlier threads into evidence, without what held for their customer alone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Protocol

import regex

from agent.checks.links import CODE_SPAN
from agent.checks.quantities import CURRENCIES, quantities
from agent.citations import Citation
from agent.evidence import Evidence
from agent.message.intents import has_question_mark
from agent.types import Question
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.details import LEFT_OUT, without
from knowledge.text.language import language_of
from knowledge.text.lexicon import NO_WORD, folded, is_listed, kind_of
from knowledge.text.names import names_in, people_in
from knowledge.text.sentences import sentences, split_sentences
from knowledge.text.words import FENCED_CODE, STOP_WORDS, tokens
from knowledge.threads import ANYWHERE, Thread, ThreadPost

RELATED, SIMILAR = 0.3, 0.55
"""The closeness from which a model is shown a thread, and from which one is offered without."""
LIKELY_PROMISE, POSSIBLE_PROMISE = -1.0, -1.5
"""The log-odds from which a sentence is kept from a model, and from a mere quotation."""
MOST_REPLIES = 4
LONGEST_QUESTION, LONGEST_REPLY, LONGEST_TITLE = 400, 700, 90
_MOST_LOOKED_UP = 40
_WORD_OR_NUMBER = regex.compile(r"[\p{LC}\p{M}]{3,}|\d{3,}")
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

    def promises(self, sentences: Sequence[str]) -> list[float]:
        """For each, the log-odds that it grants or promises something, or names prices or terms."""

    def promises_a_fix(self, sentences: Sequence[str]) -> list[float]:
        """For each, the log-odds that it holds out a fix, a feature or a date."""


@dataclass(frozen=True)
class Retold:
    """A thread as another customer may hear of it."""

    evidence: Evidence
    """For a model: who said what, and how it ended."""
    answer: str
    """The reply that was accepted, that worked or that staff gave; empty if there is none."""


def retell(
    thread: Thread, question: Question, judge: ThreadJudge, knowledge: KnowledgeBase
) -> Retold | None:
    """Returns None if no reply is left."""
    thread = _without_their_names(_with_confirmation(thread, judge), question, knowledge)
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


def _without_their_names(thread: Thread, question: Question, knowledge: KnowledgeBase) -> Thread:
    """Blanks the names, numbers and unknown words that its asker brought up, unless the docs or
    this asker have them too. They may be a firm, a street or an id that the cleaning missed."""
    written = [thread.title, *(post.text for post in thread.posts if post.role == "asker")]
    said = CODE_SPAN.sub("", FENCED_CODE.sub("", "\n".join(written[1:])))
    asked, language = set(tokens(question.text)) | STOP_WORDS, language_of(said)

    def theirs(found: Iterable[str]) -> list[str]:
        return [
            each
            for number, each in enumerate(dict.fromkeys(found))
            if (new := set(tokens(each)) - asked)
            and (
                number >= _MOST_LOOKED_UP
                or not all(knowledge.pages_with(word, 1, question.scope) for word in new)
            )
        ]

    # In German, every noun has a capital.
    single = names_in(said) if language != "de" else ()
    rare = [
        piece
        for piece in _WORD_OR_NUMBER.findall(f"{thread.title}\n{said}")
        if piece.isdigit() or kind_of(piece, language) in NO_WORD
    ]
    listed = filter(lambda piece: is_listed(folded(piece)), rare)
    names = theirs(sorted({*people_in(said), *filter(str.istitle, single), *listed}))
    # In a reply, the others are more likely a tool's name or a setting that the answer needs.
    details = [*names, *theirs(rare)]
    posts = (
        replace(post, text=without(details if post.role == "asker" else names, post.text))
        for post in thread.posts
    )
    return replace(thread, title=without(details, thread.title), posts=tuple(posts))


def _telling_posts(thread: Thread) -> list[ThreadPost]:
    """The question, a few replies (the accepted one, then staff's), and the asker's last word."""
    replies = sorted(thread.replies, key=lambda post: (not post.is_answer, post.role != "staff"))
    asked = [post for post in thread.posts if post.role == "asker"]
    chosen = {asked[0], asked[-1], *replies[: MOST_REPLIES - 1], thread.replies[-1]}
    return [post for post in thread.posts if post in chosen]


def quotable(answer: str, judge: ThreadJudge, language: str) -> str:
    """Returns an answer as far as it surely promises nothing. `language` is that of the index,
    whose embedder can't judge another."""
    pieces = [piece for block in _blocks(answer) for piece in _pieces(f"{block}\n")]
    if not pieces or language_of(answer, language) != language:
        return ""
    kept = "".join(_before_a_promise(pieces, judge, POSSIBLE_PROMISE)).strip()
    leads_on = kept.rstrip(".").removesuffix(LEFT_OUT).rstrip().endswith((":", "："))
    return "" if leads_on else kept


def _general(text: str, longest: int, judge: ThreadJudge) -> str:
    """A text's beginning. A line is cut at a promise, since what follows often spells it out."""
    lines: list[str] = []
    room = longest
    for block in _blocks(text):
        pieces = _pieces(block)
        fitting = pieces[: bisect_right(list(accumulate(map(len, pieces))), room)]
        if fitting := fitting or ([] if lines else [pieces[0][:longest]]):
            lines.append("".join(_before_a_promise(fitting, judge, LIKELY_PROMISE)).rstrip())
        if (room := room - len(block)) <= 0:
            break
    return "\n".join(filter(None, lines))


def _before_a_promise(pieces: Sequence[str], judge: ThreadJudge, odds: float) -> list[str]:
    judged = zip(pieces, judge.promises([piece.strip() for piece in pieces]), strict=True)
    general = takewhile(lambda pair: pair[1] < odds and not _has_money(pair[0]), judged)
    return [piece for piece, _ in general]


def _pieces(block: str) -> list[str]:
    return [block] if FENCED_CODE.match(block) else split_sentences(block)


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
