import pytest

from knowledge.errors import Unreadable
from knowledge.pages import Section
from knowledge.readers.dispatch import read_unlimited
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_PAGES


def pdf(*pages, trailer="", drawn="", entries="", resources="", more=()):
    """Each page is a list of (x, y, type size, text)."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        ink = "\n".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, size, text in page)
        ink += f"\n{drawn}"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{entries}"
            f"/Resources<</Font<</F 3 0 R>>{resources}>>/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(ink)}>>\nstream\n{ink}\nendstream",
        ]
    objects += more
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF"


def test_headings_tables_and_page_anchors(read):
    first = [
        (50, 700, 20, "Manual"),
        (50, 660, 14, "Caching"),
        (50, 640, 10, "The answer is kept for an hour, and you can lengthen that infor-"),
        (50, 628, 10, "mally for each of the routes that you serve, by passing --max-"),
        (50, 616, 10, "age to it."),
        (300, 30, 10, "Page 1 of 2"),
    ]
    rows = [("Plan", "Seats", "Price"), ("Pro", "", "$20"), ("Max", "9", "$50")]
    second = [
        (50 + 100 * column, 700 - 16 * number, 10, text)
        for number, row in enumerate(rows)
        for column, text in enumerate(row)
    ]
    page = read("a.pdf", pdf(first, second))
    assert page.title == "Manual"
    assert page.sections == (
        Section(
            ("Caching",),
            "The answer is kept for an hour, and you can lengthen that informally for each of the "
            "routes that you serve, by passing --max-age to it.",
            "page=1",
        ),
        Section(
            ("Caching",), "- Plan: Pro; Price: $20\n- Plan: Max; Seats: 9; Price: $50", "page=2"
        ),
    )


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (pdf([]), "scanned"),
        (pdf([(50, 700, 10, "x")], trailer=LOCK), "password"),
        (pdf(*[[]] * (MAX_PAGES + 1)), "2,000 pages"),
        ("%PDF-1.4 cut short", "damaged"),
    ],
    ids=["scanned", "locked", "long", "damaged"],
)
def test_files_that_are_refused(read, content, reason):
    with pytest.raises(Unreadable, match=reason):
        read("a.pdf", content)


def table(rows, top=700, step=16):
    return [
        (50 + 150 * column, top - step * number, 10, text)
        for number, row in enumerate(rows)
        for column, text in enumerate(row)
    ]


HEADER = ("Zone", "Days", "Fee")


@pytest.mark.parametrize("repeated", [[], [HEADER]])
def test_a_table_runs_over_pages(read, repeated):
    first = [*table([HEADER, ("EU", "3", "$4")], top=110), (50, 30, 10, "Acme rates")]
    page = read("a.pdf", pdf(first, *[table([*repeated, (it, "9", "$7")]) for it in ("US", "UK")]))
    assert [section.text for section in page.sections[1:]] == [
        f"- Zone: {zone}; Days: 9; Fee: $7" for zone in ("US", "UK")
    ]


@pytest.mark.parametrize(
    "order", [lambda it: (it[1] < 660, it[0]), lambda it: -it[1]], ids=["cells", "lines"]
)
def test_cells_that_wrap(text_of, order):
    cells = [
        *table([("Far", "Up to", "Ask"), ("east", "nine", "")], 680, 12),
        *table([("EU", "3", "$4")], 648),
    ]
    ink = [*table([HEADER]), *sorted(cells, key=order), (50, 620, 10, "Thanks.")]
    assert text_of("a.pdf", pdf(ink)) == (
        "- Zone: Far east; Days: Up to nine; Fee: Ask\n- Zone: EU; Days: 3; Fee: $4\n\nThanks."
    )


def test_letters_that_are_set_one_by_one(text_of):
    rows = [("88", "99"), *[("12", "34")] * 20]
    ink = [
        (x + 5.56 * at, y, size, it)
        for x, y, size, text in table(rows)
        for at, it in enumerate(text)
    ]
    assert text_of("a.pdf", pdf(ink)).endswith("- 12; 34\n- 12; 34")


def test_links_and_struck_words(text_of):
    words = [
        (50, 700, 10, "Pay"),
        (72, 700, 10, "$9"),
        (88, 700, 10, "$8"),
        (104, 700, 10, "here."),
    ]
    link = "/Annots[<</Subtype/Link/Rect[103 697 128 710]/A<</S/URI/URI(https://x.test)>>>>]"
    strike_and_underline = "72 703 11 0.6 re f 88 698 11 0.6 re f"
    content = pdf(words, drawn=strike_and_underline).replace("/MediaBox", f"{link}/MediaBox")
    assert text_of("a.pdf", content) == "Pay $8 [here](https://x.test)."


def picture(width, height, top=0):
    return f"q {width} 0 0 {height} 0 {top} cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q"


TYPED = [(50, 700 - 14 * number, 10, "This line was typed, not scanned.") for number in range(9)]
STAMPED = [(50, 400, 10, "Received 5 March")]
IN_FORM = (
    f"<</Subtype/Form/BBox[0 0 600 800]/Length 60>>\nstream\n{picture(600, 800):60}\nendstream"
)


@pytest.mark.parametrize(
    "drawn",
    [picture(600, 800), " ".join(picture(600, 80, top) for top in range(0, 800, 80)), "/X Do"],
    ids=["whole", "strips", "form"],
)
def test_scanned_pages_are_named(drawn):
    pages = [TYPED, [], STAMPED, TYPED, [(300, 30, 10, "5")]]
    content = pdf(*pages, drawn=drawn, resources="/XObject<</X 14 0 R>>", more=[IN_FORM])
    assert "pages 2-3, 5 are scanned" in omitted_from(content)


def test_a_cover_a_blank_page_and_a_logo_are_no_scans():
    assert not omitted_from(pdf([(50, 400, 30, "Manual")], TYPED, drawn=picture(600, 800)))
    assert not omitted_from(pdf(TYPED, [], STAMPED, drawn=picture(90, 40)))


def omitted_from(content):
    return read_unlimited(content.encode(), Includes("a.pdf", lambda *_: None)).omitted
