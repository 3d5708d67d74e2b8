"""`/insights` and its CSV."""

import asyncio
from datetime import date
from itertools import chain
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from pydantic import BaseModel, Field

from bot.api.guards import Token, guarded, guarded_router
from bot.api.work import Work
from bot.desk.policy import Policy
from bot.insights.export import answers_csv
from bot.insights.page import NoSuchQuestion, insights_page
from bot.insights.selection import FIND_CHARACTERS, LAST_PAGE, Selection
from bot.records.database import Records

_PRIVATE = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    # The page carries the rest of its policy, so that it holds in a saved file too.
    "Content-Security-Policy": "frame-ancestors 'none'",
}

# A form sends the fields that were left empty too.
Day = date | Literal[""]


class Filters(BaseModel):
    since: Day = Field("", description="The first day, in UTC. By default 30 days are shown.")
    until: Day = Field("", description="The last day. By default today.")
    channel: str = Field("", max_length=100, description="A channel's id, `dm` or `api`.")
    account: str = Field("", max_length=100, description="An account's name, in any letter case.")
    find: str = Field("", max_length=FIND_CHARACTERS, description="Words, or an answer's id.")
    page: int = Field(1, ge=1, le=LAST_PAGE, description="Of the list of answers.")
    only: str = Field(
        "", max_length=2000, description="What is behind one figure, like `fate:waiting`."
    )
    gaps_page: int = Field(1, ge=1, le=LAST_PAGE, description="Of the list of gaps.")
    conversation: str = Field("", max_length=100, description="An answer's id, for its thread.")

    def selection(self) -> Selection:
        others = self.model_dump(exclude={"since", "until"})
        try:
            return Selection.of(self.since or None, self.until or None, **others)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None


class _Csv(StreamingResponse):
    media_type = "text/csv"


def insights_routes(
    records: Records, policy: Policy, work: Work, token: Token, company: str
) -> APIRouter:
    router = guarded_router(token)
    drawing = asyncio.Lock()  # However often it is reloaded, answers keep a core.

    @router.get("/insights", summary="The insights page", response_class=HTMLResponse)
    async def insights(filters: Annotated[Filters, Query()]) -> Response:
        selection = filters.selection()

        async def draw() -> str:
            async with drawing:
                return await asyncio.to_thread(
                    insights_page, records, selection, company, policy, served=True
                )

        try:
            return HTMLResponse(await work.run(draw), headers=_PRIVATE)
        except NoSuchQuestion as error:
            raise HTTPException(404, str(error)) from None

    # Before the sign-in, so that a browser asks for the password once.
    async def without_slash(request: Request) -> Response:
        return RedirectResponse(f"../insights?{request.url.query}".removesuffix("?"))

    router.add_api_route(
        "/insights/", without_slash, include_in_schema=False, route_class_override=guarded()
    )

    @router.get(
        "/insights.csv", summary="Every answer, as CSV", response_class=_Csv, status_code=200
    )
    async def insights_csv(filters: Annotated[Filters, Query()]) -> Response:
        selection = filters.selection()
        rows = answers_csv(records, selection, policy)
        first = await asyncio.to_thread(next, rows, "")  # A failure here can still get a status.
        name = f"deskhand-{selection.since}-{selection.until}.csv"
        download = {"Content-Disposition": f'attachment; filename="{name}"'}
        return _Csv(chain([first], rows), headers=_PRIVATE | download)

    return router
