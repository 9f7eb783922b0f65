"""The main model's `run_command` tool."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from assistant.turn.direct_errand import DirectErrand, find_errand, says_yes, without_yes
from assistant.user.context import CommandOutput, Context
from assistant.user.incoming import storable
from core import tokens
from core.messages import Message
from core.prompts import paragraphs, prompt, tagged
from core.redaction import without_keys
from core.tools import Tool
from helper.digest import OUTSIDE, PRIVATE
from helper.quotes.marker import unmarked

_RESULT_TOKENS, _KEPT_TOKENS = 1000, 300


def question_status(confirmation: int, agreed: bool | None = None) -> str:
    """For a stored result. It is reworded when the user answers, which the model does not see."""
    outcome = {
        None: "not done until they say yes, and it lapses if they move on",
        True: "they agreed, and it was done",
        False: "they declined",
    }
    return f"Code has asked the user (question {confirmation}): {outcome[agreed]}."


def _cleaned(command: str) -> str:
    """With its slash, and without the --yes that only the user may say."""
    command = without_keys(storable(command))
    while says_yes(command):
        command = without_yes(command)
    return "/" + command.strip().removeprefix("/")


class CommandTool:
    def __init__(self, context: Context, fetch: Callable[[DirectErrand], Awaitable[str]]) -> None:
        self._context, self._fetch = context, fetch
        self._in_order = asyncio.Lock()
        self._finished: list[CommandOutput] = []  # the step's final commands that succeeded
        self.notes_edited = 0  # in this step; code has shown their receipts too
        self._secret: set[str] = set()
        self.tool = Tool(self.run_command, prompt("assistant", "run_command", usage=context.commands.usage()))
        self.reply: str | None = None  # once commands have answered in full: the text for the archive

    async def run_command(self, command: str, final: bool = False) -> str:
        context = self._context
        command = unmarked(command, context.reporter.language)  # it may save a quotation
        if direct := await find_errand(context, _cleaned(command)):
            return await self._fetch(direct)
        async with self._in_order:
            output = await context.commands.run(context, _cleaned(command), final)
        context.outside |= output.outside
        if final:
            self._finished.append(output)
        choices = (choice.command.partition(" ") for choice in output.transcript.choices)
        asked = " ".join(question_status(int(number)) for name, _, number in choices if name == "/yes")
        if output.secret:
            self._secret.add(command)
            return asked or "Nothing that could be erased was found, and the user has been told."
        text = tokens.clip(str(output.transcript), _KEPT_TOKENS if final else _RESULT_TOKENS)
        status = asked or ("The user has been shown this, so do not repeat it." if output.shown else "")
        marks = " ".join(filter(None, [status, PRIVATE * output.private, OUTSIDE * output.outside]))
        return paragraphs(marks, tagged("material", text))

    def _for_archive(self, output: CommandOutput) -> str:
        """A listing would be a second copy of the journal or the calendar, which recall would then find."""
        if any(choice.command.startswith("/yes") for choice in output.transcript.choices):
            # The question itself would stay in the summary long after it was answered.
            return self._context.reporter.say("command_asked", name=output.name)
        if output.is_receipt and output.transcript.remarks and not output.secret:
            return tokens.clip(output.transcript.remarks, _KEPT_TOKENS)
        return self._context.reporter.say("command_shown", name=output.name)

    def close_step(self, step: Sequence[Message]) -> Message:
        """Notes whether the step has answered in full. Returns its calls as they may be stored."""
        finished, self._finished = self._finished, []
        notes, self.notes_edited = self.notes_edited, 0
        if finished and len(finished) + notes == len(step[0].calls):
            self.reply = paragraphs(*map(self._for_archive, finished))
        language = self._context.reporter.language
        calls = [
            replace(call, arguments=call.arguments | {"command": f"{command.split()[0]} …"})
            if (command := unmarked(str(call.arguments.get("command")), language)) in self._secret
            else call
            for call in step[0].calls
        ]
        return replace(step[0], calls=tuple(calls))
