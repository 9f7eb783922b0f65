"""What a first message settles: the language, the command menu and the time zone."""

from contextlib import suppress
from dataclasses import replace

from aiogram import Bot, types

from assistant.channels.telegram import api
from assistant.channels.telegram.messages import TelegramMessage
from assistant.commands.table import COMMANDS
from assistant.user.incoming import Incoming
from assistant.user.services import UserServices
from core import clock, zones
from core.events import Choice, Reporter
from core.texts import Language
from memory.accounts.access import Account, Identity
from memory.sql.database import OWNER

_YES = ("yes", "yep", "yeah", "right", "correct", "да", "ага", "верно")
_NO = ("no", "nope", "нет")


def language_of_app(code: str | None) -> Language:
    return "ru" if (code or "").lower().partition("-")[0] == "ru" else "en"


def menu(language: Language, owner: bool) -> list[types.BotCommand]:
    return [
        types.BotCommand(command=command.name, description=command.help(language))
        for command in COMMANDS.values()
        if owner or not command.owner_only
    ]


class Onboarding:
    def __init__(self, bot: Bot, account: Account, user: UserServices) -> None:
        self._bot = bot
        self._account = account
        self._user = user
        self.identity = Identity(user.memory.database, api.CHANNEL, account)
        self._menu_language: Language | None = None

    async def settle_language(self, message: TelegramMessage) -> None:
        """Use the app's language until the user has written enough to show their own."""
        if message.language and self._user.language is None:
            await self._user.memory.profile.set_language(language := language_of_app(message.language))
            self._user.speak(language)

    def read_answer(self, incoming: Incoming) -> Incoming:
        """A bare city, time, yes or no, straight after the question, is its answer. This blocks."""
        zone, word = self._user.memory.zone, incoming.text.lower().strip(" .!")
        if incoming.forwarded_from is not None:
            return incoming
        if word in _YES or word in _NO:
            return replace(incoming, text=f"/timezone {zone.key if word in _YES else ''}")
        is_zone = zones.find(word, zone, incoming.written_at)
        return replace(incoming, text=f"/timezone {incoming.text}") if is_zone else incoming

    async def ask_zone(self, reporter: Reporter, alone: bool) -> bool:
        """`alone` if the reply holds nothing else that the user might be answering."""
        if (await self._user.memory.profile.get()).zone:
            return False
        zone = self._user.memory.zone
        time = f"{clock.now().astimezone(zone):%H:%M}"
        reporter.notice(
            "telegram_zone_asked" if alone else "telegram_zone_assumed", time=time, zone=zones.name(zone)
        )
        if alone:
            reporter.emit(Choice(reporter.say("telegram_zone_right", time=time), f"/timezone {zone.key}"))
        return True

    async def follow_language(self, language: Language) -> None:
        """Telegram picks a menu by the app's language, which is often not the one that a user writes in."""
        if language != self._menu_language:
            scope = types.BotCommandScopeChat(chat_id=int(self._account.id))
            with suppress(*api.FAULTS):
                await self._bot.set_my_commands(
                    menu(language, self._account.user == OWNER), scope, request_timeout=5
                )
                self._menu_language = language
