import json

import pytest

SHUT = 'style="display:none"'
A = "Two days."


@pytest.mark.parametrize(
    "page",
    [
        f"<h3>How long?</h3><div {SHUT}>{A}</div><h3>Why?</h3><p>So.",
        f"<dl><dt>How long?</dt><dd hidden>{A}</dd></dl>",
        f"<div><button>How long <i>+</i></button><div class='p-2 hidden'>{A}</div></div>",
        f"<h3><button aria-expanded=false>How long</button></h3><div aria-hidden=true>{A}</div>",
        f"<button data-bs-toggle=collapse data-bs-target=#a>How long</button><p id=a>{A}",
        f"<a href=#a data-toggle=collapse>How long</a><p>Some.</p><p id=a {SHUT}>{A}",
        f"<p onclick=\"toggle('a')\">How long</p><p>Some.</p><p id=a hidden>{A}",
        f"<div x-data><div @click='on = !on'>How long</div><p x-show=on {SHUT}>{A}</div>",
        f"<div class=item-toggle>How long</div><div><div {SHUT}>{A}</div></div>",
        f"<h4 id=q>How long</h4><div role=region aria-labelledby=q hidden>{A}</div>",
        f"<label for=c>How long</label><div class='hidden peer-checked:block'>{A}</div>",
        f"<div class=w-dropdown-toggle>How long</div><nav class=w-dropdown-list><p>{A}</p></nav>",
        f"<p>How long <span {SHUT}>{A}</span></p><button onclick=more()>Read more</button>",
        f"<h4 class=t>Why</h4><p class=b hidden>So.<h4 class=t>How long</h4><p class=b hidden>{A}",
        f"<h4 class=t>How long</h4><p hidden>{A}</p><script>$('.t').click(slide)</script>",
        f"<h4>How long?</h4><p class=b hidden>Well.</p><p class=b hidden>{A}</p>",
        f"<button @click='on = !on'>How long</button><template x-if=on><p>{A}</p></template>",
        f"<h3 class=question>How long it takes.</h3><span class=answer hidden>{A}</span>",
        f"<table><tr onclick=f()><td>How long<tr {SHUT}><td>{A}</table>",
    ],
)
def test_a_folded_answer_is_read_after_its_question(seen, page):
    assert A in seen(page).partition("How long")[2]


@pytest.mark.parametrize(
    "page",
    [
        "<h2>Returns</h2><div hidden>secret</div>",
        "<h2><a href=#r id=r>Returns</a></h2><div hidden>secret</div>",
        "<h3>How long?</h3><p>A day.</p><p hidden>secret</p>",
        "<h3>How long?</h3><p hidden>secret</p><p>A day.</p>",
        "<h3>How long?</h3><div hidden>A day.</div><div hidden>secret</div>",
        "<h3>How long?</h3><div hidden>A day.<p hidden>secret</p></div>",
        "<h3>How long?</h3><div class=internal-note hidden>secret</div>",
        "<h3>How long?</h3><p style='text-decoration:line-through'>secret</p>",
        "<div class=accordion><h3>How long?</h3><p>A day</div>"
        "<div class=accordion hidden><h3>Why?</h3><p hidden>secret</div>",
        "<div class=accordion><h3>How long?</h3><p>A day</div><div hidden>secret</div>",
        "<h2>Questions?</h2><div hidden><h3>Why?</h3><p>secret</div>",
        "<div class=accordion-body>A day</div><p hidden>secret",
        "<button hidden aria-expanded=false aria-controls=a>Why</button><p id=a hidden>secret",
        "<button aria-expanded=true aria-controls=a>Why</button><p hidden>secret<p id=a>So.",
        "<form><button>Send</button><p hidden>secret</p></form>",
        "<p>Did it help?</p><div hidden>Thank you, secret</div>",
        "<p>Text.</p><template x-if=isStaff><p>secret</p></template>",
        "<button>Copy</button><div hidden>secret</div>",
        "<button>Buy now</button><div hidden>secret</div>",
        "<p>See <a href=#a>this</a>.<p id=a hidden>secret",
        "<button data-toggle=modal data-target=#a>Join</button><div id=a hidden class=modal>secret",
    ],
)
def test_what_no_click_reveals_stays_out(seen, page):
    assert "secret" not in seen(page)


def test_nothing_opens_on_a_page_without_scripts(seen):
    assert "secret" not in seen("<h3>How long?</h3><p hidden>secret</p>", after="")


def test_an_answer_that_is_drawn_on_a_click_comes_from_the_pages_data(seen):
    asked = {"How long?": f"<p>{A}</p>", "Why?": "stale", "Not shown?": "secret"}
    entities = [{"name": name, "acceptedAnswer": {"text": text}} for name, text in asked.items()]
    data = json.dumps({"@graph": [{"@type": "FAQPage", "mainEntity": entities}]})
    item = "<div><h3><button aria-expanded=false>{}</button></h3><div hidden>{}</div></div>"
    page = item.format("How long?", "") + item.format("Why?", "So.")
    after = f"<script type=application/ld+json>{data}</script>"
    assert seen(page, after) == f"How long? | {A} | Why? | So."
