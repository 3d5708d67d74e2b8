import pytest

from knowledge.index.editions import edition_of, version_rank
from knowledge.sources.docusaurus import Versions
from knowledge.sources.folder import FolderSource

NEXT, NEW, OLD = PATHS = [
    f"site/{folder}/fees.md"
    for folder in ("docs", "versioned_docs/version-1.10", "versioned_docs/version-1.9")
]


@pytest.mark.parametrize(
    ("config", "shown"),
    [
        (b"", NEW),
        (b"  // lastVersion: 'current',", NEW),
        (b"docs: {lastVersion: 'current'}", NEXT),
        (b'docs: {lastVersion: "1.9"}', OLD),
    ],
)
def test_the_version_that_the_site_shows_ranks_first(config, shown):
    versions = Versions(PATHS, {"site/docusaurus.config.ts": config}.get)

    def rank(path):
        return version_rank(versions.place(path).edition or edition_of(path, "en").version)

    assert all(rank(shown) > rank(other) for other in PATHS if other != shown)
    assert versions.place(shown).path == "site/docs/fees.md"


def test_a_release_moves_the_pages(tmp_path):
    source, stamps, routes = FolderSource(tmp_path), set(), []
    for path in (NEXT, OLD, NEW):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text("Text")
        listing = source.scan()
        stamps.add(listing.stamps[NEXT])
        routes.append([source.read(it).route.removeprefix("site/docs") for it in listing.stamps])
    assert routes == [["/fees"], ["/next/fees", "/fees"], ["/next/fees", "/fees", "/1.9/fees"]]
    assert len(stamps) == 2
    assert source.read(NEXT).edition == "next"
