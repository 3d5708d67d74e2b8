"""What Sphinx's directives and roles mean, in reStructuredText and in MyST."""

import re
from collections.abc import Mapping

from knowledge.readers.appearance.icons import mark_named
from knowledge.readers.includes import between, numbered_lines

CODE_DIRECTIVES = frozenset(
    "code code-block code-cell code-tab doctest math prompt sourcecode testcode testoutput".split()
)
_UNSHOWN_DIRECTIVES = frozenset(
    "autosummary comment contents currentmodule default-domain digraph eval-rst graphviz highlight "
    "ifconfig image index mermaid meta module nbgallery raw sectionauthor spelling tabularcolumns "
    "testcleanup testsetup toctree todo todolist uml youtube".split()
)
_CODE_ROLES = frozenset(
    "attr class code command confval const data envvar exc file func kbd meth mod obj option "
    "program samp".split()
)
_STRUCK_ROLES = ("strike", "strikethrough", "strikeout", "del", "s", "line-through")
_LABELLED = re.compile(r"(.*\S)\s++<[^<>]*+>", re.DOTALL)


def is_shown(directive: str, argument: str) -> bool:
    if directive == "only":
        return argument in ("html", "builder_html", "format_html", "not latex", "not epub")
    return directive not in _UNSHOWN_DIRECTIVES


def role_label(role: str, text: str) -> tuple[str, bool]:
    """Returns the text that a role shows, and whether that is code."""
    kind = role.rpartition(":")[2]
    if kind not in ("code", "command", "file", "samp") and (labelled := _LABELLED.fullmatch(text)):
        return labelled[1], False
    if kind in _CODE_ROLES:
        return text.lstrip("!") if text[:1] != "~" or "/" in text else text.split(".")[-1], True
    if kind in ("doc", "ref", "numref"):
        # The title is in another file; its name is the next best thing.
        name = re.split("[/:]", text.removesuffix("/index"))[-1]
        return re.sub("[-_]", " ", name), False
    if kind in ("pep", "rfc"):
        return f"{kind.upper()} {text}", False
    if kind in ("octicon", "fa", "fas", "far", "fab", "icon") or kind.startswith("material-"):
        return mark_named(text.partition(";")[0]), False
    return "" if kind in _STRUCK_ROLES else text.replace("-->", "→"), False


def included_part(text: str, options: Mapping[str, str]) -> str:
    if "pyobject" in options:
        name = re.escape(options["pyobject"].rpartition(".")[2])
        found = re.search(rf"(?m)^( *)(?:async def|def|class) {name}\b.*(?:\n+\1[ )].*)*", text)
        text = found[0] if found else ""
    first, last = (options.get(f"{edge}-line", "") for edge in ("start", "end"))
    text = "\n".join(text.split("\n")[int(first or 0) : int(last) if last else None])
    start, end = options.get("start-at", ""), options.get("end-at", "")
    after, before = options.get("start-after", ""), options.get("end-before", "")
    text = between(text, start or after, end or before)
    text = start + text + end if text else ""
    return numbered_lines(text, options["lines"]) if "lines" in options else text
