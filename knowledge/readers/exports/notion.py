"""What Notion adds to the pages that it exports."""

import re
from pathlib import PurePosixPath

from knowledge.readers.publication import is_for_staff

_NOTION_ID = re.compile(r"[ -][0-9a-f]{32}(?:_all)?$")
_PROPERTIES = re.compile(r"\A\s*+# .*\n\n((?:[^\n:]{1,40}: .*(?:\n|\Z))+)")
_PEOPLE = re.compile(r"(?i)owner|author|assignee|reviewer|(?:created|last edited) (?:by|time)")


def is_exported(path: str) -> bool:
    return bool(_NOTION_ID.search(PurePosixPath(path).stem))


def without_id(name: str) -> str:
    return _NOTION_ID.sub("", name)


def is_bookkeeping(name: str) -> bool:
    return is_for_staff(name) or bool(_PEOPLE.fullmatch(name.strip()))


def split_properties(page: str) -> tuple[dict[str, str], str]:
    """Returns the properties under a page's title, and the page without those for staff."""
    if not (found := _PROPERTIES.match(page)):
        return {}, page
    properties = dict(line.split(": ", 1) for line in found[1].strip("\n").split("\n"))
    shown = (
        f"{name}: {value}\n\n" for name, value in properties.items() if not is_bookkeeping(name)
    )
    return properties, page[: found.start(1)] + "".join(shown) + page[found.end() :]
