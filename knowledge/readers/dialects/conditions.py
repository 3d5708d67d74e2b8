"""Keeps the branch of a template's condition that is shown, and none if that can't be told."""

import re
from dataclasses import dataclass

from knowledge.errors import Unreadable
from knowledge.readers.dialects.expressions import truth_of, value_of
from knowledge.readers.dialects.variables import Variables

BRANCH_NAMES = r"(?:end|/)?(?:if(?:version)?|unless|case)|el(?:se? ?)?if|else|when"
_TAG = re.compile(
    r"(?P<margin>^[ \t]*+)?(?P<comment><!--\s*+)?\{%[-+]?\s*+"
    rf"(?P<name>{BRANCH_NAMES}|(?:end)?(?:for|raw)|assign|set)(?![\w]|-\w)"
    r"(?P<rest>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}(?(comment)(?:\s*-->)?)(?(margin)(?:[ \t]*\n)?)",
    re.MULTILINE,
)
_END = re.compile(r"\{%[-+]?\s*+(?:end|/)(?:if|unless|case)")
_JINJA_CHOICE = re.compile(r"\{\{-?(?=[^{}\n]{1,500}? if )([^{}\n]{1,500}?)-?\}\}")
_JSX_CHOICE = re.compile(
    r"(?<![={$\\])\{(?![{%])([^{}?\n]{1,200}?)(?: \? ([^{}]{1,2000})| && ([^{}?]{1,2000}))\}"
)
_JSX_BRANCHES = re.compile(r"""\s*("[^"]*"|'[^']*'|[\w.]+)\s*:(.*)""", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*+raw\b.*?(?:endraw|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""(["']).*?\1""")
_OPENINGS = ("if", "ifversion", "unless", "case", "for")
_GAP = "[…]"


@dataclass
class _Block:
    outer: bool | None
    """Whether the text around it is shown. Here and below, None if that can't be told."""
    subject: str = ""
    """What a `case` compares."""
    untaken: bool | None = True
    """Whether every branch so far was passed over."""
    shown: bool | None = False

    def enter_branch(self, holds: bool | None) -> None:
        self.shown = _all(self.outer, self.untaken, holds)
        self.untaken = _all(self.untaken, None if holds is None else not holds)


def choose_branches(text: str, variables: Variables) -> str:
    """Keeps the shown branches of Jinja, Liquid and Markdoc tags, and notes what they assign."""
    has_conditions = bool(_END.search(text))
    kept: list[str] = []
    blocks: list[_Block] = []
    position, is_raw, is_cut = 0, False, False
    for tag in _TAG.finditer(text):
        name, rest = tag["name"], tag["rest"].rstrip("-+/").strip()
        if is_raw or name.endswith("raw"):
            is_raw = name != "endraw"
            continue
        if not has_conditions and name not in ("assign", "set"):
            continue  # With no end, a tag is only spoken of.
        shown = blocks[-1].shown if blocks else True
        passed, position = text[position : tag.start()], tag.end()
        if shown:
            kept.append(passed)
            is_cut = False
        elif shown is None and not is_cut and passed.strip() and not tag[0].endswith("\n"):
            # Without a mark, "Refunds are {% if a %}not {% endif %}given" would be a promise.
            kept.append(f" {_GAP} ")
            is_cut = True
        if shown and not tag[0].endswith("\n"):
            kept.append(tag["margin"] or "")
        if name in ("assign", "set"):
            target, _, expression = rest.partition("=")
            if shown is not False:
                value = value_of(expression, variables.value) if shown else None
                variables.defined[target.strip()] = value
        elif name.startswith(("end", "/")):
            del blocks[-1:]
        else:
            if name in _OPENINGS:
                blocks.append(_Block(shown, rest))
            if blocks:
                blocks[-1].enter_branch(_holds(name, rest, blocks[-1].subject, variables))
    if unended := next((block for block in blocks if not block.shown), None):
        raise Unreadable(
            f"its template condition `{unended.subject[:60]}` has no end, so what it hides can't "
            "be told; end it, or put it between {% raw %} and {% endraw %}"
        )
    return "".join(kept) + text[position:]


def raw_parts(text: str) -> str:
    """Returns the parts that a page tells its generator to show as they are written."""
    return "".join(_RAW.findall(text))


def choose_in_code(code: str, variables: Variables, raw: str) -> str:
    """Resolves the conditions in a code block. One is left as an example if it is among the page's
    `raw` parts, or doesn't ask about the site, the page or a known value."""
    conditions = (tag["rest"] for tag in _TAG.finditer(code) if tag["name"] in _OPENINGS[:-1])
    asked = " ".join(condition for condition in conditions if condition not in raw)
    names = re.findall(r"[A-Za-z_][\w.]*", _QUOTED.sub(" ", asked))
    if any(it.startswith(("site.", "page.")) or variables.value(it) is not None for it in names):
        return choose_branches(code, variables)
    return code


def choose_values(text: str, variables: Variables, *, mdx: bool) -> str:
    """Resolves Jinja's `{{ a if b else c }}`, and MDX's `{b ? a : c}` and `{b && a}`."""

    def shown(expression: str) -> str:
        value = value_of(expression, variables.value)
        return str(value) if isinstance(value, str | int | float) else _GAP

    def of_jsx(found: re.Match[str]) -> str:
        branches = _JSX_BRANCHES.fullmatch(found[2] or "")
        first, second = branches.groups() if branches else (found[3] or "", "''")
        value = shown(f"{first} if ({found[1]}) else {second}")
        around = (found.string[at : at + 1] for at in (found.start() - 1, found.end()))
        return "" if value == _GAP and all(it in "\n" for it in around) else value

    text = _JINJA_CHOICE.sub(lambda found: shown(found[1]), text)
    return _JSX_CHOICE.sub(of_jsx, text) if mdx else text


def _holds(name: str, condition: str, subject: str, variables: Variables) -> bool | None:
    if name == "for" or (name == "else" and not condition):
        return True
    if name == "case":
        return False  # Nothing is shown before its first `when`.
    if name == "when":
        condition = f"{subject} in [{condition.replace(' or ', ', ')}]"
    holds = truth_of(value_of(condition, variables.value))
    return holds if holds is None or name != "unless" else not holds


def _all(*truths: bool | None) -> bool | None:
    return False if False in truths else None if None in truths else True
