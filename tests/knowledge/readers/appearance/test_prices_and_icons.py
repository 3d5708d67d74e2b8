import pytest


@pytest.mark.parametrize(
    ("page", "clean"),
    [
        (
            "<p>From $8<sup>50</sup> or $1,200<sup>.25</sup> a year",
            "From $8.50 or $1,200.25 a year",
        ),
        ("<p><sup>£</sup>8<sup>50</sup>/mo", "£8.50/mo"),
        ("<div><span>$</span><span>8</span><span>.</span><span>50</span></div>", "$8.50"),
        ("<div><span>$</span><span>8</span><span>50</span><span>/mo</span></div>", "$8.50 /mo"),
        (
            "<div>\n<div>$</div>\n<div>8</div>\n<div>50</div>\n<div>monthly</div></div>",
            "$8.50 | monthly",
        ),
        ("<span>$8</span> <div><span class=a-fraction>50</span></div>", "$8.50"),
        ("<p>$8<small>50</small> per seat", "$8.50 per seat"),
        (
            "<p>8<sup>50</sup> €, 9<sup>€90</sup>, 1.200<sup>00</sup> €",
            "8.50 €, 9.90 €, 1.200,00 €",
        ),
        ("<div><span>$</span><span>8</span></div>", "$8"),
        ("<p><span class=sr-only>$8.50</span><span aria-hidden=true>$8<b>50</b></span>", "$8.50"),
        ("<p aria-label=$8.50><b aria-hidden=true>$8</b><b aria-hidden=true>50</b>", "$8.50"),
        ("<p><span>$</span><span>8</span><span>50</span> billed yearly", "$8.50 billed yearly"),
        ("<p>$8<sup>1</sup>, 10<sup>12</sup>", "$8^1, 10^12"),
        ("<p>$8<sup><a href=#n>12</a></sup>, $9.50<sup>12</sup>", "$8^12, $9.50^12"),
        ("<p>$8<sup>12</sup><p><sup>12</sup> Before tax", "$8^12 | ^12 Before tax"),
        ("<div><span>$20</span><span>10</span></div>", "$20 10"),
        ("<div><span>$</span><span>20</span><span>10</span> seats</div>", "$20 10 seats"),
        (
            "<p>It is <b>$20</b>. <b>10</b> are left.<p>In $<p>30 days",
            "It is **$20**. **10** are left. | In $ | 30 days",
        ),
        ("<div>$20</div><div>10</div><div>$30</div>", "$20 | 10 | $30"),
        ("<div>5</div><div>$</div><div>30</div>", "5 | $30"),
        ("<ul><li>$<li>20<li>10</ul>", "- $\n- 20\n- 10"),
    ],
)
def test_a_price_in_pieces(seen, page, clean):
    assert seen(page) == clean


def test_cents_follow_the_languages_mark(seen):
    assert seen("<p>8<sup>50</sup> €", lang="de") == "8,50 €"


SVG = "<svg aria-hidden=true><path d='M0 0'/></svg>"


@pytest.mark.parametrize(
    ("cell", "clean"),
    [
        (f"<td>{SVG}<span class=sr-only>Not in Solo</span>", "Not in Solo"),
        ("<td><span class=visually-hidden>Nein</span>", "Nein"),
        ("<td><span aria-hidden=true>—</span><span class=sr-only>No</span>", "No"),
        ("<td><i class='fa fa-check'></i><span class=sr-only>Yes</span>", "✓"),
        ("<td><i class='fa fa-check grey'></i><span class=sr-only>Add-on</span>", "Add-on"),
        (f"<td><span role=img aria-label='Not included'>{SVG}</span>", "✗"),
        (f"<td aria-label='Coming soon'>{SVG}", "Coming soon"),
        ("<td><svg><title>Nicht enthalten</title></svg>", "Nicht enthalten"),
        ("<td><svg aria-labelledby=no></svg>", "✗"),
        ("<td><img alt='Not included in this plan'>", "Not included in this plan"),
        (f"<td><button>{SVG}<span class=sr-only>Not included</span></button>", "Not included"),
        ("<td>5 <svg aria-label=Info></svg>", "5"),
        ("<td>5<span class=sr-only>secret</span>", "5"),
        (f"<td>5<a href=/a>{SVG}<span class=sr-only>secret</span></a>", "5"),
        (f"<td>5{SVG}<span class=sr-only hidden>secret</span>", "5"),
    ],
)
def test_a_cells_icon_reads_as_its_words(seen, cell, clean):
    table = f"<table><tr><th>Has<th>Solo<tr><th>Logs{cell}</table><p id=no hidden>No"
    assert seen(table) == f"- Has: Logs; Solo: {clean}"


@pytest.mark.parametrize(
    ("item", "clean"),
    [
        (f"{SVG}<span class=sr-only>Not included</span>Logs", "Not included: Logs"),
        (f"{SVG}<span>Logs</span><span class=sr-only>(not included)</span>", "Logs (not included)"),
        (f"<span title='Not available'>{SVG}</span>Logs", "✗ Logs"),
        ("<svg aria-label='Not included in Solo'></svg>Logs", "Not included in Solo: Logs"),
        ("<svg aria-label='Nicht enthalten' role=img></svg>Logs", "Nicht enthalten: Logs"),
        ("<img alt=Arrow>Logs", "Logs"),
    ],
)
def test_a_list_items_icon(seen, item, clean):
    assert seen(f"<ul><li>{item}</ul>") == f"- {clean}"
