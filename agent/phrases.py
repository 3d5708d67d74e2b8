"""The catalogue of everything fixed that the bot says to customers."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
_LATIN_WORD = re.compile(r"[A-Za-z]{2,}")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def phrase_language(text: str) -> str:
    """Which of the catalogue's languages suits someone who wrote this."""
    prose = _CODE.sub(" ", text)
    han = len(_HAN.findall(prose))
    # Chinese questions carry English product names; Japanese and Korean ones carry Han.
    is_chinese = han > 0 and han >= len(_LATIN_WORD.findall(prose))
    return "zh" if is_chinese and not _KANA_OR_HANGUL.search(prose) else "en"


class Phrases:
    def __init__(self, overrides: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """`overrides` is laid out like the catalogue: name, then language. Raises `ValueError`."""
        catalogue = files("agent").joinpath("phrases.toml").read_text(encoding="utf-8")
        self.catalogue: dict[str, dict[str, str]] = tomllib.loads(catalogue)
        for name, versions in (overrides or {}).items():
            for language, text in versions.items():
                self._override(name, language, text)

    def say(self, name: str, language: str, **values: object) -> str:
        return _PLACEHOLDER.sub(lambda slot: str(values[slot[1]]), self.catalogue[name][language])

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
