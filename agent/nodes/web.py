"""Searches the web, once, for a question that strangers may answer."""

from agent.private_pages import repeats_private_passage
from agent.state import Run, State
from agent.web.engines import SearchFailed
from agent.web.policy import may_concern_company, web_query
from agent.web.subject import is_company_business
from knowledge.text.follow_ups import is_follow_up
from knowledge.text.words import content_words


async def web(state: State, run: Run) -> State:
    search, reading = run.resources.web, state["reading"]
    # With no results, what the model has written goes to the review.
    otherwise = "draft" if "verdict" in state and run.model(state) else "nothing"
    if search is None or not run.question.scope.web or run.question.is_handed_off:
        return State(next=otherwise, note="web search is off")
    question = reading.asked["text"]
    if is_follow_up(question):
        # Not `reading.earlier`, which holds lines of attachments.
        earlier = [line["text"] for line in reading.history if line["role"] == "user"]
        question = "\n".join([*earlier[-1:], question])
    query = web_query(question)
    if reason := await run.compute(_reason_to_stay_off, question, query, state, run):
        return State(next=otherwise, note=f"not searched: {reason}")
    try:
        results = await search.search(query, run.meter.seconds_left)
    except SearchFailed as failure:
        return State(next=otherwise, note=str(failure), failed=True)
    if not results:
        return State(next=otherwise, note="no results")
    sources = (*state["sources"], *results)
    note = f"{len(results)} results"
    return State(sources=sources, exchange=(), searched_web=True, next="results", note=note)


def _reason_to_stay_off(question: str, query: str, state: State, run: Run) -> str:
    passages = state["findings"].passages
    called = {message.name for message in state.get("exchange", ()) if message.type == "tool"}
    if not content_words(query):
        return "nothing is left to search for"
    company, said = run.resources.config.company, state["draft"].subject if "draft" in state else ""
    if called - {"search_docs", "calculate"} or is_company_business(
        question, company, run.resources.knowledge, said
    ):
        return "it is about the company"
    if not run.model(state) and may_concern_company(question, state["findings"]):
        return "it may be about the company"
    if repeats_private_passage(query, passages, run.question.scope):
        return "it touches private docs"
    return ""
