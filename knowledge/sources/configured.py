"""A source of any kind as the settings place it: under its name, and on its own interval."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from knowledge.config import SourceConfig
from knowledge.errors import SignInNeeded, SourceUnavailable
from knowledge.pages import Listing, Page, PageSource, Skipped, SourceKind, lies_in
from knowledge.sources.fetching import Fetched
from knowledge.sources.kinds import Remote, kind_named
from knowledge.sources.published_addresses import page_url


class ConfiguredSource(Fetched):
    """Wraps a source: fetches it when due, and begins its paths with its name."""

    kind: SourceKind = "docs"

    def __init__(
        self, config: SourceConfig, copy: Path, within: Mapping[str, str], names: Sequence[str]
    ) -> None:
        """`within` holds its folders that are the location of another source, with that one's
        name. `names` are those of all the sources, which the main docs can't use for a folder."""
        self._config = config
        self._shadowing = [] if config.name else [n for n in names if n and n not in within]
        self._ceded = {name: name for name in self._shadowing} | dict(within)
        self._prefix = f"{config.name}/" if config.name else ""
        self._source: PageSource = kind_named(config.kind).open_source(config, copy)
        remote = self._source if isinstance(self._source, Remote) else None
        seconds = config.seconds or (remote.seconds if remote else 0)
        super().__init__(config.name, copy, seconds, remote.fetch if remote else None)
        self._listed: tuple[float, Listing] | None = None
        """The last look at a local source, with the `_tried` that it was for."""

    def scan(self) -> Listing:
        if isinstance(self._failure, SignInNeeded):
            closed = Skipped(self.name, "it needs a sign-in")
            return Listing({}, warnings=(str(self._failure),), left_out=(closed,))
        if not self._remote:
            if not (self._seconds and self._listed and self._listed[0] == self._tried):
                self._listed = (self._tried, self._source.scan())
            listing = self._listed[1]
        elif fetched := self._fetched_at():
            listing = replace(self._source.scan(), fetched_at=fetched)
            if self._failure:
                kept = f"at commit {listing.commit[:12]}" if listing.commit else "as they were"
                listing = replace(listing, warnings=(f"{self._failure} Its pages stay {kept}.",))
        else:
            raise self._failure or SourceUnavailable("Its pages are still being fetched.")
        ceded = set(filter(self._path_elsewhere, listing.stamps))
        shadowed = [
            Skipped(path, f"its folder has the name of the source {name}; rename one of them")
            for path in sorted(ceded)
            for name in self._shadowing
            if lies_in(path, name)
        ]
        return replace(
            listing,
            stamps={self._prefix + p: s for p, s in listing.stamps.items() if p not in ceded},
            skipped=self._own(listing.skipped),
            left_out=(*self._own(listing.left_out), *shadowed),
        )

    def stamp(self, path: str) -> str:
        inside = path.startswith(self._prefix)
        return self._source.stamp(path.removeprefix(self._prefix)) if inside else ""

    def read(self, path: str) -> Page:
        page = self._source.read(path.removeprefix(self._prefix))
        # What it takes from another source's folder is as private as it is there.
        includes = [self._prefix + included for included in page.includes]
        includes += filter(None, map(self._path_elsewhere, page.includes))
        route = (page_url(self._config.url, page.route, "") or "") if self.name else page.route
        return replace(page, path=path, includes=tuple(includes), route=route)

    def _own(self, files: Sequence[Skipped]) -> tuple[Skipped, ...]:
        kept = (file for file in files if not self._path_elsewhere(file.path))
        return tuple(Skipped(self._prefix + file.path, file.reason) for file in kept)

    def _path_elsewhere(self, path: str) -> str:
        """Its path in the innermost other source that it belongs to; empty if it is ours."""
        if not (folders := [folder for folder in self._ceded if lies_in(path, folder)]):
            return ""
        folder = max(folders, key=len)
        below = path.split("/")[folder.count("/") + 1 :]
        return "/".join(filter(None, [self._ceded[folder], *below])) or path
