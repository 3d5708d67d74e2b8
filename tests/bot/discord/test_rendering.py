import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.discord.rendering import render, thread_name
from tests.fakes.discord.rules import pings


@pytest.mark.parametrize(
    ("markdown", "native"),
    [
        ("##### Deep\n\n## Fine", "### Deep\n\n## Fine"),
        ("~~~sh title=x\n#### kept\n~~~", "```sh\n#### kept\n```"),
        ("![Chart](https://a.test/c.png)", "[Chart](https://a.test/c.png)"),
        ("[https://a.test](https://a.test)", "https://a.test"),
        ("[Plans](plans.md) `[a](b)`", "Plans (plans.md) `[a](b)`"),
        ("Mail help@here.com or run `npm i @here/sdk`", None),
        (
            "| Plan | Price |\n|--|--:|\n| **Pro** | 20 |\n| 团队版 | 5 |",
            "```\nPlan    Price\n------  -----\nPro     20\n团队版  5\n```",
        ),
        (
            "| Plan | Page |\n|--|--|\n| A \\| B | [Pro](https://a.test) |",
            "- **Plan:** A | B · **Page:** [Pro](https://a.test)",
        ),
    ],
)
def test_markdown_becomes_what_discord_shows(markdown, native):
    assert render(markdown) == [native or markdown]


def test_every_row_of_a_long_table_names_its_columns():
    parts = render("| Code | Cause |\n|-|-|\n" + "".join(f"| E{n} | Full |\n" for n in range(300)))
    assert len(parts) > 1
    rows = "\n".join(parts).split("\n")
    assert rows == [f"- **Code:** E{n} · **Cause:** Full" for n in range(300)]


fragments = st.sampled_from(
    [
        *("@everyone", "@here", "<@1>", "<@!22>", "<@&333>", "@", "everyone", "<", "@4>", "**"),
        *("\n", "\n\n", " ", "`", "```", "\n```py\n", "\n```\n", "\n~~~\n", "#### ", "> ", "- "),
        *("\n|a|b|\n|-|-|\n", "|", "[](@)", "[@](here)", "x" * 700, "@here " * 200, "😀" * 300),
    ]
)


@settings(max_examples=200)
@given(st.lists(fragments, max_size=40).map("".join))
def test_nothing_rendered_can_ping_overflow_or_leave_code_open(markdown):
    for part in render(markdown):
        assert part.strip()
        assert len(f"<@&{2**64 - 1}>\n{part}") <= 2000
        assert pings({"content": part}) == []
        assert part.count("```") % 2 == 0
    name = thread_name(markdown)
    assert 1 <= len(name) <= 100 and "\n" not in name and not pings({"content": name})
