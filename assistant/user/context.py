"""One incoming message, and what is needed to deal with it."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, Protocol

from assistant.settings import Settings
from assistant.user.incoming import Incoming
from assistant.user.practice import expects_english
from assistant.user.services import UserServices
from core import clock
from core.events import Reporter
from core.prompts import paragraphs
from core.texts import Language, language_of
from core.transcript import Transcript
from memory.archive.messages import Origin, StoredMessage
from memory.conversation_store import ConversationStore

_WORDS_TO_SWITCH = 3  # an "ok" in a Russian chat is not a change of language


@dataclass
class CommandOutput:
    name: str
    is_receipt: bool  # of a change, as opposed to something that was read
    shown: bool  # to the user
    secret: bool  # neither it nor the command may be stored
    private: bool  # it may show the journal, memory or plans
    outside: bool = False
    transcript: Transcript = field(default_factory=Transcript)


class ModelCommands(Protocol):
    """The commands as the main model may use them. Dispatch supplies them, so a turn imports none."""

    def usage(self) -> str: ...

    async def run(self, turn: "Context", text: str, show: bool) -> CommandOutput: ...


@dataclass
class Context:
    settings: Settings
    user: UserServices
    conversation: ConversationStore
    incoming: Incoming
    reporter: Reporter
    commands: ModelCommands
    stored: StoredMessage | None = None
    by_model: bool = False  # the main model is running a command for the user
    outside: bool = False  # the model has text in view that the user did not write

    @property
    def written_at(self) -> datetime:
        """When the message was written. For /retry, when the retried one was."""
        return self.stored.time if self.stored else self.incoming.written_at or clock.now()

    @property
    def today(self) -> date:
        """The day on which the message was written."""
        return self.written_at.astimezone(self.user.memory.zone).date()

    @property
    def may_wait(self) -> bool:
        """Whether `/retry N` can finish this turn later. After /again, it would show the old answer."""
        return self.stored is not None and not self.conversation.replaced

    async def store(self) -> StoredMessage:
        incoming = self.incoming
        origin: Origin = "typed" if incoming.forwarded_from is None else "forwarded"
        text, speaker = paragraphs(incoming.text, *incoming.attached), incoming.forwarded_from or ""
        message = await self.conversation.begin_turn(text, origin, speaker, incoming.key, self.written_at)
        self.stored = message if self.conversation.persistent else None
        return message

    async def ask_to_confirm(self, kind: str, details: dict[str, Any], label: str = "confirm") -> int:
        confirmation = await self.user.memory.confirmations.propose(kind, details)
        self.reporter.ask(confirmation, label)
        return confirmation

    async def follow_language(self, words: str) -> None:
        """Switch the product's texts to the language of the user's own words."""
        user, written = self.user, language_of(words)
        if not written or written == user.language or self.incoming.forwarded_from is not None:
            return
        if user.language_chosen or (user.language and written == "en" and not await self._is_a_switch(words)):
            return
        await self.set_language(written)

    async def _is_a_switch(self, english: str) -> bool:
        """People who write Russian drop in English sentences and exercises, so it takes two in a row."""
        if len(english.split()) < _WORDS_TO_SWITCH or await expects_english(self.user.memory):
            return False
        before = await self.user.memory.archive.latest("user")
        return before is not None and before.origin == "typed" and language_of(before.own_words) == "en"

    async def set_language(self, language: Language, chosen: bool = False) -> None:
        await self.user.memory.profile.set_language(language, chosen)
        self.user.speak(language)
        self.reporter = replace(self.reporter, language=language)

    def tell_once(self, key: str, /, **values: object) -> None:
        if key not in self.user.told:
            self.user.told.add(key)
            self.reporter.notice(key, **values)
