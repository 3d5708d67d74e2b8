"""Checks what the fakes were sent against types generated from each service's OpenAPI file.

A fake only records a request. tests/conftest.py checks it after the test, so a mismatch can't be
swallowed, and outside pytest, as in a benchmark, nothing is recorded.
"""

import inspect
import json
import re
from collections import Counter, deque
from dataclasses import dataclass, field
from functools import cache
from typing import get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema

MODAL = 9

recording = False
unchecked = deque()


@dataclass(frozen=True)
class Sent:
    service: str
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: bytes | str = b""


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    body: object = None
    parameters: dict = field(default_factory=dict)
    """The types of those in the path and the query."""

    def match(self, sent):
        pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", self.path)
        return self.method == sent.method and re.fullmatch(pattern, sent.path)


def record(sent):
    """Takes a request, or the error with which the service's own client refused to make one."""
    if recording:
        unchecked.append(sent)


def mismatches():
    """Says what is wrong with each request since the last call."""
    found = []
    while unchecked:
        sent = unchecked.popleft()
        if isinstance(sent, Exception):
            found.append(str(sent))
        elif fault := _fault(sent):
            found.append(f"{sent.service}: {sent.method} {sent.path}: {fault}")
    return found


def _fault(sent):
    fitting = [each for each in OPERATIONS[sent.service]() if each.match(sent)]
    if not fitting:
        return "no such operation"
    operation = min(fitting, key=lambda each: each.path.count("{"))  # /users/@me, not /users/{id}
    try:
        for name, value in (operation.match(sent).groupdict() | sent.query).items():
            if name not in operation.parameters:
                return f"no such parameter: {name}"
            _validator(operation.parameters[name]).validate_strings(value)
        # Discord's package is older than the labels that our modals are made of.
        if not (sent.path.endswith("/callback") and json.loads(sent.body).get("type") == MODAL):
            body = sent.body or "null"
            _validator(operation.body).validate_json(body, strict=True, extra="forbid")
    except ValidationError as error:
        return _likeliest(error.errors())
    return None


def _likeliest(errors):
    """A union has errors for every member, and the one that was meant has fewest."""
    siblings = Counter(error["loc"][:-1] for error in errors)
    lines = []
    for error in sorted(errors, key=lambda e: (siblings[e["loc"][:-1]], -len(e["loc"])))[:8]:
        place = ".".join(step for step in map(str, error["loc"]) if "[" not in step)
        lines.append(f"\n  {place}: {error['msg']}: {error['input']!r:.80}")
    return "".join(lines)


@cache
def _validator(kind):
    return SchemaValidator(_thorough(TypeAdapter(kind).core_schema))


def _thorough(schema):
    """Rewrites the parts of a pydantic schema that would let anything through."""
    if isinstance(schema, list):
        return list(map(_thorough, schema))
    if not isinstance(schema, dict):
        return schema
    schema = {key: _thorough(part) for key, part in schema.items()}
    if schema.get("type") == "generator":  # An `Iterable` is checked only as it is read.
        return schema | {"type": "list"}
    if schema.get("type") != "model":
        return schema
    # A model's own validator would be used in place of the rewritten one.
    inner = schema["schema"]
    if "actual_instance" in inner["fields"]:  # How OpenAPI Generator writes a union.
        members = [
            (optional["schema"]["schema"]["schema"], f"[{name}]")
            for name, optional in inner["fields"].items()
            if "_schema_" in name
        ]
        inner = core_schema.union_schema(members)
    return inner | {"ref": schema["ref"]} if "ref" in schema else inner


def _generated(client, builder):
    """Yields the operations of a generated client, which names its routes only in its source."""
    for source in inspect.getsource(inspect.getmodule(client)).split("    def "):
        if found := re.match(builder, source, re.DOTALL):
            types = get_type_hints(getattr(client, found["name"]), include_extras=True)
            body = types.pop(found["body"], None)
            yield Operation(found["method"], found["path"], body, types)


@cache
def _discord():
    from openapi_client import DefaultApi  # The package discordopenapi.

    builder = (
        r"_(?P<name>\w+)_serialize\((?:.*_body_params = (?P<body>\w+))?"
        r".*method='(?P<method>\w+)',\s+resource_path='(?P<path>.*?)'"
    )
    return list(_generated(DefaultApi, builder))


@cache
def _qdrant():
    from qdrant_client.http import api_client

    builder = (
        r"_build_for_(?P<name>\w+)\((?:.*jsonable_encoder\((?P<body>\w+))?"
        r'.*method="(?P<method>\w+)",\s+url="(?P<path>.*?)"'
    )
    clients = [kind for name, kind in vars(api_client).items() if re.fullmatch(r"Sync.+Api", name)]
    return [operation for client in clients for operation in _generated(client, builder)]


@cache
def _openai():
    from openai.types import EmbeddingCreateParams
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    return [
        Operation("POST", "/chat/completions", CompletionCreateParamsNonStreaming),
        Operation("POST", "/responses", ResponseCreateParamsNonStreaming),
        Operation("POST", "/embeddings", EmbeddingCreateParams),
    ]


OPERATIONS = {"discord": _discord, "openai": _openai, "qdrant": _qdrant}
