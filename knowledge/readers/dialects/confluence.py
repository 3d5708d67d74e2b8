"""Confluence's storage format as the HTML that its page shows."""

import html
import re

from lxml import etree

from knowledge.readers.appearance.icons import CROSS, TICK
from knowledge.readers.tree import Element, as_html, parse, plain_text, write

_OWN_TAG = re.compile(r"<(?:ac:|ri:|time [^<>]{0,100}/>)")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_EMPTY_TAG = re.compile(r"<((?:ac|ri):[\w-]+|time)(\s[^<>]*)?/>")
_UNSHOWN = ("ac-placeholder", "ac-task-id", "ac-task-uuid", "ac-adf-attribute", "ac-adf-fallback")
# These show their body to some readers only.
_GUARDS = re.compile("show-?(?:if|to)|hide|hidden|restrict|visib|secur|private|comment|internal")
_LABELLED = ("info", "note", "tip", "warning")
_NAMES = ("ri:content-title", "ri:filename", "ri:value", "ri:space-key")
_EMOTICONS = {"tick": TICK, "cross": CROSS}


def is_storage_format(text: str) -> bool:
    return bool(_OWN_TAG.search(text))


def storage_as_html(text: str) -> str:
    # It is XML with HTML's entities, so neither parser takes it as it is.
    text = _CDATA.sub(lambda it: html.escape(it[1]), text)
    text = re.sub(r"<(/?(?:ac|ri)):", r"<\1-", _EMPTY_TAG.sub(r"<\1\2></\1>", text))
    root = parse(text)
    etree.strip_elements(root, *_UNSHOWN, with_tail=False)
    for element in reversed(list(root.iter())):  # The innermost first.
        _rewrite(element)
    return as_html(root)


def _rewrite(element: Element) -> None:
    match element.tag:
        case "ac-structured-macro" | "ac-macro":
            _macro(element)
        case "ac-link":
            if not plain_text(element).strip():
                write(element, _target(element) or element.get("ac:anchor", ""))
        case "time":
            element.text = element.text or element.get("datetime")
        case "ac-emoticon":
            mark = _EMOTICONS.get(element.get("ac:name", ""), element.get("ac:emoji-fallback", ""))
            write(element, "" if mark.startswith(":") else mark)
        case "ac-task-list":
            element.tag = "ul"
        case "ac-task-status":
            write(element, f"{TICK} " * (element.text == "complete"))
        case "ac-layout-cell" | "ac-rich-text-body" | "ac-adf-content" | "ac-caption":
            element.tag = "div"


def _macro(macro: Element) -> None:
    name = macro.get("ac:name", "").lower()
    given = {
        it.get("ac:name", "").lower(): plain_text(it).strip() or _target(it)
        for it in macro.iterchildren("ac-parameter", "ac-default-parameter")
    }
    title = given.get("title") or given.get("label", "")
    body, plain = macro.find("div"), macro.findtext("ac-plain-text-body")
    write(macro, "")
    if _GUARDS.search(name) or given.get("hidden") == "true":
        return
    if plain and name == "html":
        body = parse(plain)
        body.tag = "div"
    elif plain and (re.search("code|noformat|markdown", name) or "language" in given):
        body = etree.Element("pre", {"class": f"language-{given.get('language', '')}"})
        body.text = plain
    if body is None:
        # A status, a Jira issue, or the page whose text would stand here.
        page = given.get("", "") * name.endswith("include")
        own = title or given.get("key") or given.get("text")
        macro.text = own or (f"See {page}." if page else given.get("url", ""))
        return
    if label := title or name.capitalize() * (name in _LABELLED):
        etree.SubElement(etree.SubElement(macro, "p"), "b").text = label
    body.tail = None
    macro.append(body)


def _target(element: Element) -> str:
    """The name of the page, file or address that it points at. A person has only an id."""
    return next((it.get(name, "") for it in element for name in _NAMES if it.get(name)), "")
