"""Questions and articles kept as fields: in JSON, YAML, a table's rows or a page's front matter."""

import re
from collections.abc import Iterator, Mapping

from knowledge.errors import Unpublished
from knowledge.readers import prose, tables
from knowledge.readers.document import NO_TITLE, Block, Document, FrontMatter, Heading, outline
from knowledge.readers.exports.access import Gate, is_called_published, is_gate, reason, statuses
from knowledge.readers.exports.notion import is_bookkeeping
from knowledge.readers.markup import field_blocks, field_line, holds_html
from knowledge.readers.publication import Fields, is_for_staff, is_unreleased, key, keyed

_QUESTIONS = ("question", "questions", "q", "faq", "questiontext", "faqquestion")
_HEADLINES = ("title", "articletitle", "articlename", "posttitle", "pagetitle")
_TITLES = (*_QUESTIONS, *_HEADLINES, "heading", "subject", "name", "shortdescription")
_ANSWERS = ("answer", "answers", "a", "acceptedanswer", "answertext", "answerhtml", "faqanswer")
_BODIES = (
    *_ANSWERS,
    *"body articlebody htmlbody bodyhtml content articlecontent contenthtml postcontent".split(),
    *("html", "markdown", "text", "htmlcontent", "articletext", "bodytext", "pagecontent"),
    "postbody",
)
# Settings have these too, so they count only in front matter and in a help desk's articles.
_DESCRIPTIONS = (
    *("resolution", "solution", "description", "descriptiontext", "details", "desc"),
    *("tagline", "subtitle"),
)
_OPENINGS = ("description", "subtitle", "intro", "lead", "summary", "question", "answer")
_FACTS = ("price", "cost", "period", "features", "link")
_ADDRESSES = ("htmlurl", "publicurl", "articleurl", "url", "permalink")
_WRAPPED = ("rendered", "storage", "view", "value", "html", "text")
_NOT_SHOWN = frozenset(
    "comments comment notes todo author authors head meta seo og opengraph twitter menu menus nav "
    "sidebar cascade resources revisions draft drafts tickets conversations".split()
)
_ONLY_IN_EXPORTS = frozenset(
    "id sysid articleid articlenumber createdat updatedat authorid htmlurl folderid categoryid "
    "workflowstate publishstatus".split()
)
_ABOUT_ARTICLES = re.compile("(?:kb|knowledge)(?:base|article|knowledge)|article(?:title|body)")
# In Zendesk, `url` is the address of the article in the API.
_PAGE_ADDRESS = re.compile(r"https?://(?!.*\.json$)", re.IGNORECASE)
_QUESTION_MARKS = ("?", "？")
_STAGES = frozenset(
    "alpha beta preview planned proposed indevelopment comingsoon shipped released ga".split()
)
_DEEPEST = 12
_SAMPLE = 20


def export_document(blocks: list[Block], gate: Gate) -> Document:
    """Makes a document of an export's blocks. Raises `Unpublished` if the gate left nothing."""
    if gate.left_out and not blocks:
        raise Unpublished(f"all of it is left out as {gate.summary}")
    omitted = gate.summary and f"read in part. Left out as {gate.summary}"
    return outline([NO_TITLE, *blocks], FrontMatter(due=gate.due), omitted=omitted)


def article_blocks(tree: object, gate: Gate) -> list[Block]:
    finder = _Finder(gate, in_front_matter=False)
    return finder.blocks(finder.within([tree]))


def front_matter_blocks(given: Mapping[str, object], body: str) -> tuple[list[Block], list[Block]]:
    """Returns what a layout shows above the page's own text, and what it shows below."""
    fields = keyed(given)
    texts = dict.fromkeys(_text(fields, name) for name in _OPENINGS)
    known = prose.one_line(f"{body[:5000]} {_text(fields, 'title')}") if any(texts) else ""
    opening = [text for text in texts if prose.one_line(text).rstrip(".") not in known]
    finder = _Finder(Gate(), in_front_matter=True)
    nested = finder.blocks(finder.below(fields, 0, ""))
    return [block for text in opening for block in field_blocks(text, 1)], nested


def table_blocks(gate: Gate, names: tables.Row, rows: list[tables.Row]) -> list[Block]:
    """Renders a spreadsheet's table, without the rows and columns that are for staff."""
    keys = [key(name) for name in names]
    padded = [row + [""] * (len(names) - len(row)) for row in rows]
    records: list[Fields] = [dict(zip(keys, row, strict=False)) for row in padded]
    shown = [at for at, name in enumerate(names) if not is_for_staff(name)]
    holds_articles = 2 * len(_articles(records, in_front_matter=False)) > len(records)
    is_export = _is_export(records)
    if holds_articles or _is_from_help_desk(keys, records):
        reasons = gate.reasons(
            [dict(zip(names, row, strict=False)) for row in padded],
            is_export=is_export and holds_articles,
            is_titled=holds_articles and _is_titled(records),
        )
    else:
        stage = _stage_column(keys, records)
        reasons = [_why_unreleased(names, keys, row, stage) for row in rows]
    gate.left_out.update(filter(None, reasons))
    kept = [at for at, why in enumerate(reasons) if not why]
    if not holds_articles:
        cells = [
            [_cell(cell) for at, cell in enumerate(rows[row]) if at in shown or at >= len(names)]
            for row in kept
        ]
        return [*tables.named_rows([names[at] for at in shown], cells)] if kept or not rows else []
    bodies = (*_BODIES, *_DESCRIPTIONS)
    used = [next((name for name in known if name in keys), "") for known in (_TITLES, bodies)]
    others = [
        at
        for at in ([] if is_export else shown)
        if keys[at] not in (*used, *_FACTS, *_ADDRESSES, *_NOT_SHOWN - {"notes"})
        and not (is_gate(names[at]) or is_bookkeeping(names[at]))
    ]
    blocks: list[Block] = []
    for row in kept:
        if _body(records[row], described=True):
            blocks += _rendered(records[row])
            if any(facts := [_cell(padded[row][at]) for at in others]):
                blocks += tables.named_rows([names[at] for at in others], [facts])
    return blocks


def _is_from_help_desk(keys: list[str], records: list[Fields]) -> bool:
    """Whether a table whose text has no known name holds articles all the same."""
    if not keys or _explains_statuses(keys):
        return False
    texts = [str(cell) for record in records[:_SAMPLE] for cell in record.values()]
    is_prose = any(text.endswith((".", "。", ">")) and len(text) > 20 for text in texts)
    return (
        any(map(_ABOUT_ARTICLES.match, keys))
        or not (set(keys).isdisjoint(_TITLES) or set(keys).isdisjoint(_BODIES))
        or (is_prose and any(map(is_called_published, records)))
        or (any("</p>" in text for text in texts) and not _ONLY_IN_EXPORTS.isdisjoint(keys))
    )


def _explains_statuses(keys: list[str]) -> bool:
    return (keys[0] in ("status", "state") and len(keys) < 3) or "meaning" in "".join(keys)


def _stage_column(keys: list[str], records: list[Fields]) -> str:
    """The column of a roadmap in which "Draft" tells how far a feature is, as "Beta" does."""
    is_roadmap = any(name.startswith("feature") for name in keys) and "price" not in keys
    said = ((name, key(it[name])) for it in records for name in ("status", "state") if name in it)
    return next((name for name, word in said if word in _STAGES), "") if is_roadmap else ""


def _why_unreleased(names: tables.Row, keys: list[str], row: tables.Row, stage: str) -> str:
    # The first column is what a row is about: a table may explain the status "Draft".
    for name, field, cell in list(zip(names, keys, row, strict=False))[1:]:
        if is_unreleased(field, cell) and (field, key(cell)) != (stage, "draft"):
            return "" if _explains_statuses(keys) else reason(name, cell)
    return ""


def _cell(text: str) -> str:
    return field_line(text) if holds_html(text) else prose.one_line(text)


class _Finder:
    """Finds the articles in a tree, each with the reason for which it is withheld, if any."""

    def __init__(self, gate: Gate, *, in_front_matter: bool) -> None:
        self._gate = gate
        self._in_front_matter = in_front_matter
        self._seen: set[int] = set()  # YAML's aliases can repeat a part without end.
        self._closed: dict[str, dict[str, str]] = {}
        """For a field such as `folderid`, the reason for each id that is withheld."""

    def blocks(self, articles: Iterator[tuple[Fields, str]]) -> list[Block]:
        blocks: list[Block] = []
        for article, own in list(articles):  # A closed folder may be listed after its articles.
            above = (self._closed.get(name, {}).get(_text(article, name)) for name in article)
            if why := own or next(filter(None, above), ""):
                self._gate.left_out[why] += 1
            else:
                blocks += _rendered(article)
        return blocks

    def within(
        self, items: list[object], depth: int = 0, kind: str = "", above: str = ""
    ) -> Iterator[tuple[Fields, str]]:
        mappings = [item for item in items if isinstance(item, dict) and self._is_new(item)]
        records: list[Fields] = [keyed(mapping) for mapping in mappings]
        articles = _articles(records, in_front_matter=self._in_front_matter)
        if not articles and not any(map(_may_hold_articles, mappings)):
            mappings, records = [], []  # Most of a large file, and not worth judging.
        # A reply's wrapper has a status too, but only a folder or an article has an id.
        reasons = self._gate.reasons(
            mappings,
            is_export=not self._in_front_matter and bool(articles or depth) and _is_export(records),
            is_titled=not self._in_front_matter and bool(articles) and _is_titled(records),
        )
        for at, (mapping, record) in enumerate(zip(mappings, records, strict=True)):
            why = above or reasons[at]
            if why and kind and (name := _text(record, "id")):
                field = kind.replace("ies", "y").removesuffix("s") + "id"
                self._closed.setdefault(field, {})[name] = why
            if at in articles:
                yield record, why
            for question, answer in mapping.items():
                if question.endswith(_QUESTION_MARKS) and isinstance(answer, str):
                    yield {"question": question, "answer": answer}, why
            yield from self.below(record, depth, why)
        for item in items:
            if isinstance(item, list) and depth < _DEEPEST and self._is_new(item):
                yield from self.within(item, depth + 1, kind, above)

    def below(self, record: Fields, depth: int, above: str) -> Iterator[tuple[Fields, str]]:
        for name, value in record.items():
            is_shown = name not in _NOT_SHOWN and not is_for_staff(name)
            if is_shown and depth < _DEEPEST and isinstance(value, dict | list):
                yield from self.within([value], depth + 1, name, above)

    def _is_new(self, part: object) -> bool:
        is_new = id(part) not in self._seen
        self._seen.add(id(part))
        return is_new


def _may_hold_articles(mapping: dict[str, object]) -> bool:
    return any(
        isinstance(value, dict | list) or key(name) == "id" or name.endswith(_QUESTION_MARKS)
        for name, value in mapping.items()
    )


def _articles(records: list[Fields], *, in_front_matter: bool) -> set[int]:
    """The places of those that are articles."""
    described = in_front_matter or any(map(_has_described_body, records))
    found = {
        at
        for at, it in enumerate(records)
        if _is_article(it, described=described)
        or (in_front_matter and _text(it, *_TITLES) and _text(it, *_FACTS[:-1]))
    }
    if found and not in_front_matter:  # One among them may lack its title.
        untitled = (at for at, it in enumerate(records) if not _text(it, *_TITLES))
        found |= {at for at in untitled if _body(records[at], described=False)}
    return found


def _is_article(fields: Fields, *, described: bool) -> bool:
    if "name" in fields and "body" in fields and "title" not in fields:
        # Else a request, or a form.
        return holds_html(_text(fields, "body")) or is_called_published(fields)
    return bool(_text(fields, *_TITLES) and _body(fields, described=described))


def _has_described_body(fields: Fields) -> bool:
    if fields.keys().isdisjoint(_HEADLINES):
        return False
    if "folderid" in fields or "descriptiontext" in fields:  # Freshdesk's.
        return True
    text = _text(fields, *_DESCRIPTIONS)
    is_managed = is_called_published(fields) and not _ONLY_IN_EXPORTS.isdisjoint(fields)
    return bool(text and statuses(fields)) and (holds_html(text) or is_managed)


def _is_export(records: list[Fields]) -> bool:
    return any(
        not _ONLY_IN_EXPORTS.isdisjoint(it) or holds_html(_body(it, described=True))
        for it in records[:_SAMPLE]
    )


def _is_titled(records: list[Fields]) -> bool:
    """A list of things has names instead."""
    titles = (*_QUESTIONS, *_HEADLINES, "shortdescription")
    return any(_text(it, *titles) for it in records[:_SAMPLE])


def _rendered(article: Fields) -> list[Block]:
    url = _text(article, *_ADDRESSES)
    heading = Heading(2, field_line(_text(article, *_TITLES)).replace("**", ""))
    blocks = [heading, *field_blocks(_body(article, described=True), 2)]
    for name in _FACTS:
        if (fact := _text(article, name)) and (name != "link" or prose.is_address(fact)):
            blocks += field_blocks(f"{name.capitalize()}: {fact}", 2)
    anchor = url if _PAGE_ADDRESS.match(url) else ""
    return [Heading(it.level, it.text, anchor) if isinstance(it, Heading) else it for it in blocks]


def _body(fields: Fields, *, described: bool) -> str:
    return _text(fields, *_BODIES, *(_DESCRIPTIONS if described else ()))


def _text(fields: Fields, *names: str) -> str:
    """Of the first of these fields that has any."""
    for name in names:
        value = fields.get(name)
        for _ in range(2):
            if isinstance(value, dict):
                value = next((value[inner] for inner in _WRAPPED if inner in value), None)
        if isinstance(value, list):
            value = "\n\n".join(item for item in value[:200] if isinstance(item, str))
        if isinstance(value, bool):
            value = "Yes" if value else "No"
        if isinstance(value, str | int | float) and str(value).strip() not in ("", "null", "~"):
            return str(value).strip()
    return ""
