"""Names the sources of a reply, and lists them for the customer in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.phrases import Phrases

_MARKUP = re.compile(r"[\\\[\]*`<]|(?<!\w)_|_(?!\w)")
_IN_A_LINK = str.maketrans({"(": "%28", ")": "%29", " ": "%20"})


@dataclass(frozen=True)
class Citation:
    kind: Literal["docs", "learned", "thread", "web", "tool"]
    path: str | None
    title: str
    url: str | None
    heading: str = ""
    """Of a thread, the day on which it began."""

    @property
    def label(self) -> str:
        if self.heading.startswith(self.title):
            return self.heading
        return " › ".join(part for part in (self.title, self.heading) if part)


def listed(heading: str, citations: Sequence[Citation], phrases: Phrases, language: str) -> str:
    """Returns a Markdown list under the phrase named `heading`; empty with no citations."""
    lines = [f"- {in_markdown(citation, phrases, language)}" for citation in citations]
    return "\n".join([phrases.say(heading, language), *lines]) if lines else ""


def in_markdown(citation: Citation, phrases: Phrases, language: str) -> str:
    label = citation.label
    if citation.kind == "thread":
        label = phrases.say("thread_source", language, day=citation.heading, title=citation.title)
        label = label.rstrip(":： ")
    name = _MARKUP.sub(r"\\\g<0>", " ".join(label.split()))
    if citation.kind in ("learned", "tool"):
        return phrases.say(f"{citation.kind}_source", language, title=name)
    if citation.url:
        return f"[{name}]({citation.url.translate(_IN_A_LINK)})"
    return name if citation.kind == "thread" else f"{name} (`{citation.path}`)"
