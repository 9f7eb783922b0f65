"""Fetches a model from Hugging Face, with progress."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memory.search.vectors import IndexPaused

# The commits that were tested. A later one could change the vectors under an index that is already built.
PINNED = {
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
EMBEDDING_FILES = ("config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors")


def work_folder(model: str, cache: Path) -> Path:
    """For what is made from the model's files."""
    return cache / hashlib.sha256(model.encode()).hexdigest()[:16]


def find_model(model: str, work: Path) -> Path | None:
    """The embedding model's folder, if all of it is on this machine. It never uses the network."""
    if Path(model).is_dir():
        return Path(model)
    pointer = work / "folder"  # lets later starts skip the hub's imports
    if pointer.exists() and _is_whole(folder := Path(pointer.read_text(encoding="utf-8"))):
        return folder
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json", revision=PINNED.get(model))
    if isinstance(config, str) and _is_whole(folder := Path(config).parent):
        pointer.write_text(str(folder), encoding="utf-8")
        return folder
    return None


def _is_whole(folder: Path) -> bool:
    return all((folder / name).exists() for name in EMBEDDING_FILES)


def meter(on_progress: Callable[[int, int], None]) -> Any:
    """A progress bar for the hub, which reports the megabytes that are done and their total."""
    from tqdm import tqdm

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False, "mininterval": 1})

        def display(self, *args: Any, **options: Any) -> None:
            on_progress(int(self.n) // 1_000_000, int(self.total or self.n) // 1_000_000)

    return Meter


def download(model: str, files: Sequence[str], on_progress: Callable[[int], None], mirror: str = "") -> Path:
    """The folder that holds the files. Progress is reported in megabytes."""
    from huggingface_hub import hf_hub_download

    bar = meter(lambda done, _: on_progress(done))
    revision, endpoint = PINNED.get(model), mirror.rstrip("/") or None
    try:
        for name in files:
            path = Path(hf_hub_download(model, name, revision=revision, endpoint=endpoint, tqdm_class=bar))
            folder = path.parents[name.count("/")]
            revision = folder.name  # the rest must come from the same commit
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise IndexPaused("embedding_download", model=model, reason=type(error).__name__) from error
    return folder
