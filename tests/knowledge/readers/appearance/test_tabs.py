import pytest

TABS = "**Mac** | Drag it. | **Linux** | Unpack it."


@pytest.mark.parametrize(
    "page",
    [
        "<ul role=tablist><li role=tab>Mac<li role=tab>Linux</ul>"
        "<div><div role=tabpanel>{a}</div><div role=tabpanel hidden>{b}</div></div>",
        "<nav><div class='nav nav-tabs'><a href=#b>Linux</a><a href=#a>Mac</a></div></nav>"
        "<div><div id=a class=tab-pane>{a}</div><div id=b class=tab-pane>{b}</div></div>",
        "<div><button onclick=\"go(event,'a')\">Mac</button><button onclick=\"go(event,'b')\">Linux"
        "</button></div><div id=a>{a}</div><div id=b style='display:none'>{b}</div>",
        "<ul><li data-os=l>Linux<li class=active data-os=m>Mac</ul>"
        "<section data-for=m>{a}</section><section data-for=l hidden>{b}</section>",
        "<div class=x_Tabs_1><span>Mac</span><span>Linux</span></div>"
        "<div><div class='c active'>{a}</div><div class=c>{b}</div></div>",
        "<div><button class=is-active>Mac</button><button>Linux</button></div>"
        "<div class=c>{a}</div><div class='c hidden'>{b}</div>",
        "<div class=tabbed-set><input type=radio><input type=radio><div class=tabbed-labels>"
        "<label>Mac</label><label>Linux</label></div><div class=tabbed-content>"
        "<div class=tabbed-block>{a}</div><div class=tabbed-block>{b}</div></div></div>",
        "<div class=tabs><input type=radio><label>Mac</label><input type=radio><label>Linux</label>"
        "<div class=panel>{a}</div><div class=panel>{b}</div></div>",
        "<div><input type=radio id=r1><label for=r1>Mac</label><input type=radio id=r2>"
        "<label for=r2>Linux</label><div class=one>{a}</div><div class=two>{b}</div></div>",
        "<div><input type=radio id=r><label for=r>Mac</label><div>{a}</div>"
        "<input type=radio id=s><label for=s>Linux</label><div>{b}</div></div>",
        "<div><button @click=\"os='m'\">Mac</button><button @click=\"os='l'\">Linux</button></div>"
        "<div x-show=\"os=='m'\">{a}</div><div x-show=\"os=='l'\" style='display:none'>{b}</div>",
        "<select><option value=''>Pick<option value=m>Mac<option value=l>Linux</select>"
        "<div id=m hidden>{a}</div><div id=l hidden>{b}</div>",
        "<div class=tab data-title=Mac>{a}</div><div class=tab data-title=Linux>{b}</div>",
        "<div class=w-tab-menu><a data-w-tab='Tab 1'><div>Mac</div></a><a data-w-tab='Tab 2'>"
        "<div>Linux</div></a></div><div><div data-w-tab='Tab 1' class=w-tab-pane>{a}</div>"
        "<div data-w-tab='Tab 2' class=w-tab-pane>{b}</div></div>",
        "<div id=tabs><ul><li><a href=#tabs-1>Mac</a><li><a href=#tabs-2>Linux</a></ul>"
        "<div id=tabs-1>{a}</div><div id=tabs-2>{b}</div></div>",
        "<div><button>Mac</button><button>Linux</button></div>"
        "<div><div class=os>{a}</div><div class=os hidden>{b}</div></div>",
        "<div><div><div role=tabpanel>{a}</div></div><div><div role=tabpanel hidden>{b}</div></div>"
        "<div role=tablist><b role=tab>Mac</b><b role=tab>Linux</b></div></div>",
        "<div class=sm:hidden><select><option>Mac<option>Linux</select></div>"
        "<div class='tabs hidden sm:flex'><a href=#>Mac</a><a href=#>Linux</a></div>"
        "<div class=pane>{a}</div><div class='pane hidden'>{b}</div>",
        "<ul uk-tab><li><a href=#>Mac</a><li><a href=#>Linux</a></ul>"
        "<div class=uk-switcher><div>{a}</div><div>{b}</div></div>",
    ],
)
def test_each_label_stands_above_its_panel(seen, page):
    page = page.format(a="<p>Drag it.</p>", b="<p>Unpack it.</p>")
    assert seen(page) == TABS
    assert seen(f"{page}<p>Then:</p>{page}") == f"{TABS} | Then: | {TABS}"


def test_a_label_stays_in_the_section_that_its_panel_opens(seen):
    panels = "<div class=tab title=Mac><h2>Fees</h2><p>$4</div><div class=tab title=Linux><h2>Fees"
    assert seen(f"{panels}</h2><p>$5</div>") == "Fees | **Mac** | $4 | Fees | **Linux** | $5"


def test_a_list_in_a_panel_is_no_row_of_tabs(seen):
    cards = "<div class=panel>One.</div><div class=panel>Two.</div>"
    page = f"<div class=tab-pane><ul><li>Mac<li>Linux</ul>{cards}</div>"
    assert seen(page) == "- Mac\n- Linux | One. | Two."


def test_only_the_open_panel_may_have_been_sent(seen):
    tabs = "<button role=tab aria-controls=a>Mac</button><button role=tab aria-controls=b>Linux"
    page = f"<div role=tablist>{tabs}</button></div><div role=tabpanel id=a>Drag it.</div>"
    assert seen(page) == "**Mac** | Drag it."


@pytest.mark.parametrize(
    "page",
    [
        "<p><a href=#a>Mac</a> <a href=#b>Linux</a></p><div id=a>One.</div><div id=b>Two.</div>",
        "<p><a href=#a>Mac</a> <a href=#b>Linux</a></p><div id=a>One.</div><p id=b hidden>secret",
        "<div><button>Print</button><button>Share</button></div><div>One.</div><div hidden>secret",
        "<div class=tabs><a href=/a>A</a><a href=/b>B</a></div><div>One.</div><div hidden>secret",
        "<div class=tabs><b>Mac</b><b>Linux</b></div><div class=pane>One.</div>"
        "<div class=pane hidden>secret</div><div class=pane hidden>secret</div>",
        "<div class=tabs><a href=#a>Mac</a><a href=#b hidden>Linux</a></div>"
        "<div class=pane id=a>One.</div><div class=pane id=b hidden>secret</div>",
    ],
)
def test_other_rows_of_controls_label_and_reveal_nothing(seen, page):
    text = seen(page)
    assert "One." in text and "secret" not in text and "**Linux** | Two" not in text
