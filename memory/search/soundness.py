"""Tells whether the embedded index is damaged, without the risk of opening it in this process.

Edge trusts its files: garbage in one can crash the process, hang it or give wrong results. So an index whose
files are not as they were closed is first tried out by a child."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import qdrant_edge as edge

from core.errors import Problem
from memory.search.vectors import IDENTITY_POINT

_SECONDS = 60
_SAMPLE = 1000  # points that are read whole
_SEAL = "seal.json"
_CHILD = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as job; job.try_out(sys.argv[2])"


def seal(path: Path, points: int, closed: bool = False) -> None:
    """Note how many points the shard has at least and, once it is closed, what its files look like."""
    with suppress(OSError):  # a seal that is missing or cut short only costs a check
        state = {"points": points, "files": _files(path) if closed else None}
        (path / _SEAL).write_text(json.dumps(state), encoding="utf-8")


def damage(path: Path) -> str:
    """What is wrong with the shard, if anything."""
    with suppress(OSError):
        if _sealed(path).get("files") == _files(path):
            return ""
    lock = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the child of a process that was killed may still be at it
        child = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD, Path(__file__).parents[2], path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=[lock],
            check=False,
        )
    finally:
        os.close(lock)
    if -child.returncode in (signal.SIGINT, signal.SIGTERM):  # we are being stopped, and it proves nothing
        raise Problem("index_busy")
    last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
    return (last_words or f"opening it ended with status {child.returncode}") if child.returncode else ""


def _sealed(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((path / _SEAL).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _files(path: Path) -> dict[str, list[int]]:
    found = {file: file.stat() for file in path.rglob("*") if file.is_file() and file.name != _SEAL}
    return {str(file.relative_to(path)): [stat.st_size, stat.st_mtime_ns] for file, stat in found.items()}


def try_out(folder: str) -> None:
    """The child's job. It fails, in whatever way, unless the shard is sound."""
    signal.alarm(_SECONDS)
    shard = edge.EdgeShard.load(folder)
    (marker,) = shard.retrieve([IDENTITY_POINT], with_payload=True, with_vector=False)
    _require("identity" in (marker.payload or {}), "no identity")
    count = shard.count(edge.CountRequest()) - 1
    _require(count >= _sealed(Path(folder)).get("points", 0), "points are missing")
    anything = edge.RangeFloat(gte=float("-inf"))
    for field, condition in {
        "shelf": edge.FieldCondition("shelf", match=edge.MatchExcept([""])),
        "language": edge.FieldCondition("language", match=edge.MatchExcept([""])),
        "row": edge.FieldCondition("row", range=edge.RangeFloat(gte=0)),
        "time": edge.FieldCondition("time", range=anything),
    }.items():
        _require(shard.count(edge.CountRequest(filter=edge.Filter([condition]))) == count, f"bad {field}")
    request = edge.ScrollRequest(IDENTITY_POINT + 1, _SAMPLE, with_payload=True, with_vector=True)
    dense = None
    for record in shard.scroll(request)[0]:
        vectors = cast(dict[str, Any], record.vector)
        _require("shelf" in (record.payload or {}), "bad payload")
        _require("words" in vectors and all(0 < v < 3 for v in vectors["words"].values), "bad words")
        if "dense" in vectors:
            dense = vectors["dense"]
            _require(0.98 < sum(value * value for value in dense) < 1.02, "bad vector")
    if dense:  # a search reads every vector, and garbage comes out on top
        nearest = edge.QueryRequest(1, query=edge.Query.Nearest(dense, using="dense"))
        _require(0.98 < shard.query(nearest)[0].score < 1.02, "bad vector")
    shard.update(edge.UpdateOperation.upsert_points([edge.Point(IDENTITY_POINT, {}, marker.payload)]))
    shard.close()


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(otherwise)
