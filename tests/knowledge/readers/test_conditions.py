"""Only the branch that the generator would show is read."""

import pytest

from knowledge.errors import Unreadable

SETTINGS = {
    "mkdocs.yml": "extra: {internal: false, plan: pro, seats: 5, none: 0}",
    "_config.yml": "internal: false\nregions: [eu, us]\nplan: pro",
}


@pytest.mark.parametrize(
    "price",
    [
        "{% if internal %}$1{% else %}$8{% endif %}",
        "{% if not config.extra.internal and seats > 3 %}$8{% else %}$1{% endif %}",
        "{% if plan == 'max' %}$1{% elif plan in ['pro'] %}$8{% else %}$2{% endif %}",
        "{%- if site.internal -%}$1{%- elsif site.regions contains 'eu' -%}$8{%- endif -%}",
        "{% unless page.paid %}$1{% else %}$8{% endunless %}",
        "{% case site.plan %}{% when 'max' %}$1{% when 'a', 'pro' %}$8{% else %}$2{% endcase %}",
        "{% if false %}{% if true %}$1{% else %}$2{% endif %}$3{% endif %}$8",
        "{% if unknown and internal %}$1{% else %}$8{% endif %}",
        "{% if paid %}{% for a in b %}$8{% else %}$1{% endfor %}{% else %}$2{% endif %}",
        "{% if paid %}{% set fee = 8 %}{% else %}{% set fee = 1 %}{% endif %}${{ fee }}",
        "{% assign internal = true %}{% if internal %}$8{% else %}$1{% endif %}",
        '{% if equals($plan, "max") %}$1{% else $frontmatter.paid /%}$8{% else /%}$2{% /if %}',
        "<!-- {% if internal %} -->$1<!-- {% endif %} -->$8",
        "{{ '$1' if internal else '$8' }}",
    ],
)
def test_the_shown_branch(text_of, price):
    page = f"---\npaid: true\n---\nIt costs {price} a month."
    assert text_of("a.md", page, SETTINGS) == "It costs $8 a month."


@pytest.mark.parametrize(
    "condition",
    [
        *("unknown", "not unknown", "visitor.claims.staff === true", "none", "plan > 5"),
        *("plan.upper()", "plan.__class__", "9 ** 9 ** 9", "(((", "internal and plan or seats"),
    ],
)
def test_neither_branch_if_it_cannot_be_told(text_of, condition):
    branches = f"{{% if {condition} %}}\n$1\n{{% elif true %}}\n$2\n{{% else %}}\n$3\n{{% endif %}}"
    assert text_of("a.md", f"Before.\n\n{branches}\n\nAfter.", SETTINGS) == "Before.\n\nAfter."


@pytest.mark.parametrize(
    ("name", "page", "text"),
    [
        ("a.md", "It is {% if a %}not {% endif %}free.", "It is […] free."),
        (
            "a.md",
            "{% set a = 1 %}{% if b %}{% set a = 2 %}{% endif %}It is {{ a }}.",
            "It is {{ a }}.",
        ),
        ("a.md", "|A|B|\n|-|-|\n{% if internal %}\n|a|1|\n{% endif %}\n|b|2|", "- A: b; B: 2"),
        ("a.md", "Run:\n{% if internal %}\n```\nsecret\n```\n{% endif %}", "Run:"),
        ("a.md", "```\nrun{% if site.internal %} --secret{% endif %}\n```", "```\nrun\n```"),
        ("a.md", 'Pay.\n\n<p v-if="staff">$1</p>\n<p v-else>$2</p>', "Pay."),
        ("a.mdx", "export const plan = 'a'\n\nIt is {plan === 'a' ? '$8' : '$1'}.", "It is $8."),
        ("a.mdx", "It is {staff ? <b>$1</b> : <b>$2</b>} {staff && 'secret'}.", "It is […] […]."),
        ("a.html", "---\na: 1\n---\n<p>{% if page.a == 1 %}$8{% else %}$1{% endif %}", "$8"),
    ],
)
def test_conditions_in_their_surroundings(text_of, name, page, text):
    assert text_of(name, page, SETTINGS) == text


@pytest.mark.parametrize(
    "page",
    [
        "```\n{% if user %}Hi{% else %}Bye{% endif %}\n```",
        "```\n{% if field == 'plan' or file == \"page.html\" %}Hi{% endif %}\n```",
        "Write `{% if a %}b{% endif %}` there.",
    ],
)
def test_an_example_of_a_template_stays(text_of, page):
    assert text_of("a.md", page, SETTINGS) == page


@pytest.mark.parametrize("raw", ["{% raw %}", "{%- raw -%}", "{%raw%}"])
def test_only_the_example_that_is_marked_raw_stays(text_of, raw):
    example = "```\n{% if site.plan %}Hi{% else %}Bye{% endif %}\n```"
    command = "```\nrun{% if site.internal %} --secret{% endif %}\n```"
    page = f"{raw}\n{example}\n{raw.replace('raw', 'endraw')}\n\n{command}"
    text = text_of("a.md", page, SETTINGS)
    assert example in text and "secret" not in text


def test_a_tag_that_never_ends_hides_nothing(text_of):
    assert text_of("a.md", "Open with {% if a %} there.\n\nMore.").endswith("More.")


def test_a_snippet_is_included_only_by_a_shown_branch(text_of):
    page = "{% if site.internal %}\n{% include a.md %}\n{% endif %}\n{% include b.md to='eu' %}"
    snippets = {
        "_includes/a.md": "secret",
        "_includes/b.md": "{% if include.to == 'eu' %}€8{% else %}$9{% endif %}",
    }
    assert text_of("page.md", page, SETTINGS | snippets) == "€8"


def test_a_condition_with_no_end_is_reported_rather_than_cutting_the_page(text_of):
    page = "Start.\n\n{% if beta %}\n\nMiddle.\n\n{% if true %}Shown.{% endif %}\n\nEnd."
    with pytest.raises(Unreadable, match="`beta` has no end"):
        text_of("a.md", page)
