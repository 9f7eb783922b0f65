"""Our way of tokenising gives the ids that the library gives with the whole vocabulary."""

from tokenizers import Tokenizer

from assistant import settings
from memory.search import tokenizer

TEXTS = [
    "",
    "  Привет,\tмир!\n\nЁлка стоит 1 500,50 ₽. ",
    "It's a well-known “ﬁnal” café… isn't it?",
    "漢字とかな مرحبا नमस्ते 👨‍👩‍👧 \U00013000\U00013001 x\U00013002y \u200b\xa0",
    "https://example.org/" + "a1_" * 300,
    "слово " * 1000,
]


def test_the_same_ids_as_the_library(encoders, monkeypatch):
    defaults = settings.load({})
    encoder = encoders(defaults.embedding_model, defaults.model_cache)
    library = Tokenizer.from_file(str(encoder._folder / "tokenizer.json"))
    library.enable_truncation(512)
    library.no_padding()
    ours, _ = encoder.load()
    assert isinstance(ours.__self__, tokenizer._WordByWord)
    assert [ours(text) for text in TEXTS] == [library.encode(text).ids for text in TEXTS]
    monkeypatch.setattr(tokenizer, "_WORDS_KEPT", 2)
    assert [ours(text) for text in TEXTS] == [library.encode(text).ids for text in TEXTS]
    assert len(ours.__self__._remembered) <= 2
