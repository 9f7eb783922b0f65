"""The tables of MCP."""

from sqlalchemy import Index, String, UniqueConstraint

from memory.sql.columns import Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required

# Neither is exported: an address may hold a key too.
mcp_servers = owned(
    "mcp_servers",
    required("name", String(40)),
    required("url", Prose),
    required("header", String(64)),  # the one that carries the key
    required("secret", Prose),
    required("about", Prose),  # in the user's words
    optional("pad", Prose),  # opens the confirmation that would replace it
    UniqueConstraint("user_id", "name", name="mcp_servers_name"),
)

mcp_tokens = owned(
    "mcp_tokens",
    required("digest", String(64)),
    required("label", String(60)),
    optional("used_at", UtcDateTime),
    Index("mcp_tokens_digest", "digest", unique=True),
    Index("mcp_tokens_user", "user_id"),
)
