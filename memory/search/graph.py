"""Builds an ONNX graph from a BERT-style model's safetensors, so that nobody needs torch."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from memory.search.weights import Weights


class _Graph:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, kind: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
                value = self.constants[-1].name
            names.append(value)
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def dense(self, x: str, name: str) -> str:
        # Not in 8 bits: with AVX2, the kernels that are faster than this cost up to half a point of recall.
        product = self.node("MatMul", x, self.weights.read(f"{name}.weight").T)
        return self.node("Add", product, self.weights.read(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        scale, shift = self.weights.read(f"{name}.weight"), self.weights.read(f"{name}.bias")
        return self.node("LayerNormalization", x, scale, shift, epsilon=float(self.config["layer_norm_eps"]))

    def layer(self, x: str, name: str, first_only: bool) -> str:
        key, value = (self.dense(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_only:
            x = self.node("Gather", x, np.array([0]), axis=1)
        query = self.dense(x, f"{name}.attention.self.query")
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", query, key, value, domain="com.microsoft", num_heads=heads)
        x = self.node("Add", x, self.dense(attended, f"{name}.attention.output.dense"))
        x = self.norm(x, f"{name}.attention.output.LayerNorm")
        inner = self.node("Gelu", self.dense(x, f"{name}.intermediate.dense"), domain="com.microsoft")
        x = self.node("Add", x, self.dense(inner, f"{name}.output.dense"))
        return self.norm(x, f"{name}.output.LayerNorm")


def build(weights: Weights, config: dict[str, Any], first_token_only: bool) -> bytes:
    """From one text's summed embeddings, shaped [1, tokens, width], to its last hidden states."""
    graph = _Graph(weights, config)
    x = graph.norm("embedded", "embeddings.LayerNorm")
    layers = config["num_hidden_layers"]
    for number in range(layers):
        # With CLS pooling the last layer is needed for the first token alone.
        x = graph.layer(x, f"encoder.layer.{number}", first_token_only and number == layers - 1)
    source = helper.make_tensor_value_info(
        "embedded", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]
    )
    result = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [source], [result], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())
