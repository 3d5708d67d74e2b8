"""Opens accordions and tabs, since what a click reveals is part of the page."""

import re
from collections import Counter
from functools import partial
from itertools import islice, takewhile

from knowledge.readers.appearance import hidden
from knowledge.readers.appearance.faq_data import fill_in_answers
from knowledge.readers.appearance.tabs import label_tabs
from knowledge.readers.tree import (
    BLOCK_TAGS,
    HEADINGS,
    Element,
    click_handler,
    first_class,
    has_text,
    looks,
    short_text,
    targets,
)

_IN_CONTENT = (
    "[not(ancestor::nav)][ancestor::main or ancestor::article"
    " or not(ancestor::header | ancestor::footer | ancestor::aside)]"
)
_CONTROLS = (
    "/descendant::*[@aria-expanded or @aria-controls or @onclick"
    f" or @*[contains(name(), 'toggle') or contains(name(), 'target')]]{_IN_CONTENT}"
)
_MAYBE_FOLDED = (
    "/descendant::*[@hidden or @aria-hidden or @style or @class[contains(., 'hidden')"
    f" or contains(., 'd-none')] or self::nav[contains(@class, 'dropdown')]]{_IN_CONTENT}"
)
_OPENS = re.compile(r"(?i)toggle|trigger|accordion|collaps|expand|disclos|spoiler|reveal|question")
_CLICKABLE = re.compile(r"cursor[-:] ?pointer|\bbutton\b|tabindex")
_SHOWS = re.compile(rf"{_OPENS.pattern}|show|open|display|hidden", re.IGNORECASE)
_ANSWER = re.compile(r"answer|body|content|panel", re.IGNORECASE)
_NO_ANSWER = re.compile(
    r"(?<![a-z])(?:modal|dialog|menu|alert|status|aria-live|tooltip|error|success|internal|draft"
    r"|private|staff|admin|thanks?|feedback)(?![a-z])",
    re.IGNORECASE,
)
# Tailwind says on the element itself which state of its control shows it.
_SHOWN_IN_STATE = re.compile(r"(?:checked|open|expanded|target)[^\s:]{0,30}:(?:block|flex|grid)\b")
_MORE = re.compile(r"(?i)\W*(?:read|show|see|view) (?:more|all)\b")
_LONGEST_TITLE = 250


def unfold(root: Element) -> None:
    """Shows what is one click away, and puts each tab's label above its own panel."""
    by_id = {element.get("id"): element for element in reversed(root.xpath("/descendant::*[@id]"))}
    scripts = [it.text or "" for it in root.iter("script") if "json" not in it.get("type", "")]
    is_scripted = bool(scripts or root.xpath("//@*[contains(name(), 'click')]"))
    for branch in root.xpath("//template[@x-if]"):  # Alpine's, which a click may bring in.
        branch.tag = "div"
        branch.set("hidden", "")
    hidden.hide_by_style_sheet(root, scripts)
    hidden.widen(root)  # A page may have one set of controls for phones and one for desktops.
    label_tabs(root, by_id, is_scripted=is_scripted)
    for control in root.xpath(_CONTROLS):
        for panel in _panels_named_by(control, by_id):
            _open(control, panel)
    handled = " ".join(script for script in scripts if "click" in script.lower())
    _open_under_titles(root, set(re.findall(r"\.[\w-]+", handled)), is_scripted)
    fill_in_answers(root)


def _panels_named_by(control: Element, by_id: dict[str, Element]) -> list[Element]:
    hints = f"{looks(control)} {click_handler(control)}"
    is_toggle = control.xpath("@aria-expanded | @aria-controls") or _SHOWS.search(hints)
    if not is_toggle or re.search("modal|dismiss|haspopup", looks(control)):
        return []
    named = [by_id[name] for name in sorted(targets(control)) if name in by_id]
    panels = [it for it in named if it is not control and it.xpath(f"self::*{_IN_CONTENT}")]
    return panels if panels and hidden.is_in_sight(control) else []


def _open_under_titles(root: Element, clicked: set[str], is_scripted: bool) -> None:
    """Most accordions name no panel: a script opens whatever follows the title."""
    pairs = []
    for panel in root.xpath(_MAYBE_FOLDED):
        is_closed = hidden.is_folded(panel) or panel.tag == "nav"
        if is_closed and has_text(panel) and not _NO_ANSWER.search(looks(panel)):
            if _SHOWN_IN_STATE.search(panel.get("class", "")) or (is_scripted and _is_rest(panel)):
                hidden.show(panel)
            elif (title := _title_of(panel)) is not None:
                pairs.append((title, panel))
    kinds = Counter((_kind(title), _kind(panel)) for title, panel in pairs)
    opened: set[Element] = set()
    for title, panel in pairs:
        if title in opened or not hidden.is_in_sight(title):
            continue
        has_classes = bool(first_class(title) and first_class(panel))
        is_repeated = has_classes and kinds[_kind(title), _kind(panel)] > 1
        is_handled = any(f".{name}" in clicked for name in title.get("class", "").split())
        if _is_declared(title, panel) or (
            is_scripted and _is_opened_by(title, panel, is_hinted=is_repeated or is_handled)
        ):
            _open(title, panel)
            panel.tag = "div" if panel.tag == "span" else panel.tag
            opened.add(panel)
            # An answer may be several paragraphs of one class.
            for more in takewhile(partial(_is_twin, panel), panel.itersiblings()):
                hidden.show(more)


def _is_declared(title: Element, panel: Element) -> bool:
    names = set(title.xpath("descendant-or-self::*/@id"))
    is_labelled = not names.isdisjoint(panel.get("aria-labelledby", "").split())
    toggles = "(descendant-or-self::* | parent::*[not(*[3])])[@aria-expanded][not(@aria-controls)]"
    return is_labelled or _is_written_menu(panel) or bool(title.xpath(toggles))


def _is_written_menu(panel: Element) -> bool:
    """Webflow's accordions are drop-down menus that hold paragraphs."""
    return panel.tag == "nav" and bool(panel.xpath("p | div//p"))


def _is_opened_by(title: Element, panel: Element, *, is_hinted: bool) -> bool:
    """Whether the title takes a click, or looks as if it did and has nothing else under it."""
    text = short_text(title, _LONGEST_TITLE)
    controls = [part for part in title.iter() if _is_control(part, text)]
    if any(map(click_handler, controls)) or (controls and title.xpath("parent::*[not(*[3])]")):
        return True
    is_named = any(_OPENS.search(looks(part)) for part in title.iter())
    is_sentence = text.endswith((".", "。", "!")) and not is_named
    if is_sentence or _ANSWER.search(title.get("class", "")):
        return False
    is_question = re.search(r"[?？؟]\W*$", text)
    is_likely = is_hinted or is_named or is_question or any(map(click_handler, title.xpath("..")))
    # One that opens with a question of its own was taken off the page.
    first = panel.xpath("normalize-space(descendant::text()[normalize-space()][1][not(parent::p)])")
    return bool(is_likely) and not first.endswith(("?", "？")) and _is_all(title, panel)


def _title_of(panel: Element) -> Element | None:
    """The one line of text just before it, unless it is the next of the same kind."""
    is_block = panel.tag in BLOCK_TAGS or _ANSWER.search(panel.get("class", ""))
    if not is_block or panel.xpath("ancestor::pre or starts-with(normalize-space(), 'Thank')"):
        return None
    for holder in (panel, *islice(panel.iterancestors(), 2)):
        for before in islice(holder.itersiblings(preceding=True), 4):
            if (before.tail or "").strip():
                return None
            if has_text(before):
                is_line = short_text(before, _LONGEST_TITLE) and _count_blocks(before) < 2
                is_title = is_line and before.tag != "h1" and not _is_twin(holder, before)
                return before if is_title else None
        if holder.getnext() is not None or holder.xpath("../text()[normalize-space()][1]"):
            return None
    return None


def _count_blocks(element: Element) -> int:
    """A "+" or a number beside a title is none."""
    blocks = (it for it in element.iter(*BLOCK_TAGS) if len(list(it.iter(*BLOCK_TAGS))) == 1)
    return sum(len(short_text(block, _LONGEST_TITLE)) > 3 for block in blocks)


def _is_twin(one: Element, other: Element) -> bool:
    return bool(one.get("class")) and _kind(one) == _kind(other)


def _kind(element: Element) -> tuple[object, str]:
    return element.tag, first_class(element)


def _is_control(part: Element, title: str) -> bool:
    """Whether it takes a click and holds the whole title. "Copy" and "Send" open nothing."""
    is_link = part.get("href", "").partition(":")[0] in ("#", "javascript")
    is_button = part.tag == "button" or _CLICKABLE.search(looks(part))
    takes_click = is_link or is_button or click_handler(part)
    is_action = part.xpath("ancestor::form or @type='submit' or @disabled or @aria-controls")
    is_whole = len(short_text(part, _LONGEST_TITLE)) > len(title) - 3
    return bool(takes_click and is_whole and not is_action) and "copy" not in title.lower()


def _is_all(title: Element, panel: Element) -> bool:
    """Whether the title would have nothing under it but for this panel."""
    after = next(filter(has_text, islice(panel.itersiblings(), 4)), None)
    return not (panel.tail or "").strip() and (
        after is None
        or after.tag in (*HEADINGS, "script", "dt")
        or hidden.is_folded(after)
        or _is_twin(title, after)
    )


def _is_rest(panel: Element) -> bool:
    """Whether a "Read more" stands beside it, or ends its paragraph."""
    beside = (
        "(preceding-sibling::*[1] | following-sibling::*[1] | parent::p/following-sibling::*[1])"
        "[self::button or @onclick or @href='#']"
    )
    return any(_MORE.match(short_text(control, 40)) for control in panel.xpath(beside))


def _open(title: Element, panel: Element) -> None:
    """Also keeps the title, which as a button would be taken for part of the page's frame."""
    hidden.show(panel)
    if _is_written_menu(panel):
        panel.tag = "div"
    if len(panel) == 1 and panel[0].get("role") == "region":
        hidden.show(panel[0])
    for button in title.xpath("descendant-or-self::button[not(@aria-expanded)]"):
        button.set("aria-expanded", "true")
