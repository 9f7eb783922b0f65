"""What a conversation costs in tokens, time and memory, beside nanobot when it is installed.

python -m benchmarks.cost DATA [SECTION...] [--nanobot PROGRAM] [--earlier PYTHON]

No model is called: the bills are those of stand-ins that follow the providers' caching rules.
"""

import argparse
import asyncio
import shutil
import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import standins, telegram_settings
from benchmarks.cost import chats, rhythm, stores, timing
from benchmarks.cost.peer import Peer
from benchmarks.cost.provider import Provider, provider
from benchmarks.recall_data import diary, locomo
from helper.extraction.summary import MOST_TURNS

SECTIONS = ("rhythm", "prompt", "bill", "journal", "latency", "start", "growth", "stall", "memory")
SIZES = (1000, 10_000, 100_000)
_SITTINGS = 20
_ANALYSIS = 300  # tokens in an answer about the journal
_BOOK = "books/james_talks_to_teachers.md"


def row(measure: str, ours: object, peers: object = None) -> None:
    print(f"| {measure} | {ours} | {'' if peers is None else peers} |", flush=True)


def spread(times: list[timing.Times]) -> str:
    wall, cpu = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    return f"{wall:.0f} ms, {cpu:.0f} ms of CPU"


@dataclass
class Run:
    api: Provider
    data: Path
    work: Path  # for this run alone
    kept: Path  # the large stores and the bytecode
    nanobot: Path | None
    earlier: Path | None  # the Python of another version of Zapiski
    turns: int

    def __post_init__(self) -> None:
        self.environment = timing.environment(self.kept / "bytecode")
        self.talks = [records for records, _ in locomo(self.data)]
        # One person's side of a long chat is the user. The answers are other people's talk.
        user = self.talks[0][0].speaker
        self.said = " ".join(record.text for record in self.talks[0] if record.speaker == user)
        self.answered = " ".join(record.text for record in self.talks[2])
        self.chat = chats.chat_of(self.said, self.answered)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def peer(self) -> Peer | None:
        self.api.answer = "OK"
        return Peer(self.nanobot, self.api, self.folder(), self.environment) if self.nanobot else None

    def store(self, size: int) -> Path:
        """A fresh copy."""
        original, copy = self.kept / f"store-{size}", self.folder()
        if not original.exists():
            asyncio.run(stores.fill(self.api, draft := self.folder(), self.data, size))
            shutil.move(draft, original)
        return shutil.copytree(original, copy, dirs_exist_ok=True)

    def rhythm(self) -> None:
        chat = chats.chat_of(self.said, self.answered, rhythm.TURNS, rhythm.SIZES)
        peer = self.peer()
        theirs = _monthly(rhythm.peers_bill(self.api, peer, self.folder(), chat)) if peer else None
        for label, python, protocol in (
            ("", Path(sys.executable), "anthropic"),
            (", the earlier version", self.earlier, "anthropic"),
            (", OpenAI's protocol", Path(sys.executable), "openai"),
            (", OpenAI's protocol, the earlier version", self.earlier, "openai"),
        ):
            if python:
                with provider(protocol) as api:
                    bill = rhythm.our_bill(api, python.absolute(), self.folder(), self.environment, chat)
                row(f"Input bill at a messenger's rhythm{label}", _monthly(bill), None if label else theirs)

    def prompt(self) -> None:
        ours, theirs = asyncio.run(chats.fixed_prompt(self.api, self.folder())), None
        if peer := self.peer():
            with peer.chatting():
                theirs = f"{self.api.main()[-1].fixed:,}"
        row("Fixed prompt, tokens", f"{ours:,}", theirs)

    def bill(self) -> None:
        past = [replace(record, speaker="", role="user") for record in self.talks[1][:200]]
        for sittings, name in ((1, "warm cache"), (_SITTINGS, f"{_SITTINGS} sittings")):
            pauses = chats.in_sittings(len(self.chat), sittings)
            theirs = self._peers_bill() if sittings == 1 else None
            for label, given in (("recall as it fires", None), ("recall on every turn", past)):
                bill = asyncio.run(chats.chat_bill(self.api, self.folder(), self.chat, pauses, given))
                notes = (
                    f"recall {bill.recall_share:.0%}, upkeep {bill.upkeep_share:.1%} of ${bill.dollars:.2f}"
                )
                row(f"Input bill, {name}, {label}", f"{bill.plain_tokens:,} ({notes})", theirs)

    def _peers_bill(self) -> str | None:
        if not (peer := self.peer()):
            return None
        with peer.chatting() as talk:
            first = len(self.api.bills)
            self.api.server.expire_cache()
            for text, self.api.answer in self.chat:  # noqa: B020
                talk.say(text)
        return f"{chats.bill_of(self.api, first).plain_tokens:,}"

    def journal(self) -> None:
        entries = chats.journal_entries(" ".join(diary(self.data, "en")))
        main, helper = asyncio.run(chats.journal_question(self.api, self.folder(), entries))
        theirs = None
        if peer := self.peer():
            (peer.workspace / "journal.txt").write_text("\n".join(entries), encoding="utf-8")
            with peer.chatting() as talk:
                first, self.api.answer = len(self.api.bills), partial(_page_through, entries, [0])
                talk.say("What has changed in me over the past year, going by journal.txt?")
            theirs = f"{sum(bill.usage.prompt for bill in self.api.main(first)):,}"
        row("Main-model input, a question over the journal", f"{main:,} (helper {helper:,})", theirs)
        answer = next(chats.messages(self.answered, _ANALYSIS))
        soon, later = asyncio.run(chats.greeting_after_journal(self.api, self.folder(), entries, answer))
        row("A greeting a day after three such questions", f"{later:,} (a minute after: {soon:,})")

    def latency(self) -> None:
        self._beside_peer(self.folder(), "new store")

    def growth(self) -> None:
        for size in SIZES:
            self._beside_peer(self.store(size), f"{size:,} stored")

    def _beside_peer(self, store: Path, label: str) -> None:
        """The peer always starts empty."""
        with ExitStack() as stack:
            talks: list[timing.Talk] = [
                stack.enter_context(timing.serving(self.api, store, self.environment))
            ]
            if peer := self.peer():
                talks.append(stack.enter_context(peer.chatting()))
            times = timing.delays(self.api, talks, self.chat)
            for name, part in (
                (f"all {len(self.chat)} turns", slice(1, None)),
                ("before anything leaves the window", slice(1, MOST_TURNS + 1)),
                ("after that", slice(MOST_TURNS + 1, None)),
            ):
                row(f"Message to request, {label}, {name}", *(spread(each[part]) for each in times))
            row("Memory after them", *(_memory(talk.process) for talk in talks))

    def start(self) -> None:
        def shown(command: list[str], variables: dict[str, str]) -> str:
            return "{:.2f} s, {:.2f} s of CPU".format(*timing.start(self.api, command, variables, folder))

        folder, question = self.store(SIZES[0]), "What did I say about my painting?"
        ask = [timing.ZAPISKI, "ask", question], self.environment | chats.settings_for(self.api, folder)
        theirs = shown(peer.ask_command(question), peer.environment) if (peer := self.peer()) else None
        row("Start to first request", shown(*ask), theirs)
        with timing.serving(self.api, folder, self.environment):
            row("The same while `serve` runs", shown(*ask), theirs)

    def stall(self) -> None:
        longest, passages, seconds = asyncio.run(
            timing.longest_stall(self.api, self.folder(), self.data / _BOOK)
        )
        row(
            f"Longest stall while a book is indexed ({passages} passages, {seconds:.0f} s)",
            f"{longest:.0f} ms",
        )

    def memory(self) -> None:
        """With the Telegram bot running. Short messages, since long ones would take most of an hour."""
        chat = chats.chat_of(self.said, self.answered, self.turns, (10, 10))
        with ExitStack() as stack:
            telegram = stack.enter_context(standins.Telegram())
            bot = telegram_settings(telegram, [42])
            serve = stack.enter_context(
                timing.serving(self.api, self.store(SIZES[-1]), self.environment | bot)
            )
            for tenth in range(10):
                part = chat[tenth * self.turns // 10 : (tenth + 1) * self.turns // 10]
                [times] = timing.delays(self.api, [serve], part)
                row(
                    f"{SIZES[-1]:,} stored, after {(tenth + 1) * self.turns // 10:,} turns",
                    f"{_memory(serve.process)}; {spread(times)}",
                )


def _monthly(bill: chats.Bill) -> str:
    dollars = bill.dollars / rhythm.TURNS * rhythm.MESSAGES_A_MONTH
    return (
        f"{bill.plain_tokens:,} in {bill.calls} calls (cached {bill.cached_share:.0%}, history read on "
        f"{bill.history_share:.0%}, recall {bill.recall_share:.0%}); "
        f"${dollars:.2f} a month, helper {bill.upkeep_share:.1%}"
    )


def _memory(process: Any) -> str:
    return f"{timing.megabytes(process):.0f} MB ({timing.megabytes(process, 'VmRSS'):.0f} with files)"


def _page_through(entries: list[str], done: list[int], call: Any) -> Any:
    """A model that reads the file to its end, going on from the last entry that it was shown whole."""
    shown = "".join(call.results)
    while done[0] < len(entries) and entries[done[0]] in shown:
        done[0] += 1
    if done[0] == len(entries):
        return "It was a mixed year."
    return standins.Say(calls=[("read_file", {"path": "journal.txt", "offset": done[0] + 1})])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds recall/, books/ and journals/")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--nanobot", type=Path, default=shutil.which("nanobot"), help="its bin/nanobot")
    parser.add_argument("--earlier", type=Path, help="for `rhythm`: the bin/python of another version")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the large stores for the next run")
    parser.add_argument("--turns", type=int, default=5000, help="for `memory`")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if arguments.turns < 10:
        parser.error("--turns must be 10 or more")
    with tempfile.TemporaryDirectory() as work, provider() as api:
        kept = (arguments.keep or Path(work)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        others = arguments.nanobot, arguments.earlier
        run = Run(api, arguments.data.resolve(), Path(work), kept, *others, arguments.turns)
        print("| Measure | Zapiski | nanobot |\n|---|---|---|")
        for section in arguments.sections or SECTIONS:
            getattr(run, section)()


if __name__ == "__main__":
    main()
