"""Ways to drive the product, and to script the stand-in models behind it."""

import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from assistant import settings
from assistant.user.incoming import Incoming
from assistant.wiring import Runtime
from core.transcript import Transcript
from tests.standins import Say


class Bot:
    """The product in the test's own process."""

    def __init__(self, environment):
        self.runtime = Runtime(settings.load(environment))
        self.user = self.runtime.user()
        self.memory = self.user.memory
        self.running = True

    async def say(self, text, user=1, **details):
        """One turn, and the background work after it."""
        events = [event async for event in self.runtime.respond(Incoming(text, **details), user)]
        await self.runtime.user(user).finish_work()
        return Transcript(events)

    async def stop(self):
        if self.running:
            self.running = False
            await self.runtime.close()

    def rows(self, query):
        with self.runtime.database.transaction(write=False) as connection:
            return [tuple(row) for row in connection.exec_driver_sql(query)]


class Command:
    """The installed `zapiski` command, or the one that TEST_COMMAND names."""

    def __init__(self, environment, folder):
        self.environment = environment
        self.folder = folder
        self.program = os.environ.get("TEST_COMMAND") or str(Path(sys.executable).with_name("zapiski"))

    def options(self, overrides):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in settings.VARIABLES and not name.startswith(("ZAPISK", "LC_", "LANG"))
        }
        environment = inherited | self.environment | overrides
        return {"env": environment, "cwd": self.folder, "encoding": "utf-8"}

    def run(self, *arguments, stdin="", status=0, **overrides):
        done = subprocess.run(
            [self.program, *arguments],
            input=stdin,
            capture_output=True,
            timeout=500,
            **self.options(overrides),
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def lines(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def answers(self, *messages):
        """From `chat`, without waiting for the indexing that follows them."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program, "chat", "--json"], **pipes, **self.options({})) as chat:
            try:
                for message in messages:
                    print(json.dumps(message), file=chat.stdin, flush=True)
                    yield json.loads(chat.stdout.readline())
            finally:
                chat.kill()

    def spawn(self, *arguments, **overrides):
        return subprocess.Popen([self.program, *arguments], stderr=subprocess.PIPE, **self.options(overrides))


def role_of(call):
    """Which of the product's jobs a request belongs to."""
    if "ask_helper" in call.tools:
        return "main"
    for path in (Path(__file__).parent.parent / "helper" / "prompts").glob("*.md"):
        opening = path.read_text(encoding="utf-8").partition("$")[0][:60].strip()
        if len(opening) > 20 and call.system.startswith(opening):
            return path.stem
    raise AssertionError(f"an unknown request: {call.system[:80]}")


def words_of(call):
    """The newest message without the context that rides before it."""
    return call.last_user.rpartition("</context>")[2].strip()


def using(tool, then=lambda results: "\n".join(results), **arguments):
    """A model that calls one tool, and then answers with what came back."""
    return lambda call: then(call.results) if call.results else Say(calls=[(tool, arguments)])


def in_order(*replies):
    """A model that gives these replies, and then keeps giving the last."""
    queue = list(replies)
    return lambda call: queue.pop(0) if len(queue) > 1 else queue[0]


class Script:
    """What the stand-in answers for each job: a reply, or a function of the request."""

    def __init__(self, server):
        self.server = server
        self.main = "OK"
        self.errand = "Done."
        self.facts = '{"facts": []}'
        self.dates = "{}"
        self.summary = "They chatted."
        self.read = "Notes on a part."
        self.merge = "Merged notes."
        server.respond = self._respond

    def _respond(self, call):
        reply = getattr(self, role_of(call))
        return reply(call) if callable(reply) else reply

    def calls(self, role="main"):
        return [call for call in self.server.calls if role_of(call) == role]

    @property
    def last(self):
        return self.calls()[-1]


def claiming(text, **fields):
    """A helper that finds this fact in the last message that it is given."""

    def respond(call):
        number, said = re.findall(r"User, message (\d+), [\d-]+: (.*)", call.text)[-1]
        return json.dumps({"facts": [{"message": int(number), "quote": said, "text": text, **fields}]})

    return respond


def _without_holes(path):
    """The index's files are sparse, and tens of megabytes long."""
    parts, end = [], 0
    with path.open("rb", buffering=0) as file:
        while True:
            try:
                start = file.seek(end, os.SEEK_DATA)
            except OSError as error:
                assert error.errno == errno.ENXIO  # no more data
                return b"\0".join(parts)
            end = file.seek(start, os.SEEK_HOLE)
            parts.append(os.pread(file.fileno(), end - start, start))


def files_holding(folder, *texts):
    wanted = [text.encode() for text in texts] + [json.dumps(text)[1:-1].encode() for text in texts]
    contents = ((path.name, _without_holes(path)) for path in folder.rglob("*") if path.is_file())
    return [name for name, data in contents if any(each in data for each in wanted)]
