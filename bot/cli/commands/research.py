"""`research`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.commands.ask import with_agent
from bot.cli.console import show_result, tell, warn
from bot.cli.failures import WrongCall
from bot.cli.options import Docs, Json, check_writable, checked_text, load_app
from bot.desk.chat.markup import counted

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.memory import Memory
    from agent.pages.types import DraftedPage

_TOPIC_CHARACTERS = 300


def research_command(
    topic: Annotated[str, typer.Argument(help="What the page is to be about.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the page to this new file.")
    ] = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    from agent.pages.markdown import file_text, open_points
    from bot.desk.pages.briefs import brief_for
    from bot.desk.turns.spend import add_spend

    topic = " ".join(checked_text(topic, "topic").split())
    if len(topic) > _TOPIC_CHARACTERS:
        raise WrongCall(f"A topic can have {_TOPIC_CHARACTERS} characters at most.")
    if out:
        check_writable("--out", out)
        if out.exists():
            raise WrongCall(f"--out: {out} exists already. Name a new file.")
    app = load_app(docs)

    async def draft(agent: Agent, _memory: Memory) -> DraftedPage:
        with app.open_records() as records:
            page = await agent.draft_page(await records.read(brief_for, app.policy, topic))
            await records.write(add_spend, app.policy.limits, page)
        return page

    page = with_agent(app, draft)
    text, left = file_text(page), open_points(page.body)
    if page.why_outline:
        warn(f"This is only an outline, because {page.why_outline.rstrip('.')}.")
    tell(f"{counted(len(left), 'open point')}, {counted(page.model_calls, 'model call')}.")
    if out:
        out.write_bytes(text.encode())
    fields = {
        "title": page.title,
        "markdown": text,
        "file": out,
        "outline": bool(page.why_outline),
        "questions": page.questions,
        "open": left,
        "sources": [asdict(source) for source in page.sources],
        "model": page.model,
        "model_calls": page.model_calls,
        "sent_back": page.sent_back,
    }
    show_result(as_json, fields, f"Wrote {out}." if out else text.rstrip())
