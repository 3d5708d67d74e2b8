"""What Antora gives a page: its component's and its site's attributes, and files by their ids."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from knowledge.readers.dialects.variables import settings_in, value_at
from knowledge.readers.includes import Includes

_PLACE = re.compile(r"(?P<root>(?:.*/)?)modules/(?P<module>[^/]+)/(?:pages|partials|examples)/")
_RESOURCE = re.compile(r"(?:([\w.-]*):)?(?:([\w.-]*):)?(partial|example|page)\$/?(.*)")
_PLAYBOOKS = ("antora-playbook.yml", "playbook.yml", "site.yml")
_BUILT_IN = {
    "env": "site",
    "env-site": "",
    "site-gen": "antora",
    "site-gen-antora": "",
    "partialsdir": "partial$",
    "examplesdir": "example$",
}
_UNSET = ("~", "null")
_FOLDERS_UP = 3


def site_attributes(includes: Includes) -> Iterator[tuple[str, str | None, bool]]:
    """Yields, in order, each attribute's name, its value or None, and whether that is final."""
    if not (place := _PLACE.match(includes.page)):
        return
    component = settings_in(f"{place['root']}antora.yml", includes)
    folder = PurePosixPath(place["root"])
    files = (it / name for it in [folder, *folder.parents][:_FOLDERS_UP] for name in _PLAYBOOKS)
    playbook = next(filter(None, (settings_in(str(file), includes) for file in files)), None)
    name, version = value_at(component, "name"), value_at(component, "version")
    described = {
        "page-module": place["module"],
        "page-component-name": name,
        "page-component-title": value_at(component, "title") or name,
        "page-component-version": version,
        "page-version": version,
        "page-component-display-version": value_at(component, "display_version") or version,
        "site-title": value_at(playbook, "site.title"),
        "site-url": value_at(playbook, "site.url"),
    }
    for name, value in (_BUILT_IN | described).items():
        # A version of `true` stands for the name of a branch.
        if isinstance(value, str) and value not in (*_UNSET, "true"):
            yield name, value, False
    for settings in (playbook, component):
        given = value_at(settings, "asciidoc.attributes")
        for name, value in given.items() if isinstance(given, dict) else ():
            if isinstance(value, str):
                # A closing @, or `false`, lets the component or the page decide otherwise.
                is_soft = value.endswith("@") or name.endswith("@") or value == "false"
                text = None if value in (*_UNSET, "false") else value.removesuffix("@")
                yield name.removesuffix("@").lower(), text, not is_soft


def resource_path(target: str, current: str, component: str) -> str:
    """Returns the file behind an id such as `ROOT:partial$fee.adoc`, or the target unchanged."""
    if not (found := _RESOURCE.fullmatch(target)):
        return target
    first, second, family, path = found.groups()
    if path.startswith("./"):
        return path
    module = re.sub("(?:pages|partials|examples)/.*", "", current)
    if place := _PLACE.match(current):
        named = (first or place["module"]) if second is None else (second or "ROOT")
        # Another component can be found only if its folder lies beside this one and has its name.
        beside = f"../{first}/" if second is not None and first != component else ""
        module = f"{place['root']}{beside}modules/{named}"
    return posixpath.join("/", module, f"{family}s", path)
