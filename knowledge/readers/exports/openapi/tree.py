"""An API's description as a tree, with its references followed and its hidden parts left out."""

import json
import posixpath
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

from knowledge.readers import prose
from knowledge.readers.markup import field_line

Node = dict[str, Any]

_HIDING = ("x-internal", "x-hidden", "x-excluded", "x-private", "x-hideInDocs")
_LONGEST_CHAIN = 20
_LONGEST_VALUE = 1_000
_DEEPEST_VALUE = 6


class Tree:
    def __init__(self, spec: Node, load: Callable[[str], object]) -> None:
        """`load` gives the tree of another file, by its path from this one."""
        self._load = load
        self._files: dict[str, object] = {"": spec}
        self._line_of = cache(field_line)  # A shared schema recurs in many operations.

    def references_in(self, parts: list[Node]) -> set[str]:
        """Returns the references in these parts, and those that they lead to."""
        found: set[str] = set()
        waiting: list[object] = [parts]
        while waiting:
            new = {reference_of(it) for it in mappings_in(waiting.pop())} - found - {""}
            found |= new
            waiting += map(self._target, new)
        return found

    def about(self, node: Node) -> str:
        return self._line_of(text) if isinstance(text := node.get("description"), str) else ""

    def nodes(self, items: object) -> list[Node]:
        return [node for node in map(self.node, listed(items)) if not is_hidden(node)]

    def named(self, mapping: object) -> dict[str, Node]:
        nodes = {name: self.node(value) for name, value in self.node(mapping).items()}
        return {name: node for name, node in nodes.items() if not is_hidden(node)}

    def node(self, given: object) -> Node:
        """Returns a mapping with its reference or YAML merge followed; anything else is empty."""
        node: Node = given if isinstance(given, dict) else {}
        for _ in range(_LONGEST_CHAIN):
            if reference_of(node):
                others = [self._target(node["$ref"])]
            elif "<<" in node:
                others = listed(node["<<"]) or [node["<<"]]
            else:
                break
            node = {name: value for name, value in node.items() if name not in ("$ref", "<<")}
            for other in others:
                node = other | node if isinstance(other, dict) else node
        return node

    def _target(self, reference: str) -> object:
        file, _, pointer = reference.partition("#")
        if file not in self._files:
            self._files[file] = self._load(file)
            _anchor_references(self._files[file], file)
        found = self._files[file]
        for step in pointer.split("/")[1:]:
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(found, list):
                found = {str(number): item for number, item in enumerate(found)}
            found = found.get(step) if isinstance(found, dict) else None
        return found


def reference_of(given: object) -> str:
    reference = given.get("$ref") if isinstance(given, dict) else None
    return reference if isinstance(reference, str) else ""


def mappings_in(tree: object) -> Iterator[Node]:
    waiting, seen = [tree], set()
    while waiting:
        if isinstance(part := waiting.pop(), dict | list) and id(part) not in seen:
            seen.add(id(part))
            waiting += part.values() if isinstance(part, dict) else part
            if isinstance(part, dict):
                yield part


def _anchor_references(tree: object, file: str) -> None:
    """Makes those in another file count from the first file."""
    for part in filter(reference_of, mappings_in(tree)):
        other, _, pointer = part["$ref"].partition("#")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), other))
        part["$ref"] = f"{beside if other else file}#{pointer}"


def listed(given: object) -> list[Any]:
    return given if isinstance(given, list) else []


def is_true(given: object) -> bool:
    return given is True or given in ("true", "True")


def is_hidden(node: Node) -> bool:
    return any(is_true(node.get(flag)) for flag in _HIDING)


def line(given: object) -> str:
    if isinstance(given, bool):
        return json.dumps(given)
    return prose.one_line(prose.visible(str(given))) if isinstance(given, str | int | float) else ""


def shown(given: object, depth: int = 0) -> str:
    """Writes a value on one line, without quotation marks, since YAML's types are not read."""
    if not isinstance(given, dict | list):
        return "null" if given is None and depth else line(given)
    text = ""
    for name, value in given.items() if isinstance(given, dict) else (("", it) for it in given):
        if len(text) > _LONGEST_VALUE or depth > _DEEPEST_VALUE:
            text += ", …"
            break
        text += f", {line(name)}{': ' * bool(name)}{shown(value, depth + 1)}"
    text = text.removeprefix(", ")
    return f"{{{text}}}" if isinstance(given, dict) else f"[{text}]" if depth else text
