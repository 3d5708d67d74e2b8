"""`/upload` and `/reindex`."""

import asyncio
from functools import partial
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, UploadFile
from pydantic import BaseModel, Field

from bot.api.failures import documented
from bot.api.guards import Token, guarded_router
from bot.api.uploads import store_page
from bot.api.work import Work
from bot.desk.desk import Desk
from knowledge.pages import Skipped
from knowledge.readers.limits import MAX_FILE_BYTES, MB
from knowledge.sync.report import SourceReport, SyncReport

_UPLOAD_FAILURES = {
    400: "The name is hidden, ignored, or leads out of the folder; or the body is malformed.",
    409: "The docs are not a folder, or the name clashes with a folder.",
    415: "Files of that type can't be read.",
    422: "The file is missing, damaged, empty or a draft.",
    507: "The disk is full.",
}


class Uploaded(BaseModel):
    path: str = Field(description="Relative to the docs folder.")
    replaced: bool = Field(description="Whether there was a file of that name.")


class Synced(BaseModel):
    added: int
    updated: int
    removed: int
    unchanged: int
    skipped: list[Skipped]
    passages: int = Field(description="In the index.")
    embedded: int = Field(description="By this sync.")
    commit: str | None = Field(description="If the docs come from git.")
    warnings: list[str] = Field(description="Why the docs were left as they were.")
    sources: list[SourceReport] = Field(description="The main docs have an empty name.")


def indexing_routes(desk: Desk, work: Work, token: Token, docs: Path | None) -> APIRouter:
    """Returns the routes. `docs` is None unless the main docs are a folder."""
    router = guarded_router(token, body_bytes=MAX_FILE_BYTES + MB)
    storing = asyncio.Lock()  # One file in memory at a time.
    sync = partial(desk.indexing.reindex, fresh=True)

    @router.post(
        "/upload",
        summary="Add or replace a page",
        response_description="The page is saved and searchable.",
        responses=documented(_UPLOAD_FAILURES),
    )
    async def upload(file: UploadFile, request: Request) -> Uploaded:
        """The file's name is its path in the docs folder, and may hold folders."""
        if docs is None:
            cause = "The docs come from git, a website or [[sources]], not from a folder."
            raise HTTPException(409, f"{cause} Add the page there, then call /reindex.")
        if len((await request.form()).getlist("file")) > 1:
            raise HTTPException(422, "Send one file at a time.")

        async def store_and_sync() -> Uploaded:
            async with storing:
                name, content = file.filename or "", file.file
                path, replaced = await asyncio.to_thread(store_page, docs, name, content)
            _check_indexed(path, await sync(fetch=False))
            return Uploaded(path=path, replaced=replaced)

        return await work.run(store_and_sync)

    @router.post("/reindex", summary="Sync the index now", response_description="What changed.")
    async def reindex() -> Synced:
        """Returns once a sync that began after this call has ended."""
        return Synced(**(await work.run(sync)).as_json())

    return router


def _check_indexed(path: str, report: SyncReport) -> None:
    reasons = [f"{skipped.reason}." for skipped in report.skipped if skipped.path == path]
    if path not in (*report.added, *report.updated):
        reasons += report.main.warnings
    if reasons:
        raise HTTPException(503, f"{path} was saved, but is not searchable: {' '.join(reasons)}")
