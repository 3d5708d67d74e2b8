"""Builds and runs the graph that drafts a page. It has no checkpoints, so it stores nothing."""

from dataclasses import replace

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from agent.pages.research import Assigned, gather, plan, research
from agent.pages.state import Context, Drafting, PageState
from agent.pages.types import DraftedPage
from agent.pages.writing import finish, outline, review, write

PAGE_SECONDS = 300.0
CALL_SECONDS = 120.0


def build_graph() -> StateGraph[PageState, Drafting]:
    graph = StateGraph(PageState, context_schema=Drafting)
    graph.add_sequence([gather, plan]).add_edge(START, "gather")
    graph.add_conditional_edges("plan", _side_by_side, ["research", "outline"])
    graph.add_node(research, input_schema=Assigned).add_edge("research", "write")
    return graph.add_node(write).add_node(review).add_node(finish).add_node(outline)


async def draft_page(run: Drafting) -> DraftedPage:
    state = await build_graph().compile(name="page").ainvoke(PageState(), context=run)
    page: DraftedPage = state["page"]
    return replace(
        page,
        model=run.config.model.name if run.config.model and not page.why_outline else "",
        model_calls=run.meter.calls,
        input_tokens=run.meter.input_tokens,
        output_tokens=run.meter.output_tokens,
    )


async def _side_by_side(state: PageState, runtime: Context) -> list[Send] | str:
    run = runtime.context
    # Only a model can tell whether a stranger's page bears on the question.
    may_use_web = run.brief.scope.web and not state.get("no_model")
    assigned = (Assigned(question=text, may_use_web=may_use_web) for text in state["questions"])
    return [Send("research", each) for each in assigned] or "outline"
