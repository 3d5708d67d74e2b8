"""Fills in the names whose values a page, or a settings file in the docs folder, spells out."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, partial

import yaml

from knowledge.readers.front_matter import YAML_LOADER
from knowledge.readers.includes import Includes

_NAME = r"\$?[A-Za-z_.][\w.-]{0,100}+"
_ANYWHERE = re.compile(
    rf"""\{{\{{-?\ *((?:site|page)\.[\w.-]{{1,100}}+)\ *-?\}}\}}
    | \{{\{{[<%]\ *param\ +"?({_NAME})"?\ *[>%]\}}\}}
    | <code\ class="expression">({_NAME})</code>""",
    re.VERBOSE,
)
_IN_PROSE = re.compile(
    rf"\{{\{{-? *({_NAME}) *-?\}}\}}|\{{% *(\${_NAME}) */?%\}}"
    rf"|(?<![={{$/])\{{({_NAME})\}}(?! from )"
)
_DEFINITION = re.compile(
    r"""^export const +(\w+) *= *"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|`([^`\n$]*)`|(\d[\d.]*+)(?= *(?:;|$)))""",
    re.MULTILINE,
)
_NAMED_IMPORT = re.compile(
    r"""^import [\w, ]{0,100}\{[\w\s,]{1,500}\} +from +['"]([./@][^'"\n]+\.(?:mdx?|[jt]sx?))['"]""",
    re.MULTILINE,
)
_OF_PAGE = re.compile(
    r"\$?(?:(?:page\.(?:vars\.|meta\.)?|(?:markdoc\.)?front[mM]atter\.|\.Params\.|props\.|include\.))?"
)
_IN_FRONT_MATTER = ("", "vars.", "params.", "substitutions.", "myst.substitutions.")
_OF_SITE = {
    "site.": (("_config.yml", ""),),
    "space.vars.": ((".gitbook/vars.yaml", ""),),
    "": (
        ("mkdocs.yml", "extra."),
        ("docs.json", "variables."),
        *((file, "params.") for file in ("hugo.toml", "hugo.yaml", "config.toml", "config.yaml")),
    ),
}
_LONGEST_VALUE = 2_000


class Variables:
    """Looks up and fills in a page's variables. A name without a value stays as typed."""

    def __init__(self, fields: Mapping[str, object], includes: Includes) -> None:
        self._fields = fields
        self._includes = includes
        self._settings = cache(partial(settings_in, includes=includes))
        self.defined: dict[str, object] = {}
        """By the page's own text, or handed to a snippet. None for a value that can't be told."""

    def value(self, name: str, *, is_expression: bool = False) -> object:
        """Returns a name's value, or None. An MDX expression sees only the page's own values."""
        bare = name[len(_OF_PAGE.findall(name)[0]) :]
        if bare in self.defined or (is_expression and bare == name):
            return self.defined.get(bare)
        value = _first(value_at(self._fields, place + bare) for place in _IN_FRONT_MATTER)
        return self._of_site(name) if value is None and not is_expression else value

    def learn(self, text: str) -> None:
        for path in _NAMED_IMPORT.findall(text):
            if not path.startswith("@") or path.startswith(("@site/", "@/")):
                with self._includes.opened(path) as module:
                    self._define(module)
        self._define(text)

    def fill_anywhere(self, text: str) -> str:
        """Fills in the forms that a generator fills in code too."""
        return text if "{% raw" in text else _ANYWHERE.sub(self._filled, text)

    def fill_prose(self, text: str, *, mdx: bool) -> str:
        return _IN_PROSE.sub(lambda it: self._filled(it) if mdx or not it[3] else it[0], text)

    def _define(self, text: str) -> None:
        self.defined |= {name: "".join(values) for name, *values in _DEFINITION.findall(text)}

    def _filled(self, found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        is_expression = found.re is _IN_PROSE and bool(found[3])
        value = self.value(name, is_expression=is_expression)
        text = str(value) if isinstance(value, str | int | float) else ""
        return text if text and len(text) <= _LONGEST_VALUE else found[0]

    def _of_site(self, name: str) -> object:
        if name.startswith("site.data."):
            file, _, rest = name.removeprefix("site.data.").partition(".")
            places = [(f"_data/{file}.{kind}", rest) for kind in ("yml", "yaml", "json")]
        else:
            name = re.sub(r"^(?:\.Site\.Params|(?:config\.)?extra)\.", "", name)
            prefix = next(prefix for prefix in _OF_SITE if name.startswith(prefix))
            places = [(file, at + name.removeprefix(prefix)) for file, at in _OF_SITE[prefix]]
        return _first(value_at(self._settings(file), at) for file, at in places)


def settings_in(file: str, includes: Includes) -> object:
    """Parses a YAML or TOML file of the docs folder. Returns None if it is missing or damaged."""
    with includes.opened(f"/{file}") as text:
        try:
            return tomllib.loads(text) if file.endswith(".toml") else yaml.load(text, YAML_LOADER)
        except (yaml.YAMLError, tomllib.TOMLDecodeError):
            return None


def _first(values: Iterable[object]) -> object:
    return next((value for value in values if value is not None), None)


def value_at(tree: object, path: str) -> object:
    for name in path.split("."):
        tree = tree.get(name) if isinstance(tree, Mapping) else None
    return tree
