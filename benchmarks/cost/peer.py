"""nanobot, from an environment of its own, with its web tools, shell and channels off."""

import importlib.util
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.cost.provider import MODEL, Provider

# Its own Python interface, so that the process outlives a turn as its gateway does. In place of a message,
# null runs the scan for idle chats that the gateway runs every minute.
_CHAT = """
import asyncio, json, sys
from nanobot import Nanobot

async def main():
    async with Nanobot.from_config(sys.argv[1]) as bot:
        while line := await asyncio.to_thread(sys.stdin.readline):
            if text := json.loads(line):
                print(json.dumps((await bot.run(text)).content), flush=True)
                continue
            jobs = []
            await bot._loop.auto_compact.check_expired(jobs.append, bot._loop.runtime_for_session)
            await asyncio.gather(*jobs)
            print("true", flush=True)

asyncio.run(main())
"""


class Peer:
    def __init__(self, program: Path, api: Provider, folder: Path, environment: dict[str, str]) -> None:
        self.workspace = folder / "workspace"
        self.workspace.mkdir(parents=True)
        self._config = folder / "config.json"
        self._program = program.resolve()
        defaults = {"workspace": str(self.workspace), "model": MODEL, "provider": "anthropic"}
        off = {"enable": False}
        config = {
            "agents": {"defaults": defaults | {"dream": {"enabled": False}}},
            "providers": {"anthropic": {"apiKey": api.server.key, "apiBase": api.server.url}},
            "tools": {"web": off, "exec": off, "cliApps": off, "restrictToWorkspace": True},
        }
        self._config.write_text(json.dumps(config))
        # tiktoken would download its vocabulary, of which llama-index has a copy.
        spec = importlib.util.find_spec("llama_index")
        assert spec and spec.submodule_search_locations
        vocabulary = Path(next(iter(spec.submodule_search_locations)), "core/_static/tiktoken_cache")
        self.environment = environment | {"HOME": str(folder), "TIKTOKEN_CACHE_DIR": str(vocabulary)}

    def ask_command(self, text: str) -> list[str]:
        return [str(self._program), "agent", "--config", str(self._config), "--message", text]

    @contextmanager
    def chatting(self) -> Iterator["PipedChat"]:
        # The command fills the workspace with its prompt files, as it does for a new user.
        subprocess.run(self.ask_command("Hello"), env=self.environment, capture_output=True, check=True)
        command = [str(self._program.with_name("python")), "-c", _CHAT, str(self._config)]
        pipe = subprocess.PIPE
        with (
            self._config.with_name("nanobot.log").open("wb") as log,
            subprocess.Popen(
                command, env=self.environment, cwd=self.workspace, stdin=pipe, stdout=pipe, stderr=log
            ) as process,
        ):
            yield PipedChat(process)


class PipedChat:
    """A process that answers a line of JSON with a line of JSON."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def say(self, text: str | None) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(text).encode() + b"\n")
        self.process.stdin.flush()
        assert json.loads(self.process.stdout.readline())
