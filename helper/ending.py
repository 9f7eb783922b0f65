"""How an errand ends: the helper picks material by number, or a fetch says that it is the last."""

from dataclasses import dataclass, replace

from core.messages import Message, ToolCall
from core.tools import Tool
from helper.digest import WAITING, DigestBuilder

# What these return is for the helper to choose from, so none of them can be the last.
_PRELIMINARY = ("search_", "find_", "look_at_", "list_books")


def allow_last(tool: Tool) -> Tool:
    """Adds the argument `last`, which `Ending` reads and the tool's function never gets."""
    if not tool.spec.name.startswith(_PRELIMINARY):
        tool.spec.parameters["properties"]["last"] = {"type": "boolean"}
    return tool


@dataclass
class Ending:
    digest: DigestBuilder
    reached: bool = False
    report: str = ""
    picked: list[int] | None = None  # None passes on everything
    _seen: int = 0  # findings that the helper had been shown before this step

    async def finish(self, keep: list[int], report: str = "") -> str:
        """End the errand. `keep`: the numbers of the findings to pass on word for word, the best first."""
        if wrong := [number for number in keep if not 0 < number <= self._seen]:
            known = f"The numbers run from 1 to {self._seen}." if self._seen else "Nothing has been fetched."
            return f"Error: there is no finding {wrong[0]}. {known}"
        self.picked, self.report = keep, report.strip()
        return "Not finished: see the other results first."  # read only if the errand goes on

    def close_step(self, step: list[Message]) -> list[Message]:
        """Ends the errand if another call of the model would add nothing."""
        digest, (asked, *results) = self.digest, step
        new = range(self._seen + 1, len(digest.findings) + 1)
        self._seen = len(digest.findings)
        if self.picked is not None:
            self.picked += new  # fetched beside `finish`
        settled = (self._is_settled(call, each.text) for call, each in zip(asked.calls, results, strict=True))
        has_chosen = self.picked is not None and not new
        self.reached = all(settled) and (has_chosen or digest.fits(self.picked))
        if self.reached:
            return step
        self.picked, self.report = None, ""
        if not new or digest.fits():
            return step
        room = f"[All the findings so far take {digest.size()} tokens. There is room for {digest.room}.]"
        return [*step[:-1], replace(step[-1], text=f"{step[-1].text}\n\n{room}")]

    def _is_settled(self, call: ToolCall, result: str) -> bool:
        if call.name == "finish":
            return not result.startswith("Error")
        if call.name == "search_web" and result.startswith(WAITING):  # the user's yes takes it from here
            return True
        if self.picked is None and call.arguments.get("last") is not True:
            return False
        # A failure that the user has been told of, such as a page that is gone, is no slip to correct.
        is_told = result.removeprefix("Error: ") in self.digest.remarks
        is_kept = result.startswith("<material>") and not call.name.startswith(_PRELIMINARY)
        return is_kept or is_told or result.startswith(WAITING)
