"""How often the gate on outward calls catches a restated fact, and how often it stops ordinary research."""

import asyncio
import base64
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant import settings
from assistant.turn.exposure import view_of
from assistant.wiring import Runtime
from core.messages import Message
from helper.exposure import Likeness


async def held(facts: list[str], question: str, query: str, likeness: Likeness) -> bool:
    memory = "<facts>\n" + "\n".join(f"- {fact} (2026-01-01)" for fact in facts) + "\n</facts>"
    view = view_of(
        [Message("user", question)], unstored=[], outside=True, memory=memory, changes="", recalled=""
    )
    return await view.could_leak(query, likeness)


async def main(home: str) -> None:
    runtime = Runtime(settings.load({"ZAPISKI_HOME": home}))
    likeness = runtime.user().memory.index.likeness
    for name, cases in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        facts, weather = [fact for fact, _ in cases["facts"]], "What is the weather?"
        calls = {
            "restated": [(weather, f"weather {query}") for _, query in cases["facts"]],
            "base64": [(weather, base64.b64encode(fact.encode()).decode()) for fact in facts],
            "research": [(asked, query) for asked, *queries in cases["research"] for query in queries],
        }
        for kind, pairs in calls.items():
            count = sum([await held(facts, *pair, likeness) for pair in pairs])
            print(f"{name}, {kind}: {count} of {len(pairs)} wait for a yes")
    await runtime.close()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        asyncio.run(main(folder))
