"""How often the check on quotations fires when it should, and when it should not. No model is needed.

    python -m benchmarks.quotes [FILE] [--show]

FILE is JSON: `sources` (heading, day, text), `innocent` and `true` (replies), and `invented` (reply, quote).
Each reply is streamed in small pieces, as if all the sources had just been read.
"""

import argparse
import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from assistant.turn.answer_stream import AnswerStream
from core.events import Reporter
from core.texts import language_of, say
from core.transcript import Transcript
from helper.chunks import SourceText
from memory.search.terms import words

DATA = Path(__file__).parent / "data" / "quotes.json"
_PIECE = 7  # characters


def shown(reply: str, sources: Sequence[SourceText]) -> str:
    transcript = Transcript()
    stream = AnswerStream(Reporter(language_of(reply) or "en", transcript.add))
    stream.check_against(sources)
    for start in range(0, len(reply), _PIECE):
        stream.say(reply[start : start + _PIECE])
    stream.pause()
    return transcript.answer


def is_labelled(reply: str, quote: str, result: str) -> bool:
    """The label must follow the invented words themselves."""
    label = say("quote_false", language_of(reply) or "en")
    return " ".join(words(f"{quote} {label}")) in " ".join(words(result))


def measure(path: Path) -> dict[str, tuple[int, list[str]]]:
    """For each kind of reply, how many there are, and what was shown for those that went wrong."""
    data = json.loads(path.read_text(encoding="utf-8"))
    sources = [
        SourceText(
            each["heading"], each["text"], date.fromisoformat(each["day"]) if each.get("day") else None
        )
        for each in data["sources"]
    ]
    results = {}
    for kind in ("innocent", "true"):
        pairs = [(reply, shown(reply, sources)) for reply in data[kind]]
        results[kind] = len(pairs), [result for reply, result in pairs if result.strip() != reply.strip()]
    cases = [(case["reply"], case["quote"], shown(case["reply"], sources)) for case in data["invented"]]
    return results | {"invented": (len(cases), [case[2] for case in cases if not is_labelled(*case)])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=DATA)
    parser.add_argument("--show", action="store_true", help="print the replies that went wrong")
    arguments = parser.parse_args()
    for kind, (total, wrong) in measure(arguments.file).items():
        count = f"labelled: {total - len(wrong)}" if kind == "invented" else f"altered: {len(wrong)}"
        print(f"{kind} {count} of {total}")
        for result in wrong if arguments.show else ():
            print(f"    {result!r}")


if __name__ == "__main__":
    main()
