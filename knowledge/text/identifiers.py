"""Finds a customer's numbers, hosts and logins, and tells them from codes, versions and dates."""

import re
from collections.abc import Collection, Iterator
from ipaddress import ip_address

import regex

from knowledge.text.details import EMAIL, MENTION, Span, code_in

_ALWAYS = re.compile(
    r"(?a)\b(?=[A-Za-z_-]{0,24}[\d:])(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2}){5}"  # Network cards.
    r"|[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?"  # IBANs.
    r"|(?:cus|acct|sub|in|ch|pi|org|usr)_[A-Za-z\d]{10,})\b"
    r"|\+(?<![\w.+]\+)\(?\d(?!\.\d+\b(?![.-]\d))(?:[ ()./-]{0,3}\d){6,16}(?: ?x\d+)?"
)
_LICENCE_KEY = re.compile(r"(?a)\b[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){2,7}\b")
_SPELLED_EMAIL = re.compile(
    r"(?i)(?<![\w.])[\w.]{1,64} ?[\[(]at[\])] ?[\w-]+(?:(?: ?[\[(]dot[\])] ?| dot |\.)\w+)+"
)
_LABELLED = regex.compile(
    r"(?i)\b(?:order|invoice|account|acct|customer|client|member(?:ship)?|contract|subscription"
    r"|ticket|case|booking|tracking|transaction|receipt|policy|ref|reference|vat|tax|tin|ein|ssn"
    r"|iban|bic|sort code|licen[sc]e|serial|s/n|passport|patient|tenant|(?:user|org|workspace) ?id"
    r"|(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call(?: me| us)?|reach (?:me|us)|ending"
    r"|rechnung\w{0,12}|bestell\w{1,12}|kunden\w{1,12}|commande|facture|pedido|factura)"
    r"(?:[ _-]?(?:number|no|nr|num|id|code|key|is|was|at|on|in)\b\.?){0,3}[ :#=*`\"']{1,5}"
    r"\K(?!\d{4}-\d\d-\d\d\b|\d\d?[./]\d\d?[./]\d{1,4}\b(?![.-]\d)"
    r"|(?:19|20)\d\d\b(?![ ./-]?\w*\d))"
    r"(?-i:[A-Z]{2,3} )?(?=(?:[a-z()./ -]{0,2}[a-z-]{0,12}\d){3})"
    r"(?=[a-z(-]{0,14}\d)[\w(]++(?:(?:[./-]|\)? (?=\(?[A-Z]{0,2}\d)|\)-?)[\w(]++){0,8}"
)
_FIGURE = regex.compile(
    r"(?a)(?<![\w.,$€£₹¥/\\-])(?:\(\d{2,5}\)[ -]?|\d{1,5}[ .-](?:\(\d{1,4}\) ?)?)"
    r"\d{2,8}(?:[ .-]\d{2,6}){0,4}(?: ?x\d+)?(?![\w/]|[.,:]\d)"
)
_TELEPHONE = regex.compile(
    r"(?:.*\(.*|0(?!\.).*|(?:1\.)?\d{3}\.\d{3}\.\d{4}|[\d -]+(?<! 000))(?: ?x\d+)?"
)
_DATE = regex.compile(r"(?:(?:19|20)\d\d[.-]\d\d?[.-]\d\d?|\d\d?[.-]\d\d?[.-](?:19|20)\d\d)\b")
_RANGE = regex.compile(r"[1-9]\d*0-\d+0|(?:19|20)\d\d-(?:19|20)\d\d")
_FEWEST_DIGITS = 7
_REFERENCE = regex.compile(
    r"(?a)(?<![\w$€£₹¥./\\-])(?<!\d,)(?:#\d{4,}|(?=[A-Z\d/-]{0,30}\d{5}|[A-Z]{2,6}[-/]\d{4}"
    r"|(?=[A-Z\d]{10})(?:[A-Z]*+\d){4})"
    r"[A-Z\d]++(?:[-/][A-Z\d]++){0,6})(?![\w\\]|[.,/]\w)"
)
_PUBLIC_BEFORE = regex.compile(
    r"(?ir)(?:\b(?:error|err|errno|code|status|exception|warning|fail\w*|version|build|revision"
    r"|rev|release|commit|port|line|size|issue|bug|pr|v|iso|rfc|ieee|usd|eur|gbp"
    r"|get(?:ting)?|got|throw|return|give|raise)s?"
    r"(?: (?:code|number|message|is|was|with))*|[$€£₹¥])[ :=#(\[\"'`*]{0,4}"
)
_PUBLIC_AFTER = regex.compile(
    r"(?i): | ?(?:[kmgt]i?b|bytes?|ms|px|mm|hz|usd|eur|gbp|[€$£%x×*]|error)(?!\p{L})"
    r"| (?!(?:is|was|has|as|does|this|thanks)\b)[a-z]{3,}s\b"
)
_PUBLIC = regex.compile(
    r"(?:CVE|KB|RFC|ISO|ERR|E|HTTP)-?[\d-]+|\d+000|(?:19|20)\d\d[01]\d[0-3]\d|\d{5}|000[\dA-F]{13}|[A-Z]{3,5}\d{4,5}[A-Z]"
)
_IP = regex.compile(
    r"(?a)(?<![\w.-])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<![\w:])[23][0-9a-fA-F]{3}:[0-9a-fA-F:]{4,36}"
)
_HOST = regex.compile(
    r"(?a)(?<![\w.-])(?:[A-Za-z\d][A-Za-z\d-]{0,62}\.){1,6}"
    r"(?:com|org|net|io|edu|gov|biz|info|xyz|shop|online|tech"
    r"|co|ai|dev|cloud|local|lan|corp|internal|eu|us|uk|de|fr|es|it"
    r"|nl|be|ch|at|se|no|dk|fi|cz|hu|ro|pt|gr|ie|ru|ua|tr|cn|jp|kr|tw|in|sg|au|nz|ca|br|mx|ar|za)"
    r"(?![\w(-]|\.\w)(?:/[^\s<>)`]*[^\s<>.,;:!?)`])?"
)
_NO_ONES_HOST = regex.compile(r"(?:.*\.)?(?:example|self|this)\.\w+(?:/.*)?|.{1,2}\.\w\w")
_LOGIN = regex.compile(
    r"(?i)(?:\b[a-z]:[\\/]{1,2}(?:users|documents and settings)[\\/]{1,2}"
    r"\K(?:[\w.~'-]++(?: [\w.'-]++){1,2}(?=[\\/])|[\w.~-]++)"
    r"|(?<!\w)(?:/mnt/c|/var|/export)?/(?:home|(?-i:Users))/\K[\w.-]++"
    r"|\bOneDrive - \K[^\\/\n]{1,60}(?=[\\/])|(?<![\w.-])[\w.-]++@[\w-]++(?=:[~/]| ~)"
    r"|\b(?:user ?name|login)(?: is|:) [`\"']?\K"
    r"(?=[a-z]*+[\d._]\w|[a-z]++[`\"']?(?:[,\n]|$))[\w.-]++)"
)
_UNLOCKS = (
    r"(?:pass(?:word|phrase|code)|pin|coupon|voucher|combination|(?:gate|door|entry|access|alarm"
    r"|recovery|backup|security|verification|activation|invite|discount|promo|one-time) ?code)s?"
)
_NEAR_WHAT_UNLOCKS = regex.compile(
    rf"(?i)\b{_UNLOCKS}\b(?:[ :=]{{1,3}}(?P<near>[^\s:=]{{1,200}}+)(?<![.!?;])){{0,6}}"
    rf"(?:[ :=]{{1,3}}(?P<near>[^\s:=]{{1,200}}+))?"
    rf"|(?<!\S)(?P<near>\S{{1,200}}+)(?= (?:as|is) (?:\w++ ){{1,3}}{_UNLOCKS}\b)"
)
_NO_PLAIN_WORD = regex.compile(
    r"(?=.{4})(?:\d{4,}|.*(?:\p{L}-?\d|\d\p{L}|\p{Ll}-?\p{Lu}|\w[!#$%&*+]\w|\w-\w+-\w).*|[A-Z]{5,})"
)
_NAMES_A_PLACE = regex.compile(r"(?ir)\b(?:via|with|in|under|from|on|at|through|by|the) \W{0,2}")
_NEAR_A_LOGIN = re.compile(r"user|home/|and settings|onedrive|login|@")
_NO_ONES_LOGIN = regex.compile(r"(?i)public|default|shared|user(?:name)?|admin|root|\.+")


def identifiers_in(text: str, kept_hosts: Collection[str]) -> Iterator[Span]:
    """Finds mentions, telephones, references, keys, and public addresses of machines."""
    code = code_in(text)
    yield from (found.span() for found in _LICENCE_KEY.finditer(text))
    yield from _codes_in(text)
    for mention in MENTION.finditer(text):
        is_code = code[mention.start()] or text.startswith("/", mention.end())
        if mention[0].startswith("<") or not is_code:
            yield mention.span()
    for host in _HOST.finditer(text):
        if not (_NO_ONES_HOST.fullmatch(host[0]) or host[0].partition("/")[0] in kept_hosts):
            yield host.span()
    if re.search(r"\d", text):
        yield from _numbers_in(text)


def _codes_in(text: str) -> Iterator[Span]:
    """Finds whatever is no plain word close to a word such as "password" or "door code"."""
    for found in _NEAR_WHAT_UNLOCKS.finditer(text):
        for start, end in found.spans("near"):
            bare = text[start:end].strip("\"'`*“”‘’().,;?")
            is_place = _NAMES_A_PLACE.match(text, max(0, start - 12), start)
            if _NO_PLAIN_WORD.fullmatch(bare) and not is_place:
                yield (first := text.index(bare, start)), first + len(bare)


def _numbers_in(text: str) -> Iterator[Span]:
    yield from (found.span() for found in _ALWAYS.finditer(text))
    yield from (found.span() for found in _LABELLED.finditer(text))
    doubtful = (
        *(found for found in _FIGURE.finditer(text) if _is_telephone(found[0])),
        *(found for found in _REFERENCE.finditer(text) if not _PUBLIC.fullmatch(found[0])),
    )
    for found in doubtful:
        if not (_is_labelled_public(found) or _PUBLIC_AFTER.match(text, found.end())):
            yield found.span()
    for found in _IP.finditer(text):
        if _is_public_ip(found[0]) and not _is_version(found):
            yield found.span()


def logins_in(text: str) -> Iterator[Span]:
    """Finds e-mail addresses, and user names in home folders and prompts, or given as such."""
    if "@" in text:
        yield from (found.span() for found in EMAIL.finditer(text))
    if re.search(r"[\[(](?:at|AT)[\])]", text):
        yield from (found.span() for found in _SPELLED_EMAIL.finditer(text))
    if not _NEAR_A_LOGIN.search(text.lower()):
        return
    for found in _LOGIN.finditer(text):
        if not _NO_ONES_LOGIN.fullmatch(found[0]):
            yield found.span()


def _is_telephone(figure: str) -> bool:
    is_long = sum(map(str.isdigit, figure)) >= _FEWEST_DIGITS
    groups = re.findall(r"\d+", figure)
    # Sizes repeat their numbers, as in 512 512 300, and a range has two of the same length.
    if len(set(groups)) == 1 or groups[0] == groups[1] or _RANGE.fullmatch(figure):
        return False
    return is_long and bool(_TELEPHONE.fullmatch(figure)) and not _DATE.match(figure)


def _is_labelled_public(found: regex.Match[str]) -> bool:
    return bool(_PUBLIC_BEFORE.match(found.string, max(0, found.start() - 40), found.start()))


def _is_version(found: regex.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 12) : found.start()]
    return bool(regex.search(r"(?i)(?:version|build|release|\bv|==)\W{0,3}$", before))


def _is_public_ip(written: str) -> bool:
    try:
        return ip_address(written).is_global
    except ValueError:
        return False
