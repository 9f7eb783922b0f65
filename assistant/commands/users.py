"""Who may use the bot, where they are, and their language."""

import asyncio
import re

from assistant.commands.command import Command, UsageError, when
from assistant.user.context import Context
from core import clock, zones
from core.errors import Problem
from memory.accounts.access import INVITATION_DAYS, Access
from memory.sql.database import OWNER


def link(bot_name: str, code: str) -> str:
    return f"https://t.me/{bot_name}?start={code}"


def _access(context: Context) -> Access:
    return Access(context.user.memory.database, "telegram", context.settings.telegram_users)


@Command("invite", "telegram", owner_only=True, secret_reply=True)
async def invite(context: Context, argument: str) -> None:
    access = _access(context)
    if argument.lower() == "cancel":
        context.reporter.notice("invitations_cancelled", count=await access.cancel_invitations())
    elif argument:
        raise UsageError
    elif name := await access.bot_name():
        url = link(name, await access.invite())
        context.reporter.reveal(context.reporter.say("invitation", link=url, days=INVITATION_DAYS), url)
    else:
        raise Problem("invitation_needs_bot")


@Command("users", "telegram", owner_only=True)
async def users(context: Context, argument: str) -> None:
    access, say = _access(context), context.reporter.say
    match argument.split():
        case [word, account] if word.lower() == "remove":
            return await _remove(context, access, account)
        case [_, *_]:
            raise UsageError
    accounts = await access.accounts()
    lines = [
        f"{a.id} {a.name}".strip() + (f" ({say('users_owner')})" if a.user == OWNER else "") for a in accounts
    ]
    if count := await access.open_invitations():
        lines += ["", say("users_invitations", count=count)]
    context.reporter.show(*lines, "", say("users_hint" if accounts else "users_none"))
    for each in accounts:
        if each.user != OWNER and each.id not in context.settings.telegram_users:
            context.reporter.shortcut(
                say("users_remove", name=each.name[:30] or each.id), f"/users remove {each.id}"
            )
    return None


async def _remove(context: Context, access: Access, account_id: str) -> None:
    accounts = await access.accounts()
    account = next((a for a in accounts if a.id == account_id), None)
    if account is None:
        raise Problem("users_unknown", id=account_id[:40])
    if account.id in context.settings.telegram_users:
        raise Problem("users_listed", id=account.id)
    # From Telegram this would lock the owner out, or let a thief of the account do it.
    if account.user == OWNER and context.incoming.in_telegram:
        raise Problem("users_not_yourself", id=account.id)
    await access.remove(account)
    context.reporter.notice(
        "users_unpaired" if account.user == OWNER else "users_removed", name=account.name or account.id
    )


@Command("timezone", "telegram", when(".", "undoable"), "/timezone CITY")
async def timezone(context: Context, place: str) -> None:
    user, zone = context.user, context.user.memory.zone
    before, moved = zone, False
    if keep := re.fullmatch(r"(?:--|—|–)keep\s+(.*)", place, re.DOTALL):
        await _keep_zone(context, keep[1])
        return
    place, always = re.subn(r"(?:--|—|–)always\b", "", place)
    if place := place.strip():
        found = await asyncio.to_thread(zones.find, place, zone, context.written_at)
        if found is None:
            raise Problem("zone_unknown", place=place[:60])
        zone = found
        moved = await user.memory.profile.set_zone(zone, None if always else before)
        await user.refresh()
    now = f"{clock.now().astimezone(zone):%H:%M}"
    context.reporter.notice("zone_set" if place else "zone_shown", zone=zones.name(zone), time=now)
    if moved:
        context.reporter.notice("zone_kept_for_past", before=zones.name(before), zone=zones.name(zone))
    if place and zones.is_fixed(zone):
        context.reporter.notice("zone_fixed")
    if zone != before and context.by_model:
        context.reporter.offer("undo", f"/timezone {zones.name(before)}")


async def _keep_zone(context: Context, offered: str) -> None:
    """The answer to the web app's offer of the browser's zone."""
    profile, zone = context.user.memory.profile, context.user.memory.zone
    declined = await asyncio.to_thread(zones.named, offered)
    if declined is None:
        raise Problem("zone_unknown", place=offered[:60])
    await profile.set_zone(zone, zone)  # it may have been only the server's until now
    await profile.add_offered_zone(declined)
    context.reporter.notice("zone_stays", zone=zones.name(zone), declined=zones.name(declined))


@Command("language", "commands", when(".", "undoable"), "/language ru|en|auto: of code's messages")
async def language(context: Context, argument: str) -> None:
    before = context.reporter.language if context.user.language_chosen else "auto"
    match argument.lower():
        case "ru" | "en" as code:
            await context.set_language("ru" if code == "ru" else "en", chosen=True)
            context.reporter.notice("language_set")
        case "auto":
            await context.set_language(context.reporter.language)
            context.reporter.notice("language_follows")
        case _:
            raise UsageError
    context.reporter.shortcut(context.reporter.say("undo"), f"/language {before}")
