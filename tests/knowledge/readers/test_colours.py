"""Text that its background or a bar hides is left out, and any other white text is read."""

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor
from lxml import etree
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Color, Font, PatternFill
from pptx.dml.color import RGBColor as SlideColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE

from knowledge.readers.formats.html import without_surroundings
from knowledge.readers.tree import parse
from tests.knowledge.readers.formats.test_pdf import pdf

SHEET = "<link rel=stylesheet href=a.css>"


@pytest.mark.parametrize(
    ("page", "is_read"),
    [
        ('<p style="COLOR: #FFF">word <b>word</b> word', False),
        ('<font color="white">word</font>', False),
        (SHEET + '<p style="background:#036"><b style="color:rgb(0, 51, 102)">word', False),
        (SHEET + '<p style="color:white">word', True),
        (SHEET + '<div style="background:white"><p class=a style="color:white">word', True),
        ('<table><tr><td bgcolor="navy"><p style="color:white">word', True),
        ('<div style="background:#fff url(a.png)"><p style="color:white">word', True),
        ('<img src=a.png><p style="position:absolute;color:white">word', True),
        ('<p style="color:white"><b style="color:red">word</b>', True),
        ('<p style="color:white"><a href="a">word</a>', True),
    ],
)
def test_html(text_of, page, is_read):
    page = f"<p>Plain.</p>{page}"
    crawled = etree.tostring(without_surroundings(parse(page)), method="html")
    assert [("word" in text_of("a.html", it)) for it in (page, crawled)] == [is_read] * 2


def test_markdown_may_be_shown_on_any_background(text_of):
    page = '<span style="color:white">a</span> <span style="color:#fff;background:white">b</span>'
    assert text_of("a.md", page) == "a"


def test_word(text_of):
    word = docx.Document()

    def write(paragraph, text, ink="FFFFFF"):
        run = paragraph.add_run(text)
        run.font.color.rgb = RGBColor.from_string(ink)
        return run

    def shading():
        return parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="003366"/>')

    write(word.add_paragraph("Plain"), "secret")
    shaded = word.add_paragraph()
    shaded._p.get_or_add_pPr().append(shading())
    write(shaded, "shaded")
    write(shaded, "secret", "003366")
    write(word.add_paragraph(), "marked").font.highlight_color = 2
    cell = word.add_table(1, 1).cell(0, 0)
    cell._tc.get_or_add_tcPr().append(shading())
    write(cell.paragraphs[0], "cell")
    write(word.add_table(1, 1, "Light List Accent 1").cell(0, 0).paragraphs[0], "styled")
    write(word.add_table(1, 1, "Table Grid").cell(0, 0).paragraphs[0], "secret")
    assert text_of("a.docx", word).split() == ["Plain", "shaded", "marked", "cell", "styled"]

    page = parse_xml(f'<w:background {nsdecls("w")} w:color="000000"/>')
    word.element.insert(0, page)
    assert "Plainsecret" in text_of("b.docx", word)
    word.element.remove(page)
    picture = f"<w:drawing {nsdecls('w', 'wp')}><wp:anchor><wp:wrapNone/></wp:anchor></w:drawing>"
    word.sections[0].header.paragraphs[0].add_run()._r.append(parse_xml(picture))
    assert "Plainsecret" in text_of("c.docx", word)


def test_powerpoint(text_of):
    deck = pptx.Presentation()
    white, dark = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))

    def write(slide, top, text, shape=None):
        shape = shape or slide.shapes.add_textbox(0, top, 900, 90)
        run = shape.text_frame.paragraphs[0].add_run()
        run.text, run.font.color.theme_color = text, MSO_THEME_COLOR.BACKGROUND_1
        return run.font.color

    write(white, 0, "secret")
    write(white, 100, "secret").rgb = SlideColor(255, 255, 255)
    write(white, 200, "inside", white.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, 200, 900, 300))
    write(white, 300, "above")
    dark.background.fill.solid()
    dark.background.fill.fore_color.rgb = SlideColor(0, 51, 102)
    write(dark, 0, "dark")
    write(dark, 100, "secret").rgb = SlideColor(0, 51, 102)
    assert text_of("a.pptx", deck).split() == ["inside", "above", "dark"]


def test_excel(text_of):
    book = openpyxl.Workbook()
    sheet, navy = book.active, PatternFill("solid", fgColor="003366")
    for row in (("Plan", "Price"), ("Pro", "$8"), ("Max", "secret"), ("Top", "secret")):
        sheet.append(row)
    for cell in sheet[1]:
        cell.font, cell.fill = Font(color="FFFFFF"), navy
    sheet["B3"].font = Font(color=Color(theme=0))
    sheet["B4"].font, sheet["B4"].fill = Font(color="FF003366"), navy
    assert text_of("a.xlsx", book) == "- Plan: Pro; Price: $8\n- Plan: Max\n- Plan: Top"
    sheet.conditional_formatting.add("B3", CellIsRule("notEqual", ["0"], fill=navy))
    assert "Max; Price: secret" in text_of("b.xlsx", book)


@pytest.mark.parametrize(
    ("behind", "is_read"),
    [
        ("", False),
        ("1 g 0 0 600 800 re f 40 590 200 30 re S", False),
        ("0 0 1 rg 40 100 200 30 re f", False),
        ("0 0 1 rg 40 590 200 30 re f", True),
        ("30 w 40 605 m 240 605 l S", True),
        ("q 200 0 0 30 40 590 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q", True),
        ("1 Tr", True),
    ],
)
def test_pdf(text_of, behind, is_read):
    drawn = f"{behind} BT 0 g /F 10 Tf 50 700 Td (Plain.) Tj 1 g 0 -100 Td (White.) Tj ET"
    text = text_of("a.pdf", pdf([], drawn=drawn))
    assert text.split() == ["Plain.", "White."][: 1 + is_read]


LINE = "BT /F 10 Tf 50 600 Td (The code is ZK-4471, today.) Tj ET"
BAR = "103 597 38 12 re"
SQUARE = "/Annots[<</Type/Annot/Subtype/Square/Rect[103 597 141 609]/C[0 0 0]{}>>]"
HIGHLIGHT = (
    "/Annots[<</Type/Annot/Subtype/Highlight/Rect[103 597 141 609]/C[{}]"
    "/QuadPoints[103 609 141 609 103 597 141 597]>>]"
)


@pytest.mark.parametrize(
    ("drawn", "entries", "is_read"),
    [
        (f"{LINE} {BAR} f", "", False),
        (f"{BAR} f {LINE}", "", False),
        (f"{LINE} 1 g {BAR} f", "", False),
        (f"0 0 1 rg {LINE} 0 g {BAR} f", "/Rotate 90", False),
        (f"{LINE} 119 597 22 12 re f", "", False),
        (LINE, SQUARE.format("/IC[0 0 0]"), False),
        (LINE, HIGHLIGHT.format("0 0 0"), False),
        ("1 0 0 1 30 -200 cm /Form Do", "", False),
        (LINE, SQUARE.format("").replace("103 597 141 609", "40 590 200 620"), True),
        (LINE, HIGHLIGHT.format("1 1 0"), True),
        (f"0.9 g {BAR} f 0 g {LINE}", "", True),
        (f"{LINE} /Clear gs 1 0 0 rg {BAR} f", "", True),
        (f"{LINE} 0 0 9 9 re W n {BAR} f", "", True),
        (f"{LINE} 20 20 560 760 re 30 30 540 740 re f*", "", True),
        (f"0 0 600 800 re f 1 g 20 20 560 760 re f 0 g {LINE}", "", True),
    ],
)
def test_a_pdfs_redaction(text_of, drawn, entries, is_read):
    ink = f"{LINE} {BAR} f"
    form = f"<</Subtype/Form/BBox[0 0 600 800]/Length {len(ink)}>>\nstream\n{ink}\nendstream"
    resources = "/ExtGState<</Clear<</ca 0.3>>>>/XObject<</Form 6 0 R>>"
    content = pdf([], drawn=drawn, entries=entries, resources=resources, more=[form])
    assert text_of("a.pdf", content).split() == [
        "The",
        "code",
        "is",
        *["ZK-4471,"] * is_read,
        "today.",
    ]
