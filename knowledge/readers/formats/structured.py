"""JSON and YAML that describe an API, or hold questions and answers or a help desk's articles."""

import json
import re
from collections.abc import Iterator
from functools import partial

import yaml

from knowledge.errors import Unpublished, Unreadable
from knowledge.readers.document import Document
from knowledge.readers.exports.access import Gate
from knowledge.readers.exports.articles import article_blocks, export_document
from knowledge.readers.exports.openapi.sections import api_document
from knowledge.readers.front_matter import YAML_LOADER
from knowledge.readers.histories.strays import refuse_conversations
from knowledge.readers.includes import Includes
from knowledge.readers.prose import decode

_NO_KNOWLEDGE = "settings or data: it holds no questions and answers, articles or OpenAPI"
# These are long, so they are not even parsed.
_LOCK_FILE = re.compile(r"[.-]lock\.\w+$|shrinkwrap", re.IGNORECASE)


def read(content: bytes, includes: Includes) -> Document:
    if _LOCK_FILE.search(includes.page):
        raise Unpublished(_NO_KNOWLEDGE)
    tree = parse(decode(content), includes.page)
    if isinstance(tree, dict) and "info" in tree and ("openapi" in tree or "swagger" in tree):
        return api_document(tree, partial(_included, includes))
    refuse_conversations(tree)
    gate = Gate()
    if not (blocks := article_blocks(tree, gate)) and not gate.left_out:
        raise Unpublished(_NO_KNOWLEDGE)
    return export_document(blocks, gate)


def parse(text: str, name: str) -> object:
    """Parses JSON or YAML. Several values in one file, as in JSON Lines, give a list."""
    try:
        if name.lower().endswith((".yaml", ".yml")):
            values = list(yaml.load_all(text.replace("\xa0", " "), YAML_LOADER))
        else:
            values = list(_json_values(text))
    except json.JSONDecodeError as error:
        raise Unreadable(f"line {error.lineno} is not valid JSON ({error.msg}); mend it") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"line {line} is not valid YAML ({error.problem}); mend it") from error
    return values[0] if len(values) == 1 else values


def _json_values(text: str) -> Iterator[object]:
    # A price of 1.50 stays as typed.
    decoder = json.JSONDecoder(parse_float=str, strict=False)
    end = 0
    while start := re.compile(r"\S").search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _included(includes: Includes, path: str) -> object:
    with includes.opened(path) as text:
        try:
            return parse(text, path)
        except Unreadable as error:
            raise Unreadable(f"in {path}, {error}") from error
