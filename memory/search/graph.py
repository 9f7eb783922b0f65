"""Builds an ONNX graph from a BERT-style model's safetensors, so that nobody needs torch."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from memory.search.weights import Weights

# GELU never goes below -0.17, so most of a byte's range is given to its positive side.
_GELU_DEPTH, _GELU_ZERO = 0.17, 32
_TINY = 1e-12


class _Graph:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.quantised: dict[str, tuple[str, str]] = {}  # query, key and value share an input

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

    def dense(self, x: str, name: str, int8: bool, after_gelu: bool = False) -> str:
        weight = self.weights.read(f"{name}.weight").T
        if int8:
            zero = np.array(_GELU_ZERO if after_gelu else 128, np.uint8)
            if x not in self.quantised:
                self.quantised[x] = self.quantise(x, zero, after_gelu)
            x, token_scales = self.quantised[x]
            rounded, column_scales = quantise_weight(weight)
            operands = (x, rounded, _number(1), column_scales, zero)
            product = self.node("MatMulIntegerToFloat", *operands, domain="com.microsoft")
            product = self.node("Mul", product, token_scales)
        else:
            product = self.node("MatMul", x, weight)
        return self.node("Add", product, self.weights.read(f"{name}.bias"))

    def quantise(self, x: str, zero: NDArray[np.uint8], after_gelu: bool) -> tuple[str, str]:
        """Bytes, and a scale for each token. A few tokens have values twenty times the others',
        so one scale for the whole text, as in ONNX Runtime's own quantiser, makes ten times the error."""
        peaks = self.node("ReduceMax", x if after_gelu else self.node("Abs", x), axes=[-1])
        scales = self.node("Div", peaks, _number(255 - int(zero)))
        scales = self.node("Max", scales, _number(_GELU_DEPTH / _GELU_ZERO if after_gelu else _TINY))
        flat = self.node("Reshape", scales, np.array([-1]))
        zeros = self.node("Expand", zero, self.node("Shape", flat))
        return self.node("QuantizeLinear", x, flat, zeros, axis=1), scales

    def norm(self, x: str, name: str) -> str:
        scale, shift = self.weights.read(f"{name}.weight"), self.weights.read(f"{name}.bias")
        return self.node("LayerNormalization", x, scale, shift, epsilon=float(self.config["layer_norm_eps"]))

    def layer(self, x: str, name: str, first_only: bool, int8: bool) -> str:
        key, value = (self.dense(x, f"{name}.attention.self.{part}", int8) for part in ("key", "value"))
        if first_only:
            x = self.node("Gather", x, np.array([0]), axis=1)
            int8 = False  # one token costs little, and its error would go straight into the vector
        query = self.dense(x, f"{name}.attention.self.query", int8)
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", query, key, value, domain="com.microsoft", num_heads=heads)
        x = self.node("Add", x, self.dense(attended, f"{name}.attention.output.dense", int8))
        x = self.norm(x, f"{name}.attention.output.LayerNorm")
        inner = self.node("Gelu", self.dense(x, f"{name}.intermediate.dense", int8), domain="com.microsoft")
        x = self.node("Add", x, self.dense(inner, f"{name}.output.dense", int8, after_gelu=True))
        return self.norm(x, f"{name}.output.LayerNorm")


def quantise_weight(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Signed bytes, and a scale for each column.

    Without VNNI the processor adds the products of two adjacent rows in 16 bits, and clips the sum.
    No such pair adds up to more than 128 here, so nothing is clipped and all processors agree."""
    peaks = np.maximum(abs(weight).max(axis=0), abs(weight[::2] + weight[1::2]).max(axis=0))
    scales = np.maximum(peaks / 127, _TINY)
    return np.round(weight / scales).astype(np.int8), scales


def _number(value: float) -> NDArray[np.float32]:
    return np.array(value, np.float32)


def build(weights: Weights, config: dict[str, Any], first_token_only: bool, int8: bool) -> bytes:
    """From one text's summed embeddings, shaped [1, tokens, width], to its last hidden states."""
    graph = _Graph(weights, config)
    x = graph.norm("embedded", "embeddings.LayerNorm")
    layers = config["num_hidden_layers"]
    for number in range(layers):
        # With CLS pooling the last layer is needed for the first token alone.
        x = graph.layer(x, f"encoder.layer.{number}", first_token_only and number == layers - 1, int8)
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
