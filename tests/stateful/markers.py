"""Made-up words, each used for one thing, so that wherever one turns up its origin is known."""

import re
from dataclasses import dataclass, field
from string import ascii_lowercase

WORD = "zq[a-z]{6}"
ECHO = "-re"
"""Ends a word that the model has repeated from something other than the question in hand."""
_ANYWHERE = re.compile(f"({WORD})({ECHO})?", re.IGNORECASE)


@dataclass(eq=False)
class Marker:
    word: str
    kind: str
    readers: frozenset | None
    """The ids of the channels that may see it, beside the staff's. None for all."""
    owner: str = ""
    """The customer who may see it too, when alone."""
    account: str = ""
    """Whose words or terms they are."""
    is_shared: bool = False
    """All of that account's channels may see it, and the DMs of its role's members."""
    left_in: set = field(default_factory=set)
    """The threads that showed it when their channel changed hands, and so still do."""
    is_saved: bool = False
    """It is in an answer that staff saved, which erasure leaves."""
    erased: str = ""
    """How, once it is."""

    def shown_in(self, text):
        at = text.lower().find(self.word)
        return f"{self.word} in {text[:60]!r} … {text[max(at - 200, 0) : at + 100]!r}"

    def is_for(self, channel, alone_with="", thread=""):
        is_theirs = self.owner and self.owner == alone_with
        if self.readers is None or is_theirs or thread in self.left_in:
            return True
        if self.account and self.account == channel.account:
            return self.is_shared or channel.id in self.readers
        # What staff wrote for a channel goes with it. What an account's people said does not.
        return channel.id in self.readers and not (self.account and self.owner)


class Markers:
    def __init__(self, dice):
        self._dice = dice
        self.by_word = {}

    def new(self, kind, readers, owner="", like=None, **whose):
        """One that is `like` another differs from it as a typo does."""
        start = like.word[:-1] if like else "zq"
        word = start + "".join(self._dice.choices(ascii_lowercase, k=8 - len(start)))
        if word in self.by_word:
            return self.new(kind, readers, owner, like, **whose)
        self.by_word[word] = Marker(word, kind, readers and frozenset(readers), owner, **whose)
        return self.by_word[word]

    def terms(self, kind, account):
        return self.new(kind, frozenset(), account=account, is_shared=True)

    def within(self, text, *, echoes=True):
        words = (word.lower() for word, echo in _ANYWHERE.findall(text) if echoes or not echo)
        return [self.by_word[word] for word in dict.fromkeys(words) if word in self.by_word]
