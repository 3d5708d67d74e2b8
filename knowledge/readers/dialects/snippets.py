"""The ways in which Markdown pages include files."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from knowledge.readers import prose
from knowledge.readers.dialects.jsx import attributes
from knowledge.readers.includes import Includes, between, numbered_lines

_INCLUDE = re.compile(
    r"""(?<![;\S])-+8<-+[ \t]+["'](?P<mkdocs>[^"'\n]+)["']
    | \{\*\ +(?P<code>[^\s*]+)(?P<code_options>[^*\n]*)\*\}
    | ^<<<\ +(?P<vitepress_code>[^\s{\[]+).*
    | <!--\s*@include:\s*(?P<vitepress>\S+?)\s*-->
    | \{\{\#include\ +(?P<mdbook>[^\s}]+)\ *\}\}
    | \{!\+?>?\ *(?P<markdown_include>[^\s!]+)\ *!\}
    | \[!INCLUDE\ *\[[^\[\]\n]*\]\((?P<docfx>[^()\s]+)\)\]
    | \{\{[<%]\ *(?:include|readfile|insert)\ +(?:\w+=)?"(?P<hugo>[^"\n]+)"[^{}\n]{0,200}\}\}
    | \{%\ *partial\ +file="(?P<markdoc>[^"\n]+)"[^{}\n]{0,200}\}
    | \{%-?\s*include(?:[_-]\w+)?\s+["']?(?P<template>(?<=")[^"\n%]++|[^\s"'%]++)
      (?P<options>[^%]{0,500})%\}""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_SEVERAL = re.compile(r"^([ \t]*)-+8<-+[ \t]*\n((?:.*\n){1,50}?)[ \t]*-+8<-+[ \t]*$", re.MULTILINE)
_SECTION_MARK = re.compile(
    r"^.*(?:-8<-+ \[(?:start|end):|ANCHOR(?:_END)?: |#(?:end)?region\b).*\n?", re.MULTILINE
)
_FROM_TOP = ("mkdocs", "markdown_include", "template", "hugo", "markdoc")
_PROSE = (".mdoc", ".md", ".mdx", ".markdown", ".txt", ".html", "")


def expand_snippets(
    text: str, includes: Includes, as_markdown: Callable[[str, dict[str, str]], str] | None = None
) -> str:
    """Fills in included files, by way of `as_markdown`. Without that, `text` is code."""

    def expand(found: re.Match[str]) -> str:
        options = found["options"] or found["code_options"] or ""
        groups = found.groupdict().items()
        kind, target = next((kind, value) for kind, value in groups if value)
        if not as_markdown and kind in ("template", "hugo", "markdoc", "docfx"):
            return found[0]  # In code, it is an example of a template.
        path, part = re.findall(r"^((?:://|[^:#{])*)[:#{]?([^}]*)", target.removeprefix("@"))[0]
        with includes.opened(path, from_top=kind in _FROM_TOP) as whole:
            snippet = _SECTION_MARK.sub("", _selected(whole, part, options)).strip("\n")
            if not as_markdown or not snippet:
                return snippet
            suffix = PurePosixPath(path).suffix.lower()
            if kind.endswith("code") or suffix not in _PROSE:
                snippet = prose.code_block(snippet, suffix[1:])
            return as_markdown(snippet, attributes(options))

    return _INCLUDE.sub(expand, _SEVERAL.sub(_one_by_one, text) if "8<" in text else text)


def _one_by_one(found: re.Match[str]) -> str:
    names = [name for name in found[2].split() if not name.startswith(";")]
    return "\n\n".join(f'{found[1]}--8<-- "{name}"' for name in names)


def _selected(text: str, part: str, options: str) -> str:
    """Only what the page shows: the rest of the file may not be for customers."""
    if lines := re.search(r"\bln\[([\d:, ]+)\]", options):
        part = lines[1]
    if re.fullmatch(r"[\d:, -]+", part):
        return numbered_lines(text, part)
    if part:
        name = re.escape(part)
        start = re.search(rf"(?:\[start:|ANCHOR: |#region ){name}(?![\w-]).*", text)
        end = re.compile(rf"\n.*(?:(?:\[end:|ANCHOR_END: ){name}(?![\w-])|#endregion)")
        return end.split(text[start.end() :], 1)[0] if start else ""
    given = attributes(options)
    return between(text, given.get("start", ""), given.get("end", ""))
