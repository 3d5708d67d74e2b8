import asyncio
import socket
from pathlib import Path

import pytest
from sqlalchemy import text

from bot.api import work
from bot.api.listener import listening
from bot.desk.channels.modes import PAUSED_EVERYWHERE
from bot.records.flags import set_flag
from bot.settings.fields import SettingsError
from tests.bot.api.conftest import HELLO
from tests.bot.insights.conftest import store
from tests.bot.insights.month import turn

EVENTS = {"Accept": "text/event-stream"}
NEVER_LOGGED_IN = {"DISCORD_TOKEN": "t", "DESKHAND_DISCORD_API_URL": "http://127.0.0.1/api/v10"}


async def test_a_question_waits_briefly_for_the_desk_to_open(serve, monkeypatch):
    monkeypatch.setattr(work, "_OPENING_SECONDS", 0.3)
    served = await serve()
    served.desk.taking_work = False
    assert (await served.client.get("/healthz")).status_code == 200
    assert (await served.client.head("/readyz")).status_code == 503
    ready = await served.client.get("/readyz")
    assert (ready.status_code, ready.json()["parts"]) == (503, {"index": False, "database": True})
    refused = await served.client.post("/query", json=HELLO)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    asyncio.get_running_loop().call_later(0.1, setattr, served.desk, "taking_work", True)
    assert (await served.client.post("/query", json=HELLO)).json()["outcome"] == "chat"


@pytest.mark.parametrize(("api_token", "status"), [("api-token", 200), ("", 503)])
async def test_a_platform_that_is_down_matters_only_as_the_last_way_in(serve, api_token, status):
    served = await serve(DESKHAND_API_TOKEN=api_token, **NEVER_LOGGED_IN)
    assert (await served.client.get("/readyz")).json()["parts"]["index"] is False  # No docs yet.
    await asyncio.to_thread(Path("docs/hours.md").write_text, "# Hours\n\nWe open at nine.")
    await served.desk.indexing.reindex()
    ready = await served.client.get("/readyz")
    assert (ready.status_code, ready.json()["parts"]["discord"]) == (status, False)


async def test_a_broken_database_is_named(serve):
    served = await serve()
    with served.desk.records.transaction() as session:
        session.execute(text("DROP TABLE marks"))
    assert (await served.client.get("/readyz")).json()["parts"]["database"] is False
    for response in (
        await served.client.post("/query", json=HELLO),
        await served.client.get("/metrics"),
        await served.client.get("/insights", auth=("", "read-token")),
    ):
        assert response.status_code == 503 and "The database failed" in response.json()["error"]


async def test_a_pause_is_a_status_also_for_a_stream(serve):
    served = await serve()
    await served.desk.records.write(set_flag, PAUSED_EVERYWHERE, "1")
    for headers in ({}, EVENTS):
        response = await served.client.post("/query", json=HELLO, headers=headers)
        assert response.status_code == 503 and "paused" in response.json()["error"]


async def test_a_stream_that_fails_midway_ends_with_an_error(serve):
    served = await serve()
    with served.desk.records.transaction() as session:
        refusal = "SELECT RAISE(ABORT, 'disk is full')"
        session.execute(text(f"CREATE TRIGGER t BEFORE UPDATE ON turns BEGIN {refusal}; END"))
    events = (await served.client.post("/query", json=HELLO, headers=EVENTS)).text.split("\n\n")
    assert events[0].startswith("event: step")
    assert events[-2].startswith("event: error") and "disk is full" in events[-2]


async def test_work_is_bounded_and_ends_with_the_listener(serve):
    served = await serve()
    waiting = [
        asyncio.create_task(served.work.run(asyncio.Event().wait)) for _ in range(work.AT_ONCE)
    ]
    await asyncio.sleep(0)
    assert (await served.client.post("/query", json=HELLO)).status_code == 429
    await served.work.stop(0)
    assert {e.status_code for e in await asyncio.gather(*waiting, return_exceptions=True)} == {503}
    assert (await served.client.post("/query", json=HELLO)).status_code == 503


async def test_feedback_is_only_for_the_apis_own_answers(serve):
    served = await serve()
    store(served.desk.records, turn(id="on-slack"))
    for id in ("on-slack", "unheard-of", ""):
        response = await served.client.post("/feedback", json={"id": id, "helpful": False})
        assert response.status_code == 404


async def test_docs_from_git_take_no_upload(serve, tmp_path):
    client = (await serve(DESKHAND_DOCS_GIT=(tmp_path / "repository").as_uri())).client
    response = await client.post("/upload", files={"file": ("a.md", b"# A\n\nText.")})
    assert response.status_code == 409 and not list(tmp_path.rglob("a.md"))


async def test_a_second_file_is_not_dropped_in_silence(serve, tmp_path):
    files = [("file", (name, b"Text.")) for name in ("a.md", "b.md")]
    response = await (await serve()).client.post("/upload", files=files)
    assert response.status_code == 422 and not list(tmp_path.rglob("*.md"))


async def test_the_docs_page_covers_the_schema_and_loads_nothing(serve):
    client = (await serve()).client
    page, schema = (await client.get("/docs")).text, (await client.get("/openapi.json")).json()
    assert all(f" {path}</code>" in page for path in schema["paths"]) and len(schema["paths"]) == 11
    assert "curl http://test/query" in page and "Authorization: Bearer $DESKHAND_API_TOKEN" in page
    assert page.count("://") == 1 and "<script" not in page and "HTTPValidationError" not in page


async def test_a_port_in_use_is_named(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        served = await serve(PORT=str(taken.getsockname()[1]))
        with pytest.raises(SettingsError, match=r"in use.*PORT"):
            async with listening(served.app.settings, served.desk, served.knowledge, []):
                pass


async def test_a_path_sent_in_place_of_the_file_is_explained(serve):
    response = await (await serve()).client.post("/upload", files={"file": (None, "page.md")})
    assert response.status_code == 422 and "file=@PATH" in response.json()["error"]
