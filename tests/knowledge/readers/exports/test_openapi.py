import itertools
import json

import pytest
import yaml

from knowledge.pages import Section
from knowledge.readers.exports.openapi import sections

SPEC = """
openapi: 3.1.0
info: {title: Parcels}
servers: [{url: "https://api.x.test"}]
security: [{key: []}]
paths:
  /parcels:
    parameters: [{$ref: "#/components/parameters/Dry"}]
    post:
      summary: Send a parcel
      requestBody:
        content: {application/json: {schema: {$ref: "parts/parcel.yaml#/Parcel"}}}
      responses:
        429: {description: Over 10 a second.}
    delete: {x-internal: true, summary: secret}
components:
  parameters:
    Dry: {name: dry, in: query, schema: {type: boolean, default: false}}
"""
PARCEL = """
Parcel:
  required: [kg]
  allOf: [{$ref: "#/Base"}]
  properties:
    cost: {x-internal: true, description: secret}
    sizes: {type: array, items: {type: string, enum: [S, L]}}
Base:
  properties:
    kg: {type: number, maximum: 31.50, description: The *weight*.}
"""


def test_an_operation_is_a_section_with_its_references_resolved(read):
    page = read("api/a.yaml", SPEC, {"api/parts/parcel.yaml": PARCEL})
    assert (page.title, page.includes) == ("Parcels", ("api/parts/parcel.yaml",))
    assert page.sections == (
        Section((), "Base URL: https://api.x.test"),
        Section(
            ("Send a parcel (POST /parcels)",),
            "`POST /parcels`\n\nParameters:\n\n- `dry` (query; boolean; default: false)\n\n"
            "Request body:\n\n- `kg` (number; required; maximum: 31.50): The *weight*.\n"
            "- `sizes` (array of string; one of: S, L)\n\n"
            "Responses:\n\n- 429: Over 10 a second.\n\nAuthentication: key",
        ),
    )


def test_swagger_with_a_schema_that_holds_itself(text_of):
    box = {"$ref": "#/definitions/Box"}
    parameters = [
        {"name": "id", "in": "path", "type": "integer", "required": True},
        {"name": "body", "in": "body", "schema": box},
    ]
    spec = {
        "swagger": "2.0",
        "info": {},
        "host": "x.test",
        "basePath": "/v1",
        "paths": {"/box": {"put": {"parameters": parameters}}, "/loop": {"$ref": "#/paths/~1loop"}},
        "definitions": {"Box": {"properties": {"inner": box}}},
    }
    assert text_of("a.json", json.dumps(spec)) == (
        "Base URL: https://x.test/v1\n\n`PUT /box`\n\nParameters:\n\n"
        "- `id` (path; integer; required)\n\nRequest body:\n\n"
        "- `inner`"
    )


def api(operation, schemas="{}", **top):
    paths = {"/a": {"post": yaml.safe_load(operation)}}
    components = {"schemas": yaml.safe_load(schemas)} | top.pop("components", {})
    spec = {"openapi": "3.1.0", "info": {}, "paths": paths, "components": components} | top
    return json.dumps(spec).replace('"@', '"#/components/schemas/')


def taking(schema):
    return f"requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}"


WAYS = """
Van: {description: By road., properties: {by: {enum: [van]}, kg: {maximum: 900}}, required: [kg]}
Bike: {properties: {by: {const: bike}, kg: {maximum: 20}, bell: {type: boolean}}}
Pet:
  properties: {kind: {type: string}}
  discriminator: {propertyName: kind, mapping: {cat: Cat, dog: Dog}}
Cat: {allOf: [{$ref: "@Pet"}, {properties: {lives: {type: integer}}}]}
Dog: {allOf: [{$ref: "@Pet"}]}
"""
EITHER = '{oneOf: [{$ref: "@Van"}, {$ref: "@Bike"}]}'


@pytest.mark.parametrize(
    ("schema", "row"),
    [
        (EITHER, "- `by` (one of: van, bike): For Van (always: van). For Bike (always: bike)."),
        (EITHER, "- `kg`: For Van (required; maximum: 900). For Bike (maximum: 20)."),
        (EITHER, "- `bell` (only for Bike; boolean)"),
        (EITHER, "- Van: By road"),
        (f"{{items: {EITHER}}}", "- `by` (one of: van, bike)"),
        (
            f"{{allOf: [{EITHER}], properties: {{by: {{type: string}}}}}}",
            "(string; one of: van, bike)",
        ),
        ('{$ref: "@Pet"}', "- `kind` (string; one of: cat, dog)"),
        ('{allOf: [{$ref: "@Pet"}, {required: [kind]}]}', "(string; required; one of: cat, dog)"),
        ('{$ref: "@Cat"}', "Request body:\n\n- `kind` (string)\n- `lives` (integer)"),
        ('{$ref: "@Pet"}', "- `lives` (only for Cat; integer)"),
        (
            "{properties: {size: {oneOf: [{const: S, title: Small}, {const: L}]}}}",
            "- `size` (one of: S, L): For S: Small.",
        ),
        (
            "{properties: {n: {anyOf: [{type: string, const: all}, {type: integer, maximum: 9}]}}}",
            "- `n` (string or integer): For string (always: all). For integer (maximum: 9).",
        ),
        (
            "{properties: {n: {anyOf: [{type: integer, maximum: 9}, {type: 'null'}]}}}",
            "- `n` (integer or null; maximum: 9)",
        ),
        (
            "{properties: {n: {items: {oneOf: [{enum: [a, b]}, {enum: [c]}]}}}}",
            "- `n` (one of: a, b, c)",
        ),
    ],
)
def test_every_alternative_is_given(text_of, schema, row):
    assert row in text_of("a.json", api(taking(schema), WAYS))


def deep(levels):
    return f"{{properties: {{a: {deep(levels - 1)}}}}}" if levels else "{description: Shown}"


@pytest.mark.parametrize(
    "spec",
    [
        api("responses: {'429': {headers: {Wait: {description: Shown}}}}"),
        api("responses: {'200': {links: {next: {description: Shown}}}}"),
        api("responses: {'400': {content: {a/b: {schema: {properties: {Shown: {}}}}}}}"),
        api("responses: {'400': {content: {a/b: {schema: {$ref: '@E'}}}}}", "E: {enum: [Shown]}"),
        api("responses: {'200': {content: {a/b: {examples: {one: {value: {id: Shown}}}}}}}"),
        api("responses: {'200': {examples: {a/b: {id: Shown}}}}"),
        api("requestBody: {content: {a/b: {}, c/d: {schema: {properties: {Shown: {}}}}}}"),
        api("requestBody: {content: {a/b: {encoding: {photo: {contentType: Shown}}}}}"),
        api("parameters: [{name: f, in: query, schema: {properties: {Shown: {}}}}]"),
        api("parameters: [{name: f, in: query, examples: {one: {value: Shown}}}]"),
        api("callbacks: {done: {'{$url}': {post: {description: Shown}}}}"),
        api("x-codeSamples: [{lang: sh, source: Shown}]"),
        api("externalDocs: {url: 'https://x.test/Shown'}"),
        api(taking("{additionalProperties: {description: Shown}}")),
        api(taking("{properties: {a: {enum: [x], x-enum-descriptions: [Shown]}}}")),
        api(taking("{properties: {a: {items: {description: Shown}}}}")),
        api(taking(deep(5))),
        api("{}", "Unused: {description: Shown}"),
        api("{}", info={"contact": {"email": "Shown@x.test"}}),
        api("{}", servers=[{"url": "https://x.test", "description": "Shown"}]),
        api("{}", servers=[{"url": "https://{r}.x.test", "variables": {"r": {"enum": ["Shown"]}}}]),
        api("{}", components={"securitySchemes": {"o": {"flows": {"a": {"tokenUrl": "Shown"}}}}}),
        api("{}", securityDefinitions={"o": {"scopes": {"read": "Shown"}}}),
    ],
    ids=itertools.count(),
)
def test_what_a_rendered_page_shows_is_read(text_of, spec):
    assert "Shown" in text_of("a.json", spec)


def test_an_exclusive_bound_is_not_given_as_allowed(text_of):
    schema = "{properties: {a: {minimum: 0, exclusiveMinimum: true}, b: {exclusiveMaximum: 5}}}"
    assert "- `a` (more than: 0)\n- `b` (less than: 5)" in text_of("a.json", api(taking(schema)))


@pytest.mark.parametrize(
    "operation",
    [
        "x-internal: true\n" + taking("{$ref: '@Outer'}"),
        "tags: [staff]\n" + taking("{$ref: '@Outer'}"),
        taking("{oneOf: [{type: string}, {$ref: '@Outer', x-internal: true}]}"),
        taking(
            "{allOf: [{properties: {b: {$ref: '@Outer', x-internal: true}}},"
            " {properties: {b: {title: secret}}}]}"
        ),
    ],
    ids=["operation", "tag", "alternative", "field"],
)
def test_what_only_a_hidden_part_leads_to_is_hidden(text_of, operation):
    schemas = "{Outer: {properties: {a: {$ref: '@Inner'}}}, Inner: {description: secret}}"
    top = {"tags": [{"name": "staff", "x-internal": True}], "info": {"version": 1}}
    assert "secret" not in text_of("a.json", api(operation, schemas, **top))


def test_a_huge_api_loses_detail_and_keeps_every_operation(monkeypatch):
    monkeypatch.setattr(sections, "MAX_TEXT_BYTES", 8_000)
    body = {"schema": {"$ref": "#/definitions/Van"}, "examples": {"text/plain": "long " * 50}}
    spec = {
        "info": {},
        "paths": {f"/vans/{at}": {"get": {"responses": {"200": body}}} for at in range(40)},
        "definitions": {"Van": {"properties": {"seats": {"maximum": 9}}}},
    }
    document = sections.api_document(spec, lambda _: None)
    first, *_, last, schema = texts = [section.text for section in document.sections]
    assert sum(map(len, texts)) < 8_000
    assert len(texts) == 41
    assert "long long" in first
    assert "has the fields of Van" in last
    assert "maximum: 9" in schema
    assert document.omitted.startswith("read in part")
