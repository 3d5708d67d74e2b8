"""Hides the keys, tokens, passwords and card numbers that customers paste.

Services' keys are known by detect-secrets' rules, and other keys by their entropy. What is
written here is how people give secrets away in chat: "my password is…".
"""

import math
import re
from collections import Counter
from functools import cache

MASK = "[secret hidden]"
READ_AGAIN = 200
"""How much of a harmless value is searched for another label."""
RANDOM_BITS = 4.0
"""The entropy of a character in a random key. No hash or id in hexadecimal has more."""

# Every pattern starts at a token's edge, and its repeats are bounded or possessive: linear time.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s++|\\n|[A-Za-z0-9+/=]{16,}+|[\w-]{1,20}: [^\n]{1,80}+"
    r"|[A-Za-z0-9+/=]++(?=\s*+-----END))*+"
    r"(?:-----END [A-Z ]{0,40}-----)?"
)
_SHORTEST_KEY = 20
_TOKEN = re.compile(rf"(?<![\w-])(?=[\w.-]{{{_SHORTEST_KEY}}})\w[\w-]*+(?:\.[\w-]++)*+", re.ASCII)
_NAME_OR_ID = re.compile(r"[A-Z]?[a-z_.-]+|[0-9a-f.-]+")
_KEY_WITHOUT_A_RULE = re.compile(
    r"(?<![\w-])(?:[sr]k[-_](?=[\w-]{0,200}?[0-9A-Z])[\w-]{16,}+"
    r"|(?:xox[ce]|xapp)-[\w-]{10,}+|(?:github_pat|whsec|shpat)_\w{16,}+"
    r"|(?:hf|npm)_[A-Za-z0-9]{30,}+|AIza[\w-]{30,}+"
    r"|https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,}+)",
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@\[]{0,100}+:)(?!\$[A-Z{])[^\s/@]{1,200}+(?=@)")
_AUTHORIZATION = re.compile(
    r"(\b(?:Bearer|Authorization: (?:Basic|Token|Bot)) {1,3})"
    r"(?=[\w.~+/-]{0,200}?[0-9=])[\w.~+/=-]{10,}+",
    re.ASCII | re.IGNORECASE,
)
_LABEL = (
    r"(?P<password>pass(?:word|wd|phrase|code)|(?<![a-z$])(?:pwd|pw|(?P<digits>pin|cvv|cvc))"
    r"|密码|口令|contraseña|passwort|mot de passe)"
    r"|secret|token|(?:api|access|secret|private|licen[sc]e|my)[ _-]?key|密钥|令牌"
)
_LABELLED = re.compile(
    rf"(?:{_LABEL})"
    r"(?P<link>[\"'*]{0,2} {0,3}[:=：] {0,3}| (?:is|was|to|es|ist|est):? {1,3}| ?[是为][:：]? ?| )"
    r"(?P<value>\"[^\"\n]{1,200}+\"|'[^'\n]{1,200}+'|`[^`\n]{1,200}+`|[!-~]{1,2000}+)",
    re.IGNORECASE,
)
# "Here is my token so you can check: …", unless the words between name something else.
_ANNOUNCED = re.compile(
    rf"(?P<before>(?:{_LABEL})(?![a-z_])"
    r"(?:(?!(?<![a-z])(?:id|uuid|commit|hash|sha|ref|request|trace|error)(?![a-z]))[^\n:：.]){0,60}+"
    r"[:：\n][\s`\"']{0,8}+)(?=[a-f-]{0,40}+[0-9])[0-9a-f-]{32,}+(?![\w/])",
    re.IGNORECASE,
)
_LONG_HEX = re.compile(r"[0-9a-fA-F-]{32}")
_NO_VALUE = re.compile(
    r"[<{\[(].*|\$[{(].*|\$[A-Z_]+|[*x.]+|https?://.*"
    r"|(?i:your[\w-]*|null|none|true|false|yes|str|string|password|required|optional)"
)
_STATE = re.compile(
    r"not|wrong|incorrect|invalid|correct|right|fine|ok|okay|good|bad|weak|strong|long|short|empty"
    r"|blank|lost|gone|stolen|forgotten|broken|reset|set|same|valid|secure|safe|unknown|hidden"
    r"|expired|what|how|the|this|that|login|work|old|new|error|different|it",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(r"[a-z-]{2,}(?:ed|ing)|[a-z-]{4,}(?:ic|ive|[ai]ble|ory|ary|less)")
_CLAUSE_END = re.compile(r" {0,3}(?:$|[\r\n,.;，。]|and\b|but\b)")
_RANDOM = re.compile(r"(?<![\w/+.=%-])[A-Za-z0-9_+/-]{32,}+={0,2}", re.ASCII)
_DIGIT_GROUPS = re.compile(
    r"(?<![A-Za-z0-9_/-])(?<![0-9]\.)(?:[0-9]{13,19}|[0-9]{4}([ .-])[0-9]{4}\1[0-9]{4}\1[0-9]{4}"
    r"|[0-9]{4}([ -])[0-9]{6}\2[0-9]{4,5})(?![A-Za-z0-9_])"
)


def mask_secrets(text: str) -> str:
    """Replaces each secret with `MASK`. Masking twice gives the same as masking once."""
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _KEY_WITHOUT_A_RULE.sub(MASK, text)
    text = _TOKEN.sub(lambda run: MASK if _is_known_key(run[0]) else run[0], text)
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    text = _AUTHORIZATION.sub(rf"\1{MASK}", text)
    text = _RANDOM.sub(lambda run: MASK if _looks_random(run[0]) else run[0], text)
    text = _DIGIT_GROUPS.sub(lambda run: MASK if _is_card(run[0]) else run[0], text)
    return MASK.join(_mask_labelled(part) for part in text.split(MASK))


def _is_known_key(token: str) -> bool:
    if len(token) < _SHORTEST_KEY or _NAME_OR_ID.fullmatch(token):
        return False
    # Searching would be quadratic with some of the rules; matching at the start is not.
    return any(rule.match(token) for rule in _rules())


@cache
def _rules() -> list[re.Pattern[str]]:
    """Only the patterns: the library's own scan may send a key to its service, to try it."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: list[type] = list(get_mapping_from_secret_type_to_class().values())
    return [
        rule
        for plugin in plugins
        if plugin.__name__ not in ("IPPublicDetector", "TwilioKeyDetector")  # These find ids.
        for rule in getattr(plugin, "denylist", ())
    ]


def _mask_labelled(text: str) -> str:
    kept, done, position = [], 0, 0
    while found := _LABELLED.search(text, position):
        value = found["value"].rstrip(".,;?)")
        position = found.start("value")
        if _is_secret(found, value):
            kept += [text[done:position], MASK]
            done = position = position + len(value)
        elif len(value) > READ_AGAIN:
            position += len(value) - READ_AGAIN
    parts = [*kept, text[done:]]
    if not _LONG_HEX.search(text):
        return "".join(parts)
    return "".join(_ANNOUNCED.sub(rf"\g<before>{MASK}", part) for part in parts)


def _is_secret(found: re.Match[str], value: str) -> bool:
    """Tells "my password is hunter2" from "my password is wrong"."""
    bare, link = value.strip("\"'`*").rstrip("):!"), found["link"].strip()
    if len(bare) < (3 if found["password"] else 8) or _NO_VALUE.fullmatch(bare):
        return False
    has_digit = any(character.isdigit() for character in bare)
    if link in ("", "to"):
        is_code = bool(found["digits"]) and bare.isdigit()
        is_long = len(bare) >= (7 if found["password"] else 16)
        return is_code or (is_long and has_digit and any(c.islower() for c in bare))
    if has_digit or "=" in link:
        return True
    if found["digits"] or _STATE.fullmatch(bare):
        return False
    if value[0] in "\"'`":
        return True
    if not found["password"]:
        return len(bare) >= 20
    if link.isalpha() and _DESCRIPTION.fullmatch(bare):
        return False
    ends_clause = _CLAUSE_END.match(found.string, found.start("value") + len(value))
    return bool(ends_clause or re.search(r"[@#$%^&*_]|[a-z][A-Z]", bare))


def _looks_random(run: str) -> bool:
    """Paths and long class names have as much entropy, but hold whole words."""
    shares = [count / len(run) for count in Counter(run).values()]
    if -sum(share * math.log2(share) for share in shares) <= RANDOM_BITS:
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run)
    is_mixed = all(len(re.findall(kind, run)) >= 3 for kind in ("[a-z]", "[A-Z]"))
    is_hex = re.search(r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}", run, re.IGNORECASE)
    return is_mixed and not is_hex and len(pieces) * 2.8 > len(run)


def _is_card(run: str) -> bool:
    digits = [int(character) for character in run if character.isdigit()]
    doubled = [sum(divmod(digit * 2, 10)) for digit in digits[-2::-2]]
    return 2 <= digits[0] <= 6 and (sum(digits[::-2]) + sum(doubled)) % 10 == 0
