"""Has a library's package import each of its names only when that name is used."""

import importlib
import importlib.util
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

_RELATIVE_IMPORT = re.compile(r"^from (\.+\w[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def make_lazy(name: str) -> None:
    """For a package whose `__init__` only gathers names from its modules. Name a parent before its child."""
    if name in sys.modules or not (spec := importlib.util.find_spec(name)):
        return
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    @cache
    def homes() -> dict[str, str]:
        imports = _RELATIVE_IMPORT.findall(Path(spec.origin or "").read_text(encoding="utf-8"))
        return {each: module for module, names in imports for each in re.findall(r"\w+", names)}

    def find(attribute: str) -> Any:
        if attribute in homes():
            return getattr(importlib.import_module(homes()[attribute], name), attribute)
        if attribute.startswith("__"):  # `inspect` and others look for these in every module
            raise AttributeError(attribute)
        if importlib.util.find_spec(f"{name}.{attribute}"):
            return importlib.import_module(f"{name}.{attribute}")
        # The name is made in some other way, so the package is imported in full after all.
        assert spec.loader
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = find
