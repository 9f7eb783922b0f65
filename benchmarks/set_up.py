"""From a fresh clone to the first answer, with no package or model cached.

python -m benchmarks.set_up [COMMIT ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import settings_for, standins

ROOT = Path(__file__).parent.parent
ANSWER = "Hello to you too."


def measure(commit: str, folder: Path) -> str:
    clone = folder / "clone"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
    with standins.Anthropic() as api:
        api.respond = lambda _: ANSWER
        caches = {"XDG_CACHE_HOME": str(folder / "cache"), "HF_HOME": str(folder / "cache" / "hub")}
        used, started = _cpu_seconds(), time.monotonic()
        with subprocess.Popen(
            [Path(sys.base_prefix) / "bin" / "python3", "run.py", "ask", "hello"],
            cwd=clone,
            env=os.environ | caches | settings_for(api, folder),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            assert process.stdout
            if not any(ANSWER in line for line in process.stdout):
                sys.exit(f"{commit} gave no answer")
            answered = time.monotonic() - started
            process.stdout.read()
    files = (path for path in (clone / ".venv").rglob("*") if path.is_file() and not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    cpu = _cpu_seconds() - used
    return (
        f"{commit}: answered after {answered:.0f} s; {cpu:.0f} s of CPU in all; .venv has {megabytes:.0f} MB"
    )


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    for name in sys.argv[1:] or ["HEAD"]:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, Path(scratch)), flush=True)
