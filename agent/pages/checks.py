"""Runs an answer's checks on a drafted page. What fails stays in it, marked as open."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from agent.checks.commands import STANDARD_TOOL
from agent.checks.grounds import Grounds, Objection
from agent.checks.verdict import Verdict, judge
from agent.checks.wording import FOREIGN_WORDING, NEW_WORDING
from agent.evidence import Evidence
from agent.model.output import Draft
from agent.pages.markdown import OPEN_MARK, heading_of, open_mark, sections
from knowledge.text.words import FENCED_CODE

_NO_SOURCE = Objection("no source says this", "", is_fault=True)


@dataclass(frozen=True)
class Checked:
    heading: str
    parts: tuple[Verdict | str, ...]
    """A section's text as it was judged, and the writer's own marks in between."""

    @property
    def used(self) -> list[Evidence]:
        return [source for part in self.parts if isinstance(part, Verdict) for source in part.used]

    @property
    def objections(self) -> list[Objection]:
        verdicts = (part for part in self.parts if isinstance(part, Verdict))
        return [objection for verdict in verdicts for _, objection in verdict.objections]

    def marked(self, fails: Callable[[Objection], bool]) -> str:
        return "".join(p if isinstance(p, str) else _marked(p, fails) for p in self.parts)


def check_page(draft: Draft, grounds: Grounds) -> list[Checked]:
    checked = []
    for section in sections(draft.text):
        heading, parts = heading_of(section), list[Verdict | str]()
        # Apart, or a heading's few words would be credited to any source that has one of them.
        for text in re.split(r"(?<=\n)", section, maxsplit=1) if heading else [section]:
            for n, part in enumerate(OPEN_MARK.split(text)):
                parts.append(part if n % 2 else _judge(replace(draft, text=part), grounds))
        checked.append(Checked(heading, tuple(parts)))
    return checked


def _judge(draft: Draft, grounds: Grounds) -> Verdict:
    verdict = judge(draft, grounds)
    stated = [
        n for n, piece in enumerate(verdict.pieces) if re.search(r"\w", piece) and piece[0] != "#"
    ]
    # A heading states nothing, so it may be in any words.
    objections = [
        (n, replace(objection, is_fault=True) if objection.cause == STANDARD_TOOL else objection)
        for n, objection in verdict.objections
        if n in stated or objection.cause not in (NEW_WORDING, FOREIGN_WORDING)
    ]
    if stated and not verdict.used:
        objections.append((stated[-1], _NO_SOURCE))
    return replace(verdict, objections=tuple(objections), used=verdict.used if stated else ())


def _marked(verdict: Verdict, fails: Callable[[Objection], bool]) -> str:
    text = ""
    for n, piece in enumerate(verdict.pieces):
        if why := [str(each) for at, each in verdict.objections if at == n and fails(each)]:
            said, mark = piece.rstrip(), open_mark("; ".join(why))
            after = piece[len(said) :]
            if said.startswith("#") or FENCED_CODE.match(said):
                text += f"{said}\n\n{mark}{after}"
            elif said.endswith("|"):  # What follows a table's last cell is not shown.
                text += f"{said[:-1]}{mark.replace('|', '/')} |{after}"
            else:
                text += f"{said} {mark}{after}"
        else:
            text += piece
    return text
