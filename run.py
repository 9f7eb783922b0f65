#!/usr/bin/env python3
"""Runs Zapiski from this checkout, and first sets up .venv if it needs to.

python3 run.py [COMMAND ...]   the same as `zapiski [COMMAND ...]`
python3 run.py test [OPTION ...]   the tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
UV = "uv==0.14.0"  # its flags change between releases


def install(target: str) -> bool:
    """With uv, which takes seconds where pip takes minutes. It and its cache are deleted afterwards."""
    pip = [str(PYTHON), "-m", "pip", "install"]
    wanted = ["--constraint", "constraints.txt", "--editable", target]

    def succeeds(*command: str) -> bool:
        return not subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr)

    with tempfile.TemporaryDirectory(dir=VENV) as folder:  # on one disk, so that files are linked, not copied
        uv = [f"{folder}/bin/uv", "pip", "install", "--python", str(PYTHON), "--cache-dir", f"{folder}/cache"]
        if succeeds(*pip, "--quiet", "--only-binary=uv", "--target", folder, UV) and succeeds(
            *uv, "--system-certs", *wanted
        ):
            return True
    return succeeds(*pip, *wanted)  # uv knows nothing of the mirrors and certificates that pip was given


def set_up(extra: str) -> None:
    sources = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(sources + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'zapiski'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. This is done once.", file=sys.stderr, flush=True)
    if not (PYTHON.exists() and (VENV / "bin" / "pip").exists()):
        shutil.rmtree(VENV, ignore_errors=True)
        if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
            sys.exit(
                "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            )
    if not install(f".[{extra}]" if extra else "."):
        sys.exit("The installation failed: see the messages above.")
    stamp.write_text(wanted)


def main() -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit("Zapiski needs Python 3.11 to 3.14.")
    if os.name != "posix":
        sys.exit("Zapiski runs on Linux and macOS. On Windows, use WSL or Docker.")
    # Compiling every package would take longer than installing it, so a module is compiled on first use.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    arguments = sys.argv[1:]
    if arguments[:1] == ["test"]:
        set_up("test")
        os.chdir(ROOT)
        os.execv(
            PYTHON, [str(PYTHON), "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:]]
        )
    set_up("")
    program = VENV / "bin" / "zapiski"
    os.execv(program, [str(program), *arguments])


if __name__ == "__main__":
    main()
