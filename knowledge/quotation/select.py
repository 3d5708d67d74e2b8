"""Picks the sentences, steps, rows or code of a section that answer a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from knowledge.quotation.outline import Outline
from knowledge.quotation.spans import with_fences_closed
from knowledge.quotation.surroundings import Surroundings
from knowledge.quotation.tabs import named_tab
from knowledge.results import Passage, Quotation
from knowledge.search.continuation import resolves
from knowledge.search.query import ParsedQuery, subject_words
from knowledge.text.keywords import without_links

if TYPE_CHECKING:
    from knowledge.encoders.bert import Reranker

LENGTH = 700
"""Where a quotation stops growing, in Latin letters. Steps and code are kept whole."""
RERANKED = 6
RERANKER = 0.08
CONTEXT = 0.4
# A word that the heading has too says little about which sentence under it answers.
IN_HEADING = 0.3
NEARLY_AS_GOOD = 0.75
ECHO = 0.6
"""A part with this share of its words in the question is the symptom, and not yet the answer."""
REMEDY_SENTENCES = 4
REPEAT = 0.7
"""A quotation that the last reply had this share of is the same one again."""
AFTER = 2
"""Passages after the one found that a quotation may run on into."""


def quote(
    question: ParsedQuery,
    found: Sequence[Surroundings],
    reranker: "Reranker | None",
    replied: str = "",
) -> Quotation | None:
    """Returns the quotation, or None if a follow-up would only get the last reply, `replied`."""
    passage = found[0].found
    if passage.kind == "learned":  # Staff approved it as a whole.
        return Quotation(with_fences_closed(_section(found[0])[0]), passage)
    for second in found[1:2]:
        headings = (p.heading.rpartition(" > ")[2] for p in (passage, second.found))
        if second.found.path == passage.path and resolves(*headings):
            return _remedy(second, question.follows_up * replied)
    around = found[0]
    place, tab = named_tab(question, around) or (around.place, "")
    passage = around.passages[place]
    text, matched = _section(replace(around, found=passage, place=place))
    outline = Outline(text)
    numbers = [n for n, part in enumerate(outline.parts) if part.end - 1 in matched]
    numbers = outline.under(tab) or numbers or list(range(len(outline.parts)))
    scores = _scores(question, passage, outline, numbers, reranker)
    chosen = _choose(question, outline, scores)
    said = {number for number in chosen if _was_said(outline.texts[number], replied)}
    if question.follows_up and outline.length(said) >= REPEAT * outline.length(chosen):
        chosen = _further(question, outline, chosen, replied)
    if not chosen:
        return None
    text = outline.quoted(chosen)
    if found[1:] and not question.follows_up:
        text += _beside_a_near_miss(question, passage, found[1].found, reranker)
    return Quotation(text, passage)


def _beside_a_near_miss(
    question: ParsedQuery, first: Passage, second: Passage, reranker: "Reranker | None"
) -> str:
    """A FAQ's entry for another question can outrank the answer by repeating the asker's words.
    So the page's next best section is quoted too, if it has all of those words."""
    entry, other = (passage.heading.rpartition(" > ")[2] for passage in (first, second))
    if first.path != second.path or other in ("", entry) or not entry.endswith(("?", "？")):
        return ""
    own = subject_words(entry, question.keywords)
    held = question.keywords.question(f"{other} {second.text}")
    is_theirs = len(own.keys() & question.words.keys()) >= ECHO * len(own)
    if is_theirs or any(forms.isdisjoint(held) for forms in question.terms.values()):
        return ""
    outline = Outline(second.text)
    scores = _scores(question, second, outline, range(len(outline.parts)), reranker)
    chosen = outline.framed(max(scores, key=scores.__getitem__)) if scores else set()
    fits = 0 < outline.length(chosen) <= LENGTH
    return f"\n\n**{other}**\n\n{outline.quoted(chosen)}" if fits else ""


def _section(around: Surroundings) -> tuple[str, range]:
    """The passage between its neighbours in its section, and where it is in that text."""
    found, before = around.found, around.passages.get(around.place - 1)
    text = f"{before.text}\n\n" if before and before.heading == found.heading else ""
    matched = range(len(text), len(text := text + found.text))
    last = found
    for place in range(around.place + 1, around.place + AFTER + 1):
        passage = around.passages.get(place)
        if not passage or (found.heading and place not in around.section()):
            break
        if passage.heading != last.heading:
            text += f"\n\n**{passage.heading.rpartition(' > ')[2]}**"
        goes_on = passage.heading == last.heading and re.match(r"(?!1\. )\d+\. ", passage.text)
        text += ("\n" if goes_on else "\n\n") + passage.text
        last = passage
    return text, matched


def _remedy(around: Surroundings, replied: str) -> Quotation | None:
    text, matched = _section(around)
    outline = Outline(text[matched.start :])
    unsaid = (n for n, text in enumerate(outline.texts) if not _was_said(text, replied))
    if (first := next(unsaid, None)) is None:
        return None
    return Quotation(outline.quoted(_grown(outline, first, outline.framed(first))), around.found)


def _scores(
    question: ParsedQuery,
    passage: Passage,
    outline: Outline,
    numbers: Iterable[int],
    reranker: "Reranker | None",
) -> dict[int, float]:
    wanted, keywords = question.words, question.keywords
    if question.follows_up:
        wanted = dict.fromkeys(subject_words(question.context[0], keywords), CONTEXT) | wanted
    heading = keywords.question(f"{passage.title} {passage.heading}")
    texts = {}
    for number in numbers:
        label = outline.label(number)
        above = "" if label in (None, number) else f"{outline.texts[label or 0]} "
        texts[number] = without_links(above + outline.texts[number])
    held = {n: wanted.keys() & keywords.question(text).keys() for n, text in texts.items()}
    spread = Counter(term for terms in held.values() for term in terms)
    weights = {
        term: wanted[term]
        * math.log(1 + len(texts) / count)
        * (IN_HEADING if term in heading else 1)
        for term, count in spread.items()
    }
    total = sum(weights.values()) or 1.0
    scores = {
        n: sum(weights[term] for term in held[n]) / total + question.share_of_codes_in(text)
        for n, text in texts.items()
    }
    if reranker and len(texts) > 1:
        best = sorted(texts, key=lambda n: -scores[n])[:RERANKED]
        odds = reranker.scores(question.with_context, [texts[n] for n in best])
        for number, value in zip(best, odds, strict=True):
            scores[number] += RERANKER * (value - min(odds))
    return scores


def _choose(question: ParsedQuery, outline: Outline, scores: dict[int, float]) -> set[int]:
    best, *others = sorted(scores, key=lambda number: -scores[number])
    chosen = outline.framed(best)
    asked = question.keywords.question(question.with_context).keys()
    words = question.keywords.question(outline.texts[best]).keys()
    # Of an error that the docs show in full, people paste only a part.
    size = min(len(words), len(asked)) if outline.shape(best) == "code" else len(words)
    is_echo = len(words & asked) >= ECHO * size and outline.shape(best) != "row"
    if (is_echo and max(chosen) == best) or {*map(outline.shape, chosen)} == {"code"}:
        after = [number for number in outline.paragraph(best + 1) if number > best]
        chosen = chosen.union(*map(outline.framed, after[:REMEDY_SENTENCES]))
    # An example says more than a further remark would.
    examples = (n for n in scores if n > best and outline.shape(n) in ("code", "steps"))
    has_one = any(outline.shape(number) in ("code", "steps", "row") for number in chosen)
    example = None if has_one else next(examples, None)
    if example and outline.label(example) in (outline.label(best), example - 1):
        chosen |= outline.framed(example)
    for number in others:
        wider = chosen | outline.framed(number)
        if scores[number] >= NEARLY_AS_GOOD * scores[best] and outline.length(wider) <= LENGTH:
            chosen = wider
    return _grown(outline, best, chosen)


def _grown(outline: Outline, best: int, chosen: set[int]) -> set[int]:
    """Adds the rest of its paragraph or list, then the paragraphs around, while they fit."""
    if outline.shape(best) == "row":  # The other rows are about other things.
        return chosen

    def fits(numbers: Sequence[int]) -> bool:
        wider = chosen.union(*map(outline.framed, numbers))
        if enough_room := outline.length(wider) <= LENGTH or wider == chosen:
            chosen.update(wider)
        return enough_room

    own = outline.paragraph(best)
    nearest_first = sorted(own, key=lambda n: max(n - best, (best - n) * 2.5))
    if not all(fits([number]) for number in nearest_first):
        return chosen
    label, following = outline.label(best), own[-1] + 1
    # The next tab is about another system or plan.
    while (paragraph := outline.paragraph(following)) and (
        following in chosen or label is None or outline.shape(following) != "label"
    ):
        if not fits(paragraph):
            break
        label, following = outline.label(following), paragraph[-1] + 1
    before = min(chosen) - 1
    if outline.shape(before) == "sentence" and outline.shape(before + 1) != "label":
        fits(outline.paragraph(before))
    return chosen


def _further(question: ParsedQuery, outline: Outline, said: set[int], replied: str) -> set[int]:
    """For a follow-up that leads to the last quotation: what comes after the part that the turn
    before it matched, unless that very part is asked about."""
    keywords = question.keywords
    earlier = subject_words(question.context[0], keywords).keys()
    words = {number: keywords.question(outline.texts[number]).keys() for number in sorted(said)}
    matched = max(words, key=lambda number: len(words[number] & earlier))
    own = subject_words(question.text, keywords).keys() - earlier
    if own & words[matched] or outline.shape(matched) in ("row", "steps"):
        return said
    later = {number for number in said if number > matched}
    following = max(said) + 1
    if outline.shape(following) in ("", "label") or _was_said(outline.texts[following], replied):
        return later
    return later | {n for n in _grown(outline, following, outline.framed(following)) if n > matched}


def _was_said(text: str, replied: str) -> bool:
    """Whatever quotation marks and spaces the reply added."""
    return bool(replied) and re.sub(r"[\s>]", "", text) in re.sub(r"[\s>]", "", replied)
