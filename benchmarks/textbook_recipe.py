"""The baseline: 1,000-character chunks, sentence-transformers' MiniLM, qdrant-client's local mode.

The other benchmarks run it with the Python of an environment of its own:

    python -m venv ../textbook
    ../textbook/bin/pip install -r benchmarks/textbook_requirements.txt

Usage: textbook_recipe.py DOCS QUESTIONS. Prints one JSON object.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from langchain_text_splitters import RecursiveCharacterTextSplitter
from qdrant_client import QdrantClient, models
from sentence_transformers import SentenceTransformer


def index(docs: Path, model: SentenceTransformer, client: QdrantClient) -> int:
    splitter = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=200)
    chunks = [
        {"path": file.relative_to(docs).as_posix(), "text": text}
        for file in sorted(docs.rglob("*.md"))
        for text in splitter.split_text(file.read_text(encoding="utf-8"))
    ]
    vectors = model.encode([chunk["text"] for chunk in chunks])
    shape = models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
    client.create_collection("docs", vectors_config=shape)
    client.upload_collection("docs", vectors, chunks, ids=range(len(chunks)))
    return len(chunks)


def ask(question: str, model: SentenceTransformer, client: QdrantClient) -> dict[str, Any]:
    started = time.perf_counter()
    points = client.query_points("docs", model.encode(question), limit=30).points
    return {
        "retrieved": list(dict.fromkeys(point.payload["path"] for point in points)),
        "confidence": points[0].score,
        "outcome": "docs",
        "answer": points[0].payload["text"],
        "seconds": time.perf_counter() - started,
    }


def main(docs: Path, questions: Path) -> None:
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        client = QdrantClient(path=folder)
        started = time.perf_counter()
        passages = index(docs, model, client)
        seconds = time.perf_counter() - started
        lines = questions.read_bytes().splitlines()
        rows = [ask(json.loads(line)["question"], model, client) for line in lines]
        client.close()
    print(json.dumps({"index_seconds": seconds, "passages": passages, "rows": rows}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
