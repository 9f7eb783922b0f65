"""The process that loads one file or runs some queries. A pickled job comes in, and JSON goes out."""

import json
import os
import pickle
import signal
import sys
from contextlib import suppress

from core.errors import Problem
from tools.tables import limits


def main() -> None:
    job, seconds, arguments = pickle.load(sys.stdin.buffer)
    # Whatever a library prints goes to stderr, and not into the answer.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Only the kind of an error goes to the log: its message may quote the user's cells.
    sys.excepthook = lambda kind, *_: print(kind.__name__, file=sys.stderr)
    _restrain(seconds)
    answer: dict[str, object]
    try:
        if job == "load":
            from tools.tables.loading import load

            answer = {"result": load(*arguments)}
        else:
            from tools.tables.querying import query

            answer = {"result": query(*arguments)}
    except Problem as problem:
        answer = {"problem": (problem.key, problem.values)}
    with output:
        json.dump(answer, output)


def _restrain(seconds: float) -> None:
    if sys.platform != "win32":
        import resource

        signal.alarm(int(seconds) + 10)  # in case the parent, which would kill it, is itself killed
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # the system's limit is lower already, or it has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MEMORY_MB * limits.MB,) * 2)


if __name__ == "__main__":
    main()
