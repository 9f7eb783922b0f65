"""Who may come in by the web app or `/mcp`: the owner, and the guests whom the bot still serves."""

from assistant.wiring import Runtime
from memory.accounts.access import Access
from memory.sql.database import OWNER


async def has_telegram(runtime: Runtime, user: int) -> bool:
    access = Access(runtime.database, "telegram", runtime.settings.telegram_users)
    return any(account.user == user for account in await access.accounts())


async def admitted(runtime: Runtime, user: int | None) -> int | None:
    """The holder of a pass or a token, unless they have been taken off the bot since it was made."""
    return user if user == OWNER or (user and await has_telegram(runtime, user)) else None
