"""The frame that Confluence, Notion and Google Docs put around a page that they export as HTML."""

from knowledge.errors import Unpublished
from knowledge.readers.exports.notion import is_bookkeeping
from knowledge.readers.publication import is_withheld, keyed
from knowledge.readers.tree import Element

_CONFLUENCE = ".//div[@id='main-header']//*[@id='title-text']"
_FRAME = (
    ".//div[@class='page-metadata' or @id='breadcrumb-section' or @id='footer']"
    " | .//div[contains(@class, 'pageSection')][div/h2[@id='comments' or @id='attachments']]"
    " | .//div[contains(@class, 'toc-macro')]"
)
_NOTION_PROPERTIES = ".//article/header/table[@class='properties']//tr[th][td]"
_NOTION_COMMENTS = ".//article[header/h1[@class='page-title']]//details[summary='Page comments']"
_GOOGLE_COMMENT = "a[starts-with(@id, 'cmnt')][starts-with(@href, '#cmnt_ref')]"
_GOOGLE_COMMENTS = (
    f".//p[{_GOOGLE_COMMENT}] | .//div[*[1][self::p]/{_GOOGLE_COMMENT}]"
    " | .//a[starts-with(@id, 'cmnt_ref')]"
)


def frame_of(root: Element) -> list[Element]:
    """Returns the bylines, comments and lists of attachments. Raises `Unpublished` for a draft."""
    if titles := root.xpath(_CONFLUENCE):
        titles[0].text = (titles[0].text or "").split(" : ", 1)[-1]  # After the space's name.
        return list(root.xpath(_FRAME))
    rows = {_text(row, "th"): row for row in root.xpath(_NOTION_PROPERTIES)}
    if is_withheld(keyed({name: _text(row, "td") for name, row in rows.items()})):
        raise Unpublished("its properties mark it as a draft, or as internal")
    for_staff = [row for name, row in rows.items() if is_bookkeeping(name)]
    return [*for_staff, *root.xpath(_NOTION_COMMENTS), *root.xpath(_GOOGLE_COMMENTS)]


def _text(row: Element, cell: str) -> str:
    if row.xpath(f"{cell}//*[contains(@class, 'checkbox')]"):
        return "yes" if row.xpath(f"{cell}//*[contains(@class, 'checkbox-on')]") else "no"
    return str(row.xpath(f"normalize-space({cell})"))
