"""Fetches a model from Hugging Face, with progress."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from core.errors import Problem

# The commits that were tested. A later one could change the vectors under an index that is already built.
PINNED = {
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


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
        raise Problem("embedding_download", model=model, reason=type(error).__name__) from error
    return folder
