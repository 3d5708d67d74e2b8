"""All that a release offered is still offered. Additions pass; removals fail."""

import json
from pathlib import Path

import pytest

from tests.promises.surface import observe

# The releases also listed their Python names and their tables' columns, which may change.
INTERNAL = ("python", "columns")
RELEASED = [
    pytest.param(part, names, id=f"{file.parent.name}-{part}")
    for file in sorted(Path(__file__).parent.glob("release_*/surface.json"))
    for part, names in json.loads(file.read_text()).items()
    if part not in INTERNAL
]


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return observe(tmp_path_factory.mktemp("surface"))


@pytest.mark.parametrize(("part", "names"), RELEASED)
def test_nothing_that_a_release_offered_is_gone(part, names, today):
    assert [name for name in names if name not in today[part]] == []
