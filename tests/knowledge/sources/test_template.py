import json

import pytest
from lxml import etree

from knowledge.errors import Unpublished
from knowledge.readers.formats.html import without_surroundings
from knowledge.readers.tree import parse
from knowledge.sources.copy import Contents, Copied, CopiedSource
from tests.fakes.website import page
from tests.knowledge.sources.conftest import text_of

HOURS = "<div><p>We are open from nine to five.</p></div>"
OFFER = "<div><p>Spring sale, half price.</p><button>Shop</button></div>"
NOTE = "<div><p>Prices are without tax.</p></div>"
WARRANTY = "<section><h2>Warranty</h2><p>It lasts two years.</p></section>"


def built(title):
    own = f"<div><h1>{title}</h1><p>All about {title}.</p>{NOTE}</div>"
    return f"<body>{OFFER}{own}{WARRANTY}{HOURS}"


def save(copy, pages):
    kept = {
        path: Copied(path, copy.keep(etree.tostring(without_surroundings(parse(text))), ".html"))
        for path, text in pages.items()
    }
    copy.save(Contents(kept, {"fetched": True}))
    return copy.scan().stamps


def pages_with(copy, words):
    return [path for path in copy.scan().stamps if words in text_of(copy, path)]


@pytest.fixture
def copy(tmp_path):
    return CopiedSource(tmp_path)


def test_what_repeats_around_the_articles_is_read_once_or_not_at_all(copy):
    save(copy, {name: built(name) for name in "abcd"})
    assert pages_with(copy, "sale") == []
    assert pages_with(copy, "nine to five") == ["a"]
    assert pages_with(copy, "without tax") == pages_with(copy, "two years") == list("abcd")


def test_the_versions_of_one_page_make_no_template(copy):
    save(copy, {name: built("Fees").replace("All", name) for name in "abcd"})
    assert pages_with(copy, "nine to five") == list("abcd")


def test_no_page_changes_with_the_site_except_to_take_over_what_would_be_lost(copy):
    pages = {name * 2: built(name) for name in "abcd"}
    before = save(copy, pages)
    pages |= {"e": built("e"), **{name: page(name) for name in "fghij"}}
    assert before.items() <= save(copy, pages).items()
    assert pages_with(copy, "nine to five") == ["aa"]
    del pages["aa"]
    before = copy.scan().stamps
    assert [path for path, now in save(copy, pages).items() if now != before[path]] == ["e"]
    assert pages_with(copy, "nine to five") == ["e"]


def test_a_forums_thread_is_known_by_its_address(copy):
    save(copy, {"hc/community/posts/12-fees": page("Fees")})
    with pytest.raises(Unpublished, match="visitors"):
        copy.read("hc/community/posts/12-fees")


def test_a_copy_made_before_there_were_templates_opens(copy, tmp_path):
    save(copy, {"a": page("A")})
    saved = json.loads((tmp_path / "pages.json").read_bytes())
    del saved["template"]
    (tmp_path / "pages.json").write_text(json.dumps(saved))
    assert text_of(CopiedSource(tmp_path), "a") == "All about A."
