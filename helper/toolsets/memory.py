"""The helper's view of earlier conversations."""

import asyncio

from core.errors import Problem
from helper.chunks import SourceText
from helper.digest import DigestFinding
from helper.errand import ToolFunction, Toolset
from memory.search.pieces import spans
from memory.search.terms import best_matches


class MemoryToolset(Toolset):
    async def tools(self) -> list[ToolFunction]:
        return [self.read_message, self.search_memory]

    async def read_message(self, message: int, find: str = "") -> str:
        """Read the whole of a long message that was shortened, by its number. With `find` (words in the
        message's language) you get just the matching passages, which is far cheaper."""
        found = await self.errand.services.memory.archive.get([message]) if 0 < message < 2**63 else []
        if not found:
            return f"Error: there is no message {message}."
        self.errand.digest.long = self.errand.digest.outside = True
        text, source = found[0].text, f"Message {message}"
        self.errand.digest.quotable.append(SourceText(source, text))
        if find:
            places = spans(text)
            # Each runs on into the next, so that a sentence at the border is whole in one of them.
            pieces = [text[start : end + 300] for start, end in places]
            best = await asyncio.to_thread(best_matches, find, pieces, 3)
            texts = [str(SourceText(f"{source}, character {places[n][0]:,}", pieces[n])) for n in best]
            return self.errand.keep_each([DigestFinding(text, (source,)) for text in texts])
        reader, sources = self.errand.reader("message"), [SourceText(source, text)]
        await self.errand.approve(reader, sources)
        with self.errand.telling_problems():
            notes = await reader.read(sources, self.errand.digest.room)
        if notes.problem:
            self.errand.tell(Problem("message_partly_read", reason=notes.problem))
        return self.errand.keep(notes.text, source)

    async def search_memory(self, query: str) -> str:
        """Search the user's earlier conversations and known facts."""
        with self.errand.telling_problems():
            recalled = await self.errand.services.memory.recall.search(
                query, self.errand.digest.short_cap * 2 // 3, today=self.errand.today
            )
        self.errand.digest.outside |= recalled.outside
        self.errand.digest.quotable.append(SourceText("", recalled.text))
        return self.errand.keep(recalled.text, "Earlier conversations")
