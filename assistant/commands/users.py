"""Who may use the bot, and where they are."""

import asyncio

from assistant.commands.replies import shortcut, show
from assistant.user.context import Command, Context
from core import clock, zones
from core.errors import Problem
from memory.accounts.access import INVITATION_DAYS, Access
from memory.sql.database import OWNER

OWNERS_COMMANDS = ("invite", "users")


def link(bot_name: str, code: str) -> str:
    return f"https://t.me/{bot_name}?start={code}"


def _access(context: Context) -> Access:
    if context.user.memory.user != OWNER:
        raise Problem("owner_only")
    return Access(context.runtime.database, "telegram", context.runtime.settings.telegram_users)


async def invite(context: Context, argument: str) -> None:
    access = _access(context)
    if argument.lower() == "cancel":
        context.reporter.notice("invitations_cancelled", count=await access.cancel_invitations())
    elif argument:
        raise Problem("usage", usage=Problem("usage_invite"))
    elif name := await access.bot_name():
        context.reporter.notice("invitation", link=link(name, await access.invite()), days=INVITATION_DAYS)
    else:
        raise Problem("invitation_needs_bot")


async def users(context: Context, argument: str) -> None:
    access, say = _access(context), context.reporter.say
    match argument.split():
        case [word, account] if word.lower() == "remove":
            return await _remove(context, access, account)
        case [_, *_]:
            raise Problem("usage", usage=Problem("usage_users"))
    accounts = await access.accounts()
    lines = [
        f"{a.id} {a.name}".strip() + (f" ({say('users_owner')})" if a.user == OWNER else "") for a in accounts
    ]
    if count := await access.open_invitations():
        lines += ["", say("users_invitations", count=count)]
    show(context, *lines, "", say("users_hint" if accounts else "users_none"))
    for each in accounts:
        if each.user != OWNER and each.id not in context.runtime.settings.telegram_users:
            shortcut(context, say("users_remove", name=each.name[:30] or each.id), f"/users remove {each.id}")
    return None


async def _remove(context: Context, access: Access, wanted: str) -> None:
    accounts = await access.accounts()
    account = next((a for a in accounts if a.id == wanted), None)
    if account is None:
        raise Problem("users_unknown", id=wanted[:40])
    if account.id in context.runtime.settings.telegram_users:
        raise Problem("users_listed", id=account.id)
    # From Telegram this would lock the owner out, or let a thief of the account do it.
    if account.user == OWNER and (context.incoming.key or "").startswith("telegram:"):
        raise Problem("users_not_yourself", id=account.id)
    await access.remove(account)
    context.reporter.notice(
        "users_unpaired" if account.user == OWNER else "users_removed", name=account.name or account.id
    )


async def timezone(context: Context, place: str) -> None:
    user, zone = context.user, context.user.memory.zone
    if place:
        found = await asyncio.to_thread(zones.find, place, zone, context.written_at)
        if found is None:
            raise Problem("zone_unknown", place=place[:60])
        zone = found
        await user.memory.profile.set_zone(zone)
        context.runtime.follow_zone(user, zone)
    now = f"{clock.now().astimezone(zone):%H:%M}"
    context.reporter.notice("zone_set" if place else "zone_shown", zone=zones.name(zone), time=now)
    if place and zones.is_fixed(zone):
        context.reporter.notice("zone_fixed")


COMMANDS: dict[str, Command] = {"timezone": timezone, "invite": invite, "users": users}
