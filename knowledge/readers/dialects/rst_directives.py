"""Stand-ins for Sphinx's directives and roles, whose text docutils would throw away."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from textwrap import dedent

from docutils import nodes, utils
from docutils.parsers.rst import Directive, directives, roles
from docutils.statemachine import StringList, string2lines

from knowledge.readers.appearance.hidden import HIDING_CLASSES
from knowledge.readers.dialects.sphinx import CODE_DIRECTIVES, included_part, is_shown, role_label
from knowledge.readers.front_matter import front_matter
from knowledge.readers.includes import Includes

_DIRECTIVE = re.compile(r"\.\. +([\w.:+-]{1,60}?) ?::(?!\S)")
_ROLE = re.compile(r":([\w.+-]{1,30}(?::[\w.+-]{1,30}){0,2}):`")
_FIELD = re.compile(r":([\w-]+):(?: +(.*))?")
_OPENING_FIELDS = re.compile(r"\s*((?::[\w-]+:(?: .*)?(?:\n|\Z))+)")
_LEFT_TO_DOCUTILS = frozenset(
    "csv-table image list-table parsed-literal replace table unicode".split()
)
_NOTES = "attention caution danger error hint important note tip warning".split()
_ADMONITIONS = {name: name.capitalize() for name in _NOTES} | {"seealso": "See also"}
_VERSION_NOTES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_UNTITLED = frozenset(
    "card-carousel class container cssclass default-role figure grid grid-item only role "
    "rst-class".split()
)


def split_fields(text: str) -> tuple[dict[str, str], str]:
    """Splits off the field list that opens a page, which is its front matter."""
    if not (opening := _OPENING_FIELDS.match(text)):
        return {}, text
    fields = {name: value or "true" for name, value in _FIELD.findall(opening[1])}
    return fields, text[opening.end() :]


def register_markup(text: str) -> None:
    """Registers each directive and role in the text: docutils has no hook for unknown ones."""
    for name in {name.lower() for name in _DIRECTIVE.findall(text)} - _LEFT_TO_DOCUTILS:
        directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(text)} - {"sup", "sub"}:
        roles.register_local_role(name, _any_role)  # type: ignore[arg-type]


def _any_role(
    name: str, rawtext: str, text: str, *_: object, **__: object
) -> tuple[list[nodes.Node], list[nodes.system_message]]:
    label, is_code = role_label(name, utils.unescape(text))
    return [(nodes.literal if is_code else nodes.inline)(rawtext, label)], []


def _is_hidden(name: str, argument: str, options: dict[str, str]) -> bool:
    classes = argument if name in ("container", "class", "rst-class") else options.get("class", "")
    return not HIDING_CLASSES.isdisjoint(classes.split())


class _AnyDirective(Directive):
    has_content = True

    def run(self) -> Sequence[nodes.Node]:
        name = self.name.lower()
        first, _, rest = self.block_text.partition("\n")
        argument = first.partition("::")[2].strip()
        lines = dedent(rest).split("\n")
        if name in _ADMONITIONS and argument:
            return self._titled(_ADMONITIONS[name], "\n".join([argument, *lines]))
        options = {}
        while lines and (option := _FIELD.fullmatch(lines[0].strip())):
            options[option[1]] = option[2] or ""
            del lines[0]
            while lines and lines[0].startswith("  "):
                del lines[0]
        return self._convert(name, argument, options, dedent("\n".join(lines)))

    def _convert(
        self, name: str, argument: str, options: dict[str, str], body: str
    ) -> Sequence[nodes.Node]:
        if name in ("include", "literalinclude"):
            return self._include(name, argument, options)
        if name in CODE_DIRECTIVES:
            language, _, label = argument.partition(" ")
            title = options.get("caption", label if name == "code-tab" else "")
            return [*self._titled(title, ""), nodes.literal_block(body, body, language=language)]
        if not is_shown(name, argument) or _is_hidden(name, argument, options):
            return []
        if name in _VERSION_NOTES:
            argument = f"{_VERSION_NOTES[name]} {argument}"
        elif name.startswith("http:"):
            argument = f"``{name.removeprefix('http:').upper()} {argument}``"
        return self._titled("" if name in _UNTITLED else _ADMONITIONS.get(name, argument), body)

    def _titled(self, title: str, body: str, *, sections: bool = False) -> list[nodes.Node]:
        container = nodes.container()
        if title:
            container += nodes.rubric("", "", *self.state.inline_text(title, self.lineno)[0])
        lines = StringList(string2lines(body, convert_whitespace=True), source="")
        self.state.nested_parse(lines, self.content_offset, container, match_titles=sections)
        return [container]

    def _include(self, name: str, target: str, options: dict[str, str]) -> list[nodes.Node]:
        includes: Includes = self.state.document.settings.includes
        with includes.opened(target) as whole:
            if name == "literalinclude" or {"literal", "code"} & set(options):
                code = included_part(whole, options)
                language = options.get("language", PurePosixPath(target).suffix[1:])
                return [nodes.literal_block(code, code, language=language)]
            if front_matter(split_fields(whole)[0]).draft:
                return []
            register_markup(whole)
            return self._titled("", split_fields(included_part(whole, options))[1], sections=True)
