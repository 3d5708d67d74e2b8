"""MDX: imports and components go, their titles and text stay."""

import re
from collections.abc import Callable

from knowledge.readers.dialects.containers import OPENER, titled
from knowledge.readers.elements import HTML_TAGS

ADMONITIONS = ("note", "tip", "info", "warning", "caution", "danger", "important")
LOOKS_LIKE_MDX = re.compile(
    r"""^import [\w{*][^\n]{0,300}\bfrom ['"]|^export const """
    r"|<\w+ (?:className=|\w+=\{(?!\{ ))|^<head>"
    r"|^[ \t]*<(?:Tabs|TabItem|Admonition|Callout|Accordion|Steps|Note|Tip|Info|Warning)[\s>]",
    re.MULTILINE,
)
_STATEMENT = re.compile(
    r"""^(?:import\s+(?:(?P<name>\w+)?[\w\s{},*]{0,2000}?\bfrom\s+)?['"](?P<file>[^'"\n]+)['"];?"""
    r"|export (?:const|let|var|default|function|async|\{).*(?:\n.+|\n+(?=\n[ \t}]))*+)",
    re.MULTILINE,
)
_START = re.compile(r"<(/?)([A-Za-z][\w.-]*|(?=>))(?=[\s/>])|^[ \t]*\{(?![{%*#:!.])", re.MULTILINE)
_SYNTAX = re.compile(r""""[^"]*"|(?<!\w)'[^'\n]*'|[{}<>]""")
_ATTRIBUTE = re.compile(r"""([\w-]+)=\{?(?:"([^"]*)"|'([^']*)')""")
_TAB_LABEL = re.compile(r"""\{[^{}]*\blabel: *['"]([^'"]*)[^{}]*\}""")
_TAB_VALUE = re.compile(r"""\bvalue: *['"]([^'"]*)""")
_HIDDEN = re.compile(r"""\shidden(?![\w-]|=\{false)|display: *['"]?none""")
_LITERAL = re.compile("""\\{(?:'([^'\n]*)'|"([^"\n]*)"|(\x02\\d+\x03))\\}""")
_TITLES = ("title", "label", "header", "summary", "name", "path", "caption")
_LONGEST_TAG = 5000
_MOST_UNCLOSED = 500


def strip_jsx(text: str, partial: Callable[[str], str]) -> str:
    """`partial` gives the text of an imported Markdown file."""
    files = {found["name"]: found["file"] for found in _STATEMENT.finditer(text) if found["name"]}
    text = _STATEMENT.sub("", text)
    components = _Components(text, files, partial)
    parts = []
    position = unclosed = 0
    while unclosed < _MOST_UNCLOSED and (start := _START.search(text, position)):
        parts.append(text[position : start.start()])
        is_tag = start[2] is not None
        end = _end(text, start.end(), is_tag=is_tag)
        unclosed += not end
        if end and is_tag:
            parts.append(components.rewrite(start, end))
        elif (
            end
            and text[end : end + 1] in "\n"
            and not _LITERAL.fullmatch(text, start.end() - 1, end)
        ):
            pass  # An expression on lines of its own: only a build could say what it shows.
        else:
            end = start.end()
            parts.append(start[0])
        position = end
    text = "".join(parts) + text[position:]
    return _LITERAL.sub(lambda found: found[1] or found[2] or found[3] or "", text)


def attributes(tag: str) -> dict[str, str]:
    return {name: " ".join((one or other).split()) for name, one, other in _ATTRIBUTE.findall(tag)}


def title_of(kind: str, given: dict[str, str]) -> str:
    """The title of a component or a template's tag."""
    kinds = (kind.lower(), given.get("type"), given.get("style"))
    admonition = next((name for name in kinds if name in ADMONITIONS), "")
    return titled(admonition or "", next((given[key] for key in _TITLES if key in given), ""))


def _end(text: str, position: int, *, is_tag: bool) -> int:
    """Where the tag or the expression ends; 0 if it doesn't."""
    depth = 0 if is_tag else 1
    for found in _SYNTAX.finditer(text, position, position + _LONGEST_TAG):
        depth += (found[0] == "{") - (found[0] == "}")
        if depth == 0 and found[0] == (">" if is_tag else "}"):
            return found.end()
        if depth < 0 or (depth == 0 and found[0] == "<"):
            break
    return 0


class _Components:
    def __init__(self, text: str, files: dict[str, str], partial: Callable[[str], str]) -> None:
        self._text = text
        self._files = files
        self._partial = partial
        self._closed = set(re.findall(r"</([\w.-]*)\s*>", text))
        self._tab_labels = {
            value[1]: tab[1]
            for tab in _TAB_LABEL.finditer(text)
            if (value := _TAB_VALUE.search(tab[0]))
        }

    def rewrite(self, start: re.Match[str], end: int) -> str:
        closes, name = start[1], start[2]
        tag = self._text[start.start() : end]
        empty = tag.endswith("/>")
        given = attributes(tag)
        if name in HTML_TAGS:
            return _as_html(name, given, tag) if "{" in tag or "\n" in tag else tag
        if not empty and name not in self._closed:
            return tag  # A placeholder, such as <region>.
        if self._files.get(name, "").endswith((".md", ".mdx")):
            return "" if closes else self._partial(self._files[name])
        before = self._text[max(0, start.start() - 200) : start.start()].rpartition("\n")[2]
        if before.strip() or closes or (empty and not name[:1].isupper()):
            return ""
        title = title_of(name, given)
        if name == "TabItem" and not title:
            title = self._tab_labels.get(value := given.get("value", ""), value)
        if name in ("Link", "Badge", "Icon") or (empty and "title" not in given):
            return ""
        return f"{OPENER}{title}\n{before}"


def _as_html(name: str, given: dict[str, str], tag: str) -> str:
    given["class"] = given.get("className", given.get("class", ""))
    kept = "".join(f' {key}="{given[key]}"' for key in ("href", "id", "class") if key in given)
    return f"<{name}{kept}{' hidden' * bool(_HIDDEN.search(tag))}{'/' * tag.endswith('/>')}>"
