"""Sets code aside, and removes comments, so that rewriting sees only prose."""

import re
from collections.abc import Callable

from knowledge.readers.dialects.conditions import BRANCH_NAMES

_OPENING = re.compile(
    r"^(?P<prefix>[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?)(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)(?P<info>.*)"
    r"|\\[`<{]|(?P<ticks>`+)|\{/\*(?! *#[\w-]+ *\*/)|\{#[ \n-]"
    r"|\{\{-? ?/\*|\{::comment\}|\{>>|\{--(?!-)|%%[A-Z_]++%%|%%(?!%)"
    # A generator obeys these inside a comment too.
    rf"|<!--(?!\s*@include:|\s*\{{%-? *(?:{BRANCH_NAMES})\b[^%]{{0,500}}%\}}\s*-->)"
    r"|\{%-? *comment *-?%\}|\{\{[<%] *comment *[>%]\}\}|<(?P<tag>pre|script|style)\b",
    re.MULTILINE,
)
# How each kind of remark starts, and how it ends.
_COMMENT_ENDS = {
    r"<!": r"-->",
    r"\{/": r"\*/\s*\}",
    r"\{#": r"#\}",
    r"\{%": r"\{%-? *endcomment *-?%\}",
    r"\{\{[<%]": r"\{\{[<%] */comment *[>%]\}\}",
    r"\{\{": r"\*/ ?-?\}\}",
    r"\{:": r"\{:/(?:comment)?\}",
    r"\{>": r"<<\}",
    r"\{-": r"--\}",
}
_SPAN = re.compile("\x02(\\d+)\x03")
_BLOCK = re.compile("^(.*)\x04(\\d+)\x03", re.MULTILINE)
_LONGEST_SPAN = 2000

FenceRewriter = Callable[[str, str], str]
"""Takes a code block's info string and code; gives the Markdown to stand for it."""


class ProtectedCode:
    def __init__(self) -> None:
        self._kept: list[str] = []
        self._never_found: set[str] = set()

    def span(self, markdown: str) -> str:
        self._kept.append(markdown)
        return f"\x02{len(self._kept) - 1}\x03"

    def block(self, markdown: str) -> str:
        """Sets a block aside. Its mark is restored with whatever indentation it has by then."""
        return "\x04" + self.span(markdown)[1:]

    def cover(self, text: str, rewrite_fence: FenceRewriter) -> str:
        parts = []
        position = 0
        while opening := _OPENING.search(text, position):
            parts.append(text[position : opening.start()])
            if opening["fence"]:
                mark, position = self._fenced(text, opening, rewrite_fence)
            else:
                mark, position = self._inline(text, opening)
            parts.append(mark)
        return "".join(parts) + text[position:]

    def uncover(self, text: str) -> str:
        return _SPAN.sub(lambda mark: self._kept[int(mark[1])], _BLOCK.sub(self._indented, text))

    def _indented(self, mark: re.Match[str]) -> str:
        before = _BLOCK.sub(self._indented, mark[1])
        kept = self._kept[int(mark[2])]
        if not re.fullmatch(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?", before):
            return before + kept.strip()
        margin = re.sub(r"[^\t>]", " ", before)
        # The empty line ends an HTML block, inside which a fence would be none.
        gap = f"{margin}\n" if margin == before else ""
        return gap + before + f"{kept}\n".replace("\n", f"\n{margin}")

    def _fenced(self, text: str, opening: re.Match[str], rewrite: FenceRewriter) -> tuple[str, int]:
        prefix, fence = opening["prefix"], opening["fence"]
        # A fence that is indented further is part of the code.
        margin = rf"[ \t>]{{0,{len(prefix) + 3}}}"
        closing = self._find(rf"\n{margin}{fence}{fence[0]}*[ \t]*(?=\n|\Z)", text, opening.end())
        if not closing:
            return opening[0], opening.end()
        indent = r"[ \t>]" if ">" in prefix else r"[ \t]"
        indented = text[opening.end() : closing.start()]
        code = re.sub(rf"\n{indent}{{0,{len(prefix)}}}", "\n", indented)
        return prefix + self.block(rewrite(opening["info"].strip(), code[1:])), closing.end()

    def _inline(self, text: str, opening: re.Match[str]) -> tuple[str, int]:
        start, end = opening.span()
        if ticks := opening["ticks"]:
            span_end = re.compile(rf"(?<!`){ticks}(?!`)|\n[ \t]*(?:\n|```)")
            closing = span_end.search(text, end, end + _LONGEST_SPAN)
            end = closing.end() if closing and closing[0] == ticks else end
        elif tag := opening["tag"]:
            alone = not text[max(0, start - 40) : start].rpartition("\n")[2].strip()
            if not alone or not (closing := self._find(f"</{tag}>", text, end)):
                return opening[0], end
            return self.block(text[start : closing.end()]) if tag == "pre" else "", closing.end()
        elif opening[0] == "%%":
            return self._remark(text, start)
        elif ends := [last for first, last in _COMMENT_ENDS.items() if re.match(first, opening[0])]:
            closing = self._find(ends[0], text, end)
            return ("", closing.end()) if closing else (opening[0], end)
        return self.span(text[start:end]), end

    def _remark(self, text: str, start: int) -> tuple[str, int]:
        """Obsidian's. Prose about formats has `%%` too, so one in a word ends in its paragraph."""
        closing = self._find("%%", text, start + 2)
        before, after = text[start - 1 : start], text[start + 2 : start + 3]
        if not closing:
            return ("", len(text)) if before in "\n" and after == "\n" else ("%%", start + 2)
        if before.isalnum() and text.find("\n\n", start, closing.start()) >= 0:
            return "%%", start + 2
        return "", closing.end()

    def _find(self, pattern: str, text: str, start: int) -> re.Match[str] | None:
        """Remembers a failure, so that many openings with no closing cost one pass."""
        if pattern in self._never_found:
            return None
        if not (found := re.compile(pattern).search(text, start)):
            self._never_found.add(pattern)
        return found
