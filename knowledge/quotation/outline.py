"""Tells which parts of a section belong together, such as a lead-in and its code."""

import re

from knowledge.quotation.spans import excerpts, with_fences_closed
from knowledge.text.keywords import without_links
from knowledge.text.language import UNSPACED

LONG_CODE = 600
"""Code of this length may have been cut in two when it was indexed."""
LONG_LIST = 1000
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Outline:
    """A section's parts, known by their numbers."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.parts = excerpts(text)
        self.texts = [text[part.start : part.end] for part in self.parts]
        self._paragraphs: dict[int, list[int]] = {}
        for number, part in enumerate(self.parts):
            self._paragraphs.setdefault(part.paragraph, []).append(number)

    def shape(self, number: int) -> str:
        return self.parts[number].shape if 0 <= number < len(self.parts) else ""

    def paragraph(self, number: int) -> list[int]:
        return self._paragraphs[self.parts[number].paragraph] if self.shape(number) else []

    def length(self, numbers: set[int]) -> int:
        """Returns the parts' length in Latin letters. A Chinese character counts as two."""
        text = without_links("".join(self.texts[number] for number in numbers))
        return len(text) + len(_UNSPACED.findall(text))

    def label(self, number: int) -> int | None:
        """Returns the tab's title or bold line above a part. A caption covers only its code."""
        above = next((n for n in range(number, -1, -1) if self.shape(n) == "label"), None)
        if above is not None and self.shape(above + 1) == "code" and number > above + 1:
            return None
        return above

    def under(self, label: str) -> list[int]:
        """Returns the parts that stand under a label with this text."""
        labels = {n for n, text in enumerate(self.texts) if text.strip() == label}
        return [n for n in range(len(self.parts)) if labels and self.label(n) in labels - {n}]

    def framed(self, number: int) -> set[int]:
        """Returns a part, with what introduces it and what it introduces."""
        chosen = {number}
        first = number if self.shape(number) == "sentence" else self.paragraph(number)[0]
        before = first - 1
        if self.shape(before) == "label":
            before -= 1
        if self.shape(before) == "sentence" and self._leads_in(before):
            chosen.add(before)
            if self.shape(number) == "item" and self.length({*self.paragraph(number)}) < LONG_LIST:
                chosen.update(self.paragraph(number))  # "There are three ways:" promises three.
        if (label := self.label(number)) is not None:
            chosen.add(label)
            if self.shape(label + 1) == "sentence":  # Else a warning's title may head other text.
                chosen.add(label + 1)
        last = number
        if self.shape(number) == "sentence" and not self._leads_in(number):
            # Any sentence of the paragraph above steps or code may be the one that announces them.
            last = self.paragraph(number)[-1]
        while self._leads_in(last):
            chosen |= {last, *(after := self._introduced(last))}
            last = after[-1]
        return chosen

    def quoted(self, chosen: set[int]) -> str:
        last = len(self.parts) - 1
        if len(chosen) > 1 and self.texts[last].rstrip().endswith((":", "：")):
            chosen = chosen - {last}  # It introduces a picture, or something else that isn't text.
        quoted, before = "", None
        for number in sorted(chosen):
            part = self.parts[number]
            if before == number - 1:
                quoted += self._text[self.parts[number - 1].end : part.start]
            elif before is not None and self.parts[before].paragraph != part.paragraph:
                quoted = quoted.rstrip() + "\n\n"
            elif before is not None:
                quoted = quoted.rstrip() + (" … " if part.shape == "sentence" else "\n")
            quoted += self.texts[number]
            before = number
        return with_fences_closed(quoted.strip())

    def _leads_in(self, number: int) -> bool:
        shape, following = self.shape(number), self.shape(number + 1)
        if shape == "code":
            return following == "code" and len(self.texts[number]) > LONG_CODE
        if not following or shape not in ("sentence", "label"):
            return False
        return (
            shape == "label"
            or self.texts[number].rstrip("*\n ").endswith((":", "：", "?", "？"))
            or following in ("steps", "code")
            or (following, self.shape(number + 2)) == ("label", "code")
        )

    def _introduced(self, number: int) -> list[int]:
        following = number + 1
        if self.shape(following) != "sentence":
            return self.paragraph(following)
        # An answer of "Yes." says little without the sentence after it.
        return [n for n in self.paragraph(following) if following <= n <= following + 1]
