"""Recognises one page kept in several languages or versions, by its path."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

# Codes that are also everyday folder names (it, id, hr, no) count only on a page in that language.
_PLAIN_CODES = "ar|cs|da|de|el|en|es|fi|fr|he|hi|hu|ja|ko|nl|pl|pt|ro|ru|sv|th|tr|vi|zh|cn|jp"
_REGION = r"(?:[-_](?:[a-z]{2}|han[st]))?"
_STAGE = "alpha|beta|canary|dev|next|nightly|preview|pre|rc|snapshot"
_NUMBERED = re.compile(
    r"(?:(?P<name>[a-z][a-z_-]*?)[-_@])??"
    r"(?:(?:v|version|release)[-_ ]?|(?=\d+\.[\dx]))(?P<number>\d+(?:\.\d+)*)(?:\.x)*"
    rf"(?:[-_.]?(?P<stage>{_STAGE})[-.\d]*)?(?:[-_]docs)?"
)
_IN_QUERY = re.compile(r"(?:v|ver|version|view)=(.+)")
CURRENT = ("current", "stable")
_LATEST = "latest"
"""On Read the Docs it is the unreleased one, beside `stable`. Elsewhere it is the current one."""
_NOT_CURRENT = (
    "archive archived beta canary deprecated legacy next nightly old prerelease pre-release "
    "previous-versions unreleased unstable"
).split()
# These are also everyday folder names: dev/ may hold the developers' guide, and 2/ a chapter.
_DOUBTFUL = re.compile(r"alpha|dev|devel|develop|development|edge|main|master|preview|trunk|#\d\d?")
_SCAFFOLDING = ("docs", "docusaurus-plugin-content-docs", "i18n", "locales", "versioned_docs")


@dataclass(frozen=True)
class Edition:
    twin: str
    """The same for all editions of a page."""
    version: str
    """Such as `1.4`, `2.0-beta`, `legacy`, or `#16` for a bare number. Empty if there is none."""


def edition_of(path: str, language: str) -> Edition:
    code = f"(?:{_PLAIN_CODES}|{language}){_REGION}"
    path, _, query = path.casefold().partition("?")
    file = PurePosixPath(path)
    kept, version = [], ""
    for folder in file.parent.parts:
        rest, named = _split_version(folder)
        version = named or version
        rest = re.sub(f"(?:^|[-_.]){code}$", "", rest)
        if rest and rest not in _SCAFFOLDING:
            kept.append(rest)
    parameters = []
    for parameter in filter(None, query.split("&")):
        value = _IN_QUERY.fullmatch(parameter)
        named = _split_version(re.sub(r"^(?=\d)", "v", value[1]))[1] if value else ""
        version = named or version
        parameters += [] if named else [parameter]
    for folder in kept:
        if not version and _DOUBTFUL.fullmatch(name := re.sub(r"^(?=\d)", "#", folder)):
            version = name
            kept.remove(folder)
    kind = "" if file.suffix in (".md", ".mdx") else file.suffix
    page = re.sub(f"[-_.]{code}$", "", file.stem) + kind
    return Edition("?".join(["/".join([*kept, page]), *parameters]), version)


def _split_version(folder: str) -> tuple[str, str]:
    """What is left of its name, and the version that it names."""
    if numbered := _NUMBERED.fullmatch(folder):
        return numbered["name"] or "", "-".join(filter(None, numbered.group("number", "stage")))
    return ("", folder) if folder in (*CURRENT, _LATEST, *_NOT_CURRENT) else (folder, "")


def is_language(folder: str) -> bool:
    return bool(re.fullmatch(f"(?:{_PLAIN_CODES}){_REGION}", folder.casefold()))


def are_versions(versions: Iterable[str]) -> bool:
    """Returns whether these name real versions. `dev` counts only beside an undoubted one."""
    return any(version and not _DOUBTFUL.fullmatch(version) for version in versions)


def version_rank(version: str, asked: Sequence[str] = ()) -> tuple[int, ...]:
    """Returns a sort key that is highest for the version to show: one that the asker named, else
    the current one, else the newest release."""
    number, _, stage = version.lstrip("#").partition("-")
    numbers = tuple(map(int, number.split("."))) if number[:1].isdigit() else ()
    named = bool(version) and any(
        name == stage or f"{name}.".startswith(f"{number}.") or number.startswith(f"{name}.")
        for name in asked
    )
    is_released = bool(numbers) and not stage
    return (named, version in CURRENT, version in ("", _LATEST), is_released, *numbers)


def versions_named(question: str) -> list[str]:
    numbers = re.findall(
        r"(?<![a-z])(?:v|version |版本 ?)(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+)", question.lower()
    )
    words = set(re.findall(r"[a-z]+", question.lower())) & {"beta", "canary", "legacy", "nightly"}
    return [prefixed or dotted for prefixed, dotted in numbers] + sorted(words)
