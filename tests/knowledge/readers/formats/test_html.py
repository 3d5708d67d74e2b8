from contextlib import nullcontext

import pytest

from knowledge.errors import Unpublished, Unreadable
from knowledge.pages import Section
from knowledge.readers.formats import html
from knowledge.readers.includes import Includes


@pytest.mark.parametrize("wrapper", ["main", "article", "div"])
def test_only_the_content_is_read(read, wrapper):
    page = read(
        "a.html",
        f"""<title>Acme</title><body class="sidebar"><header><a href="/">Home</a></header>
        <nav>Menu</nav><div class="cookie-banner">Cookies</div>
        <{wrapper}><ul class="breadcrumbs"><li>Docs</ul><header><h1>Plans</h1></header>
        <p>Two\n plans.<!-- secret --><span hidden>secret</span><script>secret</script>
        <section id="fees"><h2>Fees<a class="headerlink" href="#fees">¶</a></h2>
        <div role="tabpanel" hidden>None.</div></section></{wrapper}><footer>Imprint</footer>""",
    )
    assert page.title == "Plans"
    assert page.sections == (Section((), "Two plans."), Section(("Fees",), "None.", "fees"))


@pytest.mark.parametrize(
    ("rows", "clean"),
    [
        (
            "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
            "<tr><td>Pro<td>$2<td rowspan=2>$9<tr><td>Max<td><img alt=Free>",
            "- Plan: Pro; Price Month: $2; Price Year: $9\n"
            "- Plan: Max; Price Month: Free; Price Year: $9",
        ),
        ("<tr><th>Weight<td>2 kg<tr><th>Colour<td>Red", "- Weight: 2 kg\n- Colour: Red"),
        ("<tr><td>Plan<td>Price<tr><td>Pro<td>$2", "- Plan: Pro; Price: $2"),
        ("<tr><td>Pro<td>$2<tr><td>Max<td>$3", "- Pro; $2\n- Max; $3"),
        ("<tr><td><p>Only<td><p>layout", "Only\n\nlayout"),
    ],
)
def test_tables(text_of, rows, clean):
    assert text_of("a.html", f"<table>{rows}</table>") == clean


@pytest.mark.parametrize(
    ("source", "clean"),
    [
        ("<ul>" + "<li><a href=/a>Menu</a>" * 3 + "</ul><p>Text", "Text"),
        ("<p>Press <button>Save</button>.</p><button>Copy</button>", "Press Save."),
        ("<button>How long?</button><div>A day.</div>", "How long?\n\nA day."),
        ("<div><span>$20</span><span>5 seats</span></div>", "$20 5 seats"),
        ("<pre><div>one</div><div>two</div></pre>", "```\none\ntwo\n```"),
    ],
)
def test_pages_that_lean_on_their_style_sheet(text_of, source, clean):
    assert text_of("a.html", source) == clean


def test_text_is_not_silently_lost_to_deep_nesting(read):
    with pytest.raises(Unreadable, match="nested"):
        read("a.html", "<div>a" * 1000 + "end")


def test_a_title_that_is_never_closed(read):
    assert "Cards cost 2%." in str(read("a.html", "<h1>Fees<main>Cards cost 2%.</main>"))


def test_a_body_that_waits_for_its_script(text_of):
    page = "<body style='display:none'><p>Cards cost 2%.</p><p hidden>secret</p>"
    assert text_of("a.html", f"{page}<script src=a.js></script>") == "Cards cost 2%."
    with pytest.raises(Unpublished, match="no text"):
        text_of("a.html", page)


@pytest.mark.parametrize(
    ("more", "is_read"),
    [
        ("", False),
        ("<style>input:checked ~ .x { display: block }</style>", True),
        ("<style>@media (hover) { .x { display: block } }</style>", True),
        ("<script>$('.x').show()</script>", True),
        ("<div class=x>Another answer.</div>", True),
    ],
)
def test_a_class_that_the_page_hides_and_nothing_shows(text_of, more, is_read):
    page = f"<style>.w, .x {{ display: none }}</style><p>Ask us.<div class=x>It is 2%.</div>{more}"
    assert ("2%" in text_of("a.html", page)) is is_read


def test_a_drop_down_menu_of_paragraphs_is_an_answer(text_of):
    page = "<main><div><div>How long?</div><nav class=w-dropdown-list><p>A day.</nav></div></main>"
    assert text_of("a.html", page) == "How long?\n\nA day."


@pytest.mark.parametrize(
    ("icon", "cell"),
    [
        ("<svg><path d='M1 1'/></svg>", "Solo: (icon); "),
        ("<span aria-hidden=true><svg></svg></span>", "Solo: (icon); "),
        ("<i class=k7></i>", "Solo: (icon); "),
        ("<svg></svg> 2", "Solo: 2; "),
        ("<svg hidden></svg>", ""),
    ],
)
def test_an_icon_without_words_does_not_empty_its_cell(text_of, icon, cell):
    table = f"<table><tr><th>What<th>Solo<th>Team<tr><td>Seats<td>{icon}<td>9</table>"
    assert text_of("a.html", table) == f"- What: Seats; {cell}Team: 9"


def test_confluences_storage_format(text_of):
    body = "<ac:plain-text-body><![CDATA[ls > a]]></ac:plain-text-body>"
    macro = f'<ac:structured-macro ac:name="code">{body}</ac:structured-macro>'
    assert text_of("a.html", f"<p>Run:</p>{macro}") == "Run:\n\n```\nls > a\n```"


def old_page(link):
    return f"<p>You are reading an old version. <a href={link}>Go on</a><h1>Fees</h1>".encode()


@pytest.mark.parametrize(
    ("path", "link", "current", "stays"),
    [
        ("otter/fees.html", "../fees.html", b"<p>New", False),
        ("otter/fees/index.html", "https://acme.test/docs/fees/", b"<p>New", False),
        ("otter/fees.html", "../fees.html", None, True),
        ("otter/fees.html", "../fees.html", old_page("otter/fees.html"), True),
        ("otter/fax.html", "../fees.html?from=fax", b"<p>New", True),
        ("1.0/fees.html", "../fees.html", b"<p>New", True),
    ],
)
def test_a_saved_old_version_gives_way_to_the_file_that_it_names(path, link, current, stays):
    includes = Includes(path, lambda name, _: current if name == "fees.html" else None)
    with nullcontext() if stays else pytest.raises(Unpublished, match=r"which is fees\.html"):
        html.read(old_page(link), includes)
