import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.desk.trackers.text import document_nodes, markdown, title
from tests.fakes.trackers.base import shown
from tests.fakes.trackers.jira import is_document, text_of

PARSER = MarkdownIt().enable(["table", "strikethrough"])
PIECES = [
    *"` `` ``` ```` ~~~ \\ @ana #12 ENG-3 ![a](b) [a]: <!-- --> <img> &#64; * _ | - = + #".split(),
    *"> 1. ( ) $ : a https://a.example/b".split(),
    *[" ", "    ", "\t", "\n", "\n", "\n\n", "\r", "\u200b", "\xa0"],
]


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("It fails (on 2027-01-02) in sync_all!", "It fails (on 2027-01-02) in sync_all!"),
        ("Ask @ana (see #12, ENG-3).", "Ask `@ana` (see `#12`, `ENG-3`)."),
        ("Run `a @b`, see https://a.example/b.", "Run `a @b`, see `https://a.example/b`."),
        ("<!-- a --> ![b](c)", r"\<!-- a --\> !\[b\](c)"),
        ("# One\n+++ two\n\n\n3. three", "\\# One  \n\\+++ two\n\n3\\. three"),
        ("```mermaid\n  a\n\nb\n```\nc", "```\n  a\n\nb\n```\n\nc"),
        ("~~~ some words\n```\n@ana", "````\n some words\n```\n@ana\n````"),
        ("@\u200bana\u202e\U000e0041\x00\ud800", "`@ana`"),
    ],
)
def test_markdown_stays_readable(body, written):
    assert markdown(body) == written


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_body_is_only_text_and_code_and_reads_the_same_everywhere(body):
    *tokens, last = PARSER.parse(markdown(body) + "\n\n<!-- marker -->")
    assert last.type == "html_block"
    for token in tokens:
        assert token.type in ("paragraph_open", "inline", "paragraph_close", "fence")
        assert not token.info
        for part in token.children or ():
            assert part.type in ("text", "code_inline", "hardbreak")
            assert part.type != "text" or not re.search(r"@|#\d|ENG-3|://|\$", part.content)
    document = {"type": "doc", "version": 1, "content": document_nodes(body)}
    assert is_document(document)
    assert "".join(text_of(document).split()) == "".join(shown(markdown(body)).split())


def test_a_long_body_is_cut_with_its_code_block_closed():
    assert markdown("```\n" + "@ana\n" * 50_000).endswith("…\n```")


def test_a_title_is_one_line_that_pings_nobody():
    assert title(" Ask\r\n@ana on #12 ") == "Ask @\u200bana on #\u200b12"
    assert title("a" * 255) == "a" * 255
    assert title("a" * 256) == "a" * 254 + "…"
