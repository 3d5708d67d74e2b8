"""`ask` and `chat`."""

from __future__ import annotations

import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, TypeVar
from uuid import uuid4

import typer

from bot.cli.commands.index import searchable
from bot.cli.console import show, show_result, tell
from bot.cli.failures import WrongCall
from bot.cli.options import AsChannel, Docs, Json, checked_text, load_app, scope_of
from bot.desk.chat.markup import counted

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.memory import Memory
    from agent.types import Answer, Question, Step
    from bot.app import App
    from knowledge.scope import Scope

T = TypeVar("T")
Thread = Annotated[
    str, typer.Option(metavar="ID", help="Remember the conversation under this name.")
]


def ask_command(
    question: Annotated[str, typer.Argument(help="Put -- before one that starts with a dash.")],
    thread: Thread = "",
    trace: Annotated[bool, typer.Option("--trace", help="Show each step with its time.")] = False,
    channel: AsChannel = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    text = checked_text(question, "question")
    app = load_app(docs)
    asked = _question(text, thread, scope_of(app, channel))
    answer = with_agent(app, lambda agent, _: _answer(app, agent, asked))
    fields = answer.as_json()
    if trace:
        fields["steps"] = [asdict(step) for step in answer.steps]
        tell("\n".join([*map(_step_line, answer.steps), _totals(answer)]))
    show_result(as_json, fields, answer.text)
    if answer.outcome == "error":
        raise typer.Exit(1)


def chat_command(thread: Thread = "", channel: AsChannel = None, docs: Docs = None) -> None:
    app = load_app(docs)
    scope, name = scope_of(app, channel), thread or uuid4().hex

    async def converse(agent: Agent, memory: Memory) -> None:
        tell("Ask a question. Ctrl-D or `exit` ends the chat.")
        try:
            for text in _typed_messages():
                asked = _question(text, name, scope)
                answer = await _answer(app, agent, asked, lambda step: tell(_step_line(step)))
                show(f"{answer.text}\n")
        finally:
            if not thread:
                await memory.forget(_thread_key(name))

    with_agent(app, converse)


def with_agent(app: App, work: Callable[[Agent, Memory], Awaitable[T]]) -> T:
    from bot.cli.terminal_agent import TerminalAgent

    async def opened(memory: Memory) -> T:
        async with app.open_agent(knowledge, memory) as agent:
            return await work(TerminalAgent(agent, knowledge, app), memory)

    app.agent_config  # noqa: B018 - a wrong setting must not wait for a long sync
    # The sync runs on this thread and outside the loop, where Ctrl-C stops it at once.
    with searchable(app) as knowledge:
        return app.with_memory(opened)


async def _answer(
    app: App, agent: Agent, asked: Question, on_step: Callable[[Step], None] | None = None
) -> Answer:
    """Answers with the channel's guidance as it is now, and its tone."""
    from bot.desk.guidance.rules import with_guidance_step

    channel = asked.scope.audience
    asked = replace(asked, guidance=await app.guidance(channel), tone=app.policy.tone_in(channel))
    return with_guidance_step(await agent.answer(asked, on_step), asked)


def _thread_key(name: str) -> str:
    return name and f"cli:{name.encode(errors='replace').decode()}"


def _question(text: str, thread: str, scope: Scope) -> Question:
    from agent.types import Question

    return Question(uuid4().hex, _thread_key(thread), text, scope)


def _typed_messages() -> Iterator[str]:
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if at_terminal:
        with suppress(ImportError):
            import readline  # noqa: F401 - gives `input` editing, history and long lines
    while True:
        try:
            line = _read_line("> " if at_terminal else "").strip()
        except EOFError:
            return
        if line.lower().removeprefix("/") in ("exit", "quit"):
            return
        try:
            if line:
                yield checked_text(line, "message")
        except WrongCall as refusal:
            tell(refusal.message)


def _read_line(prompt: str) -> str:
    """Blocks the loop, which has nothing else to do. Its own Ctrl-C would wait for Enter."""
    import asyncio

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if (task := asyncio.current_task()) and task.cancelling():
            raise KeyboardInterrupt  # It was pressed just before.
        return input(prompt)
    finally:
        signal.signal(signal.SIGINT, previous)


def _step_line(step: Step) -> str:
    note = f"failed: {step.note}" if step.failed else step.note
    line = f"  {step.name:<16}{step.seconds * 1000:>7,.0f} ms  {note}".rstrip()
    return "\n      ".join([line, *step.change.splitlines()])


def _totals(answer: Answer) -> str:
    return (
        f"  {'total':<16}{answer.seconds * 1000:>7,.0f} ms  {answer.outcome}, "
        f"confidence {answer.confidence:.2f}, {counted(answer.model_calls, 'model call')}, "
        f"{counted(answer.input_tokens + answer.output_tokens, 'token')}"
    )
