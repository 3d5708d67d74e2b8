"""Finds people's names in a conversation, by what each word can be and what is around it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

from knowledge.text.details import Span, code_in
from knowledge.text.language import UNSPACED
from knowledge.text.lexicon import (
    NO_WORD,
    Kind,
    folded,
    is_listed,
    is_surname,
    is_verb,
    kind_of,
)
from knowledge.text.words import STOP_WORDS

PARTICLES = "al|bin|binti|da|das|de|del|della|den|der|di|do|dos|du|el|la|le|ten|ter|van|vom|von|zu"
SIGN_OFF = (
    r"(?:(?:with )?(?:best|kind|kindest|warm|many|all the|yours) )?"
    r"(?:regards|wishes|thanks|thank you|thx|cheers|best|sincerely|faithfully|truly|br|rgds"
    r"|greetings|(?:mit freundlichen|viele|beste|liebe) gr(?:ü|ue)(?:ß|ss)en?|gru(?:ß|ss)|danke"
    r"|cordialement|merci|saludos|gracias|atentamente|saluti|grazie|obrigad[oa]|groeten"
    r"|с уважением|спасибо)(?: (?:again|a lot|so much|very much|in advance))?"
)
_GREETINGS = "hi hello hey dear morning hallo hola bonjour ciao sorry thanks best".split()
_REACH = 60
_LONGEST_NAME = 6
_LONGEST_FIRM = 9
_LONGEST_ACRONYM = 3
_SHARED_FROM = 100
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"(?V1)(?:[OD]['’](?=\p{{Lu}}))?{_LETTER}+")
_HANDLE = regex.compile(r"(?<![\w.-])(?!\p{L}++(?![\w.-]|\.\w))\w++(?:[.-]\w++)*+")
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+(?: [{UNSPACED}]+)*")
_CAPITALISED = regex.compile(r"(?:Ma?c|[OD]['’]|D[aei]|L[ae])?\p{Lu}[\p{Ll}\p{M}]+")
_PARTICLE = regex.compile(PARTICLES)
_GAP = regex.compile(r"[ \xa0]{1,2}|-")


def _before(pattern: str) -> regex.Pattern[str]:
    """Compiles what is matched backwards from a word, past any emphasis."""
    return regex.compile(rf"(?ir)(?:{pattern})[*_\"“]{{0,2}}")


_NAMED = _before(
    r"\b(?:mrs?|ms|miss|mx|dr|prof|professor|herrn?|frau|mme|monsieur|madame|sra?|señora?)\.? "
    r"|\b(?:name(?: is|['’]s)|name ist|hei(?:ß|ss)e|m['’]appelle|me llamo|mi chiamo|зовут) "
    r"|\b(?:(?:first|last|full|sur|user)[ _]?name|attn|c/o|signed)\"?: ?|(?<!\w)@"
)
_GREETED = _before(rf"\b(?:{'|'.join(_GREETINGS)}|{SIGN_OFF})[,!.]?\s{{1,3}}")
_RELATED = _before(
    r"\b(?:colleague|co-?worker|boss|friend|wife|husband|daughter|accountant|teammate|ceo|cto"
    r"|(?:my|our) (?:manager|supervisor|partner|son|assistant|student|developer|admin)),? "
)
_ABOUT_SOMEONE = _before(
    r"\b(?:ask(?:ed)?|tell|told|ping(?:ed)?|cc:?|contact(?:ed)?|e-?mailed|met|said|thank"
    r"|according to|agree with|(?:spoke|speak|talk|talked|spoken) (?:to|with)|i['’]?m|i am"
    r"|(?:someone|person|guy|man|woman|user) (?:called|named)) "
)
_SOMEONE_DOES = regex.compile(
    r" (?:said|says|told|wrote|asked|suggested|mentioned|thinks|replied|sent|helped|and I|who)\b"
)
_AS_A_SUBJECT = regex.compile(
    r",|: \p{Lu}|['’]s\b| (?:is|was|has|had|will|can|from|here|lives|\w{3,}ed)\b|[.!]?\s*$"
)
_ENDS_CLAUSE = regex.compile(r" ?(?:[,.!:;)\n]|$|for\b|and\b)")
_ENDS_GREETING = regex.compile(r"[,!]|$")
_BESIDE_SOMEONE = _before(r"\b(?:from|with|to|by|this is) ")
_ENDS_MENTION = regex.compile(r"[,.!?](?!\w)|\s*$| (?:about|again|last|today|yesterday)\b")
_POSSESSIVE = regex.compile(r"['’]s\b")
_OPENS_SENTENCE = _before(r"(?:^|[\n.!?:•>|(→*-]|\d\))\s{0,4}")
_DETERMINER = _before(r"\b(?:the|an?|this|that|these|my|our|your|its|their|any|no|each|new) ")
_USED = _before(
    r"\b(?:us(?:e[ds]?|ing)|(?:un|re)?install(?:ed|ing)?|run(?:s|ning)?|open(?:ed|ing)?|via|into"
    r"|click(?:ed)?|select(?:ed)?|enabled?|import(?:ed)?|download(?:ed)?|supports?|in|on|under) "
    r"|\w ?(?:-?>|→) ?"  # A step in a menu.
)
_A_PRODUCT = regex.compile(
    r"(?i)[ -]?v?\d+\.\d|,? (?:\d\d?|20\d\d)\b|\+| ?(?:->|→| >)|(?:['’]s)?[ -](?:app|api|sdk"
    r"|module|extension|plugin|server|integration|version|software|library|package|tool|filter"
    r"|file|format|button|menu|tab|error|plan|method|algorithm|database|cluster|browser|driver"
    r"|script|setting|login|sso)s?\b"
)
_THEIRS = regex.compile(
    r"(?: \p{Lu}\w+){0,2}(?:['’]s| (?:account|family|team|order|invoice|contract|office))\b"
)
_A_VALUE = _before(r": ['\"]?")
_JOINED_BEFORE = regex.compile(r"(?r)[\\\d]|\w[_./]|::")
_JOINED_AFTER = regex.compile(r"[\\\d(=]|[_./]\w|::")
_NAMED_WITHOUT_SPACES = regex.compile(
    r"(?:我叫|名字[是叫]|(?:姓名|联系人|收件人|氏名|担当)[:：是] ?)\K\p{Han}{2,4}"
    r"|(?:我是|同事)\K(?P<surname>\p{Han})\p{Han}{1,2}"
    r"|[\p{Han}\p{Katakana}]{1,6}(?<![客皆仕同])(?=さん|様|と申します)"
    r"|\p{Hangul}{2,4}(?<!고객)(?= ?[님씨])"
    r"|(?P<surname>\p{Han})\p{Han}{0,2}?(?=先生|女士|小姐|经理|老师)"
)
_FOREIGN_RUN = regex.compile(r"\p{Lo}[\p{Lo}\p{M}]*+(?: [\p{Lo}\p{M}]++)*+")
_HAN_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_FEW_LETTERS = 45
_LONGEST_UNSPACED_NAME = 16
_CASELESS = ("ar", "he", "hi", "ja", "ko", "th", "zh")


@dataclass(frozen=True)
class Roster:
    """Known names, folded so that a word or a run of words can be looked up."""

    words: frozenset[str]
    partners: Mapping[str, str]
    """A last name for each first name, and the reverse."""
    wholes: frozenset[str]
    """With nothing but their letters and digits."""

    @classmethod
    def of(cls, names: Collection[str]) -> "Roster":
        words: set[str] = set()
        partners = {}
        for name in names:
            parts = _WORD.findall(folded(name))
            words.update(parts)
            if 1 < len(parts) == name.count(" ") + 1 <= _LONGEST_NAME:
                partners.update({parts[0]: parts[-1], parts[-1]: parts[0]})
        # A name in Chinese or Japanese letters is looked up whole, so its parts count as wholes.
        unspaced = (part for name in names if _UNSPACED_RUN.match(name) for part in name.split())
        return cls(frozenset(words), partners, frozenset(map(_bare, (*names, *unspaced))))


_last_shared: tuple[Collection[str], int, Roster] | None = None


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
    rosters = (_roster(people), Roster.of(named))
    readings = [_Reading(text, rosters, ours, language) for text in texts]
    names = {word for reading in readings for word in reading.given_away()}
    things = {word for reading in readings for word in reading.things}
    things.update(filter(is_public, {word for reading in readings for word in reading.unknown()}))
    return [list(reading.spans(names, things)) for reading in readings]


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name)))


def _roster(people: Collection[str]) -> Roster:
    """A history gives all its threads one large collection, which is folded once."""
    global _last_shared
    if len(people) < _SHARED_FROM:
        return Roster.of(people)
    last = _last_shared
    if not (last and last[0] is people and last[1] == len(people)):
        last = _last_shared = (people, len(people), Roster.of(people))
    return last[2]


class _Reading:
    """The words of one text, and which of them are names."""

    def __init__(
        self, text: str, rosters: Sequence[Roster], ours: Collection[str], language: str
    ) -> None:
        self.text, self._rosters, self._language = text, rosters, language
        self._spans = [found.span() for found in _WORD.finditer(text)]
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
        return {self._keys[at] for at in self._names if len(self._keys[at]) > 1}

    def unknown(self) -> set[str]:
        return {self._keys[at] for at in self._guesses if self._kinds[at] is Kind.UNKNOWN}

    def spans(self, names: Collection[str], things: Collection[str]) -> Iterator[Span]:
        for at, key in enumerate(self._keys):
            if key in names and self._is_name(at, is_known=True):
                self._add(at)
        for at in sorted(self._guesses - self._names):
            if self._keys[at] not in things or self._precedes(_THEIRS, at):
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
            yield from self._in_caseless_scripts()

    def _judge(self, at: int) -> None:
        key, kind = self._keys[at], self._kinds[at]
        if self._is_name(at, key in self._known):
            self._add(at)
        elif kind is Kind.WORD or key in _GREETINGS:
            return
        elif not _CAPITALISED.fullmatch(self._words[at]):
            is_owner = kind is Kind.UNKNOWN and self._precedes(_POSSESSIVE, at)
            if is_owner and self._words[at].islower() and not self._is_a_thing(at):
                self._guesses.add(at)
            else:
                self.things.add(key)
        elif self._is_joined(at) or self._code[self._spans[at][0]]:
            is_value = kind in (Kind.SURNAME, Kind.UNKNOWN) and self._follows(_A_VALUE, at)
            if (kind is Kind.GIVEN_NAME or is_value) and len(key) > _LONGEST_ACRONYM:
                self._guesses.add(at)
        elif self._is_a_thing(at) or self._is_a_thing(self._first_capital(at)):
            self.things.add(key)
        elif kind is Kind.JARGON:
            if self._precedes(_THEIRS, at):
                self._guesses.add(at)
        elif (kind in NO_WORD and len(key) > 2) or self._stands_as_a_name(at):
            self._guesses.add(at)

    def _is_someones_name(self, at: int) -> bool:
        """Camps is a name in Anna Camps, but Support is none in Billing Support."""
        key, people = self._keys[at], self._rosters[0]
        if partner := people.partners.get(key):
            return kind_of(partner) not in (Kind.WORD, Kind.JARGON) or is_listed(key)
        # Among thousands of users, one is called after any product.
        is_likely = is_listed(key) or len(people.wholes) < _SHARED_FROM
        return key in people.wholes and is_likely and not self._words[at].islower()

    def _is_whole(self, name: str) -> bool:
        key = _bare(name)
        return any(key in roster.wholes for roster in self._rosters)

    def _whole_name(self, at: int) -> range:
        """Finds the longest known name of several words, however ordinary each is."""
        last, longest = at, range(0)
        while last - at < _LONGEST_FIRM and self._key(last + 1) in self._known:
            last += 1
            written = self.text[self._spans[at][0] : self._spans[last][1]]
            is_plain = written.islower() and STOP_WORDS.issuperset(self._keys[at : last + 1])
            if len(written) < 2 * _REACH and not is_plain and self._is_whole(written):
                longest = range(at, last + 1)
        return longest

    def _is_name(self, at: int, is_known: bool) -> bool:
        word, kind = self._words[at], self._kinds[at]
        if len(word) < 2 or self._keys[at] in _GREETINGS:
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
        if self._follows(_NAMED, at):
            return kind is not Kind.WORD or not self._code[self._spans[at][0]]
        if kind is Kind.WORD and self._keys[at] in STOP_WORDS:
            return False
        if self._follows(_RELATED, at):
            return True
        if kind is Kind.WORD:
            if not self._follows(_GREETED, at):
                return False
            is_alone = self._precedes(_ENDS_GREETING, at) and not self._follows(_OPENS_SENTENCE, at)
            return is_alone or self._is_before_a_name(at)
        is_given = kind in (Kind.GIVEN_NAME, Kind.WORD_OR_GIVEN_NAME)
        if self._is_full_name(at, is_given) or self._is_spoken_of(at):
            return True
        if kind in (Kind.UNKNOWN, Kind.JARGON) or self._precedes(_A_PRODUCT, at):
            return False
        if kind in NO_WORD and len(self._keys[at]) > 2:
            return not self._follows(_USED, at) or self._precedes(_AS_A_SUBJECT, at)
        return is_known and not self._is_a_thing(at) and self._stands_as_a_name(at)

    def _is_spoken_of(self, at: int) -> bool:
        if self._precedes(_SOMEONE_DOES, at):
            return not self._follows(_DETERMINER, at)
        if self._follows(_ABOUT_SOMEONE, at):
            return True
        return self._precedes(_ENDS_CLAUSE, at) and self._follows(_GREETED, at)

    def _stands_as_a_name(self, at: int) -> bool:
        """Tells "Mark is right" and "from Mark" from "Mark the box" and "Mark Down"."""
        if self._follows(_OPENS_SENTENCE, at):
            return self._precedes(_AS_A_SUBJECT, at)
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
            return self._precedes(_ENDS_CLAUSE, at) and self._is_spoken_of(at)
        if kind in (Kind.UNKNOWN, Kind.JARGON) and not word.islower():
            return self._follows(_NAMED, at)
        if kind in (Kind.GIVEN_NAME, Kind.SURNAME) and len(key) > (
            4 if kind is Kind.SURNAME else 3
        ):
            return not self._is_a_thing(at)
        if kind is Kind.WORD_OR_SURNAME and not is_known:
            return self._precedes(_ENDS_GREETING, at) and self._follows(_GREETED, at)
        if self._follows(_NAMED, at):
            return True
        if kind in NO_WORD or is_known or not is_verb(key):
            after = self._beside(at, 1)
            last = after if after is not None and self._kinds[after] in NO_WORD else at
            if self._is_spoken_of(at) or self._follows(_RELATED, at):
                return is_known or (kind is not Kind.JARGON and len(key) > _LONGEST_ACRONYM)
            if self._follows(_GREETED, at) and self._precedes(_ENDS_CLAUSE, last):
                return True
        if kind in NO_WORD or not is_known or self._is_a_thing(at):
            return False
        if self._follows(_OPENS_SENTENCE, at):
            return self._precedes(_AS_A_SUBJECT, at)
        is_led = self._follows(_BESIDE_SOMEONE, at) and self._precedes(_ENDS_MENTION, at)
        return is_led or self._precedes(_POSSESSIVE, at)

    def _first_capital(self, at: int) -> int:
        first = at
        while at - first < 2 and (left := self._beside(first, -1)) and self._is_capital(left):
            first = left
        return first

    def _add(self, at: int, *, is_sure: bool = True) -> None:
        """Takes a name with the rest of it, on either side."""
        self._names.add(at)
        for step in (-1, 1):
            last, passed = at, list[int]()
            while (near := self._beside(last, step)) is not None and near not in self._names:
                if abs(near - at) > _LONGEST_NAME:
                    break
                last = near
                passed.append(near)
                if self._continues(at, near, is_sure):
                    self._names.update(passed)
                elif not self._is_filler(near):
                    break

    def _continues(self, name: int, near: int, is_sure: bool) -> bool:
        word, kind, known = self._words[near], self._kinds[near], self._words[name]
        if self._keys[near] in _GREETINGS and near < name:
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
                (is_sure or kind is not Kind.WORD) and not self._follows(_OPENS_SENTENCE, near)
            )
        if known.istitle():
            return is_sure and kind in NO_WORD and word.isupper() and len(word) > 3
        if word.isupper() != known.isupper() or self._keys[near] in STOP_WORDS or len(word) < 3:
            return False
        expected = Kind.WORD_OR_SURNAME if near > name else Kind.WORD_OR_GIVEN_NAME
        return kind in NO_WORD or kind is expected

    def _in_caseless_scripts(self) -> Iterator[Span]:
        for run in _UNSPACED_RUN.finditer(self.text):
            for start in range(*run.span()):
                last = min(start + _LONGEST_UNSPACED_NAME, run.end())
                for end in range(start + 2, last + 1):
                    name = self.text[start:end].replace(" ", "")
                    if len(name) > 1 and any(name in roster.wholes for roster in self._rosters):
                        yield start, end
        for found in _NAMED_WITHOUT_SPACES.finditer(self.text, overlapped=True):
            if not found["surname"] or is_surname(found["surname"]):
                yield found.span()
        runs = list(_FOREIGN_RUN.finditer(self.text))
        letters = sum(len(run[0]) * (3 if _HAN_OR_KANA.match(run[0]) else 1) for run in runs)
        # In a text of another script, a few such letters are most often a name.
        if self._language not in _CASELESS and letters <= _FEW_LETTERS:
            yield from (run.span() for run in runs)
        for start, end in (run.span() for run in runs if len(run[0]) <= _LONGEST_NAME):
            is_greeted = _GREETED.match(self.text, max(0, start - _REACH), start)
            if is_greeted and _ENDS_GREETING.match(self.text, end):
                yield start, end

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
            left is not None and self._is_capital(left) and not self._follows(_OPENS_SENTENCE, left)
        )

    def _is_capital(self, at: int) -> bool:
        return self._words[at][0].isupper() and self._keys[at] not in STOP_WORDS

    def _is_filler(self, at: int) -> bool:
        word = self._words[at]
        return (len(word) == 1 and word.isupper()) or bool(_PARTICLE.fullmatch(word))

    def _is_a_thing(self, at: int) -> bool:
        if self._precedes(_A_PRODUCT, at):
            return True
        is_led = self._follows(_DETERMINER, at) or self._follows(_USED, at)
        return is_led and not self._precedes(_THEIRS, at)

    def _is_joined(self, at: int) -> bool:
        """It is part of a path, a file's name or an identifier."""
        return self._follows(_JOINED_BEFORE, at) or self._precedes(_JOINED_AFTER, at)

    def _follows(self, pattern: regex.Pattern[str], at: int) -> bool:
        start = self._spans[at][0]
        return bool(pattern.match(self.text, max(0, start - _REACH), start))

    def _precedes(self, pattern: regex.Pattern[str], at: int) -> bool:
        return bool(pattern.match(self.text, self._spans[at][1]))
