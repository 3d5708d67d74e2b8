"""Recognises greetings and question marks."""

import re

_HELLOS = {
    "en": r"hi+|hello+|hey+|hiya|howdy|yo|greetings|(?:good )?(?:morning|afternoon|evening)|👋"
    r"|how are you(?: doing| today)?|how's it going|what's up|who are you|what can you do",
    "es": "hola|buenos d[ií]as|buenas(?: tardes)?",
    "fr": "bonjour|bonsoir|salut",
    "de": "hallo|guten (?:morgen|tag)",
    "pt": "ol[aá]|oi|bom dia|boa tarde",
    "it": "ciao|buongiorno",
    "nl": "hoi|goedemorgen",
    "ru": "привет|здравствуйте",
    "ja": "こんにちは|おはよう(?:ございます)?",
    "ko": "안녕하세요",
    "zh": "[你您]好|嗨|哈喽|在吗|(?:早上|下午|晚上|大家)好|你是谁",
}
_HELLO = "|".join(f"(?P<{language}>{words})" for language, words in _HELLOS.items())
_GREETED = r"there|all|everyone|team|bot|deskhand|folks|guys|again|mate|[啊呀]"
_GREETING = re.compile(rf"(?:(?:{_HELLO})(?![a-z]) ?(?:(?:{_GREETED})(?![a-z]) ?)*)+")


def is_greeting(text: str) -> bool:
    """Returns whether the message is nothing but a greeting or a waving emoji."""
    return bool(greeting_language(text))


def greeting_language(text: str) -> str:
    """Returns the language of a message that is only a greeting; otherwise empty."""
    bare = re.sub(r":[\w+-]+:", "", text.lower().replace("’", "'").replace(":wave:", "👋"))
    found = len(text) <= 120 and _GREETING.fullmatch(" ".join(re.findall(r"[\w']+|👋", bare)))
    return [code for code, words in found.groupdict().items() if words][-1] if found else ""


def has_question_mark(text: str) -> bool:
    return "?" in text or "？" in text
