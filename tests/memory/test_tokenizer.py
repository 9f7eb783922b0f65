"""Our way of tokenising gives the ids that the library gives with the whole vocabulary."""

import pytest
from tokenizers import Tokenizer

from assistant import settings
from memory.search import tokenizer
from memory.search.encoder import Encoder

TEXTS = [
    "",
    "  Привет,\tмир!\n\nЁлка стоит 1 500,50 ₽. ",
    "It's a well-known “ﬁnal” café… isn't it?",
    "漢字とかな مرحبا नमस्ते 👨‍👩‍👧 \U00013000\U00013001 x\U00013002y \u200b\xa0",
    "https://example.org/" + "a1_" * 300,
    "слово " * 1000,
]


def test_the_same_ids_as_the_library(encoders):
    defaults = settings.load({})
    encoder = encoders(defaults.embedding_model, defaults.model_cache)
    library = Tokenizer.from_file(str(encoder._folder / "tokenizer.json"))
    library.enable_truncation(512)
    library.no_padding()
    ours, _ = encoder.load()
    assert isinstance(ours.__self__, tokenizer._WordByWord)
    assert [ours(text) for text in TEXTS] == [library.encode(text).ids for text in TEXTS]


def test_damaged_files_in_the_cache_are_made_again(encoders, tmp_path):
    defaults = settings.load({})
    sound = encoders(defaults.embedding_model, defaults.model_cache)
    damaged = Encoder(str(sound._folder), tmp_path)
    for made in (damaged._table_file, damaged._graph_file):
        made.write_bytes(made.read_bytes()[:100_000])
    assert damaged.encode("Привет, world") == pytest.approx(sound.encode("Привет, world"), abs=1e-6)
