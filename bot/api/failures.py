"""Turns every failure into a status and `{"error": why}`, or a page for a browser at /insights."""

import errno
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from bot.desk.answering.http import Paused
from bot.insights.page import failure_page
from bot.records.database import RecordsError
from knowledge.errors import KnowledgeError

_KNOWN = (HTTPException, RequestValidationError, ClientDisconnect, OSError)
_PASSING = (Paused, RecordsError, KnowledgeError)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FAULTS_NAMED = 5


class Failure(BaseModel):
    error: str


def documented(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    # With `model`, FastAPI would give a failure the media type of the route's own response.
    content = {"application/json": {"schema": Failure.model_json_schema()}}
    return {status: {"description": text, "content": content} for status, text in meanings.items()}


def explain(error: BaseException) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        # FastAPI calls it the caller's fault when an upload can't be spooled.
        if isinstance(error.__cause__, OSError):
            return explain(error.__cause__)
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        # A field that may be of several types has a fault for each, and the first says most.
        faults = {tuple(fault["loc"][:2]): fault for fault in reversed(error.errors())}
        return 422, " ".join(map(_sentence, [*reversed(faults.values())][:_FAULTS_NAMED]))
    if isinstance(error, ClientDisconnect):
        return 400, "The request was cut short."
    if isinstance(error, _PASSING):
        return 503, str(error)
    if isinstance(error, OSError):
        status = 507 if error.errno in _NO_ROOM else 503
        return status, f"Deskhand can't use its disk: {error.strerror or type(error).__name__}."
    return 500, f"Deskhand has a bug ({type(error).__name__}). Its log has the traceback."


def handle_failures(application: FastAPI) -> None:
    for kind in (*_KNOWN, *_PASSING, Exception):
        application.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    status, why = explain(error)
    headers = getattr(error, "headers", None)
    if request.url.path.startswith("/insights") and "text/html" in request.headers.get(
        "accept", ""
    ):
        filters = dict(request.query_params) if status == 422 else None
        return HTMLResponse(failure_page(why, filters), status, headers)
    return JSONResponse({"error": why}, status, headers)


def _sentence(fault: dict[str, Any]) -> str:
    """It never repeats the value, which may be large or private."""
    if fault["type"] == "json_invalid":
        return "The body is not valid JSON."
    if len(fault["loc"]) < 2:
        return "Send a JSON object, with Content-Type: application/json."
    if fault["type"] == "extra_forbidden":
        return f"{fault['loc'][1]:.40}: there is no such field."
    if "Expected UploadFile" in fault["msg"]:
        return "file: it is text, and must be a file with a name. With curl, write -F file=@PATH."
    cause = "it is blank" if fault["type"] == "string_pattern_mismatch" else fault["msg"]
    return f"{fault['loc'][1]}: {cause.removeprefix('Value error, ').removesuffix('.')}."
