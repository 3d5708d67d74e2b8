"""Admonitions and tabs become a bold title above their text."""

import re

OPENER = "\x05"
"""Starts a line that holds the title of a container written some other way."""

_OPENING = re.compile(
    rf"""{OPENER}(?P<given>.*)
    | (?::{{3,}}|/{{3,}}(?=\ )|!!!|\?\?\?\+?)\ *\{{?(?P<kind>[A-Za-z][\w-]*)\}}?(?P<title>.*)
    | ===[!+]*\ +"(?P<tab>.*)"
    | :{{3,}}(?:\ *\{{.*\}})? | /{{3,}}""",
    re.VERBOSE,
)
_WRAPPER = re.compile(
    r"</?(?:div|details|section|figure|center|table|thead|tbody|tr|td|ul|ol|li)\b[^<>]*>"
    r"|(?:<details[^<>]*>\s*)?<summary\b.*</summary>"
)
_OPTION = re.compile(r"\s*(?::[\w-]+:|(?:type|open|attrs|new|select):)(?: .*)?")
_UNTITLED = frozenset(
    "admonition caption code-group container details div dropdown grid html raw tab tab-item "
    "tab-set tabs v-pre".split()
)
_DEEPEST = 40


def titled(kind: str, title: str) -> str:
    """Joins an admonition's kind and title, as in `Warning: Back up first`."""
    name = "" if kind.lower() in _UNTITLED else kind.replace("-", " ").capitalize()
    if not name or title.lower().startswith(name.lower()):
        return title
    # A title in another language than the kind's stands alone.
    return title if title and not title[0].isascii() else f"{name}: {title}".removesuffix(": ")


def unwrap_containers(text: str) -> str:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        content = line.strip()
        margin = line[: len(line) - len(line.lstrip())]
        if opening := _OPENING.fullmatch(content):
            title = _title(opening).replace("**", "").strip()
            lines[index] = f"\n{margin}**{title}**\n" if title else ""
            if opening["kind"]:
                _drop_options(lines, index + 1)
        elif _WRAPPER.fullmatch(content):
            lines[index] += "\n"  # Or the Markdown inside would be taken for HTML.
        else:
            continue
        if len(margin) < _DEEPEST and not content.startswith("</"):
            _dedent_body(lines, index + 1, margin)
    return "\n".join(lines)


def _title(opening: re.Match[str]) -> str:
    if not opening["kind"]:
        return opening["given"] or opening["tab"] or ""
    title = re.sub(r"\{[^{}]*\}$", "", opening["title"]).strip(" |")
    enclosed = re.fullmatch(r'(?:inline |end )*"(.*)"|\[(.*)\]', title)
    return titled(opening["kind"], enclosed[1] or enclosed[2] or "" if enclosed else title)


def _drop_options(lines: list[str], index: int) -> None:
    while index < len(lines) and _OPTION.fullmatch(lines[index]):
        lines[index] = ""
        index += 1


def _dedent_body(lines: list[str], start: int, margin: str) -> None:
    """Left indented under its opening line, the body would read as code."""
    outer = len(margin.expandtabs(4))
    extra = 0
    for index in range(start, len(lines)):
        if content := lines[index].lstrip():
            indent = len(lines[index][: -len(content)].expandtabs(4))
            if indent <= outer:
                return
            extra = extra or indent - outer
            lines[index] = " " * max(outer, indent - extra) + content
