"""The catalogue of everything fixed that the bot says to customers."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def _read(*path: str) -> dict[str, Any]:
    file = files("agent").joinpath(*path)
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


class Phrases:
    def __init__(self, overrides: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """`overrides` is laid out like the catalogue: name, then language. Raises `ValueError`."""
        self.catalogue = {name: dict(versions) for name, versions in _read("phrases.toml").items()}
        for name, versions in (overrides or {}).items():
            for language, text in versions.items():
                self._override(name, language, text)

    def say(self, name: str, language: str, **values: object) -> str:
        """In that language or a translation into it, else in English."""
        versions = self.catalogue[name]
        # A translation is of our own English, so the operator's English goes before it.
        is_ours = versions["en"] == _read("phrases.toml")[name]["en"]
        translated = _read("translations", f"{language}.toml").get(name) if is_ours else None
        text = versions.get(language) or translated or versions["en"]
        return _PLACEHOLDER.sub(lambda slot: str(values[slot[1]]), text)

    def _override(self, name: str, language: str, text: str) -> None:
        if name not in self.catalogue:
            raise ValueError(
                f"there is no phrase {name!r}; choose from {', '.join(self.catalogue)}"
            )
        if not re.fullmatch("[a-z]{2,3}", language):
            raise ValueError(f"phrase {name!r} takes language codes such as `de`, not {language!r}")
        offered = _PLACEHOLDER.findall(_read("phrases.toml")[name]["en"])
        for slot in _PLACEHOLDER.findall(text):
            if slot not in offered:
                raise ValueError(f"phrase {name!r} has no value for {{{slot}}}")
        self.catalogue[name][language] = text
