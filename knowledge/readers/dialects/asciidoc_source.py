"""AsciiDoc's first pass: comments, conditions, included files and attributes."""

import re
from collections.abc import Iterator

from knowledge.readers.dialects.antora import resource_path, site_attributes
from knowledge.readers.includes import Includes, numbered_lines
from knowledge.readers.limits import MAX_TEXT_BYTES, check_size

VERBATIM = re.compile(r"-{4,}|\.{4,}|`{3,}\w*")

_ENTRY = re.compile(r":(!?)([\w-]+)(!?):(?:[ \t]+(.*))?")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([\w,+-]*)\[(.*)\]")
_COMPARISON = re.compile(r"([^=!<>]*)(==|!=)([^=]*)")
_INCLUDE = re.compile(r"include::([^\[]+)\[(.*)\]")
_OPTION = re.compile(r'\b(\w+)=("[^"]*"|[^,]*)')
_REFERENCE = re.compile(r"(?<!\\)\{([\w-]+)\}")
_FILLED_BLOCK = re.compile(r"""subs=["']?[^\]"']*(?<![\w-])(?:attributes|normal|a)\b""")
_TAG = re.compile(r"\b(tag|end)::([\w-]+)\[\]")
_BUILT_IN = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "amp": "&", "backend-html5": ""}
_LONGEST_VALUE = 2_000


class Source:
    def __init__(self, includes: Includes) -> None:
        self._includes = includes
        self._fence = ""
        self._size = 0
        self._above = ""
        """The lines in brackets above the block that comes next."""
        self._fills_code = False
        self._values = dict(_BUILT_IN)
        self._locked: set[str] = set()
        self.attributes: dict[str, str] = {}
        """Those that the page itself sets."""
        for name, value, is_locked in site_attributes(includes):
            self._set(name, value)
            self._locked |= {name} if is_locked else set()

    def lines(self, text: str, offset: int = 0) -> Iterator[str]:
        """Yields the lines that are shown. `offset` is added to the level of each heading."""
        shown: list[bool] = []
        comment = ""
        for line in map(str.rstrip, text.replace(" \\\n", " \\\x01").split("\n")):
            line = line.replace(" \\\x01", " " if _ENTRY.match(line) else " \\\n")
            if comment or (not self._fence and re.fullmatch("/{4,}", line)):
                comment = "" if line == comment else comment or line
            elif condition := _CONDITION.fullmatch(line):
                kind, names, rest = condition.groups()
                holds = shown[-1:] != [False] and self._holds(kind, names, rest)
                if kind == "endif":
                    del shown[-1:]
                elif kind == "ifeval" or not rest:
                    shown.append(holds)
                elif holds:
                    yield from self._line(rest, offset)
            elif shown[-1:] != [False]:
                yield from self._line(line, offset)

    def _line(self, line: str, offset: int) -> Iterator[str]:
        if include := _INCLUDE.fullmatch(line):
            yield from self._included(self._filled(include[1]), include[2], offset)
        elif self._fence or VERBATIM.fullmatch(line):
            opening = line.rstrip("abcdefghijklmnopqrstuvwxyz")
            if not self._fence:
                self._fills_code = bool(_FILLED_BLOCK.search(self._above))
            self._fence = "" if line == self._fence else self._fence or opening
            self._above = ""
            yield from (self._filled(line) if self._fills_code else line).split("\n")
        elif entry := _ENTRY.fullmatch(line):
            name = entry[2].lower()
            self._set(name, None if entry[1] or entry[3] else entry[4] or "")
            self.attributes.pop(name, None)
            if name in self._values:
                self.attributes[name] = self._values[name]
        elif not re.match("//(?!/)", line):
            self._above = self._above[-500:] + line if line.startswith(("[", ".")) else ""
            deeper = "=" * offset if re.match("=+ ", line) else ""
            yield from (deeper + self._filled(line)).split("\n")

    def _set(self, name: str, value: str | None) -> None:
        if name in self._locked:
            return
        if value is None:
            self._values.pop(name, None)
        else:
            self._values[name] = self._filled(value)[:_LONGEST_VALUE]

    def _filled(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            found = self._values.get(reference[1].lower(), reference[0])
            self._size += len(found)
            check_size(self._size, MAX_TEXT_BYTES, "its text")
            return found

        return _REFERENCE.sub(value, text)

    def _holds(self, kind: str, names: str, expression: str) -> bool:
        if kind == "ifeval":
            # One that can't be decided may guard what is not for customers.
            found = _COMPARISON.fullmatch(self._filled(expression))
            if not found or "{" in found[0]:
                return False
            return (found[1].strip(" \"'") == found[3].strip(" \"'")) == (found[2] == "==")
        known = [name.lower() in self._values for name in re.split("[,+]", names)]
        return (all(known) if "+" in names else any(known)) == (kind == "ifdef")

    def _included(self, target: str, options: str, offset: int) -> Iterator[str]:
        given = {name: value.strip('"') for name, value in _OPTION.findall(options)}
        component = self._values.get("page-component-name", "")
        path = resource_path(target, self._includes.current, component)
        with self._includes.opened(path) as text:
            if "lines" in given:
                text = numbered_lines(text, given["lines"].replace("..-1", ":").replace("..", ":"))
            text = _tagged(text, re.findall(r"[!\w*-]+", given.get("tag") or given.get("tags", "")))
            shift = given.get("leveloffset", "")
            deeper = int(shift) if re.fullmatch(r"\+?\d", shift) else 0
            yield from self.lines(text.strip("\n"), offset + deeper)


def _tagged(text: str, tags: list[str]) -> str:
    wanted = {tag for tag in tags if not tag.startswith("!")}
    unwanted = {tag[1:] for tag in tags if tag.startswith("!")}
    inside: set[str] = set()
    kept = []
    for line in text.split("\n"):
        if mark := _TAG.search(line):
            (inside.add if mark[1] == "tag" else inside.discard)(mark[2])
        elif not inside & unwanted and (not wanted or "**" in wanted or inside & wanted):
            kept.append(line)
    return "\n".join(kept)
