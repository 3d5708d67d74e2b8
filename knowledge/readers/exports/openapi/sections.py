"""A section for each operation, and for each schema that no operation spells out."""

from collections.abc import Callable, Iterator

from knowledge.readers import prose
from knowledge.readers.document import NO_TITLE, Block, Document, Heading, outline
from knowledge.readers.exports.openapi.schemas import Schemas
from knowledge.readers.exports.openapi.tree import (
    Node,
    Tree,
    is_hidden,
    is_true,
    line,
    listed,
    mappings_in,
    reference_of,
    shown,
)
from knowledge.readers.limits import MAX_TEXT_BYTES
from knowledge.readers.markup import field_blocks

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_ADDRESSES = {
    "authorizationUrl": "authorization URL",
    "tokenUrl": "token URL",
    "refreshUrl": "refresh URL",
    "openIdConnectUrl": "OpenID Connect URL",
}
_SAMPLES = ("x-codeSamples", "x-code-samples")
_MOST_EXAMPLES = 10
_ABRIDGED = (
    "read in part: it is so large that some operations lack their examples, nested fields and "
    "responses' fields; split it"
)


def api_document(spec: Node, load: Callable[[str], object]) -> Document:
    """Renders an API's description. `load` parses another file, by its path from this one."""
    return _Api(spec, Tree(spec, load)).document()


class _Api:
    def __init__(self, spec: Node, tree: Tree) -> None:
        self._spec = spec
        self._tree = tree
        self._schemas = Schemas(tree)
        self._components = tree.node(spec.get("components"))
        self._named: set[str] = set()
        """The schemas that a response refers to by name."""
        tags = map(tree.node, listed(spec.get("tags")))
        self._hidden_tags = [tag.get("name") for tag in tags if is_hidden(tag)]

    def document(self) -> Document:
        """A part is brief if the text so far would otherwise outgrow a file's limit."""
        blocks: list[Block] = []
        size, omitted = 0, ""
        for done, part in enumerate(parts := list(self._parts())):
            self._schemas.is_brief = size > MAX_TEXT_BYTES * (0.5 + 0.4 * done / len(parts))
            omitted = omitted or _ABRIDGED * self._schemas.is_brief
            for block in part:
                blocks.append(block)
                size += len(str(block))
        return outline(blocks, omitted=omitted)

    def _parts(self) -> Iterator[Iterator[Block]]:
        """Each is written only when its turn comes."""
        tree, spec = self._tree, self._spec
        yield self._introduction(tree.node(spec["info"]))
        yield self._topics()
        for group in ("paths", "webhooks", "x-webhooks"):
            for call, operation, item in self._operations(spec.get(group)):
                yield self._operation(call, operation, item)
                for name, callback in tree.named(operation.get("callbacks")).items():
                    for back in self._operations(callback):
                        yield self._operation(*back, callback=line(name))
        hidden = [it for it in mappings_in(spec) if is_hidden(it) or self._has_hidden_tag(it)]
        secret = tree.references_in(hidden)
        place = "#/definitions/" if "definitions" in spec else "#/components/schemas/"
        for name in tree.node(spec.get("definitions") or self._components.get("schemas")):
            yield self._schema(name, place + name, is_secret=place + name in secret)

    def _topics(self) -> Iterator[Block]:
        tree, spec = self._tree, self._spec
        schemes = self._components.get("securitySchemes") or spec.get("securityDefinitions")
        if schemes := tree.named(schemes):
            yield Heading(2, "Authentication")
            yield "\n".join(row for it in schemes.items() for row in self._scheme(*it))
        for tag in tree.nodes(spec.get("tags")):
            if about := self._about(tag, 2):
                yield from [Heading(2, line(tag.get("x-displayName") or tag.get("name"))), *about]

    def _introduction(self, info: Node) -> Iterator[Block]:
        spec = self._spec
        yield Heading(1, title) if (title := line(info.get("title"))) else NO_TITLE
        yield from filter(None, [line(info.get("summary"))])
        contact, licence = (self._tree.node(info.get(it)) for it in ("contact", "license"))
        scheme = "http" if spec.get("schemes") == ["http"] else "https"
        host = line(spec.get("host"))
        facts: dict[str, list[object]] = {
            "API version": [info.get("version")],
            "Contact": [contact.get(it) for it in ("name", "email", "url")],
            "License": [licence.get(it) for it in ("name", "url")],
            "Terms of service": [info.get("termsOfService")],
            "Base URL": [host and f"{scheme}://{host}{line(spec.get('basePath'))}"],
        }
        for label, values in facts.items():
            if text := ", ".join(filter(None, map(line, values))):
                yield f"{label}: {text}"
        yield from self._servers(spec)
        yield from self._about(info | {"externalDocs": spec.get("externalDocs")}, 1)

    def _about(self, node: Node, level: int) -> list[Block]:
        more = self._tree.node(node.get("externalDocs"))
        url = line(more.get("url"))
        link = [f"{self._tree.about(more).rstrip('.:') or 'More'}: {url}"] if url else []
        text = node.get("description")
        return [*field_blocks(text, level), *link] if isinstance(text, str) else [*link]

    def _servers(self, owner: Node) -> Iterator[str]:
        for server in self._tree.nodes(owner.get("servers")):
            about = self._tree.about(server)
            yield f"Base URL: {line(server.get('url'))}" + f" ({about})" * bool(about)
            if variables := self._tree.named(server.get("variables")):
                yield "\n".join(self._schemas.row(name, {}, it) for name, it in variables.items())

    def _scheme(self, name: str, scheme: Node) -> Iterator[str]:
        facts = [line(scheme.get(fact)) for fact in ("type", "scheme", "bearerFormat")]
        if header := line(scheme.get("name")):
            facts.append(f"{prose.code_span(header)} in the {line(scheme.get('in'))}")
        about = self._tree.about(scheme)
        yield f"- {line(name)} ({', '.join(filter(None, facts))}): {about}".rstrip(": ")
        flows = self._tree.named(scheme.get("flows")) or {line(scheme.get("flow")): scheme}
        for kind, flow in flows.items():
            urls = [f"{label}: {line(flow[it])}" for it, label in _ADDRESSES.items() if it in flow]
            if urls:
                yield f"  - {'; '.join([f'Flow: {line(kind)}'] * bool(kind) + urls)}"
            for scope, meaning in self._tree.node(flow.get("scopes")).items():
                yield f"  - Scope {prose.code_span(line(scope))}: {line(meaning)}".rstrip(": ")

    def _operations(self, paths: object) -> Iterator[tuple[str, Node, Node]]:
        for path, item in self._tree.named(paths).items():
            for method, operation in self._tree.named(item).items():
                if method in _METHODS and not self._has_hidden_tag(operation):
                    yield line(f"{method.upper()} {path}"), operation, item

    def _has_hidden_tag(self, operation: Node) -> bool:
        return any(tag in self._hidden_tags for tag in listed(operation.get("tags")))

    def _operation(self, call: str, given: Node, item: Node, callback: str = "") -> Iterator[Block]:
        summary = line(given.get("summary") or item.get("summary"))
        if callback:
            yield Heading(3, f"Callback {callback}: {summary}".removesuffix(": "))
        else:
            yield Heading(2, f"{summary} ({call})" if summary else call)
        badges = self._tree.nodes(given.get("x-badges"))
        marks = ["deprecated"] * is_true(given.get("deprecated"))
        marks += [line(it.get("name") or it.get("label")) for it in badges]
        yield prose.code_span(call) + "".join(f" ({mark})" for mark in marks)
        yield from self._servers(given if "servers" in given else item)
        yield from self._about(item, 2) + self._about(given, 2)
        yield from self._request(given, item)
        yield from self._responses(self._tree.named(given.get("responses")))
        for sample in (it for name in _SAMPLES for it in self._tree.nodes(given.get(name))):
            if isinstance(source := sample.get("source"), str) and not self._schemas.is_brief:
                yield f"Example in {line(sample.get('label') or sample.get('lang'))}:"
                yield prose.code_block(prose.visible(source))
        needs = given.get("security", None if callback else self._spec.get("security"))
        ways = [self._access(self._tree.node(need)) or "none" for need in listed(needs)]
        if ways or (needs == [] and self._spec.get("security")):
            yield f"Authentication: {' or '.join(ways) or 'none'}"

    def _access(self, need: Node) -> str:
        scopes = {line(name): shown(given) for name, given in need.items()}
        return " and ".join(f"{name} ({it})" if it else name for name, it in scopes.items())

    def _request(self, operation: Node, item: Node) -> Iterator[str]:
        # The operation's own parameter replaces the path's.
        parameters = {
            (line(parameter.get("name")), line(parameter.get("in"))): parameter
            for owner in (item, operation)
            for parameter in self._tree.nodes(owner.get("parameters"))
        }
        body = self._tree.node(operation.get("requestBody"))
        rows = []
        for (name, place), parameter in parameters.items():
            if place == "body":
                body = parameter
            else:
                rows += self._parameter(name, parameter, place)
        yield from _titled("Parameters", rows)
        about = [f"- {text}"] if (text := self._tree.about(body)) else []
        types = operation.get("consumes", self._spec.get("consumes")) if body else None
        yield from _titled("Request body", about + self._content(body, types))
        yield from self._examples("request", body)

    def _parameter(self, name: str, given: Node, place: str = "") -> list[str]:
        schema = next(iter(self._media(given).values())).get("schema")
        return [self._schemas.row(name, schema, given, place), *self._schemas.rows(schema, name)]

    def _responses(self, responses: dict[str, Node]) -> Iterator[str]:
        rows = []
        for code, response in responses.items():
            rows.append(f"- {line(code)}: {self._tree.about(response)}")
            for name, link in self._tree.named(response.get("links")).items():
                rows.append(f"  - Link {line(name)}: {self._tree.about(link)}".rstrip(": "))
        yield from _titled("Responses", rows)
        is_whole = not self._schemas.is_brief
        yield from _titled("Response headers", self._headers(responses) if is_whole else [])
        success = next((code for code in responses if code.startswith("2")), "")
        for code, response in responses.items():
            if code == success and is_whole:
                yield from _titled("Response fields", self._content(response))
            elif name := self._shared_schema(response):
                # An error's fields would repeat in each operation, so they get one section.
                self._named.add(name)
                yield f"Response {line(code)} has the fields of {name}."
            elif is_whole:
                yield from _titled(f"Fields of response {line(code)}", self._content(response))
            yield from self._examples(f"response {line(code)}", response)

    def _headers(self, responses: dict[str, Node]) -> list[str]:
        """Each once, with the responses that have it."""
        found: dict[tuple[str, ...], tuple[str, Node, list[str]]] = {}
        for code, response in responses.items():
            for name, header in self._tree.named(response.get("headers")).items():
                rows = tuple(self._parameter(name, header))
                found.setdefault(rows, (name, header, []))[2].append(line(code))
        return [
            row
            for name, header, codes in found.values()
            for row in self._parameter(name, header, f"with {', '.join(codes)}")
        ]

    def _shared_schema(self, response: Node) -> str:
        schema = next(iter(self._media(response).values())).get("schema")
        place, _, name = reference_of(schema).rpartition("/")
        is_shared = place in ("#/components/schemas", "#/definitions")
        return line(name) if is_shared and not is_hidden(self._tree.node(schema)) else ""

    def _media(self, owner: Node) -> dict[str, Node]:
        return self._tree.named(owner.get("content")) or {"": owner}

    def _content(self, owner: Node, types: object = None) -> list[str]:
        """The fields of each media type. Those that share a schema are listed together."""
        kinds: dict[tuple[str, ...], list[str]] = {}
        for kind, media in self._media(owner).items():
            rows = self._schemas.rows(media.get("schema"))
            for name, part in self._tree.named(media.get("encoding")).items():
                if accepted := line(part.get("contentType")):
                    rows.append(f"- {prose.code_span(line(name))} is sent as {accepted}")
            kinds.setdefault(tuple(rows), []).append(line(kind) or shown(types))
        if list(kinds.values()) in ([[""]], [["application/json"]]):
            return list(*kinds)
        return [
            row for rows, names in kinds.items() for row in (f"- Format: {', '.join(names)}", *rows)
        ]

    def _examples(self, of: str, owner: Node) -> list[str]:
        rows: list[str] = []
        for kind, media in () if self._schemas.is_brief else self._media(owner).items():
            schema = self._tree.node(media.get("schema"))
            # Swagger 2 gives each as it is, by its media type.
            given = self._tree.node(media.get("examples"))
            named = self._tree.named(given) if kind else {it: {"value": given[it]} for it in given}
            named = named or {"": {"value": media.get("example", schema.get("example"))}}
            for example in list(named.values())[:_MOST_EXAMPLES]:
                value = shown(example.get("value"))
                texts = (line(example.get("summary")), self._tree.about(example))
                if parts := [*filter(None, texts), *[prose.code_span(value)] * bool(value)]:
                    rows.append(f"- {': '.join(it.removesuffix('.') for it in parts)}")
        return _titled(f"Example {of}", list(dict.fromkeys(rows)))

    def _schema(self, name: str, reference: str, *, is_secret: bool) -> Iterator[Block]:
        """Its section, if a response names it, or if no operation spelled it out."""
        is_new = not (is_secret or self._schemas.is_brief or reference in self._schemas.described)
        if (is_new or name in self._named) and (rows := self._schemas.rows({"$ref": reference})):
            yield Heading(2, f"{line(name)} (schema)")
            yield "\n".join(rows)


def _titled(title: str, rows: list[str]) -> list[str]:
    return [f"{title}:", "\n".join(rows)] if rows else []
