"""Tells a call for help that names no subject, such as "any ideas?"."""

import re

from knowledge.text.words import content_words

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


def is_vague(text: str) -> bool:
    if len(text) > 120:
        return False
    subject = _VAGUE_PHRASES.sub(" ", text.lower())
    return content_words(subject) <= content_words(_VAGUE)
