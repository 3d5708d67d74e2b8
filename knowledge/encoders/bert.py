"""Runs prepared BERT models on onnxruntime."""

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

from knowledge.encoders.embedder import Vectors, unit
from knowledge.encoders.tokenizer import load_tokenizer
from knowledge.errors import KnowledgeError

MAX_THREADS = 8
# No token is longer, so the tokenizer need not see the rest of a pasted log.
CHARACTERS_A_TOKEN = 16
# A pair of 256 tokens takes twice as long, and ranks no better.
PAIR_TOKENS = 160


class Bert:
    """A BERT model that runs each text alone, on one core. With no batch and no padding, int8
    rounding always gives the same text the same numbers."""

    def __init__(self, folder: Path, max_tokens: int | None = None) -> None:
        try:
            self._load(folder, max_tokens)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise KnowledgeError(
                f"The model in {folder} can't be loaded ({type(error).__name__}). "
                "Delete that folder, and it is prepared again."
            ) from error

    def _load(self, folder: Path, max_tokens: int | None) -> None:
        self.usage = json.loads((folder / "usage.json").read_bytes())
        self._length: int = min(self.usage["length"], max_tokens or self.usage["length"])
        pairs = self.usage["classifier"]
        self._tokenize = load_tokenizer(folder / "tokenizer.json", self._length, pairs=pairs)
        # Mapped, so that only the words in use take memory.
        self._words, self._scales, self._positions, self._segments = (
            np.asarray(np.load(folder / f"{table}.npy", mmap_mode="r"))
            for table in ("words", "scales", "positions", "segments")
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # No pool of its own, so nothing spins.
        options.enable_mem_pattern = False
        # Higher levels would fuse what the graph keeps apart on purpose.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / "graph.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def run(self, *texts: str) -> NDArray[np.float32]:
        """Returns the model's output for one text, or for a pair."""
        cut = [
            text[: self._length * CHARACTERS_A_TOKEN].encode(errors="replace").decode()
            for text in texts
        ]
        ids, segments = map(np.array, self._tokenize(cut))
        tokens = self._words[ids] * self._scales[ids, None]
        tokens += self._positions[: len(ids)]
        tokens += self._segments[segments]
        return np.asarray(self._session.run(None, {"tokens": tokens[None]})[0][0])


def _give_way(niceness: int) -> None:
    if sys.platform == "linux":  # Elsewhere it would apply to the whole process.
        with suppress(OSError):
            os.nice(niceness)


def core_pool(name: str, niceness: int = 4) -> ThreadPoolExecutor:
    """Makes a thread for each core, at a low priority so that the event loop goes first."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, MAX_THREADS), name, _give_way, (niceness,))


class LocalEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        self._bert = Bert(folder)
        if self._bert.usage["classifier"]:
            raise KnowledgeError(f"{name} is a reranker. Choose an embedding model.")
        # Two pools, so that a question never queues behind a sync's passages.
        self._asking = core_pool("embed-question")
        # Any less of the processor, and a reindex under full load would hardly advance.
        self._indexing = core_pool("embed-passage", niceness=2)

    def questions(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self._asking, self._bert.usage["question_prompt"], texts)

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self._indexing, self._bert.usage["passage_prompt"], texts)

    def _embed(self, pool: ThreadPoolExecutor, prompt: str, texts: Sequence[str]) -> Vectors:
        return unit(np.array(list(pool.map(self._pooled, [prompt + text for text in texts]))))

    def _pooled(self, text: str) -> NDArray[np.float32]:
        states = self._bert.run(text)
        return np.array(states[0] if self._bert.usage["first_token"] else states.mean(axis=0))


class Reranker:
    def __init__(self, name: str, folder: Path) -> None:
        self._bert = Bert(folder, PAIR_TOKENS)
        if not self._bert.usage["classifier"]:
            raise KnowledgeError(f"{name} is no reranker. Choose a cross-encoder, or `off`.")
        self._pool = core_pool("rerank")

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """Returns the log-odds that each text answers the question."""
        return list(
            self._pool.map(lambda text: float(self._bert.run(question, text)[0, -1]), texts)
        )
