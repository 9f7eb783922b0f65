"""Tells whether the embedded index is damaged, without the risk of opening it in this process.

Edge trusts its files: garbage in one can crash the process, hang it or give wrong results. So an index whose
files are not as they were closed is first tried out by a child."""

import fcntl
import json
import math
import os
import signal
import subprocess
import sys
import uuid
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
    count = shard.count(edge.CountRequest()) - 1
    _require(count >= _sealed(Path(folder)).get("points", 0), "points are missing")
    request = edge.ScrollRequest(IDENTITY_POINT + 1, _SAMPLE, with_payload=True, with_vector=True)
    sample = shard.scroll(request)[0]
    _check_fields(shard, count, sample)
    _check_vectors(shard, [cast(dict[str, Any], record.vector) for record in sample])
    _check_writing(shard, sample)
    shard.close()


def _check_fields(shard: edge.EdgeShard, count: int, sample: list[edge.Record]) -> None:
    sections = all("section" in (record.payload or {}) for record in sample)  # the first release had none
    for field in ("row", "time", "shelf", "language", *["section"] * sections):
        if field not in ("row", "time"):
            anything = edge.FieldCondition(field, match=edge.MatchExcept([""]))
        else:
            anything = edge.FieldCondition(field, range=edge.RangeFloat(gte=float("-inf")))
        _require(shard.count(edge.CountRequest(filter=edge.Filter([anything]))) == count, f"bad {field}")
    for record in sample[:: _SAMPLE // 50]:
        payload = record.payload or {}
        itself: list[edge.ConditionType] = [
            edge.FieldCondition(field, match=edge.MatchValue(value))
            for field, value in payload.items()
            if field not in ("time", "checked")
        ]
        around = edge.RangeFloat(gte=payload["time"] - 1, lte=payload["time"] + 1)
        itself += [edge.FieldCondition("time", range=around), edge.HasIdCondition({record.id})]
        _require(shard.count(edge.CountRequest(filter=edge.Filter(itself))) == 1, "bad fields")


def _check_vectors(shard: edge.EdgeShard, sample: list[dict[str, Any]]) -> None:
    _require(all(0 < weight < 3 for each in sample for weight in each["words"].values), "bad words")
    _require(len(sample) < 10 or any(each["words"].values for each in sample), "no words")  # zeroed files
    dense = [each["dense"] for each in sample if "dense" in each]
    _require(all(0.98 < math.hypot(*vector) < 1.02 for vector in dense), "bad vector")
    if dense:  # a search reads every vector, and garbage comes out on top
        nearest = edge.QueryRequest(1, query=edge.Query.Nearest(dense[0], using="dense"))
        _require(0.98 < shard.query(nearest)[0].score < 1.02, "bad vector")


def _check_writing(shard: edge.EdgeShard, sample: list[edge.Record]) -> None:
    """Edge silently skips a change to a point whose version is garbage."""
    ids, mark = [IDENTITY_POINT, *(record.id for record in sample[:5])], uuid.uuid4().hex
    shard.update(edge.UpdateOperation.set_payload(ids, {"checked": mark}))
    payloads = [record.payload or {} for record in shard.retrieve(ids, with_payload=True, with_vector=False)]
    _require(all(payload.get("checked") == mark for payload in payloads), "changes are lost")
    _require(any("identity" in payload for payload in payloads), "no identity")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(otherwise)
