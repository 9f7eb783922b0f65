"""The servers that a user has added by address."""

import json
import secrets

from memory.accounts import secret_hash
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
        values = {"url": server.url, "header": header, "secret": secret, "about": server.about, "pad": None}
        if not db.change(mcp_servers, mcp_servers.c.name == server.name, **values):
            db.add(mcp_servers, name=server.name, **values)

    @writes
    def seal(self, db: Rows, server: ServerConfig) -> dict[str, str]:
        """What a confirmation may store of a server that is to replace the saved one of its name.

        It is encrypted with a one-time pad that stays with the saved one. So any process can act on the yes,
        and once the confirmation is gone, so is the key."""
        plain = json.dumps([server.about, server.url, server.headers]).encode()
        pad = secrets.token_hex(len(plain))
        db.change(mcp_servers, mcp_servers.c.name == server.name, pad=pad)
        return {"name": server.name, "sealed": _xor(plain, pad).hex(), "pad_hash": secret_hash(pad)}

    @writes
    def unseal(self, db: Rows, name: str, sealed: str, pad_hash: str) -> ServerConfig | None:
        """None if the saved one has been removed, replaced or asked about again since."""
        row = db.first(mcp_servers, mcp_servers.c.name == name)
        if not (row and row.pad and secret_hash(row.pad) == pad_hash):
            return None
        db.change(mcp_servers, mcp_servers.c.name == name, pad=None)
        about, url, headers = json.loads(_xor(bytes.fromhex(sealed), row.pad))
        return ServerConfig(name, about, url, headers, is_sse(url))

    @writes
    def remove(self, db: Rows, name: str) -> None:
        db.remove(mcp_servers, mcp_servers.c.name == name)


def _xor(data: bytes, pad: str) -> bytes:
    return bytes(a ^ b for a, b in zip(data, bytes.fromhex(pad), strict=True))
