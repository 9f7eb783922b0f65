"""What a first message settles: the language, the command menu and the time zone."""

from contextlib import suppress

from aiogram import Bot, types

from assistant.channels.telegram import api
from assistant.channels.telegram.messages import TelegramMessage
from assistant.commands.table import COMMANDS
from assistant.user.services import UserServices
from assistant.user.welcome import ask_zone, greet
from core.events import Reporter
from core.texts import Language, language_of_app
from memory.accounts.access import Account, Identity
from memory.sql.database import OWNER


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

    async def welcome(self, reporter: Reporter, alone: bool) -> None:
        """`alone` after Start. Any other first message has been answered, and this goes below the answer."""
        profile = self._user.memory.profile
        if await profile.is_new(said=0 if alone else 1) and (alone or not (await profile.get()).zone):
            await greet(self._user, reporter)
        elif alone:
            reporter.notice("telegram_greeting")
        await ask_zone(self._user, reporter, alone)

    async def follow_language(self, language: Language) -> None:
        """Telegram picks a menu by the app's language, which is often not the one that a user writes in."""
        if language != self._menu_language:
            scope = types.BotCommandScopeChat(chat_id=int(self._account.id))
            with suppress(*api.FAULTS):
                await self._bot.set_my_commands(
                    menu(language, self._account.user == OWNER), scope, request_timeout=5
                )
                self._menu_language = language
