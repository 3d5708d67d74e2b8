"""Embeddings from an OpenAI-compatible endpoint."""

from collections.abc import Sequence

import numpy as np
from openai import APIStatusError, OpenAI, OpenAIError

from knowledge.encoders.embedder import Vectors, unit
from knowledge.errors import KnowledgeError

TIMEOUT_SECONDS = 30
TEXTS_A_CALL = 32
# Within an 8,192-token limit even at two tokens a character.
MAX_CHARACTERS = 4000


class RemoteEmbedder:
    def __init__(self, url: str, api_key: str, model: str) -> None:
        # Left without a key, the client would send the chat model's key to this endpoint.
        self._client = OpenAI(base_url=url, api_key=api_key or "none", timeout=TIMEOUT_SECONDS)
        self._model = model

    def passages(self, texts: Sequence[str]) -> Vectors:
        rows: list[list[float]] = []
        for start in range(0, len(texts), TEXTS_A_CALL):
            rows += self._call(texts[start : start + TEXTS_A_CALL])
        return unit(np.array(rows, np.float32))

    questions = passages

    def _call(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            reply = self._client.embeddings.create(
                model=self._model,
                input=[text[:MAX_CHARACTERS].strip() or "-" for text in texts],
                encoding_format="float",
            )
            # Gemini leaves out an index of 0.
            rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
            if len(rows) == len(texts) and all(rows) and len(set(map(len, rows))) == 1:
                return rows
            cause = "its reply does not hold an embedding for each text"
        except APIStatusError as error:
            # Servers limit a call's texts or tokens, each in its own way.
            if error.status_code in (400, 413, 422) and (half := len(texts) // 2):
                return self._call(texts[:half]) + self._call(texts[half:])
            cause = f"HTTP {error.status_code}"
        except OpenAIError as error:
            cause = type(error).__name__
        except (AttributeError, TypeError, ValueError):
            cause = "its reply holds no embeddings"
        raise KnowledgeError(
            f"The embeddings endpoint failed for {self._model} ({cause}). "
            "Check DESKHAND_EMBEDDINGS_URL, its key and DESKHAND_EMBEDDER."
        )
