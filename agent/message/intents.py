"""Messages that need no search: greetings, thanks, and questions that name no subject."""

import re

from knowledge.text.words import content_words

_FILLER = (
    r"there|all|everyone|team|bot|deskhand|folks|guys|again|so much|very much|a lot|a bunch|a ton"
    r"|for (?:the|your|all the) (?:help|answer|info|reply)|for helping|oh|ah|and|mate|man|you too"
    r"|[啊呀哦啦了你您]"
)
_SMALL_TALK = {
    "thanks": r"(?:many )?thanks?(?: you)?|thx|ty|tysm|cheers|(?:much )?appreciated?(?: it)?"
    r"|(?:that|it|this) (?:works|worked|helps|helped|did it|fixed it|solved it)(?: now)?"
    r"|(?:that's|that is|that was) (?:very |really )?(?:great|helpful|perfect|all|it)"
    r"|gracias|merci|danke|(?:非常|太)?(?:谢谢|感谢|多谢)|解决了",
    "goodbye": r"(?:good ?)?bye|see you(?: later)?|good night"
    r"|have a (?:good|nice|great) (?:day|one)|再见|拜拜",
    "greeting": r"hi+|hello+|hey+|hiya|howdy|yo|greetings|(?:good )?(?:morning|afternoon|evening)"
    r"|how are you(?: doing| today)?|how's it going|what's up|who are you|what can you do"
    r"|hola|bonjour|hallo|[你您]好|嗨|哈喽|在吗|(?:早上|下午|晚上|大家)好|你是谁",
    "acknowledged": r"ok(?:ay)?|got it|great|cool|perfect|awesome|nice|alright|understood|i see"
    r"|makes sense|sounds good|never ?mind|好的?|明白|收到|知道了",
}
_PIECE = re.compile(
    " ?(?:"
    + "|".join(f"(?P<{name}>(?:{pattern})(?![a-z']))" for name, pattern in _SMALL_TALK.items())
    + f"|(?:{_FILLER})(?![a-z']))"
)
_THANKS = re.compile(rf"(?<![a-z])(?:{_SMALL_TALK['thanks']})(?![a-z'])", re.IGNORECASE)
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


def small_talk(text: str) -> str:
    """The name of the phrase that answers it; empty if anything more than small talk was said."""
    if len(text) > 120:
        return ""
    words = " ".join(
        re.findall(r"[\w']+", re.sub(r":[\w+-]+:", "", text.lower().replace("’", "'")))
    )
    if not words:
        is_emoji = re.search(r"[\u2600-\u27bf\U0001f300-\U0001faff]|:[\w+-]+:", text)
        return ("greeting" if re.search("👋|:wave:", text) else "acknowledged") if is_emoji else ""
    kinds, position = set(), 0
    while piece := _PIECE.match(words, position):
        kinds.add(piece.lastgroup)
        position = piece.end()
    return next((name for name in _SMALL_TALK if name in kinds), "") * (position == len(words))


def has_thanks(text: str) -> bool:
    return bool(_THANKS.search(text.replace("’", "'")))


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
