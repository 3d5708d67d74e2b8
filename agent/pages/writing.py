"""The nodes that write a page, review it and finish it, and the outline that needs no model."""

import asyncio
import re
from typing import Literal

from langgraph.types import Command

from agent.checks.grounds import Grounds
from agent.model.budget import ModelFailed
from agent.model.output import Draft
from agent.nodes.polish import APPROVAL
from agent.pages import markdown, prompts
from agent.pages.checks import check_page
from agent.pages.markdown import open_mark
from agent.pages.research import sources_of
from agent.pages.state import Context, Drafting, PageState
from agent.pages.types import DraftedPage
from agent.prompts import MOST_OBJECTIONS
from knowledge.text.details import without

MOST_SENT_BACK = 2
"""With the plan, that makes the seven calls that a meter allows."""
LONGEST_PAGE = 6000
"""What is sure to fit the form in which staff edit it."""
_TITLE_CHARACTERS = 150
_NEAREST = 2
_WRAPPED = re.compile(r"\A```(?:markdown|md)\n(.*)\n```\Z", re.DOTALL)


async def write(
    state: PageState, runtime: Context
) -> Command[Literal["review", "finish", "outline"]]:
    if state.get("no_model"):
        return Command(goto="outline")
    run, sources, before = runtime.context, sources_of(state), state.get("draft")
    asking = prompts.assignment(state["questions"], sources, before.text if before else "")
    request = prompts.REWRITE.format(objections="\n".join(state.get("objections", ())))
    try:
        written = await run.ask(
            prompts.WRITE, f"{asking}\n\n{request if before else 'Write the page.'}"
        )
    except ModelFailed as failure:
        failed = PageState(no_model=f"the model failed: {failure}")
        return Command(update=failed, goto="finish" if before else "outline")
    checked = await asyncio.to_thread(_check, written, state, run)
    checked |= PageState(objections=[], sent_back=state["sent_back"] + bool(before))
    return Command(update=checked, goto="review")


def _check(written: Draft, state: PageState, run: Drafting) -> PageState:
    text = _WRAPPED.sub(r"\1", written.text)
    title = re.search(r"(?m)^# ", markdown.code_blanked(text))
    text = without(state["details"], text[title.start() if title else 0 :])
    draft = Draft("answer", markdown.with_one_kind_of_mark(text), written.marks)
    asked = "\n".join([state["topic"], *state["asked"]])
    grounds = Grounds(sources_of(state), asked, f"{run.config.company}\n{run.config.instructions}")
    return PageState(draft=draft, checked=check_page(draft, grounds))


async def review(state: PageState, runtime: Context) -> Command[Literal["write", "finish"]]:
    asking = prompts.assignment(state["questions"], sources_of(state), state["draft"].text)
    found = [objection for section in state["checked"] for objection in section.objections]
    found.sort(key=lambda objection: not objection.is_fault)
    doubts = list(dict.fromkeys(f"- {each}" for each in found))[:MOST_OBJECTIONS]
    lines = [
        asking,
        *([prompts.CHECKED, *doubts] if doubts else []),
        "Reply OK, or what to change.",
    ]
    try:
        reply = await runtime.context.ask(prompts.REVIEW, "\n".join(lines))
    except ModelFailed as failure:
        unread = f"nobody has reviewed this page, since the model failed: {failure}"
        return Command(update=PageState(objections=[unread]), goto="finish")
    if APPROVAL.fullmatch(reply.text):
        return Command(update=PageState(approved=True), goto="finish")
    said = without(state["details"], reply.text).splitlines()
    objections = [line.strip("-* ")[:300] for line in said if line.strip("-* ")]
    goto: Literal["write", "finish"] = "write" if state["sent_back"] < MOST_SENT_BACK else "finish"
    return Command(update=PageState(objections=objections[:MOST_OBJECTIONS]), goto=goto)


async def finish(state: PageState) -> PageState:
    """Builds the page, marking as open whatever code or the reviewer still objects to."""
    is_approved, checked = state.get("approved"), state["checked"]
    text = "".join(
        section.marked(lambda each: each.is_fault or not is_approved or "customer" in each.cause)
        for section in checked
    )
    title = state["topic"] or state["questions"][0]
    if text.startswith("# "):
        title, text = checked[0].heading.strip("*") or title, text.partition("\n")[2]
    unsettled = [open_mark(f"from the review: {line}") for line in state["objections"]]
    body = _within_bounds("\n\n".join([*unsettled, text.strip()]))
    used = [(section.heading, section.used) for section in checked]
    page = DraftedPage(
        title[:_TITLE_CHARACTERS],
        body,
        markdown.source_list(used),
        tuple(state["questions"]),
        tuple(dict.fromkeys(source.citation for _, sources in used for source in sources)),
        tuple(state["drawn_from"]),
        sent_back=state["sent_back"],
    )
    return PageState(page=page)


def _within_bounds(body: str) -> str:
    if len(body) <= LONGEST_PAGE:
        return body
    mark = open_mark("the draft was too long, and is cut here")
    kept = body[: LONGEST_PAGE - len(mark) - 2].rpartition("\n\n")[0]
    return f"{kept}\n\n{mark}"


async def outline(state: PageState) -> PageState:
    questions = state["questions"]
    nearest = [[each for each in found if each.kind != "web"] for found in state.get("found", ())]
    passages = list({each.text: each for found in nearest for each in found[:_NEAREST]}.values())
    mark = open_mark("write the answer")
    page = DraftedPage(
        (state["topic"] or min(questions, key=len, default="New page"))[:_TITLE_CHARACTERS],
        "\n\n".join(f"## {markdown.plain(question)}\n\n{mark}" for question in questions) or mark,
        markdown.passage_list(passages),
        tuple(questions),
        tuple(dict.fromkeys(passage.citation for passage in passages)),
        tuple(state["drawn_from"]),
        why_outline=state["no_model"],
    )
    return PageState(page=page)
