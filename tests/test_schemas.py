"""A wrong request to a fake is caught, however the fake replies."""

import json
import math

import aiohttp
import pytest
from qdrant_client import models

from tests.fakes import providers
from tests.fakes.discord import FakeDiscord
from tests.fakes.openai import FakeOpenAI
from tests.fakes.qdrant import FakeQdrant
from tests.fakes.schemas import mismatches

HELLO = {"role": "user", "content": "Hello"}
BUTTON = {"type": 2, "style": 2, "label": "Yes", "custom_id": "yes"}
MESSAGES = "/channels/1/messages"


async def send(server, method, path, **options):
    url = server.url + server.path + path
    async with aiohttp.request(method, url, **options):
        return "".join(mismatches())


def row(*buttons):
    return {"components": [{"type": 1, "components": buttons}]}


@pytest.mark.parametrize(
    ("method", "path", "body", "fault"),
    [
        ("GET", "/channels/1/mesages", None, "no such operation"),
        ("GET", MESSAGES + "?limit=101", None, "less than or equal to 100"),
        ("GET", MESSAGES + "?since=1", None, "no such parameter: since"),
        ("POST", MESSAGES, {"enforce_nonce": "true"}, "valid boolean"),
        ("POST", MESSAGES, {"nonce": "n" * 26}, "at most 25"),
        ("POST", MESSAGES, {"message_reference": {"message_id": ""}}, "regular expression"),
        ("POST", MESSAGES, row(*[BUTTON] * 6), "at most 5"),
        ("POST", MESSAGES, row(BUTTON | {"label": "y" * 81}), "at most 80"),
        ("POST", MESSAGES, row(BUTTON | {"colour": 1}), "colour"),
        ("PATCH", "/channels/1", {"applied_tags": list("123456")}, "at most 5"),
        ("POST", "/interactions/1/t/callback", {"type": 4, "data": {"flags": "64"}}, "flags"),
    ],
)
async def test_discord(method, path, body, fault):
    with FakeDiscord() as discord:
        discord.set_outage(True)
        assert fault in await send(discord, method, path, json=body)


async def test_discord_with_a_file():
    form = aiohttp.FormData({"payload_json": json.dumps({"content": 1})})
    form.add_field("files[0]", b"Text", filename="a.txt")
    with FakeDiscord() as discord:
        assert "content: Input should be" in await send(discord, "POST", MESSAGES, data=form)


@pytest.mark.parametrize(
    ("path", "body", "fault"),
    [
        ("/chat/completions", {"messages": [HELLO], "max_tokens": "9"}, "max_tokens"),
        ("/chat/completions", {"messages": [HELLO | {"mood": "glad"}]}, "mood"),
        ("/chat/completions", {"messages": [{"role": "tool", "content": "6"}]}, "tool_call_id"),
        ("/responses", {"input": [HELLO], "max_tokens": 9}, "max_tokens"),
        ("/responses", {"input": [HELLO | {"content": [{"type": "input_text"}]}]}, "text: Field"),
        ("/embeddings", {"input": ["Hello", None]}, "input"),
        ("/embeddings", {}, "input: Field required"),
    ],
)
async def test_openai(path, body, fault):
    with FakeOpenAI() as model:
        assert fault in await send(model, "POST", path, json={"model": "fake", **body})


async def test_a_provider_takes_only_its_own_additions():
    said = {"role": "assistant", "content": "Hi", "reasoning_content": ""}
    body = {"model": "fake", "messages": [said]}
    with providers.DeepSeek() as deepseek, providers.Gemini() as gemini:
        assert not await send(deepseek, "POST", "/chat/completions", json=body)
        assert "reasoning_content" in await send(gemini, "POST", "/chat/completions", json=body)


def test_qdrant():
    qdrant = FakeQdrant()
    qdrant.create_collection("docs", models.VectorParams(size=1, distance=models.Distance.DOT))
    with pytest.raises(ValueError):
        qdrant.count("docs", exact="roughly")
    assert "exact" in "".join(mismatches())
    # JSON has no infinity, so null would be sent.
    qdrant.upsert("docs", [models.PointStruct(id=1, vector=[math.inf])])
    assert "valid number" in "".join(mismatches())
