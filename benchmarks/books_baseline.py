"""llama-index's default pipeline, with Zapiski's embedding model in place of OpenAI's.

Its splitter needs nltk, which the usual set-up leaves out: `pip install nltk`.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from llama_index.core import Document, Settings, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from pydantic import PrivateAttr

from memory.search.encoder import Encoder


class OurEmbedding(BaseEmbedding):
    """Zapiski's encoder, on every core."""

    _encoder: Encoder = PrivateAttr()

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._encoder = encoder

    def _get_text_embedding(self, text: str) -> list[float]:
        return list(self._encoder.encode(text).tolist())

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(self._get_text_embedding, texts))

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


def own_embedding(model: str) -> BaseEmbedding:
    """llama-index's own way to run a local model. It needs torch and llama-index-embeddings-huggingface."""
    package = import_module("llama_index.embeddings.huggingface")
    embedding: BaseEmbedding = package.HuggingFaceEmbedding(model, device="cpu")
    return embedding


class Baseline:
    def __init__(self, embedding: BaseEmbedding) -> None:
        self._index = VectorStoreIndex([], embed_model=embedding)

    async def add(self, books: dict[str, list[str]]) -> None:
        """Given as text and all at once, so that it pays for no parser and its batches are full."""
        documents = [
            Document(text=text, id_=f"{title} p{number}")
            for title, sections in books.items()
            for number, text in enumerate(sections)
        ]
        self._index.insert_nodes(Settings.node_parser.get_nodes_from_documents(documents))

    async def search(self, query: str, limit: int) -> list[str]:
        hits = self._index.as_retriever(similarity_top_k=limit).retrieve(query)
        return [str(hit.node.ref_doc_id) for hit in hits]
