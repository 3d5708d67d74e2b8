"""Finds the earlier message that a bare "can you help with that?" is about."""

from collections.abc import Mapping, Set

from agent.message.intents import has_question_mark, is_greeting
from knowledge.text.vague import is_vague
from knowledge.text.words import content_words

WORDS_OF_A_PROBLEM = 3


def has_subject(text: str) -> bool:
    """Returns whether it names a subject, which "hello" and "quick question" don't."""
    return not (is_greeting(text) or is_vague(text))


def referents(said: Mapping[int, str], own: Set[int]) -> list[int]:
    """Returns the places of the messages that may be meant, likeliest first.

    `said` has the thread's messages with a subject, by place. The asker's `own` shut out the rest.
    """
    asking = [place for place, text in said.items() if has_question_mark(text)]
    telling = [place for place in said if len(content_words(said[place])) >= WORDS_OF_A_PROBLEM]
    if theirs := sorted(own & {*asking, *telling}):
        return list(dict.fromkeys([theirs[-1], theirs[0]]))
    return list(dict.fromkeys([*asking[-1:], *telling[-1:], *list(said)[:1]]))
