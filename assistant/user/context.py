"""One incoming message, and what is needed to deal with it."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from assistant.settings import Settings
from assistant.user.incoming import Incoming
from assistant.user.practice import expects_english
from assistant.user.services import UserServices
from core import clock
from core.events import Reporter
from core.prompts import paragraphs
from core.texts import language_of
from memory.archive.messages import Origin, StoredMessage
from memory.conversation_store import ConversationStore

_WORDS_TO_SWITCH = 3  # an "ok" in a Russian chat is not a change of language


@dataclass
class Context:
    settings: Settings
    user: UserServices
    conversation: ConversationStore
    incoming: Incoming
    reporter: Reporter
    stored: StoredMessage | None = None

    @property
    def written_at(self) -> datetime:
        """When the message was written. For /retry, when the retried one was."""
        return self.stored.time if self.stored else self.incoming.written_at or clock.now()

    @property
    def today(self) -> date:
        """The day on which the message was written."""
        return self.written_at.astimezone(self.user.memory.zone).date()

    async def store(self) -> StoredMessage:
        incoming = self.incoming
        origin: Origin = "typed" if incoming.forwarded_from is None else "forwarded"
        text, speaker = paragraphs(incoming.text, *incoming.attached), incoming.forwarded_from or ""
        message = await self.conversation.begin_turn(text, origin, speaker, incoming.key, self.written_at)
        self.stored = message if self.conversation.persistent else None
        return message

    async def ask_to_confirm(self, kind: str, details: dict[str, Any], label: str = "confirm") -> None:
        self.reporter.ask(await self.user.memory.confirmations.propose(kind, details), label)

    async def follow_language(self, words: str) -> None:
        """Switch the product's texts to the language of the user's own words."""
        user, written = self.user, language_of(words)
        if not written or written == user.language or self.incoming.forwarded_from is not None:
            return
        is_doubtful = user.language and written == "en"
        if is_doubtful and (len(words.split()) < _WORDS_TO_SWITCH or await expects_english(user.memory)):
            return
        await user.memory.profile.set_language(written)
        user.speak(written)
        self.reporter = replace(self.reporter, language=written)

    def tell_once(self, key: str, /, **values: object) -> None:
        if key not in self.user.told:
            self.user.told.add(key)
            self.reporter.notice(key, **values)
