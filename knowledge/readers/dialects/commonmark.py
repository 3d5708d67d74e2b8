"""Rewrites a site generator's Markdown as CommonMark, one step after another."""

import re

from knowledge.readers import prose
from knowledge.readers.appearance.icons import mark_named
from knowledge.readers.dialects.conditions import (
    choose_branches,
    choose_in_code,
    choose_values,
    raw_parts,
)
from knowledge.readers.dialects.containers import OPENER, titled, unwrap_containers
from knowledge.readers.dialects.jsx import (
    LOOKS_LIKE_MDX,
    address_in,
    attributes,
    line_before,
    strip_jsx,
    title_of,
)
from knowledge.readers.dialects.obsidian import resolve_wiki_links
from knowledge.readers.dialects.protect_code import ProtectedCode
from knowledge.readers.dialects.snippets import expand_snippets
from knowledge.readers.dialects.sphinx import CODE_DIRECTIVES, included_part, is_shown, role_label
from knowledge.readers.dialects.variables import Variables
from knowledge.readers.includes import Includes

_ANY_DIALECT = re.compile(
    r"\{(?:[{%*/#!:.a-z]| [.#\w]+[=. }-])|-8<|className=|__[a-z]"
    r"|<(?:!--|<<|[A-Z]|head|div|details|table|section|figure)"
    r"|\[(?:[!/]|TOC|\[toc|comment)|:(?:material|octicons|fontawesome)-"
    r"|\n[ \t]*(?::::|///|!!!|\?\?\?|===|import |export )|mdx-code-block|```dataview"
    r'|%%|\[\[|~~|==\w|\{[-+>=]|[ \n]\^\w|:[a-z_]+:|class="expression"'
)
_TEMPLATE_TAG = re.compile(
    r"(?:\{\{[<%]|\{%-?)\s*(?P<name>/?[\w-]++|#)(?P<rest>[^{}]{0,1000}?)(?:[>%]\}\}|-?%\})"
)
_TEMPLATE_CODE = re.compile(r"(?:\{\{[<%]|\{%) *(?:/|end)?highlight\b *(\w*)[^{}\n]*\}\}?")
# Docusaurus unwraps these before it parses, and a tag may open in one and close in another.
_MDX_FENCE = re.compile(r"(?ms)^(`{3,})mdx-code-block\n(.*?)(?:^\1[ \t]*$|\Z)")
_CLUTTER = re.compile(
    r"""^[ \t]*(?:\[TOC\]|\[\[toc\]\]|\[(?://|comment)\]:\ .*|\{:[^{}\n]*\}|\([\w-]+\)=)[ \t]*$
    | ^[*+-]\ TOC\n\{:toc\} | ^\*\[[^\]\n]+\]:.*
    | (?<=[)\]\x03*])\{(?::|\ *\.|\ *[\w-]+=)[^{}\n]*\}
    | :(?:material|octicons|fontawesome)-[\w-]+:(?:\{[^{}\n]*\})?""",
    re.VERBOSE | re.MULTILINE,
)
_ICON = re.compile(r"(?<![\w:]):([a-z][a-z\d_-]{0,60}):(?![\w`\x02])(?:\{[^{}\n]*\})?")
_STRUCK = re.compile(r"(?<![~\\])~~(?![\s~])(?:[^~\n]|~(?!~)|\n(?![ \t]*\n))++(?<!\s)~~")
# CriticMarkup, read with its changes accepted.
_CHANGE = re.compile(r"\{~~[^{}~]*+~>([^{}~]*+)~~\}|\{\+\+([^{}]*)\+\+\}|\{==([^{}]*)==\}")
_ALERT = re.compile(r"^((?:[ \t]*+>)++[ \t]*+)\[!(\w+)\][+-]?(.*)", re.MULTILINE)
_COMMENTED_ID = re.compile(r"\{/\* *(#[\w-]+) *\*/\}")
_ROLE = re.compile("(?<![\\w/])\\{([a-z][\\w:-]*)\\}(\x02\\d+\x03)")
_TERMINAL_COLOURS = re.compile(r"</?(?:span|font|b|u)(?: (?:style|color)=[^<>]*)?>")
_DUNDER = re.compile(r"(?<![\w/.])__(?:init|main|name|all|file)__(?:\.py)?(?!\w)")
_DEEPEST = 12


class Rewriting:
    def __init__(self, includes: Includes, variables: Variables, mdx: bool, depth: int = 0) -> None:
        self._variables = variables
        self._includes = includes
        self._mdx = mdx
        self._depth = depth
        self._shield = ProtectedCode()
        self._raw = ""

    def to_commonmark(self, text: str) -> str:
        if self._depth > _DEEPEST:
            return ""
        if not self._mdx and not _ANY_DIALECT.search(f"\n{text}"):
            return text
        text = _TEMPLATE_CODE.sub(r"```\1", _MDX_FENCE.sub(r"\2", text))
        self._variables.learn(text)
        text = self._variables.fill_anywhere(text)
        self._raw = raw_parts(text)
        text = choose_branches(self._shield.cover(text, self._code_block), self._variables)
        self._mdx = self._mdx or bool(LOOKS_LIKE_MDX.search(text))
        text = choose_values(text, self._variables, mdx=self._mdx)
        text = _STRUCK.sub("", _CHANGE.sub(lambda it: it[it.lastindex or 0], text))
        text = self._variables.fill_prose(text, mdx=self._mdx)
        text = expand_snippets(text, self._includes, self._included)
        text = _CLUTTER.sub("", _ICON.sub(_icon, text))
        text = resolve_wiki_links(text, self._includes, self._included)
        text = _TEMPLATE_TAG.sub(_template_tag, _COMMENTED_ID.sub(r"{\1}", text))
        text = _ROLE.sub(self._role, text)
        text = _DUNDER.sub(r"`\g<0>`", text)
        if self._mdx:
            text = strip_jsx(text, self._partial)
        text = _ALERT.sub(lambda it: f"{it[1]}**{titled(it[2], it[3].strip())}**\n{it[1]}", text)
        return self._shield.uncover(unwrap_containers(text)).replace(OPENER, "")

    def _inner(self, text: str) -> str:
        inner = Rewriting(self._includes, self._variables, self._mdx, self._depth + 1)
        return inner.to_commonmark(text)

    def _included(self, text: str, given: dict[str, str] | None = None) -> str:
        """`given` are the values that the page hands to the snippet."""
        outer = self._variables.defined
        self._variables.defined = {**outer, **(given or {})}
        block = self._shield.block(self._inner(text))
        self._variables.defined = outer
        return block

    def _partial(self, target: str, given: dict[str, str]) -> str:
        with self._includes.opened(target, from_top=not target.startswith(".")) as text:
            return self._included(text, given)

    def _role(self, role: re.Match[str]) -> str:
        label, is_code = role_label(role[1], self._shield.uncover(role[2]).strip("`"))
        return self._shield.span(prose.code_span(label) if is_code else label)

    def _code_block(self, info: str, code: str) -> str:
        if directive := re.fullmatch(r"\{([a-z][\w:-]*)\}(.*)", info):
            return self._directive(directive[1], directive[2].strip(), code)
        if info in ("dataview", "dataviewjs"):
            return ""  # Obsidian shows a query's result, not the query.
        if info == "console" and re.search("<(?:span style|font color)=", code):
            code = _TERMINAL_COLOURS.sub("", code)
        language = re.findall(r"^[{ .]*([\w+#-]*)(?![\w=])|", info)[0]
        code = choose_in_code(code, self._variables, self._raw)
        code = expand_snippets(code, self._includes)
        return prose.code_block(code, language) if code.strip() else ""

    def _directive(self, name: str, argument: str, body: str) -> str:
        """MyST writes Sphinx's directives as fences."""
        if name in ("include", "literalinclude"):
            options = dict(re.findall(r"^:([\w-]+): *(.*)", body, re.MULTILINE))
            with self._includes.opened(argument) as whole:
                text = included_part(whole, options)
                return self._inner(text) if name == "include" else prose.code_block(text)
        if name in CODE_DIRECTIVES:
            return prose.code_block(re.sub(r"\A(?::[\w-]+:.*\n)+", "", body), argument)
        return self._inner(f":::{name} {argument}\n{body}") if is_shown(name, argument) else ""


def _icon(code: re.Match[str]) -> str:
    """`:x:` and `:material-check:` are marks; `:no:` is just a word between colons."""
    is_icon = code[1] == "x" or "_" in code[1] or "-" in code[1]
    return (is_icon and mark_named(code[1].removeprefix("negative_squared_"))) or code[0]


def _template_tag(tag: re.Match[str]) -> str:
    """Hugo's shortcodes, and the tags of Liquid, GitBook and Markdoc."""
    before = line_before(tag.string, tag.start())
    given = attributes(tag["rest"])
    if "icon" in tag["name"] or tag["name"] == "fa":
        return mark_named(*re.findall(r"[\w-]+", tag["rest"]))
    if tag["name"].startswith(("/", "end", "#")):
        return ""
    if before.strip():
        return mark_named(tag["name"]) or address_in(given)
    if tag["name"] == "tab" and (label := re.match(r'\s*"([^"]*)"', tag["rest"])):
        given["title"] = label[1]
    return f"{OPENER}{title_of(tag['name'], given)}\n{before}"
