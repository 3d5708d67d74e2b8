"""Word documents, as they read with all changes accepted and without what is hidden or struck."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn
from lxml import etree

from knowledge.readers.appearance.colours import WHITE, colour
from knowledge.readers.appearance.icons import in_font, mark_named
from knowledge.readers.document import Document, outline
from knowledge.readers.elements import Renderer
from knowledge.readers.includes import Includes
from knowledge.readers.limits import check_office_file
from knowledge.readers.prose import visible
from knowledge.readers.tree import Element, outwards

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# A fallback repeats its text box for older programs.
_UNSHOWN = (f"{_W}del", f"{_W}moveFrom", "{*}Fallback")
_CHARACTERS = {f"{_W}tab": " ", f"{_W}noBreakHyphen": "-", f"{_W}br": "\n", f"{_W}cr": "\n"}
_CODE_STYLE = re.compile(r"code|preformatted|verbatim")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^\s"]+)')
_OUTLINES = ("outline", "shadow", "emboss", "imprint", "glow", "textOutline", "textFill")
# Pictures and shapes that text may run over.
_FLOATING = re.compile(rb"<\w+:wrap(?:None|Through)\b|position: ?absolute")
_OFF = ("0", "false", "off")


def read(content: bytes, includes: Includes) -> Document:
    check_office_file(content)
    word = docx.Document(io.BytesIO(content))
    body = word.element.body
    etree.strip_elements(body, *_UNSHOWN)
    root = etree.Element("div")
    converter = _Converter(word)
    converter.convert(body, root)
    converter.add_notes(root)
    return outline(list(Renderer(keep_lines=True).blocks(root)))


def _find(element: Element | None, path: str) -> Element | None:
    return None if element is None else element.find(_W + path.replace("/", f"/{_W}"))


def _value(element: Element | None, path: str) -> str | None:
    return None if (found := _find(element, path)) is None else found.get(f"{_W}val", "")


def _page_colour(word: Any) -> str:
    """Empty if something else may lie behind the text."""
    margins = [it for it in word.part.rels.values() if it.reltype.endswith(("/header", "/footer"))]
    parts = (word.part, *(it.target_part for it in margins))
    defaults = word.styles.element.xpath("(w:docDefaults | w:style[@w:default])//w:shd")
    if defaults or any(_FLOATING.search(part.blob) for part in parts):
        return ""
    if (page := _find(word.element, "background")) is None:
        return WHITE
    # Word shows a page's colour only if a setting says so.
    return WHITE if not len(page) and colour(page.get(f"{_W}color")) == WHITE else ""


def _text(part: Element, run: Element) -> str:
    if part.tag == f"{_W}t":
        fonts = _find(run, "rPr/rFonts")
        return in_font(part.text or "", None if fonts is None else fonts.get(f"{_W}ascii"))
    if part.tag == f"{_W}sym":
        symbol = chr(int(part.get(f"{_W}char", "20"), 16))
        return mark if (mark := in_font(symbol, part.get(f"{_W}font"))) != symbol else ""
    if (picture := part.find("*/{*}docPr")) is not None:
        return mark_named(picture.get("descr", ""), picture.get("title", ""))
    return _CHARACTERS.get(str(part.tag), "")


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost such elements, also inside content controls, links and insertions."""
    for child in parent:
        if child.tag in [_W + name for name in names]:
            yield child
        else:
            yield from _within(child, *names)


class _Converter:
    def __init__(self, word: Any) -> None:
        self._relations = word.part.rels
        self._styles = {style.get(f"{_W}styleId"): style for style in word.styles.element}
        self._numbering = self._part("numbering")
        self._page_colour = _page_colour(word)
        self._counts: dict[str, Counter[int]] = {}
        self._fields: list[str] = []
        """The instructions of the fields that are open."""
        self._cited_notes: list[tuple[str, str]] = []

    def convert(self, source: Element, parent: Element) -> None:
        for block in _within(source, "p", "tbl"):
            if block.tag == f"{_W}tbl":
                self._table(block, etree.SubElement(parent, "table"))
                continue
            self._paragraph(block, parent)
            for run in filter(self._is_shown, _within(block, "r")):
                for box in _within(run, "txbxContent"):
                    self.convert(box, parent)

    def add_notes(self, parent: Element) -> None:
        notes = {
            (kind, note.get(f"{_W}id")): note
            for kind in ("footnote", "endnote")
            for note in self._part(f"{kind}s")
        }
        for cited in dict.fromkeys(self._cited_notes):
            if cited in notes:
                etree.strip_elements(notes[cited], *_UNSHOWN)
                self.convert(notes[cited], parent)

    def _part(self, name: str) -> Element:
        for relation in self._relations.values():
            if relation.reltype.endswith(f"/{name}") and not relation.is_external:
                return etree.fromstring(relation.target_part.blob)
        return etree.Element("none")

    def _property(self, element: Element, path: str) -> str | None:
        found = self._setting(element, path)
        return None if found is None else found.get(f"{_W}val", "")

    def _setting(
        self, element: Element, path: str, style_path: str = "pPr/pStyle"
    ) -> Element | None:
        """Set on the element, or inherited from its style."""
        found, style = _find(element, path), self._styles.get(_value(element, style_path) or "")
        for _ in range(10):
            if found is not None or style is None:
                break
            found, style = _find(style, path), self._styles.get(_value(style, "basedOn") or "")
        return found

    def _of_run(self, run: Element, path: str) -> Element | None:
        if (found := self._setting(run, f"rPr/{path}", "rPr/rStyle")) is not None:
            return found
        return self._setting(next(run.iterancestors(f"{_W}p")), f"rPr/{path}")

    def _is_shown(self, run: Element) -> bool:
        effects = (self._of_run(run, effect) for effect in ("vanish", "strike", "dstrike"))
        return all(it is None or it.get(f"{_W}val") in _OFF for it in effects)

    def _blends_in(self, run: Element) -> bool:
        ink = self._of_run(run, "color")
        if ink is None or any(run.find(f"{_W}rPr/{{*}}{it}") is not None for it in _OUTLINES):
            return False
        return colour(ink.get(f"{_W}val")) == self._colour_behind(run) != ""

    def _colour_behind(self, run: Element) -> str:
        """Empty if there is any doubt."""
        marker = self._of_run(run, "highlight")
        if marker is not None and marker.get(f"{_W}val") != "none":
            return colour(marker.get(f"{_W}val"))
        for holder in outwards(run):
            match etree.QName(holder).localname:
                case "r":
                    shading = self._of_run(holder, "shd")
                case "p":
                    shading = self._setting(holder, "pPr/shd")
                case "tc":
                    shading = _find(holder, "tcPr/shd")
                case "tr":
                    shading = _find(holder, "tblPrEx/shd")
                case "tbl" if self._setting(holder, "tblStylePr", "tblPr/tblStyle") is not None:
                    return ""  # Its style colours some rows or columns.
                case "tbl":
                    shading = self._setting(holder, "tcPr/shd", "tblPr/tblStyle")
                    if shading is None:
                        shading = self._setting(holder, "tblPr/shd", "tblPr/tblStyle")
                case "txbxContent":
                    return ""
                case _:
                    continue
            if shading is not None and (pattern := shading.get(f"{_W}val", "clear")) != "nil":
                fill = shading.get(f"{_W}fill", "auto")
                if pattern != "clear" or fill != "auto" or shading.get(f"{_W}themeFill"):
                    return colour(fill) if pattern == "clear" else ""
        return self._page_colour

    def _paragraph(self, paragraph: Element, parent: Element) -> None:
        style = (self._property(paragraph, "name") or "").lower()
        content = etree.Element("p")
        self._runs(paragraph, content)
        text = "".join(map(str, content.itertext()))
        if not text.strip() or style.startswith("toc "):
            return
        named = re.fullmatch(r"heading ?([1-9])", style)
        by_name = int(named[1]) - 1 if named else 9
        level = int(self._property(paragraph, "pPr/outlineLvl") or by_name)
        if style == "title" or level < 9:
            # Under a title, Word's first heading level is the second.
            has_title = parent.find("h1[@class]") is not None
            content.tag = "h1" if style == "title" else f"h{min(level + 1 + has_title, 6)}"
            if style == "title":
                content.set("class", "title")
            parent.append(content)
        elif _CODE_STYLE.search(style):
            if not len(parent) or parent[-1].tag != "pre":
                etree.SubElement(parent, "pre")
            etree.SubElement(parent[-1], "span").text = f"{text}\n"
        else:
            self._list_item(paragraph, parent).append(content)

    def _runs(self, paragraph: Element, content: Element) -> None:
        for run in _within(paragraph, "r"):
            url = self._address(run)
            if not self._is_shown(run):
                continue
            if not len(content) or content[-1].get("href") != url:
                etree.SubElement(content, "a", href=url)
            is_blank = self._blends_in(run)
            for part in run:
                if part.tag in (f"{_W}footnoteReference", f"{_W}endnoteReference"):
                    kind = etree.QName(part).localname.removesuffix("Reference")
                    self._cited_notes.append((kind, part.get(f"{_W}id", "")))
                text = " " if is_blank and part.tag == f"{_W}t" else visible(_text(part, run))
                content[-1].text = (content[-1].text or "") + text

    def _address(self, run: Element) -> str:
        """Word writes a link as an element or as a field. Takes every run, in order."""
        for part in run:
            if (edge := part.get(f"{_W}fldCharType")) == "begin":
                self._fields.append("")
            elif edge == "end":
                del self._fields[-1:]
            elif part.tag == f"{_W}instrText" and self._fields:
                self._fields[-1] += part.text or ""
        link = next(run.iterancestors(f"{_W}hyperlink", f"{_W}fldSimple"), run)
        if (relation := self._relations.get(link.get(qn("r:id")))) and relation.is_external:
            fragment = link.get(f"{_W}anchor")
            return str(relation.target_ref) + (f"#{fragment}" if fragment else "")
        field = _LINK_FIELD.match(link.get(f"{_W}instr") or "".join(self._fields[-1:]))
        return field[1] if field else ""

    def _list_item(self, paragraph: Element, parent: Element) -> Element:
        """Where the paragraph goes: a new list item, or `parent` if it is in no list."""
        list_id = self._property(paragraph, "pPr/numPr/numId") or "0"
        if list_id == "0":
            return parent
        depth = int(self._property(paragraph, "pPr/numPr/ilvl") or 0)
        level = self._level(list_id, depth)
        tag = "ul" if _value(level, "numFmt") in ("bullet", "none", None) else "ol"
        counts = self._counts.setdefault(list_id, Counter())
        for deeper in range(depth + 1, 9):
            counts[deeper] = 0
        for _ in range(depth):
            if len(parent) and parent[-1].tag in ("ul", "ol"):
                parent = parent[-1][-1]
        if not len(parent) or parent[-1].tag != tag or not counts[depth]:
            start = int(_value(level, "start") or 1) + counts[depth]
            etree.SubElement(parent, tag, start=str(start))
        counts[depth] += 1
        return etree.SubElement(parent[-1], "li")

    def _level(self, list_id: str, depth: int) -> Element | None:
        numbering = self._numbering.find(f"{_W}num[@{_W}numId='{int(list_id)}']")
        shape = int(_value(numbering, "abstractNumId") or 0)
        return self._numbering.find(
            f"{_W}abstractNum[@{_W}abstractNumId='{shape}']/{_W}lvl[@{_W}ilvl='{depth}']"
        )

    def _table(self, source: Element, table: Element) -> None:
        above: dict[int, Element] = {}
        for source_row in _within(source, "tr"):
            row = etree.SubElement(table, "tr")
            tag = "td" if _value(source_row, "trPr/tblHeader") in (None, *_OFF) else "th"
            column = 0
            for source_cell in _within(source_row, "tc"):
                width = _value(source_cell, "tcPr/gridSpan") or "1"
                if _value(source_cell, "tcPr/vMerge") in ("", "continue") and column in above:
                    above[column].set("rowspan", str(int(above[column].get("rowspan", 1)) + 1))
                else:
                    above[column] = etree.SubElement(row, tag, colspan=width)
                    self.convert(source_cell, above[column])
                column += int(width)
