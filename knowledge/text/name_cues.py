"""The words around a word that suggest a person ("Dear …", "… said") or a thing ("the …")."""

import regex

SIGN_OFF = (
    r"(?:(?:with )?(?:best|kind|kindest|warm|many|all the|yours) )?"
    r"(?:regards|wishes|thanks|thank you|thx|cheers|best|sincerely|faithfully|truly|br|rgds"
    r"|greetings|(?:mit freundlichen|viele|beste|liebe) gr(?:ü|ue)(?:ß|ss)en?|gru(?:ß|ss)|danke"
    r"|cordialement|merci|saludos|gracias|atentamente|saluti|grazie|obrigad[oa]|groeten"
    r"|с уважением|спасибо)(?: (?:again|a lot|so much|very much|in advance))?"
)
GREETINGS = "hi hello hey dear morning hallo hola bonjour ciao sorry thanks best".split()
REACH = 60
"""How many characters before a word are read for a cue."""


def _before(pattern: str) -> regex.Pattern[str]:
    """Compiles what is matched backwards from a word, past any emphasis."""
    return regex.compile(rf"(?ir)(?:{pattern})[*_\"“]{{0,2}}")


NAMED = _before(
    r"\b(?:mrs?|ms|miss|mx|dr|prof|professor|herrn?|frau|mme|monsieur|madame|sra?|señora?)\.? "
    r"|\b(?:name(?: is|['’]s)|name ist|hei(?:ß|ss)e|m['’]appelle|me llamo|mi chiamo|зовут) "
    r"|\b(?:(?:first|last|full|sur|user)[ _]?name|attn|c/o|signed)\"?: ?|(?<!\w)@"
)
GREETED = _before(rf"\b(?:{'|'.join(GREETINGS)}|{SIGN_OFF})[,!.]?\s{{1,3}}")
RELATED = _before(
    r"\b(?:colleague|co-?worker|boss|friend|wife|husband|daughter|accountant|teammate|ceo|cto"
    r"|(?:my|our) (?:manager|supervisor|partner|son|assistant|student|developer|admin)),? "
)
ABOUT_SOMEONE = _before(
    r"\b(?:ask(?:ed)?|tell|told|ping(?:ed)?|cc:?|contact(?:ed)?|e-?mailed|met|said|thank"
    r"|according to|agree with|(?:spoke|speak|talk|talked|spoken) (?:to|with)|i['’]?m|i am"
    r"|(?:someone|person|guy|man|woman|user) (?:called|named)) "
)
SOMEONE_DOES = regex.compile(
    r" (?:said|says|told|wrote|asked|suggested|mentioned|thinks|replied|sent|helped|and I|who)\b"
)
AS_A_SUBJECT = regex.compile(
    r",|: \p{Lu}|['’]s\b| (?:is|was|has|had|will|can|from|here|lives|\w{3,}ed)\b|[.!]?\s*$"
)
ENDS_CLAUSE = regex.compile(r" ?(?:[,.!:;)\n]|$|for\b|and\b)")
ENDS_GREETING = regex.compile(r"[,!]|$")
BESIDE_SOMEONE = _before(r"\b(?:from|with|to|by|this is) ")
ENDS_MENTION = regex.compile(r"[,.!?](?!\w)|\s*$| (?:about|again|last|today|yesterday)\b")
POSSESSIVE = regex.compile(r"['’]s\b")
OPENS_SENTENCE = _before(r"(?:^|[\n.!?:•>|(→*-]|\d\))\s{0,4}")
DETERMINER = _before(r"\b(?:the|an?|this|that|these|my|our|your|its|their|any|no|each|new) ")
USED = _before(
    r"\b(?:us(?:e[ds]?|ing)|(?:un|re)?install(?:ed|ing)?|run(?:s|ning)?|open(?:ed|ing)?|via|into"
    r"|click(?:ed)?|select(?:ed)?|enabled?|import(?:ed)?|download(?:ed)?|supports?|in|on|under) "
    r"|\w ?(?:-?>|→) ?"  # A step in a menu.
)
A_PRODUCT = regex.compile(
    r"(?i)[ -]?v?\d+\.\d|,? (?:\d\d?|20\d\d)\b|\+| ?(?:->|→| >)|(?:['’]s)?[ -](?:app|api|sdk"
    r"|module|extension|plugin|server|integration|version|software|library|package|tool|filter"
    r"|file|format|button|menu|tab|error|plan|method|algorithm|database|cluster|browser|driver"
    r"|script|setting|login|sso)s?\b"
)
THEIRS = regex.compile(
    r"(?: \p{Lu}\w+){0,2}(?:['’]s| (?:account|family|team|order|invoice|contract|office))\b"
)
A_VALUE = _before(r": ['\"]?")
JOINED_BEFORE = regex.compile(r"(?r)[\\\d]|\w[_./]|::")
JOINED_AFTER = regex.compile(r"[\\\d(=]|[_./]\w|::")
