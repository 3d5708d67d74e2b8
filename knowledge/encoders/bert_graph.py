"""Turns a BERT checkpoint into an int8 ONNX graph, with no PyTorch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Callable[[str], NDArray[np.float32]]

FUSED = "com.microsoft"
# Seven bits: on processors without VNNI, sums of full eight-bit products saturate.
WEIGHT_RANGE = 63


def quantize_rows(
    matrix: NDArray[np.float32], limit: int
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class BertGraph:
    """Builds the graph from a text's token embeddings to its states, or a classifier's score."""

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, *, classifier: bool) -> ModelProto:
        states = self._norm("embeddings.LayerNorm", "tokens")
        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            # A classifier reads the first token alone, so its last layer can skip the others.
            wanted = self._first_token(states) if classifier and number == layers - 1 else states
            states = self._layer(f"encoder.layer.{number}", wanted, states)
        if classifier:
            pooled = self._node("Tanh", [self._linear("pooler.dense", states)])
            states = self._linear("classifier", pooled)
        shape: list[int | str] = [1, "length", self._config["hidden_size"]]
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _layer(self, name: str, wanted: str, states: str) -> str:
        attended = self._node(
            "MultiHeadAttention",
            [
                self._linear(f"{name}.attention.self.query", wanted),
                self._linear(f"{name}.attention.self.key", states),
                self._linear(f"{name}.attention.self.value", states),
            ],
            domain=FUSED,
            num_heads=self._config["num_attention_heads"],
        )
        mixed = self._add_and_norm(f"{name}.attention.output", attended, wanted)
        wide = self._node("Gelu", [self._linear(f"{name}.intermediate.dense", mixed)], domain=FUSED)
        return self._add_and_norm(f"{name}.output", wide, mixed)

    def _add_and_norm(self, name: str, states: str, skip: str) -> str:
        # The fused SkipLayerNormalization takes five times as long as these two.
        total = self._node("Add", [self._linear(f"{name}.dense", states), skip])
        return self._norm(f"{name}.LayerNorm", total)

    def _linear(self, name: str, states: str) -> str:
        rows, scales = quantize_rows(self._weights(f"{name}.weight"), WEIGHT_RANGE)
        bias = self._constant(self._weights(f"{name}.bias"))
        inputs = [states, self._constant(rows.T), self._constant(scales), "", bias]
        return self._node("DynamicQuantizeMatMul", inputs, domain=FUSED)

    def _first_token(self, states: str) -> str:
        return self._node("Gather", [states, self._constant(np.zeros(1, np.int64))], axis=1)

    def _norm(self, name: str, states: str) -> str:
        weights = [self._constant(self._weights(f"{name}.{part}")) for part in ("weight", "bias")]
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", [states, *weights], epsilon=epsilon)

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def _node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
