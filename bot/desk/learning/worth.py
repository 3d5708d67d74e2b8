"""Tells, with no chat model, which sentences of a reply would help the next customer too."""

import re
from dataclasses import dataclass

from bot.desk.triage.classifier import Classifier, fit
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.examples import read_examples
from knowledge.text.sentences import split_sentences
from knowledge.text.words import FENCED_CODE, content_words

_KINDS = ("general", "talk", "one_customer")
_SURE = 0.4
"""The chance of being general that one sentence needs, for the reply to be offered."""
_KEPT = 0.25
"""The chance that the others need, to stay in it. A condition that is lost would mislead."""
_FEWEST_WORDS = 2
_MOST_SENTENCES = 60
_STEP = re.compile(r"\s*(?:[-*•>|]|\d+[.)、])\s")


@dataclass
class Worth:
    _knowledge: KnowledgeBase

    def __post_init__(self) -> None:
        self._fitted: tuple[bytes, Classifier] | None = None

    def general_part(self, reply: str) -> str:
        """Returns it without talk, questions back and one customer's case. May be empty. Blocks."""
        if FENCED_CODE.search(reply):
            return reply  # Its sentences lead into the code, and mean little without it.
        said = [piece.strip() for piece in split_sentences(reply) if content_words(piece)]
        if not (said := said[:_MOST_SENTENCES]):
            return ""
        judged = self._classifier().judge(said, self._knowledge.embed(said))
        chances = dict(zip(said, judged.chances[:, 0].tolist(), strict=True))
        is_general = (
            chance >= _SURE and len(content_words(sentence)) >= _FEWEST_WORDS
            for sentence, chance in chances.items()
        )
        if not any(is_general):
            return ""
        kept = ""
        for piece in split_sentences(reply):
            if chances.get(piece.strip(), 1) >= _KEPT or _STEP.match(piece):
                kept += piece
            elif "\n" in piece:
                kept = kept.rstrip(" ") + piece[len(piece.rstrip()) :]
        return re.sub(r"\n{3,}", "\n\n", kept).strip()

    def _classifier(self) -> Classifier:
        embedder = self._knowledge.embed(_KINDS[:1]).round(2).tobytes()  # A rebuild may change it.
        if self._fitted is None or self._fitted[0] != embedder:
            written = read_examples(__package__, "worth.toml")
            examples = {line: label for label, kind in enumerate(_KINDS) for line in written[kind]}
            texts = list(examples)
            self._fitted = embedder, fit(texts, self._knowledge.embed(texts), [*examples.values()])
        return self._fitted[1]
