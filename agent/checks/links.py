"""Checks that links and e-mail addresses are copied from a source, letter for letter."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from agent.checks.grounds import Grounds, Objection
from knowledge.text.words import FENCED_CODE

_URL = re.compile(
    r"(?:[a-z][a-z0-9+]{1,15}://|www\.)[^\s<>\"`|\]\u3000-\u9fff\uff00-\uffef]+", re.I
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+", re.ASCII)
_LINK_TARGET = re.compile(r"(?:\]\(\s*<?|^ {0,3}\[[^\]\n]{1,80}\]: *<?|href=.)([^\s>\"]+)", re.M)
_DOTTED = re.compile(
    r"(?<![\w.-])(?:[\w-]{1,63}\.){1,8}(?:[a-z]{2,24}|(?i:com|net|org|io|co))(?![^\W_])(?:/[!-~]*)?",
    re.ASCII,
)
# Chat clients make a link of a bare domain, but not of `app.get` or books.py.
_NOT_A_DOMAIN = re.compile(
    r"(?![^/]*\.(?:com|net|org|xyz|app|dev|info|biz|top|site|shop|online|help|support|example)$)"
    r"[^/]*\.(?:[a-z]{3,}|py|md|js|ts|sh|rs|rb|cs|go|db|gz|id)"
)
_NAME_IN_CODE = re.compile(r"(?![^/]*\.(?:com|net|org|io|example)(?:/|$)).*")
_HARMLESS_HOST = re.compile(
    r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|(?:\w+\.)?example\.com)(?::\d+)?"
)
CODE_SPAN = re.compile(r"`([^`\n]+)`")


def link_objections(piece: str, grounds: Grounds) -> Iterator[Objection]:
    if not (given := addresses(piece)):
        return
    prose = _plain(CODE_SPAN.sub(" ", FENCED_CODE.sub(" ", piece)))
    hidden = {_one_spelling(found) for found in _LINK_TARGET.findall(prose)}
    known, asked = _vouched_for(grounds.trusted), _vouched_for(grounds.asked)
    for address in given - known:
        in_prose, host = address in addresses(prose), address.partition("/")[0]
        is_a_name = (_NOT_A_DOMAIN if in_prose else _NAME_IN_CODE).fullmatch(address)
        if is_a_name and address not in _links(piece):
            continue
        is_ours = host in known and "example.com" in host
        is_an_example = _HARMLESS_HOST.fullmatch(host.rpartition("@")[2]) and not is_ours
        if is_an_example and (not in_prose or host.rpartition(":")[2] in grounds.everything):
            continue
        theirs = {each.partition(":")[0] for each in asked - known}  # With any port.
        if address not in hidden and (address in asked or host.partition(":")[0] in theirs):
            if not FENCED_CODE.match(piece):
                yield Objection("an address that only the customer gave", address)
        elif address not in _vouched_for(grounds.background):
            cause = "an e-mail address from nowhere" if "@" in host else "a link from nowhere"
            yield Objection(cause, address, is_fault=True)


def addresses(text: str) -> set[str]:
    """Returns the links, domains, file names and e-mail addresses, each in one spelling."""
    dotted = _DOTTED.findall(without_addresses(_plain(text)))
    return (_links(text) | set(map(_one_spelling, dotted))) - {""}


def without_addresses(text: str) -> str:
    # Both patterns are slow to find nothing.
    text = _URL.sub(" ", text) if "://" in text or "www." in text.lower() else text
    return _EMAIL.sub(" ", text) if "@" in text else text


def _links(text: str) -> set[str]:
    patterns = (_URL, _LINK_TARGET, _EMAIL)
    return {_one_spelling(found) for each in patterns for found in each.findall(_plain(text))}


@lru_cache(maxsize=16)
def _vouched_for(text: str) -> set[str]:
    """A link vouches for its page and its site too."""
    known = addresses(text)
    return known | {link.partition(end)[0].rstrip("/") for link in known for end in "#/"}


def _plain(text: str) -> str:
    text = re.sub(r" ?[\[(]at[\])] ?", "@", text)
    return html.unescape(unicodedata.normalize("NFKC", text)).replace("\\", "")


def _one_spelling(address: str) -> str:
    address = re.split(r"\]\(|\)[\[(,*]|(?<=\))[^\x00-\x7f]", address)[0].rstrip(".,;:!?*_'`\"")
    while address.count(")") > address.count("("):
        address = address[: address.rindex(")")].rstrip(".,;:!?*_'`\"")
    address = re.sub(r"^(?:https?://|mailto:)?(?:www\.)?", "", address, flags=re.IGNORECASE)
    host, slash, path = address.partition("/")
    return (host.casefold() + slash + path).rstrip("/")
