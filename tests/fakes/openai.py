"""OpenAI's Chat Completions on loopback, with scripted replies and rules that its schema lacks."""

import asyncio
import json
import re
import uuid
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.fakes.loopback import LoopbackServer
from tests.fakes.openai_responses import as_chat, as_response

HANG = object()
EMPTY = ""
NO_SUMMARY = "SUMMARY:\nSUGGESTED:"
SKIP = "VERDICT: SKIP"
FILLER = """question what does you your with have the how can and for are who why not that this much
many long should one about when where which please there answer customer begin word fits better"""


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` may be a string, to send broken JSON."""

    name: str
    arguments: dict | str = field(default_factory=dict)


@dataclass(frozen=True)
class Status:
    code: int
    message: str = "The server had an error"
    retry_after: float | None = None


@dataclass(frozen=True)
class Cut:
    """A reply that ran into the token limit."""

    text: str


class FakeOpenAI(LoopbackServer):
    """A reply is text, `Call`, a list of them, a status code, `Status`, `Cut`, `HANG`, `EMPTY`,
    `None` (the default reply) or a function from the request's body to one of these.

    Replies come from `script(...)` in order, then from `always`. The default reply cites a
    sentence of the source that shares most words with the conversation (NOT_FOUND if none does),
    and polishes a draft into itself.

    A hand-off's summary is asked for in the background, so those requests are kept apart: they
    get the reply in `summary`, and are recorded in `summaries`. So are those that weigh a
    person's reply: they get `verdict`, and are recorded in `weighings`. Likewise `match` and
    `matchings` for recognising a known problem, `issue` and `issue_drafts`, and `fit` and
    `fittings` for whether a quotation fills a gap.
    """

    service, path = "openai", "/v1"

    def __init__(self, delay=0.0, key="test-key"):
        self.delay = delay
        self.key = key
        self.always = None
        self.accepts_tools = True
        self.accepts_images = True
        self.requests = []
        self.summary, self.summaries = NO_SUMMARY, []
        self.verdict, self.weighings = SKIP, []
        self.match, self.matchings = "NONE", []
        self.issue, self.issue_drafts = EMPTY, []
        self.fit, self.fittings = "ANSWERS", []
        self.refused = []
        """Why each invalid request was refused."""
        self.most_at_once = 0
        self._at_once = self._quorum = 0
        self._script = deque()

    def env(self):
        return {
            "OPENAI_BASE_URL": self.url + self.path,
            "OPENAI_API_KEY": self.key,
            "DESKHAND_MODEL": "fake-model",
        }

    def script(self, *replies):
        self._script.extend(replies)

    def hold_until(self, requests):
        """Answers nobody until that many are waiting at once."""
        self._quorum = requests

    def reset(self):
        self._script.clear()
        self.requests.clear()
        self.summary, self.summaries = NO_SUMMARY, []
        self.verdict, self.weighings = SKIP, []
        self.match, self.matchings = "NONE", []
        self.issue, self.issue_drafts = EMPTY, []
        self.fit, self.fittings = "ANSWERS", []
        self.refused.clear()
        self.always, self.delay, self.most_at_once = None, 0.0, 0
        self.accepts_tools = self.accepts_images = True

    def sent(self):
        """Everything that reached the model, as one string."""
        return json.dumps(self.requests, ensure_ascii=False)

    def add_routes(self, app):
        app.router.add_post(f"{self.path}/chat/completions", self._chat)
        app.router.add_post(f"{self.path}/responses", self._responses)

    async def _chat(self, request):
        return await self._complete(request, await request.json(), self.completion)

    async def _responses(self, request):
        return await self._complete(request, as_chat(await request.json()), self.response)

    def completion(self, body, reply):
        return _completion(body, reply)

    def response(self, body, reply):
        return as_response(_completion(body, reply))

    def objection(self, body):
        """A provider's own reason to refuse a request, as a `Status`."""

    async def _complete(self, request, body, render):
        side_job, recorded = self._side_job(body)
        (self.summaries if is_summary(body) else recorded).append(body)
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return _error(Status(401, "Incorrect API key provided"))
        if refusal := Status(400, fault) if (fault := self._fault(body)) else self.objection(body):
            self.refused.append(refusal.message)
            return _error(refusal)
        if is_summary(body):
            return await self._summarise(body, render)
        if recorded is not self.requests:
            verdict = side_job(body) if callable(side_job) else side_job
            await asyncio.sleep(3600 if verdict is HANG else 0)
            return _respond(body, verdict, render)
        reply = self._script.popleft() if self._script else self.always
        reply = reply(body) if callable(reply) else reply
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            while self.most_at_once < self._quorum:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            await asyncio.sleep(3600 if reply is HANG else self.delay)
        finally:
            self._at_once -= 1
        return _respond(body, reply, render)

    def _side_job(self, body):
        """The reply to a request that is kept apart, and the list that records it."""
        if is_weighing(body):
            return self.verdict, self.weighings
        rules = "".join(map(text_of, body.get("messages", [])[:1]))
        if rules.startswith("Match a customer's report"):
            return self.match, self.matchings
        if rules.startswith("Draft an issue"):
            return self.issue, self.issue_drafts
        if rules.startswith("Decide whether a quotation"):
            return self.fit, self.fittings
        return None, self.requests

    async def _summarise(self, body, render):
        """While `summary` is `HANG`, it waits for the test to set another."""
        while self.summary is HANG:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return _respond(
            body, self.summary(body) if callable(self.summary) else self.summary, render
        )

    def _fault(self, body):
        if not (body["model"] and body["messages"]):
            return "model and messages can't be empty"
        if "tools" in body and not self.accepts_tools:
            return f"{body['model']} does not support tools"
        if not self.accepts_images and '"image_url"' in json.dumps(body["messages"]):
            return "image_url is only supported by certain models"
        return _tools_fault(body) or _order_fault(body["messages"])


def is_summary(body):
    return any("SUMMARY:" in text_of(last) for last in body.get("messages", [])[-1:])


def is_weighing(body):
    return any("VERDICT:" in text_of(first) for first in body.get("messages", [])[:1])


def _respond(body, reply, render):
    if isinstance(reply, int | Status):
        return _error(Status(reply) if isinstance(reply, int) else reply)
    return web.json_response(render(body, default_reply(body) if reply is None else reply))


def _tools_fault(body):
    if "tools" not in body:
        return "tool_choice is only allowed with tools" if "tool_choice" in body else None
    names = [tool["function"]["name"] for tool in body["tools"]]
    if not 1 <= len(names) <= 128 or len(set(names)) < len(names):
        return "tools must hold 1 to 128 distinct functions"
    if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names):
        return "a function's name does not match ^[a-zA-Z0-9_-]{1,64}$"
    schemas = [tool["function"].get("parameters", {"type": "object"}) for tool in body["tools"]]
    if any(schema.get("type") != "object" for schema in schemas):
        return "a function's parameters must be a schema of type object"
    return None


def _order_fault(messages):
    awaited = set()
    for message in messages:
        if message.get("content") is None and not message.get("tool_calls"):
            return "content is required"
        if message["role"] == "tool":
            if message.get("tool_call_id") not in awaited:
                return "a tool message must respond to a preceding message with tool_calls"
            awaited.remove(message["tool_call_id"])
        elif awaited:
            break
        else:
            awaited = {call["id"] for call in message.get("tool_calls", ())}
    return "each tool_call_id must be followed by a tool message" if awaited else None


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def default_reply(body):
    last = body["messages"][-1]
    if "tools" in body and (told := re.match(r"Call (\w+) for", text_of(last))):
        return Call(told[1], {"language": "English"})
    said = "\n".join(text_of(m) for m in body["messages"] if m["role"] == "user")
    if draft := re.search(r"<draft>\n(.*)\n</draft>", said, re.DOTALL):
        return draft[1]
    source = re.compile(r"<source ([^\n]*)>\n(.*?)\n</source>", re.DOTALL)
    asked = _words(source.sub("", said).partition("\n\nCall search_docs")[0]) - _words(FILLER)
    latest = asked & _words(said.rpartition("Question: ")[2])

    def fit(found):
        return [len(w & _words(part)) for w in (latest, asked) for part in (found[0], found[1])]

    first = max(source.finditer(said), key=fit, default=None)
    if not (first and asked & _words(first[1] + " " + first[2])):
        return "NOT_FOUND"
    prose = re.sub(r"```.*?```|^#.*?$", "", first[2], flags=re.DOTALL | re.MULTILINE)
    sentences = [s for s in re.split(r"(?<=[a-z)`*][.!?])\s+|(?<=。)|\n\n", prose) if s.strip()]
    best = max(sentences or [first[2]], key=lambda sentence: len(asked & _words(sentence)))
    return f"{best.strip()} {first[1].partition(' ')[0]}".removesuffix(" tool:")


def _words(text):
    return {word[:4] for word in re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]", text.lower())}


def _completion(body, reply):
    message, finish = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Cut):
        message["content"], finish = reply.text, "length"
    elif not isinstance(reply, str):
        calls = [_tool_call(call) for call in (reply if isinstance(reply, list) else [reply])]
        message, finish = {**message, "content": None, "tool_calls": calls}, "tool_calls"
    read = sum(len(text_of(m)) for m in body["messages"]) // 4 + 1
    written = len(json.dumps(message)) // 4
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _tool_call(call):
    arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    function = {"name": call.name, "arguments": arguments}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}


def _error(status):
    kind = "invalid_request_error" if status.code < 500 else "server_error"
    return web.json_response(
        {"error": {"message": status.message, "type": kind, "param": None, "code": None}},
        status=status.code,
        headers={"Retry-After": str(status.retry_after)} if status.retry_after else None,
    )
