"""Fetches a model from Hugging Face, with progress."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from core.errors import Problem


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


def download(model: str, files: Sequence[str], on_progress: Callable[[int], None]) -> Path:
    """The folder that holds the files. Progress is reported in megabytes."""
    from huggingface_hub import hf_hub_download

    bar = meter(lambda done, _: on_progress(done))
    try:
        paths = [hf_hub_download(model, name, tqdm_class=bar) for name in files]
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise Problem("embedding_download", model=model, reason=type(error).__name__) from error
    return Path(paths[0]).parent
