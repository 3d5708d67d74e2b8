"""The catalogue of everything fixed that the bot says to customers."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from agent.message.intents import greeting_language
from knowledge.text.language import language_of
from knowledge.text.words import STOP_WORDS, tokens

_SHORT_MESSAGE = 80
_RETIRED = ("goodbye", "acknowledged")
"""No longer said, but a settings file that overrides them must still load."""
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def _read(*path: str) -> dict[str, Any]:
    file = files("agent").joinpath(*path)
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


def reply_language(text: str, usual: str = "en") -> str:
    """Returns a message's language. A very short one goes by the phrases with its words."""
    language = greeting_language(text) or language_of(text, usual)
    if language != usual or len(text) > _SHORT_MESSAGE:
        return language
    words = set(tokens(text))
    shared = Counter({code: len(words & known) for code, known in _vocabularies().items()})
    (best, most), (_, fewer) = shared.most_common(2)
    return best if most > max(fewer, 1) and 2 * most >= len(words) else usual


@cache
def _vocabularies() -> dict[str, set[str]]:
    names = [file.name for file in files("agent").joinpath("translations").iterdir()]
    texts = {name.removesuffix(".toml"): _read("translations", name).values() for name in names}
    known = {code: set(tokens(" ".join(said))) for code, said in texts.items()}
    english = " ".join(versions["en"] for versions in _read("phrases.toml").values())
    return known | {"en": {*tokens(english), *STOP_WORDS}}


class Phrases:
    def __init__(self, overrides: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """`overrides` is laid out like the catalogue: name, then language. Raises `ValueError`."""
        self.catalogue = {name: dict(versions) for name, versions in _read("phrases.toml").items()}
        for name, versions in (overrides or {}).items():
            for language, text in () if name in _RETIRED else versions.items():
                self._override(name, language, text)

    def say(self, name: str, language: str, **values: object) -> str:
        """Returns the phrase in that language, or else in English, with its values filled in."""
        versions = self.catalogue[name]
        # A translation is of our own English, so the operator's English goes before it.
        is_ours = versions["en"] == _read("phrases.toml")[name]["en"]
        translated = _read("translations", f"{language}.toml").get(name) if is_ours else None
        text = versions.get(language) or translated or versions["en"]
        return _PLACEHOLDER.sub(lambda slot: str(values[slot[1]]), text)

    def _override(self, name: str, language: str, text: str) -> None:
        if name not in self.catalogue:
            known = f"{', '.join(self.catalogue)} ({' and '.join(_RETIRED)} are no longer said)"
            raise ValueError(f"there is no phrase {name!r}; choose from {known}")
        if not re.fullmatch("[a-z]{2,3}", language):
            raise ValueError(f"phrase {name!r} takes language codes such as `de`, not {language!r}")
        offered = _PLACEHOLDER.findall(_read("phrases.toml")[name]["en"])
        for slot in _PLACEHOLDER.findall(text):
            if slot not in offered:
                raise ValueError(f"phrase {name!r} has no value for {{{slot}}}")
        self.catalogue[name][language] = text
