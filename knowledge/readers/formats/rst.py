"""reStructuredText, with Sphinx's additions."""

import re

from docutils import nodes
from docutils.core import publish_doctree
from lxml import etree

from knowledge.readers import prose
from knowledge.readers.appearance.icons import mark_named
from knowledge.readers.dialects.rst_directives import register_markup, split_fields
from knowledge.readers.document import Document, outline, without_stubs
from knowledge.readers.elements import Renderer
from knowledge.readers.front_matter import front_matter, split_front_matter
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_RST_LINE, MAX_RST_MARKS, MAX_TEXT_BYTES, check_count
from knowledge.readers.tree import Element

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": MAX_TEXT_BYTES,
}
_TAGS = {
    **dict.fromkeys(("literal_block", "doctest_block"), "pre"),
    **dict.fromkeys(("bullet_list", "field_list", "option_list"), "ul"),
    **dict.fromkeys(("list_item", "field", "option_list_item"), "li"),
    **dict.fromkeys(("title", "rubric", "term", "field_name"), "dt"),
    "literal": "code",
    **{name: name for name in ("table", "tgroup", "thead", "tbody", "strong")},
    "enumerated_list": "ol",
    "emphasis": "em",
    "superscript": "sup",
    "reference": "a",
    "row": "tr",
    "entry": "td",
}
_UNSHOWN = (
    *(nodes.comment, nodes.system_message, nodes.substitution_definition, nodes.raw),
    *(nodes.colspec, nodes.pending, nodes.footnote_reference, nodes.label),
)
_SUBSTITUTION = re.compile(r"(?<![\w|])\|([\w-]{1,40})\|")
_DEFINITION = re.compile(r"^ *(\.\. \|([\w-]+)\| replace:: [^{}\n]*)$", re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n[ \t]*+(?:\n|[-*+|] |\+[-=]|[\d#]+\. )")
_OPENING_MARK = re.compile(r"(?<![\w*`|])[*`|]++[^\s*`|]")


def read(content: bytes, includes: Includes) -> Document:
    front, text = split_front_matter(prose.decode(content))
    fields, text = split_fields(text)
    text += _shared_substitutions(text, includes)
    check_count(max(map(len, text.split("\n"))), MAX_RST_LINE, "characters in a line")
    # docutils searches the rest of a paragraph again for each mark that opens.
    marks = (len(_OPENING_MARK.findall(part)) for part in _PARAGRAPH_END.split(text))
    check_count(max(marks), MAX_RST_MARKS, "emphases, links or code spans in a paragraph")
    register_markup(text)
    tree = publish_doctree(text, settings_overrides={**_SETTINGS, "includes": includes})
    root = etree.Element("div")
    _convert(tree, root, 0)
    etree.strip_tags(root, "tgroup")
    front = front_matter(fields) if fields else front
    return without_stubs(outline(list(Renderer().blocks(root)), front))


def _shared_substitutions(text: str, includes: Includes) -> str:
    """Product names and the like, which Sphinx projects define in conf.py. It is never run."""
    used = {name for name in _SUBSTITUTION.findall(text) if f".. |{name}|" not in text}
    if not used:
        return ""
    with includes.opened("/conf.py") as settings:
        defined = _DEFINITION.findall(settings)
    return "".join(f"\n\n{line}" for line, name in defined if name in used)


def _convert(node: nodes.Node, parent: Element, level: int) -> None:
    if isinstance(node, nodes.problematic):
        # Mostly a substitution or a link that is defined elsewhere.
        mark = mark_named(node.astext()) if node.astext().startswith("|") else ""
        name = mark or re.sub(r"^\|:.*:\|$|^\|(?:br|nbsp)\|$", " ", node.astext())
        etree.SubElement(parent, "span").text = re.sub(r"^[|`]|(?:\||`|\b)_*$|_+$", "", name)
    elif isinstance(node, nodes.image):
        etree.SubElement(parent, "span").text = mark_named(node.get("alt", ""), node["uri"])
    elif isinstance(node, nodes.option_group):
        etree.SubElement(parent, "code").text = node.astext()
    elif isinstance(node, nodes.Text):
        etree.SubElement(parent, "span").text = node.astext()
    elif isinstance(node, nodes.Element) and not isinstance(node, _UNSHOWN):
        element = _element(node, parent, level)
        for child in node.children:
            _convert(child, element, level + isinstance(node, nodes.section))
        if isinstance(node, nodes.field_name):
            etree.SubElement(element, "span").text = ":"


def _element(node: nodes.Element, parent: Element, level: int) -> Element:
    if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
        return etree.SubElement(parent, f"h{min(level, 6)}", id=node.parent["ids"][-1])
    if isinstance(node, nodes.title) and isinstance(node.parent, nodes.table):
        return etree.SubElement(parent, "caption")
    is_inline = isinstance(node, nodes.Inline)
    tag = _TAGS.get(node.tagname or "", "span" if is_inline else "div")
    attributes = {
        "href": node.get("refuri", ""),
        "class": f"language-{node['language']}" if node.get("language") else "",
        "start": str(node.get("start", 1)),
        "colspan": str(node.get("morecols", 0) + 1),
        "rowspan": str(node.get("morerows", 0) + 1),
    }
    return etree.SubElement(parent, tag, attributes)
