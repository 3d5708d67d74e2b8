"""Checks that each figure is in the sources or the thread with its unit, or follows from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import islice

from agent.checks.dates import dates, follows
from agent.checks.grounds import Grounds, Objection
from agent.checks.links import CODE_SPAN, without_addresses
from agent.checks.quantities import CURRENCIES, Quantity, quantities, without_figures
from agent.evidence import Evidence
from agent.message.intents import has_question_mark
from knowledge.text.language import is_translation
from knowledge.text.names import names_in
from knowledge.text.words import FENCED_CODE, content_words, is_negative, share

DOCS_DISAGREE = "a figure from the web that the docs contradict"
_ONE_PERIOD = re.compile(r"\b(?:an?|per|each|every|first) (minute|hour|day|week|month|year)\b")
_TIMES = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "second": 1}
# A bare figure is a price in talk of prices, unless another beside it has the currency.
_BARE_PRICE = re.compile(r"(?is)(?!.*[$€£¥₹] ?\d).*(?:pric|cost|fee|amount|total|usd|[$€£价费]).*")
_UNIT_WORDS = content_words("minutes hours days weeks months years KB MB GB TB")
_ROUGHLY = re.compile(r"(?i)\b(?:about|around|roughly|approx|unos|etwa|rund|environ)|[~≈约約]")
_YEARLY = re.compile(r"(?i)\b12 months.*[$€£¥₹]|twelve months.*[$€£¥₹]|\(12 months\)")
# A number that names a standard measures nothing.
_NAMES_A_STANDARD = re.compile(
    r"(?i)\b(?:[234]D|IPv[46]|UTF-(?:8|16)|(?:32|64)[- ]bit|port (?:22|53|80|443)"
    r"|(?:HTTP|status|status code) [1-5]\d\d|[45][0-2]\d (?:error|response|status))\b"
)
_LABEL = re.compile(r"\b\w++:")
_LINE = re.compile(r"(?i)\bline (\d{1,4})\b")
_LIST = re.compile(r"^(?:(?:[-*•+]|\d+[.)]) .*(?:\n+[ \t].*)*\n*)+", re.MULTILINE)


def figure_objections(piece: str, reply: str, grounds: Grounds) -> Iterator[Objection]:
    if not quantities(without_addresses(piece)):
        return
    stated = {q: s.kind for s in grounds.sources for q in figures_of(s)}
    for written, is_right in _dates_in(piece, reply, grounds).items():
        piece = piece.replace(written, " ")
        if not is_right:
            yield Objection("a date from nowhere", written, is_fault=True)
    in_docs = [figure for figure, kind in stated.items() if kind != "web"]
    prose = CODE_SPAN.sub(" ", FENCED_CODE.sub(" ", piece))
    # Only the whole reply shows that a "2." in the middle of a line numbers an item.
    figures = {figure.digits for figure in _stated_in(reply)}
    pasted = grounds.asked.strip().count("\n") + 1
    named = _LINE.sub(lambda line: line[0] * (int(line[1]) > pasted), without_addresses(piece))
    claims = quantities(_NAMES_A_STANDARD.sub(" ", named))
    vouching = [q for source in _about(piece, reply, grounds) for q in figures_of(source)]
    for claim in (q for q in claims if q.digits in figures):
        what = f"{claim.digits} {claim.unit}".strip()
        own = [q for q in vouching if backs(q, claim)]
        if claim.unit:
            own = [q for q in own if claim.unit in q.clause.lower() or not _is_a_count(q)]
        kinds, rival = {stated[figure] for figure in own}, _has_rival(claim, own, list(stated))
        if own:
            if kinds == {"web"} and claim.unit and _has_rival(claim, (), in_docs, least=0.7):
                yield Objection(DOCS_DISAGREE, what, is_fault=True)
            elif "tool" not in kinds and rival:
                yield Objection("a figure that may belong to something else", what)
        elif any(claim.readings & q.readings or backs(q, claim) for q in _stated_in(grounds.asked)):
            is_telling = claim.unit in (*CURRENCIES, "percent") or (claim.unit and rival)
            if is_telling and not is_negative(claim.clause):
                # It passes for our price unless the reply also gives the one that the docs have.
                is_price = claim.unit in CURRENCIES and rival and not has_question_mark(piece)
                is_set_right = any(
                    backs(q, c) for q in in_docs for c in _stated_in(reply) if c.unit == claim.unit
                )
                yield Objection(
                    "a figure that only the customer gave", what, is_price and not is_set_right
                )
        elif _is_worked_out(claim, reply, grounds, in_docs):
            yield Objection("a figure that was worked out", what)
        elif _is_a_threads_value(claim, grounds) and not rival:
            yield Objection("a figure that only an earlier conversation gave", what)
        elif not any(backs(figure, claim) for figure in _stated_in(grounds.background)):
            is_plain = (
                not claim.unit
                and claim.kind != "times"
                and (claim.digits.isdigit() or "(" in piece)
            )
            if is_plain and not rival and claim.digits in _counts(f"{reply}\n{grounds.trusted}"):
                continue
            # "One of", "two ways" and an example's `limit=10` state nothing that the docs would.
            written = rf"(?<!\d){re.escape(claim.digits)}(?!\d)"
            is_in_code = re.search(written, piece) and not claim.kind
            is_loose = is_plain and not re.search(written, prose)
            is_loose &= bool(is_in_code or not claim.kind or claim.digits in ("1", "2", "3"))
            if not is_loose or rival or is_in_code:
                yield Objection("a number from nowhere", what, is_fault=not is_loose)


def _is_a_threads_value(claim: Quantity, grounds: Grounds) -> bool:
    """A version or a fraction. An amount or a count may have been for that customer alone."""
    given = (q for thread in grounds.threads for q in quantities(thread.text) if not q.unit)
    is_value = "." in claim.digits and not (claim.unit or _BARE_PRICE.fullmatch(claim.clause))
    return is_value and any(figure.digits == claim.digits for figure in given)


def _about(piece: str, reply: str, grounds: Grounds) -> Sequence[Evidence]:
    """The sources that may vouch for its figures: a page on another subject can't."""
    words = words_of(piece) - _UNIT_WORDS
    if len(words) < 3:  # Too few to tell its subject by.
        words |= words_of(f"{reply}\n{grounds.asked}") - _UNIT_WORDS
    if not words or is_translation(reply, grounds.trusted):
        return grounds.sources
    return [s for s in grounds.sources if s.kind == "tool" or words & words_of(s.whole)]


def _dates_in(piece: str, reply: str, grounds: Grounds) -> dict[str, bool]:
    """Each date as it is written, and whether it is given or follows from what is."""
    if not (written := list(dates(piece, grounds.today))):
        return {}
    # A customer's 12/22 may be a date either way round. In a reply it may be a fraction.
    asked = re.sub(r"(?<![\d/])(\d\d?)/(\d\d?)(?![\d/])", r"\1月\2日 \2月\1日", grounds.asked)
    starts = {grounds.today, *(day for _, day in dates(asked, grounds.today))}
    given = {*starts, *(day for _, day in dates(grounds.everything, grounds.today))}
    undated = reduce(lambda text, found: text.replace(found[0], " "), written, reply)
    spans = [figure for figure in quantities(undated) if figure.kind == "time"]
    spans = spans or [
        q for source in _about(reply, reply, grounds) for q in quantities(source.text)
    ]
    right = {text for text, day in written if day in given or follows(day, starts, spans)}
    # A source may set the year apart from the day. The figures are then compared one by one.
    days = {(day.month, day.day) for day in given}
    unsure = {text for text, day in written if (day.month, day.day) in days} - right
    return {text: text in right for text, _ in written if text not in unsure}


def _is_worked_out(claim: Quantity, reply: str, grounds: Grounds, docs: Sequence[Quantity]) -> bool:
    """Whether it is a docs figure rounded, or one that the reply states after one step of sums."""
    said = [q for q in _stated_in(reply) if q.digits != claim.digits]
    shown = [q for q in docs if any(backs(q, other) for other in said)]
    starts = _values(q for q in shown if q.unit == claim.unit or not (q.unit or claim.unit))
    since = {(grounds.today - day).days for _, day in dates(grounds.asked, grounds.today)}
    theirs = _values(_stated_in(grounds.asked)) | {float(days) for days in since if days > 0}
    by = theirs | (
        {12.0} if claim.unit in CURRENCIES else {60.0} if "second" in claim.clause else set()
    )
    results = {a * b for a in starts for b in by} | {a / b for a in starts for b in by if b}
    results |= {abs(a + sign * b) for a in starts for b in starts | theirs for sign in (1, -1)}
    results |= theirs if claim.unit == "day" else set()
    same_kind = _values(q for q in docs if backs(replace(q, readings=claim.readings), claim))
    results |= {value for value in same_kind if value % 1}
    is_rough = _ROUGHLY.search(claim.clause)
    results |= same_kind if is_rough else set()
    return ((claim.unit, claim.digits) == ("month", "12") and bool(_YEARLY.search(reply))) or any(
        abs(value - result) <= (0.02 * result if is_rough else 0.5 * (result > 20) + 0.005)
        for value in _values([claim])
        for result in results
    )


def _values(figures: Iterable[Quantity]) -> set[float]:
    readings = (reading for figure in islice(figures, 200) for reading in figure.readings)
    return {float(reading) for reading in readings if re.fullmatch(r"\d{1,12}(?:\.\d+)?", reading)}


@lru_cache(maxsize=1024)
def words_of(text: str) -> frozenset[str]:
    """Returns the content words, without figures and addresses, which have their own checks."""
    return frozenset(
        w for w in content_words(without_figures(without_addresses(text))) if not w.isdigit()
    )


def figures_of(source: Evidence) -> tuple[Quantity, ...]:
    # Any of a tool's figures may be an amount, whatever its column is called.
    return _stated_in(source.whole, "amount" if source.kind == "tool" else source.citation.label)


@lru_cache(maxsize=512)
def _stated_in(text: str, heading: str = "") -> tuple[Quantity, ...]:
    implied = " ".join(f"1 {period}." for period in sorted(set(_ONE_PERIOD.findall(text))))
    return tuple(
        replace(q, readings=q.readings | _parts(q.digits), clause=f"{heading}\n{q.clause}")
        for q in quantities(f"{text}\n{implied}")
    )


def backs(stated: Quantity, claim: Quantity) -> bool:
    if stated.unit and claim.unit and stated.unit != claim.unit:
        return bool(_durations(stated) & _durations(claim))
    if claim.kind == "times" and stated.kind != "times":
        return False
    if claim.unit == "percent" and not re.search(r"%|percent|rate", stated.clause):
        return False
    if claim.unit in CURRENCIES:
        is_other_period = claim.period and stated.period and claim.period != stated.period
        if is_other_period or not (stated.unit or _BARE_PRICE.fullmatch(stated.clause)):
            return False
    return bool(stated.readings & claim.readings)


def _is_a_count(figure: Quantity) -> bool:
    """Whether it counts things, as "3 users" and "ask for one" do."""
    counts_a_noun = figure.kind and f"{figure.digits} {figure.kind}" in figure.clause.lower()
    return not figure.unit and bool(counts_a_noun or re.search(r"[a-z] 1[.!?]?\Z", figure.clause))


def _durations(figure: Quantity) -> set[tuple[bool, int]]:
    """Two weeks are 14 days, and a year is 12 months."""
    times = (_TIMES | {"month": 1, "year": 12}).get(figure.unit)
    wholes = (int(reading) for reading in figure.readings if reading.isdigit() and not reading[9:])
    return {(figure.unit in _TIMES, whole * times) for whole in wholes} if times else set()


def _parts(digits: str) -> set[str]:
    """Version 8.5.5 is also version 8.5, and 80,443,8080 is a list."""
    if digits.count(".") > 1:
        return {digits.rsplit(".", cut)[0] for cut in range(1, 4)}
    return set(digits.split(",")) if re.search(r"\d{4},|,\d{4}|,\d,", digits) else set()


def _has_rival(
    claim: Quantity, own: Sequence[Quantity], stated: Sequence[Quantity], least: float = 0.34
) -> bool:
    """Whether the sources say of another figure of that kind what the claim says of its own."""
    words = frozenset(filter(str.isalpha, content_words(claim.clause)))
    # A plan's or product's name says more than other words about where a figure belongs.
    names = set(filter(content_words, _words_and_names(claim.clause)[1]))

    def fit(figure: Quantity) -> int:
        its_words, its_names = _words_and_names(figure.clause)
        return len(words & its_words) + 4 * len(names & its_names)

    said = (content_words(figure.clause.partition("\n")[2]) for figure in own)
    if any(len(each) > 2 and share(each, content_words(claim.clause)) >= 0.7 for each in said):
        return False  # It repeats what the source says of its own figure.
    rivals = [q for q in stated if q.kind and q.kind == claim.kind and q not in own]
    needed = max(max(map(fit, own), default=0) + 2, least * len(words))
    return any(fit(rival) >= needed for rival in rivals)


@lru_cache(maxsize=512)
def _words_and_names(clause: str) -> tuple[frozenset[str], frozenset[str]]:
    return content_words(clause), frozenset(names_in(_LABEL.sub("", clause), openers=True))


def _counts(text: str) -> set[str]:
    """How many items each list has, down the page or after a colon."""
    down = [len(re.findall(r"^\S", items, re.MULTILINE)) for items in _LIST.findall(text)]
    along = [len(re.split(r",? and |[,;] |、", items)) for items in re.findall(r": (.*)", text)]
    return {str(count) for count in (*down, *along) if count > 1}
