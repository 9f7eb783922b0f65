import subprocess
import sys

PROGRAM = """
import atexit, sys, threading, time, types
from core.providers.registry import preload
atexit.register(lambda: print(threading.active_count(), "core.providers.anthropic" in sys.modules))
for _ in range(2):
    preload(types.SimpleNamespace(protocol="anthropic"))
while "anthropic" not in sys.modules:
    time.sleep(0.001)
"""


def test_an_exit_ends_the_import_of_the_sdk_and_neither_waits_for_it_nor_kills_it():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("1 False\n", "")
