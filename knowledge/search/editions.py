"""Picks the edition that suits the asker, of a page kept in several languages or versions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from knowledge.index.editions import are_versions, version_rank
from knowledge.search.candidates import Candidate, Gatherer
from knowledge.search.query import ParsedQuery
from knowledge.search.ranking import Ranked, best_first
from knowledge.stores.manifest import Entry
from knowledge.stores.store import one_of

# With less than this share of another version's closeness in meaning, a page is silent on the
# question, as it is on a feature that was removed. Shared words prove nothing: pages get reworded.
SILENT = 0.4


@dataclass(frozen=True)
class Preference:
    """Ranks a page's editions for one question; the highest suits it best."""

    question: ParsedQuery
    usual_language: str
    named: list[str]
    """The versions that the question names."""

    def __call__(self, entry: Entry) -> tuple[int, ...]:
        return (
            entry.language == self.question.language,
            entry.language == self.usual_language,
            *version_rank(entry.edition, self.named),
        )


def gather_editions(gatherer: Gatherer, prefer: Preference) -> list[Candidate]:
    """Gathers candidates, and again from the preferred editions if others crowd them out."""
    candidates = gatherer.gather()
    keys = sorted({candidate.entry.twin for candidate in candidates})
    editions = gatherer.view.entries(one_of("twin", keys)) if keys else []
    page = _pages_of(editions)
    best = {page[entry.id]: prefer(entry) for entry in sorted(editions, key=prefer)}
    others = [entry.id for entry in editions if prefer(entry) < best[page[entry.id]]]
    if not others:
        return candidates
    again = gatherer.gather(without_pages=others)
    seen = {candidate.entry.id for candidate in again}
    return again + [candidate for candidate in candidates if candidate.entry.id not in seen]


def _pages_of(entries: Iterable[Entry]) -> dict[str, tuple[str, str]]:
    """For each one's id, what it shares with the other editions of its page alone."""
    twins = defaultdict(list)
    for entry in entries:
        twins[entry.twin].append(entry)
    versioned = {key for key, its in twins.items() if are_versions(e.edition for e in its)}
    return {
        entry.id: (key, "" if key in versioned else entry.edition)
        for key, its in twins.items()
        for entry in its
    }


def without_snippets(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Drops a snippet's passages where a page includes them, so that the page is cited."""
    hosts = [candidate for candidate in candidates if candidate.entry.includes]
    return [
        candidate
        for candidate in candidates
        if not any(
            candidate.entry.path in host.entry.includes
            and host.entry.twin != candidate.entry.twin
            and host.entry.path not in candidate.entry.includes
            and candidate.chunk.text in host.chunk.text
            for host in hosts
        )
    ]


def one_edition_each(ranked: Sequence[Ranked], prefer: Preference) -> list[Ranked]:
    """Keeps one edition of each page, in the place of the best among its editions."""
    page = _pages_of(item.candidate.entry for item in ranked)
    twins = defaultdict(list)
    for item in ranked:
        twins[page[item.candidate.entry.id]].append(item)
    kept = []
    for items in twins.values():
        chosen = _choose(items, prefer)
        lift = items[0].score - chosen.score
        wanted = prefer(chosen.candidate.entry)
        # An untranslated copy under another language's folder adds nothing.
        distinct = {
            item.candidate.text: item
            for item in reversed(items)
            if prefer(item.candidate.entry) == wanted
        }
        kept += [replace(item, score=item.score + lift) for item in distinct.values()]
    return best_first(kept)


def _choose(items: list[Ranked], prefer: Preference) -> Ranked:
    preferred = max(items, key=lambda item: prefer(item.candidate.entry))
    language = preferred.candidate.entry.language
    strongest = next(item for item in items if item.candidate.entry.language == language)
    wanted, question = prefer(preferred.candidate.entry), prefer.question
    own = [item.candidate for item in items if prefer(item.candidate.entry) == wanted]
    is_silent = max(c.own.cosine for c in own) < SILENT * strongest.candidate.own.cosine
    lacks_code = bool(question.codes) and all(
        question.share_of_codes_in(c.text) < question.share_of_codes_in(strongest.candidate.text)
        for c in own
    )
    return strongest if is_silent or lacks_code else preferred
