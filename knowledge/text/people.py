"""Finds people's names in a conversation, by what each word can be and what is around it."""

from collections.abc import Callable, Collection, Iterator, Sequence

import regex

from knowledge.text import name_cues as cues
from knowledge.text.caseless_names import caseless_names
from knowledge.text.details import Span, code_in
from knowledge.text.lexicon import (
    NO_WORD,
    Kind,
    folded,
    is_listed,
    is_verb,
    kind_of,
)
from knowledge.text.roster import (
    LONGEST_NAME,
    SHARED_FROM,
    WORD,
    Roster,
    letters_and_digits,
    roster_of,
)
from knowledge.text.words import STOP_WORDS

PARTICLES = "al|bin|binti|da|das|de|del|della|den|der|di|do|dos|du|el|la|le|ten|ter|van|vom|von|zu"
_LONGEST_FIRM = 9
_LONGEST_ACRONYM = 3
_HANDLE = regex.compile(r"(?<![\w.-])(?!\p{L}++(?![\w.-]|\.\w))\w++(?:[.-]\w++)*+")
_CAPITALISED = regex.compile(r"(?:Ma?c|[OD]['’]|D[aei]|L[ae])?\p{Lu}[\p{Ll}\p{M}]+")
_PARTICLE = regex.compile(PARTICLES)
_GAP = regex.compile(r"[ \xa0]{1,2}|-")


def people_by_text(
    texts: Sequence[str],
    people: Collection[str],
    named: Collection[str],
    ours: Collection[str],
    is_public: Callable[[str], bool],
    language: str,
) -> list[list[Span]]:
    """Finds the names in each text. A name that one text gives away is found in all.

    `named` are the firms and logins in these texts. The words in `ours` name the company itself.
    A word that is only taken for a name because it is unknown stays if it `is_public`.
    """
    rosters = (roster_of(people), Roster.of(named))
    readings = [_Reading(text, rosters, ours, language) for text in texts]
    names = {word for reading in readings for word in reading.given_away()}
    things = {word for reading in readings for word in reading.things}
    things.update(filter(is_public, {word for reading in readings for word in reading.unknown()}))
    return [list(reading.spans(names, things)) for reading in readings]


class _Reading:
    """The words of one text, and which of them are names."""

    def __init__(
        self, text: str, rosters: Sequence[Roster], ours: Collection[str], language: str
    ) -> None:
        self.text, self._rosters, self._language = text, rosters, language
        self._spans = [found.span() for found in WORD.finditer(text)]
        self._words = [text[start:end] for start, end in self._spans]
        self._keys = list(map(folded, self._words))
        self._kinds = [kind_of(word, language) for word in self._words]
        self._known = {key for roster in rosters for key in roster.words.intersection(self._keys)}
        self._code = code_in(text)
        self._names: set[int] = set()
        self._guesses: set[int] = set()
        self.things: set[str] = set()
        """The words that it spells as no name is spelled, or speaks of as things."""
        for at, key in enumerate(self._keys):
            if key in self._known:
                self._names.update(self._whole_name(at))
                if self._kinds[at] is Kind.WORD and self._is_someones_name(at):
                    self._kinds[at] = Kind.WORD_OR_SURNAME
            if key in ours:
                self._kinds[at] = Kind.WORD
        for at, kind in enumerate(self._kinds):
            if kind is not Kind.WORD or not self._words[at].islower():
                self._judge(at)

    def given_away(self) -> set[str]:
        """Returns the words that this text shows to be names, to look for in the others."""
        return {self._keys[at] for at in self._names if len(self._keys[at]) > 1}

    def unknown(self) -> set[str]:
        return {self._keys[at] for at in self._guesses if self._kinds[at] is Kind.UNKNOWN}

    def spans(self, names: Collection[str], things: Collection[str]) -> Iterator[Span]:
        for at, key in enumerate(self._keys):
            if key in names and self._is_name(at, is_known=True):
                self._add(at)
        for at in sorted(self._guesses - self._names):
            if self._keys[at] not in things or self._precedes(cues.THEIRS, at):
                self._add(at, is_sure=False)
        for at in self._names:
            is_continued = at + 1 in self._names and self._beside(at, 1) is not None
            yield self._spans[at][0], self._spans[at + is_continued][1]
        for handle in _HANDLE.finditer(self.text):
            if (
                not handle[0].isalpha()
                and any(map(str.isalpha, handle[0]))
                and self._is_whole(handle[0])
            ):
                yield handle.span()
        if not self.text.isascii():
            yield from caseless_names(self.text, self._rosters, self._language)

    def _judge(self, at: int) -> None:
        key, kind = self._keys[at], self._kinds[at]
        if self._is_name(at, key in self._known):
            self._add(at)
        elif kind is Kind.WORD or key in cues.GREETINGS:
            return
        elif not _CAPITALISED.fullmatch(self._words[at]):
            is_owner = kind is Kind.UNKNOWN and self._precedes(cues.POSSESSIVE, at)
            if is_owner and self._words[at].islower() and not self._is_a_thing(at):
                self._guesses.add(at)
            else:
                self.things.add(key)
        elif self._is_joined(at) or self._code[self._spans[at][0]]:
            is_value = kind in (Kind.SURNAME, Kind.UNKNOWN) and self._follows(cues.A_VALUE, at)
            if (kind is Kind.GIVEN_NAME or is_value) and len(key) > _LONGEST_ACRONYM:
                self._guesses.add(at)
        elif self._is_a_thing(at) or self._is_a_thing(self._first_capital(at)):
            self.things.add(key)
        elif kind is Kind.JARGON:
            if self._precedes(cues.THEIRS, at):
                self._guesses.add(at)
        elif (kind in NO_WORD and len(key) > 2) or self._stands_as_a_name(at):
            self._guesses.add(at)

    def _is_someones_name(self, at: int) -> bool:
        """Camps is a name in Anna Camps, but Support is none in Billing Support."""
        key, people = self._keys[at], self._rosters[0]
        if partner := people.partners.get(key):
            return kind_of(partner) not in (Kind.WORD, Kind.JARGON) or is_listed(key)
        # Among thousands of users, one is called after any product.
        is_likely = is_listed(key) or len(people.wholes) < SHARED_FROM
        return key in people.wholes and is_likely and not self._words[at].islower()

    def _is_whole(self, name: str) -> bool:
        key = letters_and_digits(name)
        return any(key in roster.wholes for roster in self._rosters)

    def _whole_name(self, at: int) -> range:
        """Finds the longest known name of several words, however ordinary each is."""
        last, longest = at, range(0)
        while last - at < _LONGEST_FIRM and self._key(last + 1) in self._known:
            last += 1
            written = self.text[self._spans[at][0] : self._spans[last][1]]
            is_plain = written.islower() and STOP_WORDS.issuperset(self._keys[at : last + 1])
            if len(written) < 2 * cues.REACH and not is_plain and self._is_whole(written):
                longest = range(at, last + 1)
        return longest

    def _is_name(self, at: int, is_known: bool) -> bool:
        word, kind = self._words[at], self._kinds[at]
        if len(word) < 2 or self._keys[at] in cues.GREETINGS:
            return False
        if kind in NO_WORD and (is_known or self._is_whole(word)):
            return len(word) > _LONGEST_ACRONYM or self._is_short_name(at)
        if _CAPITALISED.fullmatch(word):
            return self._is_capitalised_name(at, is_known) and not self._is_joined(at)
        if kind is Kind.WORD or self._code[self._spans[at][0]]:
            return False
        return self._is_uncapitalised_name(at, is_known) and not self._is_joined(at)

    def _is_short_name(self, at: int) -> bool:
        """Tells a known Li or Ana from an acronym, a unit or "Go to"."""
        word = self._words[at]
        if self._is_joined(at):
            return False
        if self._is_spoken_of(at) or self._is_before_a_name(at):
            return True
        if len(word) == 2:
            return word.istitle() and self._stands_as_a_name(at)
        is_plain = word.islower() or self._is_whole(word)
        return word.istitle() or (is_plain and not self._is_a_thing(at))

    def _is_capitalised_name(self, at: int, is_known: bool) -> bool:
        kind = self._kinds[at]
        if self._follows(cues.NAMED, at):
            return kind is not Kind.WORD or not self._code[self._spans[at][0]]
        if kind is Kind.WORD and self._keys[at] in STOP_WORDS:
            return False
        if self._follows(cues.RELATED, at):
            return True
        if kind is Kind.WORD:
            if not self._follows(cues.GREETED, at):
                return False
            is_alone = self._precedes(cues.ENDS_GREETING, at) and not self._follows(
                cues.OPENS_SENTENCE, at
            )
            return is_alone or self._is_before_a_name(at)
        is_given = kind in (Kind.GIVEN_NAME, Kind.WORD_OR_GIVEN_NAME)
        if self._is_full_name(at, is_given) or self._is_spoken_of(at):
            return True
        if kind in (Kind.UNKNOWN, Kind.JARGON) or self._precedes(cues.A_PRODUCT, at):
            return False
        if kind in NO_WORD and len(self._keys[at]) > 2:
            return not self._follows(cues.USED, at) or self._precedes(cues.AS_A_SUBJECT, at)
        return is_known and not self._is_a_thing(at) and self._stands_as_a_name(at)

    def _is_spoken_of(self, at: int) -> bool:
        if self._precedes(cues.SOMEONE_DOES, at):
            return not self._follows(cues.DETERMINER, at)
        if self._follows(cues.ABOUT_SOMEONE, at):
            return True
        return self._precedes(cues.ENDS_CLAUSE, at) and self._follows(cues.GREETED, at)

    def _stands_as_a_name(self, at: int) -> bool:
        """Tells "Mark is right" and "from Mark" from "Mark the box" and "Mark Down"."""
        if self._follows(cues.OPENS_SENTENCE, at):
            return self._precedes(cues.AS_A_SUBJECT, at)
        return not self._has_capital_beside(at)

    def _is_before_a_name(self, at: int) -> bool:
        after = self._beside(at, 1)
        return after is not None and self._kinds[after] in NO_WORD and self._is_capital(after)

    def _is_full_name(self, at: int, is_given: bool) -> bool:
        after = self._beside(at, 1)
        while after is not None and after - at < 3 and self._is_filler(after):
            after = self._beside(after, 1)
        if after is None or not _CAPITALISED.fullmatch(self._words[after]):
            return False
        first, second = self._kinds[at], self._kinds[after]
        if second is Kind.WORD:
            return False
        if second in NO_WORD:
            return is_given or (first in NO_WORD and Kind.JARGON not in (first, second))
        return first is Kind.GIVEN_NAME or (
            (is_given or first in (Kind.SURNAME, Kind.UNKNOWN)) and not self._is_a_thing(at)
        )

    def _is_uncapitalised_name(self, at: int, is_known: bool) -> bool:
        word, key, kind = self._words[at], self._keys[at], self._kinds[at]
        if key in STOP_WORDS:
            return self._precedes(cues.ENDS_CLAUSE, at) and self._is_spoken_of(at)
        if kind in (Kind.UNKNOWN, Kind.JARGON) and not word.islower():
            return self._follows(cues.NAMED, at)
        if kind in (Kind.GIVEN_NAME, Kind.SURNAME) and len(key) > (
            4 if kind is Kind.SURNAME else 3
        ):
            return not self._is_a_thing(at)
        if kind is Kind.WORD_OR_SURNAME and not is_known:
            return self._precedes(cues.ENDS_GREETING, at) and self._follows(cues.GREETED, at)
        if self._follows(cues.NAMED, at):
            return True
        if kind in NO_WORD or is_known or not is_verb(key):
            after = self._beside(at, 1)
            last = after if after is not None and self._kinds[after] in NO_WORD else at
            if self._is_spoken_of(at) or self._follows(cues.RELATED, at):
                return is_known or (kind is not Kind.JARGON and len(key) > _LONGEST_ACRONYM)
            if self._follows(cues.GREETED, at) and self._precedes(cues.ENDS_CLAUSE, last):
                return True
        if kind in NO_WORD or not is_known or self._is_a_thing(at):
            return False
        if self._follows(cues.OPENS_SENTENCE, at):
            return self._precedes(cues.AS_A_SUBJECT, at)
        is_led = self._follows(cues.BESIDE_SOMEONE, at) and self._precedes(cues.ENDS_MENTION, at)
        return is_led or self._precedes(cues.POSSESSIVE, at)

    def _first_capital(self, at: int) -> int:
        first = at
        while at - first < 2 and (left := self._beside(first, -1)) and self._is_capital(left):
            first = left
        return first

    def _add(self, at: int, *, is_sure: bool = True) -> None:
        """Marks a word as a name, with the words on either side that belong to that name."""
        self._names.add(at)
        for step in (-1, 1):
            last, passed = at, list[int]()
            while (near := self._beside(last, step)) is not None and near not in self._names:
                if abs(near - at) > LONGEST_NAME:
                    break
                last = near
                passed.append(near)
                if self._continues(at, near, is_sure):
                    self._names.update(passed)
                elif not self._is_filler(near):
                    break

    def _continues(self, name: int, near: int, is_sure: bool) -> bool:
        word, kind, known = self._words[near], self._kinds[near], self._words[name]
        if self._keys[near] in cues.GREETINGS and near < name:
            return False
        if self._is_filler(near):
            return word not in ("A", "I", "do", "ten") and (word.isupper() or near < name)
        if (self._keys[near] in STOP_WORDS and kind is Kind.WORD) or self._is_joined(near):
            return False
        if _CAPITALISED.fullmatch(word):
            if kind in NO_WORD or not known.istitle():
                return kind is not Kind.WORD
            if near > name:
                return is_sure or kind is not Kind.WORD
            return kind is Kind.WORD_OR_GIVEN_NAME or (
                (is_sure or kind is not Kind.WORD) and not self._follows(cues.OPENS_SENTENCE, near)
            )
        if known.istitle():
            return is_sure and kind in NO_WORD and word.isupper() and len(word) > 3
        if word.isupper() != known.isupper() or self._keys[near] in STOP_WORDS or len(word) < 3:
            return False
        expected = Kind.WORD_OR_SURNAME if near > name else Kind.WORD_OR_GIVEN_NAME
        return kind in NO_WORD or kind is expected

    def _key(self, at: int) -> str:
        return self._keys[at] if at < len(self._keys) else ""

    def _beside(self, at: int, step: int) -> int | None:
        """Returns the next word on that side, if no more than a space or a hyphen parts them."""
        left, right = sorted((at, at + step))
        if left < 0 or right >= len(self._spans):
            return None
        gap = self.text[self._spans[left][1] : self._spans[right][0]]
        is_initial = gap in (".", ". ") and len(self._words[left]) == 1
        return at + step if is_initial or _GAP.fullmatch(gap) else None

    def _has_capital_beside(self, at: int) -> bool:
        left, right = self._beside(at, -1), self._beside(at, 1)
        if right is not None and self._is_capital(right):
            return True
        return (
            left is not None
            and self._is_capital(left)
            and not self._follows(cues.OPENS_SENTENCE, left)
        )

    def _is_capital(self, at: int) -> bool:
        return self._words[at][0].isupper() and self._keys[at] not in STOP_WORDS

    def _is_filler(self, at: int) -> bool:
        word = self._words[at]
        return (len(word) == 1 and word.isupper()) or bool(_PARTICLE.fullmatch(word))

    def _is_a_thing(self, at: int) -> bool:
        if self._precedes(cues.A_PRODUCT, at):
            return True
        is_led = self._follows(cues.DETERMINER, at) or self._follows(cues.USED, at)
        return is_led and not self._precedes(cues.THEIRS, at)

    def _is_joined(self, at: int) -> bool:
        """Whether the word is part of a path, a file's name or an identifier."""
        return self._follows(cues.JOINED_BEFORE, at) or self._precedes(cues.JOINED_AFTER, at)

    def _follows(self, pattern: regex.Pattern[str], at: int) -> bool:
        start = self._spans[at][0]
        return bool(pattern.match(self.text, max(0, start - cues.REACH), start))

    def _precedes(self, pattern: regex.Pattern[str], at: int) -> bool:
        return bool(pattern.match(self.text, self._spans[at][1]))
