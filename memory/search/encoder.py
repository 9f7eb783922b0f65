"""Turns text into a vector with a sentence-transformers model, on ONNX Runtime."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from memory.search import tokenizer
from memory.search.download import EMBEDDING_FILES, download, find_model, work_folder
from memory.search.vectors import IndexPaused
from memory.search.weights import Weights

log = logging.getLogger(__name__)
_GRAPH_VERSION, _TABLE_VERSION = 3, 1
_INT8_MODELS = {"ibm-granite/granite-embedding-107m-multilingual"}  # measured to keep their recall in 8 bits


class Encoder:
    def __init__(
        self,
        model: str,
        cache: Path,
        on_download: Callable[[int], None] = lambda _: None,
        mirror: str = "",
        *,
        fp32: bool = False,
    ) -> None:
        """`model` is a Hugging Face name or a folder. The first use downloads it and builds its graph."""
        self._int8 = not fp32 and model in _INT8_MODELS and _has_avx2()
        self._model, self._work = model, work_folder(model, cache)
        self._work.mkdir(parents=True, exist_ok=True)
        with self._preparing():
            folder = find_model(model, self._work) or download(model, EMBEDDING_FILES, on_download, mirror)
            self._folder = folder
            self._config = json.loads((folder / "config.json").read_bytes())
            if self._config["model_type"] not in ("bert", "xlm-roberta"):
                raise ValueError("only BERT and XLM-RoBERTa models are supported")
            self._pooling = json.loads((folder / "1_Pooling/config.json").read_bytes())
            self._weights = Weights(folder / "model.safetensors")
            self._make_files()
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        # RoBERTa counts positions from after its padding index.
        self._first_position = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        self._limit = min(512, self._config["max_position_embeddings"] - self._first_position)
        self.size: int = self._config["hidden_size"]

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        try:
            with FileLock(self._work / "lock"):
                yield
        except (OSError, ValueError, KeyError) as error:
            raise IndexPaused("embedding_unusable", model=self._model, reason=str(error)[:200]) from error

    def _make_files(self) -> None:
        graph = self._work / f"graph-{_GRAPH_VERSION}-{'int8' if self._int8 else 'fp32'}.onnx"
        table = self._work / f"tokens-{_TABLE_VERSION}.npy"
        self._graph_file = _made_once(graph, self._folder / "model.safetensors", lambda _: self._graph())
        self._table_file = _made_once(table, self._folder / "tokenizer.json", tokenizer.table_of)

    def _graph(self) -> bytes:
        from memory.search.graph import build

        for file in self._work.glob("graph-*"):
            if not file.name.startswith(f"graph-{_GRAPH_VERSION}-"):
                file.unlink(missing_ok=True)
        first_token_only = bool(self._pooling.get("pooling_mode_cls_token"))
        return build(self._weights, self._config, first_token_only, self._int8)

    def load(self) -> tuple[Any, Any]:
        """The tokenizer and the network. A command that embeds nothing never loads them."""
        with self._loading:
            if not self._loaded:
                try:
                    self._loaded = self._open_files()
                except Exception:  # ONNX Runtime's errors have no common type
                    log.warning("The files in %s are damaged and will be made again", self._work)
                    with self._preparing():
                        self._graph_file.unlink(missing_ok=True)
                        self._table_file.unlink(missing_ok=True)
                        self._make_files()
                        self._loaded = self._open_files()
            return self._loaded

    def _open_files(self) -> tuple[Any, Any]:
        import onnxruntime

        to_ids = tokenizer.load(self._folder / "tokenizer.json", self._table_file, self._limit)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run several texts side by side instead
        options.enable_cpu_mem_arena = False
        return to_ids, onnxruntime.InferenceSession(
            self._graph_file,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # three times as slow as the two nodes it replaces
        )

    def encode(self, text: str) -> NDArray[np.float32]:
        """A vector of length one. Safe to call from several threads."""
        to_ids, session = self.load()
        ids = to_ids(text)
        positions = slice(self._first_position, self._first_position + len(ids))
        # The word table is most of the model. It stays on disk, and only these rows are read.
        embedded = (
            self._weights.read("embeddings.word_embeddings.weight", ids)
            + self._weights.read("embeddings.position_embeddings.weight", positions)
            + self._weights.read("embeddings.token_type_embeddings.weight", 0)
        )
        vector = session.run(None, {"embedded": embedded[None]})[0][0].mean(axis=0)
        return np.asarray(np.nan_to_num(vector / np.linalg.norm(vector)), dtype=np.float32)

    def average(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The mean vector of texts that never change. It is kept beside the graph, to spare each start."""
        name = hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
        path = self._graph_file.with_suffix(f".{name}.npy")
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path), dtype=np.float32)
        vector = np.mean([self.encode(text) for text in texts], axis=0, dtype=np.float32)
        with suppress(OSError):  # a file that was cut short does not load, and is made again
            np.save(path, vector)
        return np.asarray(vector)


def _has_avx2() -> bool:
    """With it, 8 bits are measured to be faster. On older processors and on ARM they are not known to be."""
    extensions = np.show_config("dicts")["SIMD Extensions"]
    return "X86_V3" in (*extensions.get("baseline", ()), *extensions.get("found", ()))


def _made_once(path: Path, source: Path, make: Callable[[Path], bytes]) -> Path:
    """A file that is made anew, under another name, only when its source changes."""
    stamp = source.stat()
    path = path.with_stem(f"{path.stem}-{stamp.st_size}-{int(stamp.st_mtime)}")
    if not path.exists():
        with (draft := path.with_suffix(".part")).open("wb") as file:
            file.write(make(source))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return path
