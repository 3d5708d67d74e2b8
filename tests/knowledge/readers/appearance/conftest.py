import pytest
from lxml import etree

from knowledge.readers.formats import html
from knowledge.readers.includes import Includes
from knowledge.readers.tree import parse


def _lines(page: bytes) -> str:
    sections = html.read(page, Includes("a.html", lambda *_: None)).sections
    texts = (text for it in sections for text in (*it.headings[-1:], it.text))
    return " | ".join(texts).replace("\n\n", " | ")


@pytest.fixture
def seen():
    """A page's paragraphs, which must be the same whether it is a file or was crawled."""

    def read(article, after="<script src=site.js></script>", lang="en"):
        page = f"<html lang={lang}><body><main><h1>Help</h1>{article}</main>{after}</body></html>"
        crawled = html.without_surroundings(parse(page))
        text = _lines(page.encode())
        assert _lines(etree.tostring(crawled, method="html", encoding="utf-8")) == text
        return text

    return read
