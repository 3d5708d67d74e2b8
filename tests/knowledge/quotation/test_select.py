import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowledge.quotation.select import quote
from knowledge.quotation.surroundings import Surroundings
from knowledge.results import Passage
from knowledge.search.query import parse_query
from knowledge.text.keywords import Keywords

FILLER = "Our offices are pleasant and the plants in them are watered daily. " * 12
BLOCKS = [
    "Run this:",
    "**Linux**",
    "Is the port open?",
    "The port is 443. See [the list. Here](https://example.com/a.B) for more.",
    "```sh\nopen port\n\n1. not a step. Nor this\n```",
    "````\n```\nport\n````",
    "1. Open it.\n2. Type:\n\n   ```\n   port 1\n   ```\n3. Done.",
    "- Name: port; Value: 1\n- Name: host; Value: 2",
    FILLER.strip(),
]


def quoted(question, *texts, earlier=(), replied=""):
    """The first text is the passage found, and the others follow it in its section."""
    keywords = Keywords("en")
    passages = [Passage("docs", "page.md", "Page", "", None, text, 1.0) for text in texts]
    found = Surroundings(passages[0], 0, dict(enumerate(passages)), whole_page=True)
    asked = parse_query(question, earlier, keywords, "en")
    quotation = quote(asked, [found], None, replied)
    return quotation and quotation.text


def test_leaves_out_other_paragraphs():
    assert quoted("Which port?", f"{FILLER}\n\nUse port 443.\n\n{FILLER}") == "Use port 443."


def test_a_question_in_the_docs_brings_its_answer():
    text = f"{FILLER}\n\n**Do you ship abroad?**\n\nOnly to Nepal."
    assert quoted("ship abroad", text) == "**Do you ship abroad?**\n\nOnly to Nepal."


def test_a_row_keeps_its_introduction_and_drops_the_other_rows():
    text = "Prices in euros:\n\n- Plan: Basic; Price: 5\n- Plan: Pro; Price: 20"
    assert quoted("Price of Pro?", text) == "Prices in euros:\n\n- Plan: Pro; Price: 20"


def test_a_tab_brings_what_stands_under_it_and_no_other_tab():
    tabs = "**Windows**\n\nUse Settings.\n\n**macOS**\n\nBin it.\n\n**Linux**\n\nUse apt."
    assert quoted("How do I uninstall on macOS?", tabs) == "**macOS**\n\nBin it."


def test_a_lead_in_brings_its_code_past_a_caption_and_the_passages_end():
    lead, code = "Use this script to rotate logs.", "```sh\n" + "mv a b\n" * 120 + "```"
    for above in (lead, f"{lead}\n\n**rotate.sh**", f"{lead[:-1]}:\n\n**rotate.sh**"):
        assert quoted("rotate logs", f"{FILLER}\n\n{above}", code) == f"{above}\n\n{code}"


def test_each_figure_keeps_its_label():
    text = f"**Team**\n\n- 30 minutes build time\n\n{FILLER}\n\n**Free**\n\n- 15 minutes build time"
    assert quoted("What is the build time?", text) == text.replace(f"{FILLER}\n\n", "")


def test_a_symptom_brings_its_remedy_and_a_follow_up_moves_on():
    error, remedy = "fatal: branch trunk was not found", "Rename it under Settings."
    text = f"```\n{error}\n```\n\n{remedy}"
    assert quoted(error, text) == text
    follow_up = "yes that's my error. how do I fix it?"
    assert quoted(follow_up, text, earlier=[error], replied=text) == remedy
    assert quoted(follow_up, error, earlier=[error], replied=f"> {error}") is None
    assert quoted(error, text, earlier=[error], replied=text) == text


def test_part_of_an_error_brings_a_remedy_however_long():
    error = "```\nSigning failed: no profile for this bundle, team, device or account exists\n```"
    steps = "".join(f"\n{n}. Open the next pane and tick its box." for n in range(1, 25))
    text = f"{error}\n\nPick another name:\n{steps}"
    assert quoted("Xcode says: signing failed", text) == text


def test_cuts_chinese_at_its_full_stops():
    text = "天气很好。" * 80 + "退款需要五天。" + "花开了。" * 80
    answer = quoted("退款需要几天？", text)
    assert "退款需要五天。" in answer
    assert len(answer) < len(text) * 0.6


@given(st.lists(st.sampled_from(BLOCKS), min_size=1), st.sampled_from(["port", "run", "host", "x"]))
def test_quotes_only_the_passages_words_and_closes_its_fences(blocks, question):
    text = "\n\n".join(blocks)
    answer = quoted(question, text)
    assert answer
    assert all(part.strip() in text for line in answer.split("\n") for part in line.split("…"))
    assert MarkdownIt().render(f"{answer}\n\nAfter").endswith("<p>After</p>\n")
    assert answer.count("[the list") == answer.count("a.B)")


def test_an_entry_for_another_question_is_not_quoted_alone():
    sections = {
        "Why was my gift card declined at the till?": "A gift card is declined if it is empty.",
        "Ways to buy": "Our shops open daily. A gift card costs $5.",
    }
    passages = [Passage("docs", "a.md", "FAQ", h, None, text, 1.0) for h, text in sections.items()]
    found = [Surroundings(passage, 0, {0: passage}, whole_page=True) for passage in passages]
    keywords = Keywords("en")

    def text(question):
        return quote(parse_query(question, (), keywords, "en"), found, None).text

    assert text("Can I buy a gift card?").endswith("**Ways to buy**\n\nA gift card costs $5.")
    assert text("Why was my gift card declined?") == passages[0].text


PHONES = [
    "**iPhone and iPad**\n\nTo end your membership, open Settings and tap Memberships.",
    "**Android**\n\nIn the store, choose Stop.",
    "**Web**\n\nUse the Billing page.",
]


@pytest.mark.parametrize("texts", [PHONES, ["\n\n".join(["Do this to end it:", *PHONES])]])
@pytest.mark.parametrize(("device", "tab"), [("my iPad", 0), ("Android", 1), ("the web", 2)])
def test_the_tab_that_is_named_wins_over_one_with_more_of_the_questions_words(texts, device, tab):
    quotation = quoted(f"How do I end my membership on {device}?", *texts)
    assert [text in quotation for text in PHONES] == [number == tab for number in range(3)]


def test_a_word_that_every_tab_has_names_none():
    tabs = "**Old app**\n\nIt syncs hourly.\n\n**New app**\n\nIt exports invoices."
    assert quoted("Does the app export invoices?", tabs) == "**New app**\n\nIt exports invoices."
