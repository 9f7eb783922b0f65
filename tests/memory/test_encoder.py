"""The encoder's files in the cache, and its vectors in 8 bits."""

import numpy as np
import pytest

from assistant import settings
from memory.search.encoder import Encoder
from memory.search.graph import quantise_weight

TEXTS = [
    "",
    "ок",
    "Ключ от дачи лежит под синим ведром.",
    "Where did I say that I would spend the summer?",
    "1 500,50 ₽ 👨‍👩‍👧 https://example.org/a1_a1",
    "It rained all week, and nobody went out. В субботу наконец выглянуло солнце! " * 40,
]


@pytest.fixture
def usual(encoders):
    defaults = settings.load({})
    return encoders(defaults.embedding_model, defaults.model_cache)


def test_vectors_agree_with_those_stored_at_full_precision(usual, tmp_path):
    exact = Encoder(str(usual._folder), tmp_path, fp32=True)
    assert min(usual.encode(text) @ exact.encode(text) for text in TEXTS) > 0.998


def test_no_pair_of_products_is_clipped_in_16_bits():
    weight = np.random.default_rng(0).standard_normal((64, 500), np.float32)
    weight[:, 0], weight[:, 1] = 0, 1
    rounded, scales = quantise_weight(weight)
    assert np.all(abs(rounded * scales - weight) <= scales * 0.501)
    pairs = rounded.astype(int).reshape(32, 2, 500)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)


def test_damaged_files_are_made_again_and_outdated_ones_deleted(usual, tmp_path):
    encoder = Encoder(str(usual._folder), tmp_path)
    for made in (encoder._table_file, encoder._graph_file):
        made.write_bytes(made.read_bytes()[:100_000])
    outdated = [encoder._work / name for name in ("graph-2-5-7.onnx", "graph-2-5-7.0a1b.npy")]
    for file in outdated:
        file.touch()
    assert encoder.encode("Привет, world") @ usual.encode("Привет, world") > 0.998
    assert not any(file.exists() for file in outdated)
