"""The catalogue of everything fixed that the bot says to customers."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def _shipped() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("agent").joinpath("phrases.toml").read_text(encoding="utf-8"))


class Phrases:
    def __init__(self, overrides: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """`overrides` is laid out like the catalogue: name, then language. Raises `ValueError`."""
        self.catalogue = {name: dict(versions) for name, versions in _shipped().items()}
        for name, versions in (overrides or {}).items():
            for language, text in versions.items():
                self._override(name, language, text)

    def say(self, name: str, language: str, **values: object) -> str:
        """In English, if the catalogue lacks that language."""
        text = self.catalogue[name].get(language, self.catalogue[name]["en"])
        return _PLACEHOLDER.sub(lambda slot: str(values[slot[1]]), text)

    def _override(self, name: str, language: str, text: str) -> None:
        if name not in self.catalogue:
            raise ValueError(
                f"there is no phrase {name!r}; choose from {', '.join(self.catalogue)}"
            )
        if language not in self.catalogue[name]:
            raise ValueError(f"phrase {name!r} has an `en` and a `zh` text, but no {language!r}")
        offered = _PLACEHOLDER.findall(self.catalogue[name][language])
        for slot in _PLACEHOLDER.findall(text):
            if slot not in offered:
                raise ValueError(f"phrase {name!r} has no value for {{{slot}}}")
        self.catalogue[name][language] = text
