"""Finds what lies over a page and asks for a click, such as a cookie banner."""

import re
from collections.abc import Iterator

from knowledge.readers.article.layout import Layout, holders, names, words_in
from knowledge.readers.tree import HEADINGS, Element, outwards

_CONTROLS = (
    "//button | //input[@type='button' or @type='submit'] | //*[@role='button' or @onclick]"
    " | //span[contains(@class, 'btn') or contains(@class, 'button')]"
    " | //a[not(@href or @name or @id) or @href='#' or starts-with(@href, 'javascript:')]"
)
_IN_ARTICLE = "ancestor::*[self::main or self::article or @role='main']"
_LONGEST_NOTICE = 1500
_LONGEST_ANSWER = 40
_PINNED = re.compile(r"position\s*:\s*fixed", re.IGNORECASE)
_PINNING_CLASSES = frozenset(("fixed", "fixed-bottom", "fixed-top", "position-fixed"))
_NAME = re.compile(r"cookie|consent|\b(?:gdpr|ccpa|rgpd|dsgvo)\b")
_BANNER = re.compile(r"(?:cookies?|consent|gdpr) ?(?:\w+ )?(?:banner|consent|notice|bar|popup)\b")
_TOPIC = re.compile(
    r"cookie|consent|privacy|track(?:ing|ers)|similar technolog|personal data|datenschutz"
    r"|einwillig|traceurs|privacidad|ciasteczk|çerez|eväste|kakor|куки|クッキー|쿠키|隐私|隱私"
)
_NOTICE = re.compile(
    r"(?:\b(?:uses?|using|verwende[nt]|nutz\w+|utili[sz]\w+|usa\w*|gebruik\w+)\b|使用).{0,40}cookie",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"\b(?:accept|agree|allow|reject|decline|deny|refuse|dismiss|got it|ok(?:ay)?\b|understand"
    r"|understood|necessary|essential|akzept|zustimm|ablehn|einverstanden|verstanden|acept|rechaz"
    r"|entendido|aceit|accett|rifiut|akkoord|weiger|akcept|godkänn|kabul|принять|согла)"
    r"|同意|接受|拒绝|拒否|承諾|知道了|동의",
    re.IGNORECASE,
)


def overlays(page: Layout) -> Iterator[Element]:
    """Yields banners and dialogs. Words alone never make one, as a cookie policy has them too."""
    about = [block for block, line in page.lines.items() if _TOPIC.search(line.lower())]
    controls = page.root.xpath(_CONTROLS)
    links = page.root.iter("a") if about else ()
    answers = [part for part in (*controls, *links) if _is_answer(part)]
    asking = {part for answer in answers for part in _asking(page, answer)}
    topical, answered, clickable = holders(about), holders(answers), holders(controls)
    # On a page about something else, it is enough that a box beside the article speaks like one.
    is_policy = page.title in topical or (page.lead in topical and page.lead not in answered)
    notices = holders(block for block in about if _NOTICE.search(page.lines[block]))
    for part in page.place:
        if not page.size.get(part) or part in page.around_title:
            continue
        if page.prose[part] == page.prose[page.root] > 0:
            continue
        name = f"{part.tag!s} {names(part, ('class', 'id', 'aria-label'))}"
        is_named, is_lead = bool(_NAME.search(name)), part in page.around_lead
        is_asked = part in answered and (part in topical or is_named)
        if _is_pinned(part):
            is_over = is_asked or is_named or (page.prose[part] > 0 and not is_lead)
        elif not (is_asked or is_named or part in notices):
            continue
        elif _BANNER.search(names(part, ("class",))):
            is_over = True
        elif is_asked and part in asking and page.size[part] < _LONGEST_NOTICE:
            is_over = not (is_lead and part.xpath(_IN_ARTICLE))
        elif is_lead or _is_named_after_heading(part) or part.tag in ("p", "ul", "ol", "table"):
            continue
        elif _is_beside_article(page, part):
            is_short = page.size[part] < _LONGEST_NOTICE
            is_over = (is_named and part in clickable) or (is_short and not is_policy)
        else:
            is_top = part.xpath("parent::body | parent::main") and not is_policy
            is_banner = is_asked or _BANNER.search(name) or (is_top and part in clickable)
            is_over = is_named and bool(is_banner)
        if is_over:
            yield part


def _is_beside_article(page: Layout, part: Element) -> bool:
    """Whether the title and its text lie together in another box."""
    parent = part.getparent()
    if parent is None or parent not in page.around_title or part.xpath(_IN_ARTICLE):
        return False
    return any(box in page.around_title for box in page.around_lead if box.getparent() is parent)


def _is_answer(control: Element) -> bool:
    """Whether it says yes or no. One within a sentence is only being named."""
    if len(control) > 3 or control.get("aria-expanded"):
        return False
    label, address = control.get("value") or words_in(control), control.get("href", "#")
    leads_away = not re.search(r"^#|^javascript:|\?", address)
    says = _ANSWER.fullmatch if leads_away else _ANSWER.search
    if len(label) > _LONGEST_ANSWER or label.endswith("?") or not says(label):
        return False
    before = control.xpath("string(preceding-sibling::node()[1][self::text()])").strip()
    return not before[-1:].isalpha() and not re.search(r"[\w.]", control.tail or "")


def _asking(page: Layout, answer: Element) -> list[Element]:
    """The parts that hold a button and no running text but the nearest."""
    around = [part for part in outwards(answer) if page.prose[part]]
    return [part for part in around if page.prose[part] == page.prose[around[0]]]


def _is_named_after_heading(part: Element) -> bool:
    heading = words_in(part[0]).lower() if len(part) and part[0].tag in HEADINGS else ""
    return bool(heading) and heading == names(part, ("id",))


def _is_pinned(part: Element) -> bool:
    return (
        part.get("role") in ("dialog", "alertdialog")
        or part.get("aria-modal") == "true"
        or bool(_PINNED.search(part.get("style", "")))
        or not _PINNING_CLASSES.isdisjoint(part.get("class", "").split())
    )
