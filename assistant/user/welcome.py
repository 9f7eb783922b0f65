"""A new user's first minutes, in any channel: a greeting, three things to try, and their time zone."""

import asyncio

from assistant.user.context import Context
from assistant.user.services import UserServices
from core import clock, zones
from core.events import Reporter
from core.texts import Language
from core.transcript import Transcript

_YES = ("yes", "yep", "yeah", "right", "correct", "да", "ага", "верно")
_NO = ("no", "nope", "нет")


async def opening(user: UserServices, language: Language) -> Transcript:
    """For a channel in which the assistant speaks first."""
    if language == "ru" and user.language is None:  # or a button's Latin command would pass for English
        await user.memory.profile.set_language(language)
        user.speak(language)
    transcript = Transcript()
    reporter = Reporter(language, transcript.add)
    await greet(user, reporter)
    await ask_zone(user, reporter)
    return transcript


async def greet(user: UserServices, reporter: Reporter) -> None:
    tries = [f"• {reporter.say(f'welcome_try_{name}')}" for name in await _things_to_try(user)]
    reporter.show(reporter.say("welcome" if user.models else "welcome_no_model"), *tries)


async def _things_to_try(user: UserServices) -> list[str]:
    has_journal = user.has_own_journal
    if not user.models:
        return ["note_command", "checkin_command", "entries_command" if has_journal else "remind_command"]
    books = await user.book_titles()
    connected = {"journal": has_journal, "books": books, "calendar": user.calendar, "web": user.web}
    return [*[name for name, is_on in connected.items() if is_on][:2], "checkin", "remind", "note"][:3]


async def ask_zone(user: UserServices, reporter: Reporter, alone: bool = True) -> None:
    """Ends the welcome. `alone` if the reply holds nothing else that the user might be answering."""
    profile, zone = user.memory.profile, user.memory.zone
    is_unknown = (await profile.get()).zone is None
    await profile.set_welcomed(zone_asked=is_unknown and alone)
    if is_unknown:
        time = f"{clock.now().astimezone(zone):%H:%M}"
        reporter.notice("welcome_zone" if alone else "welcome_zone_assumed", time=time, zone=zones.name(zone))
        reporter.shortcut(reporter.say("welcome_zone_right", time=time), f"/timezone {zone.key}")


async def zone_answer(context: Context) -> str | None:
    """The argument for /timezone, if this is a bare city, time, yes or no, straight after the question."""
    user, incoming = context.user, context.incoming
    if not user.zone_asked or incoming.by_program:
        return None
    word, zone = incoming.text[:100].lower().strip(" .!"), user.memory.zone
    if word in _NO:  # /timezone then says what to send, so the question stays open
        return ""
    await user.memory.profile.set_welcomed(zone_asked=False)
    if incoming.forwarded_from is not None or incoming.attachments or word.startswith("/"):
        return None
    if word in _YES:
        return zone.key
    return incoming.text if await asyncio.to_thread(zones.find, word, zone, context.written_at) else None
