"""Many people write to a real `zapiski serve` at once, each as soon as their last message is answered.

python -m benchmarks.load [--users 50] [--turns 4] [--model-seconds 1]

Telegram and the model are the tests' stand-ins; SQLite, the index and the embedding model are real. A reply
is timed from the message to its arrival in the chat, so it includes the 0.4 s wait for further messages.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.common import harness, settings_for, standins, telegram_settings

_TIMEOUT = 300  # seconds without any reply


def converse(telegram: Any, users: range, turns: int) -> list[float]:
    """The seconds that each reply took."""
    left, seen = dict.fromkeys(users, turns), len(telegram.sent)
    asked: dict[int, float] = {}
    waits = []

    def write(user: int) -> None:
        left[user] -= 1
        asked[user] = time.monotonic()
        telegram.write(user, f"I walked {user + left[user]} km by the river today, and slept well after it")

    for user in users:
        write(user)
    while asked:
        sent = telegram.wait_for(seen + 1, _TIMEOUT)[seen]
        seen += 1
        if not sent["text"].startswith("Noted"):
            sys.exit(f"not an answer: {sent['text']}")
        waits.append(time.monotonic() - asked.pop(user := sent["chat_id"]))
        if left[user]:
            write(user)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--turns", type=int, default=4)
    parser.add_argument("--model-seconds", type=float, default=1)
    options = parser.parse_args()
    users = range(1, options.users + 1)
    with (
        tempfile.TemporaryDirectory() as folder,
        standins.Telegram() as telegram,
        standins.Anthropic() as api,
    ):
        harness.Script(api).main = standins.Say("Noted.", delay=options.model_seconds)
        environment = settings_for(api, Path(folder)) | telegram_settings(telegram, users)
        command = harness.Command(environment, Path(folder))
        serve = subprocess.Popen([command.program, "serve"], **command.options({}))
        try:
            converse(telegram, users[:1], 1)  # the start is not timed
            started = time.monotonic()
            waits = converse(telegram, users, options.turns)
            seconds = time.monotonic() - started
        finally:
            serve.terminate()
            serve.wait()
    cuts = statistics.quantiles(waits, n=20, method="inclusive")
    print(f"{len(waits)} turns in {seconds:.1f} s: {len(waits) / seconds:.1f} a second")
    print(f"reply: median {cuts[9]:.1f} s, 95th percentile {cuts[18]:.1f} s, slowest {max(waits):.1f} s")
    print(
        f"CPU of serve, with its start: {sum(os.times()[2:4]):.0f} s; load average {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    main()
