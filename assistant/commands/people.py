"""Who may use the bot, and where they are."""

import asyncio

from assistant.commands.showing import shortcut, show
from assistant.session import Command, Session
from core import clock, zones
from core.texts import Problem
from memory.access import INVITATION_DAYS, Access
from memory.database import OWNER

OWNERS_COMMANDS = ("invite", "users")


def link(bot_name: str, code: str) -> str:
    return f"https://t.me/{bot_name}?start={code}"


def _access(session: Session) -> Access:
    if session.person.memory.user != OWNER:
        raise Problem("owner_only")
    return Access(session.runtime.database, "telegram", session.runtime.settings.telegram_users)


async def invite(session: Session, argument: str) -> None:
    access = _access(session)
    if argument.lower() == "cancel":
        session.reporter.notice("invitations_cancelled", count=await access.cancel_invitations())
    elif argument:
        raise Problem("usage", usage=Problem("usage_invite"))
    elif name := await access.bot_name():
        session.reporter.notice("invitation", link=link(name, await access.invite()), days=INVITATION_DAYS)
    else:
        raise Problem("invitation_needs_bot")


async def users(session: Session, argument: str) -> None:
    access, say = _access(session), session.reporter.say
    match argument.split():
        case [word, account] if word.lower() == "remove":
            return await _remove(session, access, account)
        case [_, *_]:
            raise Problem("usage", usage=Problem("usage_users"))
    accounts = await access.accounts()
    lines = [
        f"{a.id} {a.name}".strip() + (f" ({say('users_owner')})" if a.user == OWNER else "") for a in accounts
    ]
    if count := await access.open_invitations():
        lines += ["", say("users_invitations", count=count)]
    show(session, *lines, "", say("users_hint" if accounts else "users_none"))
    for each in accounts:
        if each.user != OWNER and each.id not in session.runtime.settings.telegram_users:
            shortcut(session, say("users_remove", name=each.name[:30] or each.id), f"/users remove {each.id}")
    return None


async def _remove(session: Session, access: Access, wanted: str) -> None:
    accounts = await access.accounts()
    account = next((a for a in accounts if a.id == wanted), None)
    if account is None:
        raise Problem("users_unknown", id=wanted[:40])
    if account.id in session.runtime.settings.telegram_users:
        raise Problem("users_listed", id=account.id)
    # From Telegram this would lock the owner out, or let a thief of the account do it.
    if account.user == OWNER and (session.incoming.key or "").startswith("telegram:"):
        raise Problem("users_not_yourself", id=account.id)
    await access.remove(account)
    session.reporter.notice(
        "users_unpaired" if account.user == OWNER else "users_removed", name=account.name or account.id
    )


async def timezone(session: Session, place: str) -> None:
    person, zone = session.person, session.person.memory.zone
    if place:
        found = await asyncio.to_thread(zones.find, place, zone, session.written_at)
        if found is None:
            raise Problem("zone_unknown", place=place[:60])
        zone = found
        await person.memory.profile.set_zone(zone)
        session.runtime.follow_zone(person, zone)
    now = f"{clock.now().astimezone(zone):%H:%M}"
    session.reporter.notice("zone_set" if place else "zone_shown", zone=zones.name(zone), time=now)
    if place and zones.is_fixed(zone):
        session.reporter.notice("zone_fixed")


COMMANDS: dict[str, Command] = {"timezone": timezone, "invite": invite, "users": users}
