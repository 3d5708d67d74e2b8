"""MDX: imports and components go, their titles and text stay."""

import html
import re
from collections.abc import Callable

from knowledge.readers import prose
from knowledge.readers.appearance.icons import mark_named
from knowledge.readers.dialects.containers import OPENER, titled
from knowledge.readers.tree import HTML_TAGS

ADMONITIONS = ("note", "tip", "info", "warning", "caution", "danger", "important")
LOOKS_LIKE_MDX = re.compile(
    r"""^import [\w{*][^\n]{0,300}\bfrom ['"]|^export const """
    r"|<\w+ (?:className=|\w+=\{(?!\{ ))|^<head>"
    r"|^[ \t]*<(?:Tabs|TabItem|Admonition|Callout|Accordion|Steps|Note|Tip|Info|Warning)[\s>]"
    r"|<(?:Icon|Card|Snippet|ParamField|ResponseField) \w+=",
    re.MULTILINE,
)
_STATEMENT = re.compile(
    r"""^(?:import\s+(?:(?P<name>\w+)?[\w\s{},*]{0,2000}?\bfrom\s+)?['"](?P<file>[^'"\n]+)['"];?"""
    r"|export (?:const|let|var|default|function|async|\{).*(?:\n.+|\n+(?=\n[ \t}]))*+)",
    re.MULTILINE,
)
_START = re.compile(r"<(/?)([A-Za-z][\w.-]*|(?=>))(?=[\s/>])|^[ \t]*\{(?![{%*#:!.])", re.MULTILINE)
_SYNTAX = re.compile(r""""[^"]*"|(?<!\w)'[^'\n]*'|[{}<>]""")
_ATTRIBUTE = re.compile(
    r"""(?<![\w-])([\w-]++)=(?:\{?(?:"([^"]*)"|'([^']*)')|\{([\w.-]+|\[[^{}\n]*\])\})"""
)
_FIELD = re.compile(r"[A-Z]\w*Field|Param(?:eter)?|Property")
_FIELD_NAMES = ("name", "body", "query", "path", "header")
_FIELD_FLAGS = ("required", "optional", "deprecated")
_FIELD_DEFAULTS = ("default", "defaultValue", "initialValue")
_SPACE_BEFORE_TEXT = re.compile(r"\s*?([ \t]*+)(?=[^\W\d]|[\[\x02])")
_TAB_LABEL = re.compile(r"""\{[^{}]*\blabel: *['"]([^'"]*)[^{}]*\}""")
_TAB_VALUE = re.compile(r"""\bvalue: *['"]([^'"]*)""")
_HIDDEN = re.compile(r"""\shidden(?![\w-]|=\{false)|display: *['"]?none|line-through""")
_LITERAL = re.compile("""\\{(?:'([^'\n]*)'|"([^"\n]*)"|(\x02\\d+\x03))\\}""")
_TITLES = ("title", "label", "header", "summary", "name", "path", "caption")
_ICON_NAMES = ("icon", "name", "type", "className", "aria-label")
_KEPT = ("href", "id", "class", "src", "alt", "aria-label", "colspan", "rowspan")
_LONGEST_TAG = 5000
_MOST_UNCLOSED = 500

Partial = Callable[[str, dict[str, str]], str]
"""Gives the text of a Markdown file, with the values that are handed to it."""


def strip_jsx(text: str, partial: Partial) -> str:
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
        ends_line = text[end : end + 1] in "\n"
        if end and is_tag and not start[1] and (field := _field(text, start, end)):
            parts.append(field[0])
            end = field[1]
        elif end and is_tag:
            parts.append(components.rewrite(start, end))
        elif end and ends_line and not _LITERAL.fullmatch(text, start.end() - 1, end):
            pass  # An expression on lines of its own: only a build could say what it shows.
        else:
            end = start.end()
            parts.append(start[0])
        position = end
    text = "".join(parts) + text[position:]
    return _LITERAL.sub(lambda found: found[1] or found[2] or found[3] or "", text)


def attributes(tag: str) -> dict[str, str]:
    return {name: " ".join("".join(forms).split()) for name, *forms in _ATTRIBUTE.findall(tag)}


def title_of(kind: str, given: dict[str, str]) -> str:
    """Returns the title of a component or a template's tag."""
    kinds = (kind.lower(), given.get("type"), given.get("style"))
    admonition = next((name for name in kinds if name in ADMONITIONS), "")
    title, url = next((given[key] for key in _TITLES if key in given), ""), address_in(given)
    return titled(admonition, prose.link(title, url) if title else url)


def address_in(given: dict[str, str]) -> str:
    urls = (given.get(name, "") for name in ("href", "to", "url", "link"))
    return next(filter(prose.is_address, urls), "")


def _field(text: str, start: re.Match[str], end: int) -> tuple[str, int] | None:
    """An API's field opens the paragraph that describes it. Also gives where that text starts."""
    if not _FIELD.fullmatch(start[2]):
        return None
    tag = text[start.start() : end]
    given = attributes(tag)
    if not (name := next((given[key] for key in _FIELD_NAMES if key in given), "")):
        return None
    flags = _ATTRIBUTE.sub("", tag).replace("/", " ").strip(">").split()
    facts = [given["type"]] if "type" in given else []
    facts += [it for it in _FIELD_FLAGS if it in flags or given.get(it) == "true"]
    facts += [f"default: {given[it]}" for it in _FIELD_DEFAULTS if it in given]
    label = prose.code_span(name) + f" ({html.escape(', '.join(facts), False)})" * bool(facts)
    margin = line_before(text, start.start())
    margin = "" if margin.strip() else margin
    if not tag.endswith("/>") and (space := _SPACE_BEFORE_TEXT.match(text, end, end + 200)):
        return f"{OPENER}\n{space[1] if chr(10) in space[0] else margin}{label}: ", space.end()
    return f"{OPENER}{label} {given.get('description', '')}\n{margin}", end


def line_before(text: str, position: int) -> str:
    return text[max(0, position - 200) : position].rpartition("\n")[2]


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
    def __init__(self, text: str, files: dict[str, str], partial: Partial) -> None:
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
            return _as_html(name, given, tag) if re.search("[{\n]|className", tag) else tag
        if not empty and name not in self._closed:
            return tag  # A placeholder, such as <region>.
        if self._files.get(name, "").endswith((".md", ".mdx")):
            return "" if closes else self._partial(self._files[name], given)
        if name in ("Snippet", "Partial", "Include", "Markdown") and empty:
            return self._partial(given.get("file") or given.get("src", ""), given)
        if name.endswith(("Link", "Button")) and not empty:
            return "</a>" if closes else f'<a href="{html.escape(address_in(given))}">'
        if not closes and ("icon" in name.lower() or (empty and "title" not in given)):
            names = (given.get(key, "") for key in _ICON_NAMES)
            drawn = " ".join(names).split() if "icon" in name.lower() else ()
            return mark_named(name, *drawn) or given.get("text", "") * (name == "Badge")
        before = line_before(self._text, start.start())
        if before.strip() or closes or (empty and not name[:1].isupper()):
            return ""
        title = title_of(name, given)
        if name == "TabItem" and not title:
            title = self._tab_labels.get(value := given.get("value", ""), value)
        about = f"{before}{given['description']}\n\n" if given.get("description") else ""
        return "" if name == "Badge" else f"{OPENER}{title}\n{about}{before}"


def _as_html(name: str, given: dict[str, str], tag: str) -> str:
    given = {key.replace("Span", "span"): value for key, value in given.items()}
    given["class"] = given.get("className", given.get("class", ""))
    kept = "".join(f' {key}="{given[key]}"' for key in _KEPT if key in given)
    return f"<{name}{kept}{' hidden' * bool(_HIDDEN.search(tag))}{'/' * tag.endswith('/>')}>"
