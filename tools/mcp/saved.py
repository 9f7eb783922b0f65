"""The servers that a user has added by address."""

from memory.sql.schema.servers import mcp_servers
from memory.sql.store import Rows, Store, reads, writes
from tools.mcp.config import is_sse
from tools.mcp.server_config import ServerConfig


class Saved(Store):
    @reads
    def all(self, db: Rows) -> list[ServerConfig]:
        return [
            ServerConfig(
                row.name, row.about, row.url, {row.header: row.secret} if row.secret else {}, is_sse(row.url)
            )
            for row in db.find(mcp_servers)
        ]

    @writes
    def put(self, db: Rows, server: ServerConfig) -> None:
        header, secret = next(iter(server.headers.items()), ("", ""))
        values = {"url": server.url, "header": header, "secret": secret, "about": server.about}
        if not db.change(mcp_servers, mcp_servers.c.name == server.name, **values):
            db.add(mcp_servers, name=server.name, **values)

    @writes
    def remove(self, db: Rows, name: str) -> None:
        db.remove(mcp_servers, mcp_servers.c.name == name)
