"""Drafts a problem's issue from its reports and their files, without what points to a customer."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.message.attachments import excerpt
from agent.reports import draft_issue
from bot.desk.chat.controls import job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import shorten
from bot.desk.policy import Policy
from bot.desk.problems.attached import SharedFile, files_of, read_files
from bot.desk.problems.cards import BODY_CHARACTERS, TITLE_CHARACTERS, card_key, refresh_card
from bot.desk.problems.problems import find_problem, reports_of
from bot.desk.replies.outbox import drop_quotes, note_quoted
from bot.desk.turns.spend import consult_for
from bot.desk.turns.turns import merged_turns, questions_of
from bot.records.database import Records
from bot.records.jobs import is_current
from bot.records.tables import Job, Problem, Report, Turn
from knowledge.text.anonymous import anonymous
from knowledge.text.details import INTERNAL, LEFT_OUT, without
from knowledge.text.sentences import sentences
from knowledge.text.words import STOP_WORDS, tokens

_REPORTS = 6
_READ_CHARACTERS = 6000
_FILES_CHARACTERS = 2500
"""What the model is shown of all the files together."""
_MOST_DRAFTS = 6
"""By the model, for one problem. Later reports are only counted."""


@dataclass(frozen=True)
class _Material:
    problem: Problem
    turns: Sequence[Turn]
    texts: list[str]
    merged: Sequence[Turn]
    """The other messages that those turns' replies covered."""
    files: list[SharedFile]


@dataclass
class IssueDrafting:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _agent: Agent

    @job("problem card")
    def redraw(self, session: Session, job: Job) -> None:
        """Redraws a problem's card, once a reporter's hand-off has been opened or resolved."""
        if problem := find_problem(session, job.subject):
            refresh_card(session, problem)

    @job("draft issue")
    async def draft(self, job: Job) -> float | None:
        if not (material := await self._records.read(_material, job.subject)):
            return None
        names = await self._names([*material.turns, *material.merged])
        texts = await asyncio.to_thread(self._cleaned, material.texts, names)
        written = await self._by_model(material, texts, names)
        # The model may have put together what the cleaning left in pieces.
        drafted = written or _as_said(texts)
        title, body = await asyncio.to_thread(self._cleaned, drafted, names)
        return await self._records.write(_store, job, material, title, body)

    async def _cleaned_files(self, material: _Material, names: Collection[str]) -> list[str]:
        """Returns each file's start, failures and end, cleaned as the reports' words are."""
        if not (files := await read_files(self._platforms, material.files)):
            return []
        # With the reports, so that a name which they give away goes from the files too.
        cleaned = await asyncio.to_thread(self._cleaned, [*material.texts, *files], names)
        return [excerpt(file, _FILES_CHARACTERS // len(files)) for file in cleaned[-len(files) :]]

    async def _by_model(
        self, material: _Material, texts: list[str], names: Collection[str]
    ) -> tuple[str, str] | None:
        resources, problem = self._agent.resources, material.problem
        if not resources.model or problem.drafts >= _MOST_DRAFTS:
            return None
        files = await self._cleaned_files(material, names)
        shown = [*texts, *(f"Attached to a report:\n{file}" for file in files)]
        if not any(shown):
            return None
        work = partial(draft_issue, problem.kind, resources.knowledge.language, shown)
        turn_id, limits = material.turns[-1].id, self._policy.limits
        return await consult_for(turn_id, work, self._agent, self._records, limits)

    async def _names(self, turns: Sequence[Turn]) -> list[str]:
        names = []
        for name, author in {(turn.platform, turn.author) for turn in turns}:
            platform = self._platforms.logged_in.get(name)
            names += [author, *(await platform.names_of_user(author) if platform else ())]
        return names

    def _cleaned(self, texts: Sequence[str], people: Collection[str]) -> list[str]:
        is_public, accounts = self._agent.resources.knowledge.is_public, list(self._policy.accounts)
        texts = anonymous([text[:_READ_CHARACTERS] for text in texts], people, (), is_public)
        # "Acme" for "Acme Rockets" too, unless the word is one of the docs' own.
        said = set(tokens("\n".join(texts))) - STOP_WORDS
        words = [w for w in said.intersection(tokens(" ".join(accounts))) if not is_public(w)]
        # A tracker may be public, and a log tells of the customer's network and sessions.
        return [INTERNAL.sub(LEFT_OUT, without([*accounts, *words], text)) for text in texts]


def _material(session: Session, id: str) -> _Material | None:
    """The first reports that still have their words; None if no draft is wanted."""
    problem = session.get(Problem, id)
    if problem is None or (problem.title and not _may_change(problem)):
        return None
    reports = [turn for _, turn in reports_of(session, problem) if not turn.erased][:_REPORTS]
    turns = list(dict.fromkeys(turn for each in reports for turn in _with_opening(session, each)))
    texts = questions_of(session, [turn.id for turn in turns])
    merged = [part for turn in turns for part in merged_turns(session, turn)]
    files = files_of([*turns, *merged]) if problem.kind == "bug" else []
    said = list(dict.fromkeys(texts.values()))
    return _Material(problem, turns, said, merged, files) if turns else None


def _with_opening(session: Session, report: Turn) -> list[Turn]:
    """A later "it still hangs" needs its thread's first message. A plain DM has many subjects."""
    first = session.get(Turn, report.conversation) if report.thread else None
    if not (first and first.text and first.author == report.author):
        return [report]
    is_apart = session.get(Report, first.id) is not None or first.message_id == report.message_id
    return [report] if is_apart or first.account != report.account else [first, report]


def _may_change(problem: Problem) -> bool:
    return problem.state == "new" and not problem.is_edited and problem.drafts < _MOST_DRAFTS


def _as_said(texts: Sequence[str]) -> tuple[str, str]:
    """With no model, the title is the first sentence that says something.

    No file is quoted, since only a model can tell a customer's data in a log from the failure.
    """
    said = [sentence for line in texts[0].splitlines() for sentence in sentences(line)]
    return next((s for s in said if len(s.encode()) > 20), texts[0]), "\n\n".join(texts)


def _store(session: Session, job: Job, read: _Material, title: str, body: str) -> float | None:
    problem = find_problem(session, job.subject)
    if not (problem and is_current(session, job) and (now := _material(session, job.subject))):
        return None
    if (now.texts, now.files) != (read.texts, read.files):  # One was edited or erased meanwhile.
        return 0.0
    set_draft(problem, title, body)
    problem.drafts += 1
    drop_quotes(session, card_key(problem.id))
    note_quoted(session, card_key(problem.id), [turn.id for turn in read.turns])
    refresh_card(session, problem)
    return None


def set_draft(problem: Problem, title: str, body: str) -> None:
    """Stores it as a card can show it whole."""
    problem.title = shorten(" ".join(title.split()), TITLE_CHARACTERS) or "(no text)"
    problem.body = shorten(body.strip(), BODY_CHARACTERS)
