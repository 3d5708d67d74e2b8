"""A text that a reply may draw on, with its citation."""

from dataclasses import dataclass

from agent.citations import Citation
from knowledge.results import Passage


@dataclass(frozen=True)
class Evidence:
    """A passage, a web result or a tool's result."""

    citation: Citation
    text: str

    @classmethod
    def from_passage(cls, passage: Passage) -> "Evidence":
        cited = Citation(passage.kind, passage.path, passage.title, passage.url, passage.heading)
        return cls(cited, passage.text)

    @property
    def kind(self) -> str:
        return self.citation.kind

    def holds(self, other: "Evidence") -> bool:
        return self.citation.path == other.citation.path and other.text in self.text

    @property
    def whole(self) -> str:
        return f"{self.citation.title}\n{self.citation.heading}\n{self.text}"
