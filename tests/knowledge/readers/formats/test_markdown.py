from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.errors import Unpublished, Unreadable
from knowledge.pages import Section
from knowledge.readers import prose
from knowledge.readers.dispatch import read_unlimited
from knowledge.readers.includes import Includes


def test_sections_follow_headings_but_not_comments_in_code(read):
    page = read(
        "a.md",
        "# Billing\n\nIntro.\n\n## Refunds\n\n```sh\n# no heading\n```\n\n### Cards\n\nSoon.",
    )
    assert page.title == "Billing"
    assert page.sections == (
        Section((), "Intro."),
        Section(("Refunds",), "```sh\n# no heading\n```", "refunds"),
        Section(("Refunds", "Cards"), "Soon.", "cards"),
    )


@pytest.mark.parametrize(
    ("heading", "text", "anchor"),
    [
        ("What's `new` in 2.0?", "What's new in 2.0?", "whats-new-in-20"),
        ("Limits { #quota }", "Limits", "quota"),
        ("Limits {#quota}", "Limits", "quota"),
        ("Limits {: #quota .wide}", "Limits", "quota"),
        ("Limits {/* #quota */}", "Limits", "quota"),
        ('Limits<a name="quota"></a>', "Limits", "quota"),
        ("GET /users/{id}", "GET /users/{id}", "get-usersid"),
        ("退款 政策", "退款 政策", "退款-政策"),
    ],
)
def test_anchors(read, heading, text, anchor):
    assert read("a.md", f"# T\n\n## {heading}\n\nBody").sections == (
        Section((text,), "Body", anchor),
    )


def test_repeated_headings_get_their_own_anchors(read):
    page = read("a.md", "# T\n## Setup\na\n## Setup\nb")
    assert [section.anchor for section in page.sections] == ["setup", "setup-1"]


CLEANED = [
    (r"Pass \-\-max\-age \(see ERR\_CONN\_42\)\.", "Pass --max-age (see ERR_CONN_42)."),
    ("Edit __init__.py", "Edit `__init__.py`"),
    (r"Set \_\_slots\_\_ here", "Set `__slots__` here"),
    ("Use <region> or List<String> in <script> tags", None),
    ("<port>80</port>", None),
    ("[here](../a.md), [there](https://x.test/a) ![b](b.png)", "here, [there](https://x.test/a)"),
    ("a <!-- secret\n\nsecret --> b", "a b"),
    ("a\n\n<!--\n```\nsecret\n-->\n\nb", "a\n\nb"),
    ("a\n\n<!-- secret, never closed", "a"),
    ("a {/* secret */}\n[//]: # (secret)\n\n{% comment %}secret{% endcomment %}", "a"),
    ("`<!-- shown -->`", None),
    ('a\n\n<div style="display: none">\n\n## Secret\n\nsecret\n\n</div>', "a"),
    ("a <span hidden>secret</span>", "a"),
    ("1. One\n1. Two\n   ```\n   run\n   ```", "1. One\n2. Two\n\n   ```\n   run\n   ```"),
    ("| Plan | Price |\n|-|-|\n| Pro | $20 |", "- Plan: Pro; Price: $20"),
    ("Wrapped text that goes\non.\nName: x", "Wrapped text that goes on.\nName: x"),
    (":::tip[Save time]\nDo it.\n:::", "**Tip: Save time**\n\nDo it."),
    ("::: warning Careful\nDo it.\n:::", "**Warning: Careful**\n\nDo it."),
    (
        '!!! note "Fees"\n\n    None.\n\n    ```\n    x\n    ```',
        "**Note: Fees**\n\nNone.\n\n```\nx\n```",
    ),
    ('=== "Mac"\n\n    ??? tip\n        Brew.\n\nAfter', "**Mac**\n\n**Tip**\n\nBrew.\n\nAfter"),
    ("/// tip | 提示\n\n好。\n\n///", "**提示**\n\n好。"),
    ("//// tab | Linux\napt\n////", "**Linux**\n\napt"),
    ("> [!WARNING]\n> Hot.", "**Warning**\n\nHot."),
    ('{% hint style="info" %}\nFree.\n{% endhint %}', "**Info**\n\nFree."),
    ('{{< tab name="CLI" >}}\nRun.\n{{< /tab >}}', "**CLI**\n\nRun."),
    ("```{note}\nSee {ref}`the plans <plans>`.\n```", "**Note**\n\nSee the plans."),
    ("[Buy](https://x.test){ .md-button }", "[Buy](https://x.test)"),
    ("<details>\n<summary>Why?</summary>\n- a\n- b\n</details>", "**Why?**\n\n- a\n- b"),
    ("```\n:::note\nimport a from 'b'\n<Tabs>\n```", None),
    ("> ```\n> <!-- x -->\n> ```", "```\n<!-- x -->\n```"),
    ("\x1b[32mCafe\u0301\x1b[0m", "Café"),
    ("import os and go on", None),
    ("$10<sup>1</sup>, not ~~$20~~", "$10^1, not"),
]


@pytest.mark.parametrize(("source", "clean"), CLEANED)
def test_text_is_clean(text_of, source, clean):
    assert text_of("a.md", source) == (clean or source)


@pytest.mark.parametrize("name", ["a.mdx", "a.md"])
def test_mdx_keeps_only_titles_and_text(text_of, name):
    source = """import Tabs from '@theme/Tabs';
import {
  A, B
} from "./x";

export const Badge = ({children}) => (
  <span>{children}</span>
);

<head><title>For search engines</title></head>

<Tabs values={[
  {value: 'mac', label: 'macOS'},
]}>
  <TabItem value="mac">
    Run <Badge tone={a > b}>this</Badge>{' '}in <your-folder>:

    ```sh
    brew install x
    ```
  </TabItem>
  <TabItem value="win" label="Windows">Use the installer.</TabItem>
</Tabs>

<div style={{display: 'none'}}>secret</div>

{internal && (
  <p>secret</p>
)}

<Video caption={<>It's <a href={url('a')}>here</a></>} />
"""
    assert text_of(name, source) == (
        "**macOS**\n\nRun this in <your-folder>:\n\n```sh\nbrew install x\n```\n\n"
        "**Windows**\n\nUse the installer."
    )


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: 'Plans: all'\ntags: [a, b]\ndate: 2024-03-05\n---",
        "\ufeff---\r\nTitle: Plans: all\r\nTags: a, b\r\nDate: March 5, 2024\r\n---",
        '+++\ntitle = "Plans: all"\ntags = ["a", "b"]\ndate = 2024-03-05T10:00:00Z\n+++',
        '---\ntitle: "Plans: all"\ntags:\n- a\n- b\ndate: 2020-01-01\nlastmod: 2024年3月5日\n---',
    ],
)
def test_front_matter(read, front):
    page = read("a.md", f"{front}\nBody")
    assert (page.title, page.tags, page.dated) == ("Plans: all", ("a", "b"), date(2024, 3, 5))
    assert page.sections == (Section((), "Body"),)
    assert not page.undated and not page.untitled


@pytest.mark.parametrize("value", ["01/02/2024", "soon", "5 March"])
def test_an_unclear_date_is_not_guessed(read, value):
    assert read("a.md", f"---\ndate: {value}\n---\nBody").undated


@pytest.mark.parametrize(
    "field", ["draft: true", 'Draft: "Yes"', "published: false", "title: a: b\ndraft: true # soon"]
)
def test_drafts_are_unpublished(read, field):
    with pytest.raises(Unpublished):
        read("a.md", f"---\n{field}\n---\nBody")


def test_text_between_rules_is_no_front_matter(text_of):
    assert text_of("a.md", "---\n\nJust words.\n\n---\n\nMore.") == "Just words.\n\nMore."


def test_a_stray_zero_byte_does_not_turn_a_short_page_into_another_script():
    page = "---\ntitle: Teas\n---\n\n## Mint\n\nThe café tea is $4.\n\n- hot\n- ice\n"
    assert prose.decode(page.encode() + b"\0") == page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(text_of, encoding):
    text = "Die Rückerstattung für Größe M beträgt 15 €."
    assert text_of("a.txt", text.encode(encoding)) == text


def test_plain_text_with_underlined_headings(read):
    page = read("a.txt", "Guide\n=====\n\n# a comment\n\nFees\n----\nNone.")
    assert page.title == "Guide"
    assert page.sections == (Section((), "\\# a comment"), Section(("Fees",), "None."))


def test_binary_data_is_unreadable(read):
    with pytest.raises(Unreadable, match="binary"):
        read("a.md", bytes(range(256)) * 4)


PIECES = [
    *(source for source, _ in CLEANED),
    "```",
    "<Tabs>",
    "</div>",
    "{",
    "`",
    "    ",
    "- ",
    "> ",
]


@given(st.lists(st.sampled_from([*PIECES, "\n", "\n\n"])), st.sampled_from(["a.md", "a.mdx"]))
def test_any_mixture_is_read_without_our_own_marks(pieces, name):
    content = "".join(["Start\n\n", *pieces]).encode()
    document = read_unlimited(content, Includes(name, lambda *_: None))
    assert not set("\x01\x02\x03\x04\x05") & set("".join(s.text for s in document.sections))


def test_lists_nested_too_deeply_are_refused_and_not_cut_short(text_of):
    def nested(levels):
        return "".join(f"{'  ' * level}- step\n" for level in range(levels)) + "\nThe end."

    assert text_of("a.md", nested(30)).endswith("The end.")
    with pytest.raises(Unreadable, match="nested too deeply"):
        text_of("b.md", nested(60))


def test_an_address_stays_as_written_and_a_pictures_data_goes(text_of):
    text = "See <https://example.com/a%20b>. ![](data:image/svg+xml;base64,AAAA)"
    assert text_of("a.md", text) == "See https://example.com/a%20b."
