import pytest

SHEET = """<style>@media (min-width: 48em) { p { margin: 0 } .wide, .b { display: block }
.narrow { display: none } } @media (max-width: 600px) { .small { display: block } }</style>"""


@pytest.mark.parametrize(
    ("classes", "is_read"),
    [
        *((it, True) for it in ("hidden lg:flex", "d-none d-md-table-cell", "hidden wide")),
        *((it, True) for it in ("sr-only sm:not-sr-only", "hidden min-[900px]:!block")),
        *((it, True) for it in ("max-md:hidden", "md:hidden xl:block", "d-print-none")),
        *((it, False) for it in ("md:hidden", "d-block d-lg-none", "hidden sm:block lg:hidden")),
        *((it, False) for it in ("hidden print:block", "d-none d-print-block", "hidden small")),
        *((it, False) for it in ("hidden md:flex-row", "narrow", "is-hidden-desktop")),
    ],
)
def test_the_screen_is_wide(seen, classes, is_read):
    assert ("word" in seen(f"<p>Text.<p class='{classes}'>word</p>", SHEET)) == is_read


def laid_out(table, row, head, cell, first_row=None):
    rows = [("Plan", "Seats", "Price"), ("Solo", "1", "$4"), ("Team", "9", "$30")]
    cells = ["".join((cell if at else head).format(it) for it in r) for at, r in enumerate(rows)]
    return table.format((first_row or row).format(cells[0]) + "".join(map(row.format, cells[1:])))


DIV = "<div>{}</div>"


@pytest.mark.parametrize(
    "parts",
    [
        (
            "<div role=grid><div role=rowgroup>{}</div></div>",
            "<div><div role=row>{}</div></div>",
            "<span role=columnheader><button>{}</button></span>",
            "<div><span role=gridcell>{}</span></div>",
        ),
        ("<ul role=table>{}</ul>", "<li role=row>{}</li>", DIV, DIV),
        (
            "<div role=table>{}</div>",
            "<div role=row>{}</div>",
            "<div role=columnheader>{}</div>",
            "<div role=cell><p>{}</p></div>",
            "<div class=sr-only role=rowgroup>{}</div>",
        ),
        ("<div class=plan-table>{}</div>", DIV, DIV, DIV),
        (
            "<div style='display:table'>{}</div>",
            "<div style='display:table-row'>{}</div>",
            DIV,
            DIV,
        ),
        (DIV, "<div class=row>{}</div>", "<div><b>{}</b></div>", DIV),
        (DIV, "<div class='grid grid-cols-3'>{}</div>", DIV, DIV),
        ("<div class='grid grid-cols-3'>{}</div>", "{}", DIV, DIV),
        ("<div class=grid>{}</div>", "{}", "<div class='cell head'>{}</div>", DIV),
        ("<div style='grid-template-columns: 2fr minmax(0, 1fr) 1fr'>{}</div>", "{}", DIV, DIV),
    ],
)
def test_a_table_of_divs(seen, parts):
    rows = "- Plan: Solo; Seats: 1; Price: $4\n- Plan: Team; Seats: 9; Price: $30"
    assert seen(laid_out(*parts)) == rows


@pytest.mark.parametrize(
    ("holder", "item"),
    [
        ("pricing-table", "<div><div>{}</div><div>{}</div></div>"),
        ("list", "<div class=row><div>{}</div><div>{}</div></div>"),
        ("grid-cols-2", "<div><p>{}</p><p>{}</p></div>"),
        ("grid-cols-2", "<div>{}</div><div>{}</div>"),
    ],
)
def test_cards_are_no_table(seen, holder, item):
    plans = [("Solo", "Free"), ("Duo", "$4"), ("Team", "$9"), ("Firm", "$20")]
    page = f"<div class={holder}>{''.join(item.format(*plan) for plan in plans)}</div>"
    assert seen(page) == " | ".join(text for plan in plans for text in plan)


def test_a_rows_name_is_not_taken_for_a_columns(seen):
    table = "<table><tr><th>Has<th>Solo<tr><th>Logs<td><tr><th>Seats<td>3</table>"
    assert seen(table) == "- Has: Logs\n- Has: Seats; Solo: 3"


def numbered(block, line):
    return block.format("".join(map(line.format, (1, 2), ("if a:", "  go 2"))))


PRE = "<pre><code>{}</code></pre>"
CODE = "<pre>if a:\n  go 2\n</pre>"


@pytest.mark.parametrize(
    "page",
    [
        numbered(PRE, "<span><span class=a1>{}</span><span>{}\n</span></span>"),
        numbered(PRE, "<span class=n>{}</span> {}\n"),
        numbered(PRE, "<span style='user-select:none;color:grey'> {}</span>{}\n"),
        numbered(PRE, "<span class=row><span class=line-number>{}.</span>{}</span>"),
        numbered("<pre><button>Copy</button>{}</pre>", "<div><div>{}</div><div>{}</div></div>"),
        numbered("<div class=code-box>{}</div>", "<div><i>{}</i><code>{}</code></div>"),
        numbered("<table>{}</table>", "<tr><td class=blob-num data-n={}><td>{}"),
        numbered(PRE.format("<table>{}</table>"), "<tr><td class=hljs-ln-numbers>{}<td>{}"),
        f"<table><tr><td><pre><span>1\n</span><span>2\n</span></pre><td>{CODE}</table>",
        numbered(PRE, "<div><div class=gutter><i aria-hidden=true>{}</i></div><div>{}</div></div>"),
        f"<div><div><div>1</div><div>2</div></div>{CODE}</div>",
        f"<div>{CODE}<div class=line-numbers><span>1</span><br><span>2</span></div></div>",
        "<pre><code><span>1\n</span><span>2\n</span></code><code>if a:\n  go 2</code></pre>",
        "<table><tr><td class=gutter><div>1</div><div>2</div>"
        "<td><div><code>if a:</code></div><div><code>&nbsp; go 2</code></div></table>",
    ],
)
def test_code_has_no_line_numbers(seen, page):
    assert seen(page) == "```\nif a:\n  go 2\n```"


@pytest.mark.parametrize(
    "page",
    [
        "<pre>1 ash\n2 oak</pre>",
        "<pre><span class=mi>1</span> ash\n<span class=mi>2</span> oak</pre>",
        "<pre><span style='color:red'>1</span>,ash\n<span style='color:red'>2</span>,oak</pre>",
        "<pre><span class=k>1.</span> ash\n<span class=k>2.</span> oak</pre>",
        "<div><pre>a\nb</pre><pre>1\n2</pre></div>",
        "<table><tr><td>1<td><pre>ash</pre><tr><td>2<td><pre>oak</pre></table>",
        "<div class=zip-codes><div><b>1</b> ash</div><div><b>2</b> oak</div></div>",
    ],
)
def test_numbers_that_are_content_stay(seen, page):
    assert {"1", "2"} <= set(seen(page))
