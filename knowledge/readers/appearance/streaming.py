"""Puts the parts of a page that React sends late where its scripts would put them."""

import re
from itertools import islice

from lxml import etree

from knowledge.readers.limits import check_count

_MAX_PARTS = 5_000
_MAX_FALLBACK = 100
_SLOT = re.compile(r"""<template [^<>]{0,200}?\bid=["']?[^\s"'<>]{0,80}[BP]:[0-9a-f]""")
_PART_ID = re.compile(r"(.*)S:([0-9a-f]+)")
_CALL = re.compile(r"""\(\s*["']([^\s"']{3,90})["']\s*,\s*["']([^\s"']{3,90})["']""")


def is_streamed(html: str) -> bool:
    return bool(_SLOT.search(html))


def assemble(root: etree._Element) -> None:
    """Moves the late parts into place. It needs the comments that end each "Loading…"."""
    slots = {slot.get("id"): slot for slot in root.iter("template")}
    calls = _CALL.findall(" ".join(root.xpath("//script/text()")))
    named = dict(pair if pair[1] in slots else pair[::-1] for pair in calls)
    parts = root.xpath("//*[contains(@id, 'S:')][@hidden or ancestor::table/@hidden]")
    check_count(len(parts), _MAX_PARTS, "streamed parts")
    for part in parts:
        if not (found := _PART_ID.fullmatch(part.get("id"))):
            continue
        names = (named.get(found[0], ""), found.expand(r"\1B:\2"), found.expand(r"\1P:\2"))
        name = next((name for name in names if name in slots), "")
        if name and part not in (slot := slots.pop(name)).iterancestors():
            if "B:" in name:
                _drop_fallback(slot)
            slot.tag, slot.text = "streamed-part", part.text
            slot.extend(list(part))
    etree.strip_tags(root, "streamed-part")


def _drop_fallback(slot: etree._Element) -> None:
    depth = 0
    fallback: list[etree._Element] = []
    for node in islice(slot.itersiblings(), _MAX_FALLBACK):
        mark = (node.text or "") if isinstance(node, etree._Comment) else ""
        depth += mark.startswith("$") - (mark == "/$")
        if depth < 0:
            slot.tail = None
            for waiting in fallback:
                slot.xpath("..")[0].remove(waiting)
            return
        fallback.append(node)
