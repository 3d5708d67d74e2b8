"""Converts a downloaded model to the files that `Bert` runs. A program of its own, so that the
memory that it takes goes back to the system."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from knowledge.encoders.bert_graph import BertGraph, quantize_rows

ROWS_AT_ONCE = 8192


def convert(source: Path, target: Path) -> None:
    config = _settings(source / "config.json")
    if config.get("model_type") != "bert" or config.get("hidden_act") != "gelu":
        raise ValueError("only BERT models with config.json and model.safetensors run locally")
    classifier = "BertForSequenceClassification" in config.get("architectures", [])
    with safe_open(source / "model.safetensors", "numpy") as checkpoint:
        stored = {name.removeprefix("bert."): name for name in checkpoint.keys()}  # noqa: SIM118

        def weights(name: str) -> NDArray[np.float32]:
            return np.asarray(checkpoint.get_tensor(stored[name]), np.float32)

        graph = BertGraph(config, weights).build(classifier=classifier)
        (target / "graph.onnx").write_bytes(graph.SerializeToString())
        _save_vocabulary(checkpoint.get_slice(stored["embeddings.word_embeddings.weight"]), target)
        np.save(target / "positions.npy", weights("embeddings.position_embeddings.weight"))
        np.save(target / "segments.npy", weights("embeddings.token_type_embeddings.weight"))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    usage = _usage(source, config["max_position_embeddings"]) | {"classifier": classifier}
    (target / "usage.json").write_text(json.dumps(usage), encoding="utf-8")


def _save_vocabulary(table: Any, target: Path) -> None:
    size = table.get_shape()[0]
    parts = [
        quantize_rows(table[start : min(start + ROWS_AT_ONCE, size)].astype(np.float32), 127)
        for start in range(0, size, ROWS_AT_ONCE)
    ]
    np.save(target / "words.npy", np.concatenate([rows for rows, _ in parts]))
    np.save(target / "scales.npy", np.concatenate([scales for _, scales in parts]))


def _usage(source: Path, positions: int) -> dict[str, Any]:
    """How the model's makers say to truncate, pool and prompt."""
    prompts = _settings(source / "config_sentence_transformers.json").get("prompts") or {}
    length = _settings(source / "sentence_bert_config.json").get("max_seq_length") or positions
    pooling = _settings(source / "1_Pooling" / "config.json")
    return {
        "length": min(length, positions),
        "first_token": bool(pooling.get("pooling_mode_cls_token"))
        or pooling.get("pooling_mode") == "cls",
        "question_prompt": prompts.get("query", ""),
        "passage_prompt": prompts.get("document") or prompts.get("passage", ""),
    }


def _settings(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        sys.exit(str(error))
