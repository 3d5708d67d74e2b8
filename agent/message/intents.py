"""Messages that need no search: greetings, and questions that name no subject."""

import re

from knowledge.text.words import content_words

_HELLO = (
    r"hi+|hello+|hey+|hiya|howdy|yo|greetings|(?:good )?(?:morning|afternoon|evening)|👋"
    r"|how are you(?: doing| today)?|how's it going|what's up|who are you|what can you do"
    r"|hola|buenos d[ií]as|buenas(?: tardes)?|bonjour|bonsoir|salut|hallo|guten (?:morgen|tag)"
    r"|ol[aá]|oi|bom dia|boa tarde|ciao|buongiorno|hoi|goedemorgen|привет|здравствуйте"
    r"|こんにちは|おはよう(?:ございます)?|안녕하세요|[你您]好|嗨|哈喽|在吗|(?:早上|下午|晚上|大家)好|你是谁"
)
_GREETED = r"there|all|everyone|team|bot|deskhand|folks|guys|again|mate|[啊呀]"
_GREETING = re.compile(rf"(?:(?:{_HELLO})(?![a-z]) ?(?:(?:{_GREETED})(?![a-z]) ?)*)+")
_VAGUE = """
help please pls hi hello hey work works working broken broke problem problems issue issues error
errors wrong question quick something anything thing things stuff fix happen happening happened
stuck trouble fail fails failed failing urgent asap anyone someone anybody know keeps getting
idea ideas thought thoughts clue advice answer look chime weigh bump
anymore going nothing support assist assistance ask wont doesnt cant isnt im thanks
"""
_VAGUE_PHRASES = re.compile(
    r"take a look|check (?:this|it)"
    r"|[你您]好|请问|帮帮?[我忙]|帮助|求助|救命|不能用|用不了|不行|不工作|坏了|出错|报错|怎么办|怎么回事"
    r"|为什么|怎么看|看看|知道|有人|有个?|问题|这个|那个|一下|它"
)
_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|also|so|(?:what|how) about|what if)\b"
    r"|\b(?:it|that|this|those|them)\b|[那它呢]",
    re.IGNORECASE,
)


def is_greeting(text: str) -> bool:
    """Whether the message is nothing but a greeting or a waving emoji."""
    if len(text) > 120:
        return False
    bare = re.sub(r":[\w+-]+:", "", text.lower().replace("’", "'").replace(":wave:", "👋"))
    return bool(_GREETING.fullmatch(" ".join(re.findall(r"[\w']+|👋", bare))))


def has_question_mark(text: str) -> bool:
    return "?" in text or "？" in text


def is_vague(text: str) -> bool:
    if len(text) > 120:
        return False
    subject = _VAGUE_PHRASES.sub(" ", text.lower())
    return content_words(subject) <= content_words(_VAGUE)


def is_follow_up(text: str) -> bool:
    """Whether it leans on what was asked before."""
    words = len(content_words(text))
    return words <= 2 or (words <= 6 and refers_back(text))


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.search(text))
