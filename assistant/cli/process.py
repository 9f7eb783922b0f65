"""Settings of the whole process, which the command may change and a library must not."""

import atexit
import ctypes
import gc
import os

from assistant.cli.lazy_packages import make_lazy

_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_M_ARENA_MAX = -8  # from glibc's malloc.h
# In full, the SDK is over 3,000 modules and takes seconds. A message needs fewer than half of them.
_LAZY_PACKAGES = (
    "anthropic",
    "anthropic.resources",
    "anthropic.types",
    "anthropic.types.beta",
    "anthropic.types.beta.organization",
    "anthropic.types.beta.sessions",
    "anthropic.types.organization",
)


def tune_process() -> None:
    """Before the heavy imports, and before any thread starts."""
    # Imports make many lasting objects, which the collector would otherwise walk again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # and once more at the exit
    for package in _LAZY_PACKAGES:
        make_lazy(package)
    # Pydantic would read the metadata of every installed package, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Our arrays are small, and NumPy's idle threads would spin through the rest of the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # glibc gives each thread a heap of its own, and what is freed in them adds up to 10 KB a turn.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
