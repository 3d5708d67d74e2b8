"""Finds the lines that say who wrote something or when, rate it, or offer to reply to it."""

import re
from collections import defaultdict

from knowledge.readers.article.layout import Layout, is_sentence, names
from knowledge.readers.tree import Element

_LONGEST_BYLINE = 100
# The company's own text is dated in these ways.
_OWN_DATE = re.compile(
    r"(?i)updated|modified|last review|effective|example|default|aktualisiert|mis à jour|更新"
)
_LINE_SIGNS = {
    "date": re.compile(
        r"\b\d{4}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b"
        r"|\b\d\d?(?:\w\w|\.)? (?:de )?[^\W\d]{3,}\.?,? (?:de )?20\d\d\b"
        r"|\b[^\W\d]{3,}\.? \d\d?(?:\w\w)?, 20\d\d\b"
        r"|\w (?:ago|geleden|назад)\b|\b(?:vor|il y a|hace|há) \d+ \w|\d\s?\w{1,3}前"
    ),
    "rating": re.compile(r"[★☆⭐]{3}|\b[0-5](?:\.\d)? ?(?:out of 5|/ ?5(?![\d/])|stars?\b)"),
    "person": re.compile(
        r"^(?:(?:Posted|Answered|Asked|Submitted) by |By [A-Z])|^@\w+$"
        r"|^[—–] ?[A-Z]\w+(?: [A-Z][\w.]*)?(?:,|$)|^[A-Z]\w+ [A-Z]\.(?:$|,| [^\w\s])"
    ),
    "said": re.compile(
        r"\w (?:says|said|wrote|writes|replied|commented|asked|answered|sagt|schrieb|a écrit|dit"
        r"|dice|escribió|disse|ha detto|schreef)\b[^.:]*:?$|说道?\s?[:：]$|(?i:^verified \w+$)"
    ),
}
_REPLY = re.compile(
    r"reply|antworten|répondre|responder|rispondi|beantwoorden|odpowiedz|svara|ответить|回复|回覆|返信"
    r"|답글",
    re.IGNORECASE,
)
_PERSON = re.compile(
    r"\b(?:author|g?avatar|user ?name|nick ?name|reviewer|commenter|auteur|autor)\b"
)
_PROFILE = re.compile(r"/(?:u|users?|members?|profiles?|people)/(?:\d+/)?[^/]+/?$|memberlist\.php")
_RATING = re.compile(r"\b(?:stars|rating)\b")
# Code, a table with a header, and the answers of the company's FAQ, which staff may sign.
_IN_OWN_TEXT = (
    "ancestor-or-self::*[self::pre or self::table[thead or tr[1]/th or tbody/tr[1]/th]"
    " or (@itemprop='acceptedAnswer' and ancestor::*[contains(@itemtype, 'FAQPage')])]"
)


def bylines(page: Layout) -> dict[Element, set[str]]:
    """Returns the signs in each block that has any: date, person, rating, reply, said or ugc."""
    labels = {block: _label(line) for block, line in page.lines.items()}
    found: dict[Element, set[str]] = defaultdict(set)
    for block, label in labels.items():
        for sign, pattern in _LINE_SIGNS.items() if label else ():
            if pattern.search(label):
                found[block].add(sign)
    for part, block in page.block.items():
        if labels.get(block) != "" and (sign := _sign(part)):
            found[block].add(sign)
    return {block: signs for block, signs in found.items() if not block.xpath(_IN_OWN_TEXT)}


def _label(line: str) -> str:
    """As much of a line as may be a byline: all of a short one, or what is before its colon."""
    if is_sentence(line):
        opening = re.match(rf".{{1,{_LONGEST_BYLINE}}}?(?::(?= )|：)", line)
        line = opening[0] if opening else ""
    return "" if _OWN_DATE.search(line) else line


def _sign(part: Element) -> str:
    if part.tag in ("time", "relative-time"):
        return "date"
    if part.tag == "cite":
        return "person"
    if part.tag in ("a", "button") and _REPLY.fullmatch((part.text or "").strip()):
        return "" if re.search(r"\w", part.xpath("string(../text())")) else "reply"
    if "ugc" in part.get("rel", "").split():
        return "ugc"
    if not part.attrib or len(part) > 5:
        return ""
    name = names(part, ("class", "itemprop", "rel"))
    label = part.get("aria-label") or part.get("alt")
    if _RATING.search(name) or (label and _LINE_SIGNS["rating"].search(label)):
        return "rating"
    is_profile = part.tag == "a" and (name == "user" or _PROFILE.search(part.get("href", "")))
    return "person" if is_profile or _PERSON.search(name) else ""
