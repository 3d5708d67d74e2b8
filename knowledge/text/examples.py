"""Reads the example sentences that the small classifiers learn from."""

import tomllib
from importlib.resources import files


def read_examples(package: str, file: str) -> dict[str, list[str]]:
    """Returns each label's examples, from a package's TOML file that has one on each line."""
    written = tomllib.loads(files(package).joinpath(file).read_text(encoding="utf-8"))
    return {label: lines.strip().splitlines() for label, lines in written.items()}
