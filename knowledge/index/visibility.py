"""Labels each page with who may find it, and builds the Qdrant filter that reads the labels."""

import posixpath
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from knowledge.pages import Page, SourceKind, folded_path
from knowledge.results import Filters
from knowledge.scope import Scope
from knowledge.stores.store import Filter, one_of

# Learned pages lie in no folder. No normalised path looks like this.
_NO_FOLDER = "learned"


def labels(kind: SourceKind, page: Page) -> dict[str, Any]:
    files = [_places(path) for path in (page.path, *page.includes)] if kind != "learned" else []
    return {
        "audience": _audience(page.audience),
        "within": files[0] if files else [_NO_FOLDER],
        "draws_on": sorted({place for places in files for place in places}),
        "files": [{"within": places} for places in files],
        "file_type": _file_type(PurePosixPath(page.path).suffix),
        "tags": [tag.casefold() for tag in page.tags],
        "day": page.dated.toordinal() if page.dated else None,
    }


def visible(scope: Scope, filters: Filters) -> Filter:
    must = [one_of("audience", sorted({_audience(""), _audience(scope.audience)}))]
    if scope.paths:
        must.append(one_of("within", [*map(_place, scope.paths), _NO_FOLDER]))
    if filters.paths:
        must.append(one_of("within", [*map(_place, filters.paths)]))
    if filters.file_types:
        must.append(one_of("file_type", [*map(_file_type, filters.file_types)]))
    if filters.tags:
        must.append(one_of("tags", [tag.casefold() for tag in filters.tags]))
    for bound, day in (("gte", filters.since), ("lte", filters.until)):
        if day:
            must.append({"key": "day", "range": {bound: day.toordinal()}})
    return {"must": must, "must_not": [_hides(_place(p), scope.granted) for p in scope.hidden]}


def narrowed(within: Filter, *must: Filter, without: Iterable[Filter] = ()) -> Filter:
    return {"must": [*must, *within["must"]], "must_not": [*within["must_not"], *without]}


def corpus(within: Filter, role: Filter) -> Filter:
    """Returns the filter within which a word's rarity is counted. It lets in the few answers saved
    for other audiences, since with one condition Qdrant need not visit every point."""
    must = [condition for condition in within["must"] if condition.get("key") != "audience"]
    return {"must": [role, *must], "must_not": within["must_not"]}


def drawing_on(path: str) -> Filter:
    """Returns a condition for the pages that lie at a path, or include a file that does."""
    return one_of("draws_on", [_place(path)])


def _hides(hidden: str, granted: tuple[str, ...]) -> Filter:
    """Matches a page if, for any of its files, no grant is as close a match as `hidden`."""
    touches = drawing_on(hidden)
    exceptions = [_place(path) for path in granted if hidden in _places(path)]
    if not exceptions:
        return touches
    one_file = {"must": [one_of("within", [hidden])], "must_not": [one_of("within", exceptions)]}
    return {"must": [touches, {"nested": {"key": "files", "filter": one_file}}]}


def _place(path: str) -> str:
    return posixpath.normpath("/" + folded_path(path.replace("\\", "/")))


def _places(path: str) -> list[str]:
    """The file and every folder above it."""
    place = PurePosixPath(_place(path))
    return [str(place), *map(str, place.parents)]


def _audience(name: str) -> str:
    return f"only:{name}" if name else "all"


def _file_type(suffix: str) -> str:
    return suffix.lstrip("*.").lower()
