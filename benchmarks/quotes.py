"""How often the check on quotations fires when it should, and when it should not. No model is needed.

    python -m benchmarks.quotes [FILE] [--show]

FILE is JSON: `sources` (heading, day, text), `innocent` and `true` (replies), and `invented` (reply, quote).
Each reply is streamed in small pieces, as if all the sources had just been read. The true and the
invented are then streamed again with their quotations in the marker, as from a model that always uses it.
"""

import argparse
import json
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from assistant.turn.answer_stream import AnswerStream
from core.events import Reporter
from core.texts import language_of, say
from core.transcript import Transcript
from helper.chunks import SourceText
from helper.quotes import marker, parser
from helper.quotes.originals import Originals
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


def marked(reply: str, quote: str) -> str:
    """The marker takes the place of the quotation's own marks."""
    pattern = rf"""[«“„"]?{re.escape(quote)}([.,!?]?(?=[»”“"]))?[»”“"]?"""
    return re.sub(
        pattern, lambda found: f"{marker.OPEN}{quote}{found[1] or ''}{marker.CLOSE}", reply, count=1
    )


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
    cases = [(case["reply"], case["quote"]) for case in data["invented"]]
    for kind, replies in (("invented", cases), ("marked invented", [(marked(*c), c[1]) for c in cases])):
        outcomes = [(reply, quote, shown(reply, sources)) for reply, quote in replies]
        results[kind] = len(outcomes), [outcome[2] for outcome in outcomes if not is_labelled(*outcome)]
    # The file does not say which words of a true reply are quoted: they are the longest that a source holds.
    originals, pairs = Originals(sources), []
    for reply in data["true"]:
        held = [each.text for each in parser.quotations(reply, "en") if originals.holding(each.text)]
        pairs.append((reply, shown(marked(reply, max(held, key=len)) if held else reply, sources)))
    results["marked true"] = len(pairs), [result for reply, result in pairs if words(result) != words(reply)]
    return results


def main() -> None:
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("file", nargs="?", type=Path, default=DATA)
    command.add_argument("--show", action="store_true", help="print the replies that went wrong")
    arguments = command.parse_args()
    for kind, (total, wrong) in measure(arguments.file).items():
        count = f"labelled: {total - len(wrong)}" if "invented" in kind else f"altered: {len(wrong)}"
        print(f"{kind} {count} of {total}")
        for result in wrong if arguments.show else ():
            print(f"    {result!r}")


if __name__ == "__main__":
    main()
