"""A name means one thing in the whole product."""

import ast
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from core.texts import text_files

ROOT = Path(__file__).parent.parent
PACKAGES = ("assistant", "helper", "tools", "memory", "core")


def repeated(names: Iterable[tuple[str, Path]]) -> dict[str, list[str]]:
    places = defaultdict(list)
    for name, path in names:
        places[name].append(str(path.relative_to(ROOT)))
    assert places
    return {name: paths for name, paths in places.items() if len(paths) > 1}


def test_no_two_public_classes_share_a_name():
    classes = (
        (node.name, path)
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert repeated(classes) == {}


def test_no_text_key_is_in_two_files():
    """The files are merged into one catalogue, where a second key would silently replace the first."""
    keys = ((key, path) for path in text_files() for key in tomllib.loads(path.read_text(encoding="utf-8")))
    assert repeated(keys) == {}
