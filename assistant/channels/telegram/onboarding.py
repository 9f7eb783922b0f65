"""What a first message settles: the language, the command menu and the time zone."""

from contextlib import suppress
from dataclasses import replace

from aiogram import Bot, types

from assistant import commands
from assistant.channels.telegram import api
from assistant.channels.telegram.messages import TelegramMessage
from assistant.commands.users import OWNERS_COMMANDS
from assistant.user.context import Incoming
from assistant.user.services import UserServices
from core import clock, zones
from core.events import Choice, Reporter
from core.texts import Language, say
from memory.accounts.access import Account, Identity, Welcome
from memory.sql.database import OWNER

_YES = ("yes", "yep", "yeah", "right", "correct", "да", "ага", "верно")
_NO = ("no", "nope", "нет")


def language_of_app(code: str | None) -> Language:
    return "ru" if (code or "").lower().partition("-")[0] == "ru" else "en"


def menu(language: Language, owner: bool) -> list[types.BotCommand]:
    return [
        types.BotCommand(command=name, description=say(f"about_{name}", language))
        for name in commands.COMMANDS
        if owner or name not in OWNERS_COMMANDS
    ]


class Onboarding:
    def __init__(self, bot: Bot, account: Account, person: UserServices) -> None:
        self._bot = bot
        self._account = account
        self._person = person
        self._identity = Identity(person.memory.database, api.CHANNEL, account)
        self._menu_language: Language | None = None

    async def settle_language(self, letter: TelegramMessage) -> None:
        """By the app's, until the user has written enough to tell."""
        profile = self._person.memory.profile
        if letter.language and (await profile.get()).language is None:
            await profile.set_language(language_of_app(letter.language))

    async def stage(self) -> Welcome:
        return await self._identity.welcome()

    def read_answer(self, incoming: Incoming) -> Incoming:
        """A bare city, time, yes or no, straight after the question, is its answer. This blocks."""
        zone, word = self._person.memory.zone, incoming.text.lower().strip(" .!")
        if incoming.forwarded_from is not None:
            return incoming
        if word in _YES or word in _NO:
            return replace(incoming, text=f"/timezone {zone.key if word in _YES else ''}")
        is_zone = zones.find(word, zone, incoming.written_at)
        return replace(incoming, text=f"/timezone {incoming.text}") if is_zone else incoming

    async def ask_zone(self, reporter: Reporter, alone: bool) -> bool:
        """`alone` if the reply holds nothing else that the user might be answering."""
        if (await self._person.memory.profile.get()).zone:
            return False
        zone = self._person.memory.zone
        time = f"{clock.now().astimezone(zone):%H:%M}"
        reporter.notice(
            "telegram_zone_asked" if alone else "telegram_zone_assumed", time=time, zone=zones.name(zone)
        )
        if alone:
            reporter.emit(Choice(reporter.say("telegram_zone_right", time=time), f"/timezone {zone.key}"))
        return True

    async def move_on(self, stage: Welcome) -> None:
        await self._identity.set_welcome(stage)

    async def follow_language(self, language: Language) -> None:
        """Telegram picks a menu by the app's language, which is often not the one that a user writes in."""
        if language != self._menu_language:
            scope = types.BotCommandScopeChat(chat_id=int(self._account.id))
            with suppress(*api.FAULTS):
                await self._bot.set_my_commands(
                    menu(language, self._account.user == OWNER), scope, request_timeout=5
                )
                self._menu_language = language
