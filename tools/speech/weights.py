"""Turns OpenAI's own Whisper weights into the 8-bit model that faster-whisper runs, without torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from memory.search.weights import Weights

FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


def convert(source: Path, target: Path) -> None:
    """From a folder with FILES, to an empty one."""
    config, generation = (json.loads((source / name).read_bytes()) for name in FILES[:2])
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec, Weights(source / "model.safetensors"))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(number) for number in range(config["vocab_size"])])
    spec.validate()
    spec.optimize()
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


def _fill(spec: Any, weights: Weights) -> None:
    def read(name: str) -> Any:
        return weights.read(f"model.{name}")

    def bias(name: str) -> Any:
        is_key = name.endswith("k_proj")  # key projections have no bias
        return np.zeros(len(read(f"{name}.weight")), np.float32) if is_key else read(f"{name}.bias")

    def linear(layer: Any, *names: str) -> None:
        _quantize(layer, np.concatenate([read(f"{name}.weight") for name in names]))
        layer.bias = np.concatenate([bias(name) for name in names])

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = read(f"{name}.weight"), read(f"{name}.bias")

    def attention(layer: Any, name: str, *fused: str) -> None:
        for projection, letters in zip(layer.linear, fused, strict=False):
            linear(projection, *(f"{name}.{letter}_proj" for letter in letters))
        linear(layer.linear[-1], f"{name}.out_proj")
        norm(layer.layer_norm, f"{name}_layer_norm")

    for name, conv in (("conv1", spec.encoder.conv1), ("conv2", spec.encoder.conv2)):
        conv.weight, conv.bias = read(f"encoder.{name}.weight"), read(f"encoder.{name}.bias")
    for tied in (spec.decoder.embeddings, spec.decoder.projection):
        _quantize(tied, read("decoder.embed_tokens.weight"))
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = read(f"{side}.embed_positions.weight")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def _quantize(layer: Any, weight: Any) -> None:
    """As CTranslate2 would, but a layer at a time, so that the whole model is never held in 32 bits."""
    largest = np.abs(weight).max(axis=1)
    layer.weight_scale = (127 / np.where(largest > 1e-30, largest, 127)).astype(np.float32)
    scaled = weight * layer.weight_scale[:, None]
    layer.weight = np.rint(scaled, out=scaled).astype(np.int8)
