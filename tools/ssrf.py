"""Keeps a link, or a guest's MCP server, from leading into this machine and its network."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from core.errors import Problem

_GLOBAL_V6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Python calls these global, but they lead into a cloud's or a provider's own network.
_INTERNAL = (ip_network("168.63.129.16/32"), ip_network("192.0.0.0/24"))


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(str(IPv4Address(address.packed[-4:])))
        return address in _GLOBAL_V6 and address.is_global and not (address.sixtofour or address.teredo)
    return address.is_global and not address.is_multicast and not any(address in net for net in _INTERNAL)


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(place[0]) for *_, place in found))


class PublicOnly(httpx2.AsyncHTTPTransport):
    """Checks every request, a redirected one too, and connects to the very address that it checked,
    so that a name cannot be pointed elsewhere in between."""

    def __init__(self, if_private: Problem, if_unencrypted: Problem | None = None) -> None:
        super().__init__()
        self._if_private, self._if_unencrypted = if_private, if_unencrypted

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode("ascii")
        try:
            addresses = await resolve(host)
        except (OSError, UnicodeError) as error:
            raise httpx2.ConnectError("the name was not found") from error
        if not all(map(is_public, addresses)):
            raise self._if_private
        if self._if_unencrypted and request.url.scheme != "https":
            raise self._if_unencrypted
        *others, last = addresses
        for address in others:
            try:
                return await self._send(request, host, address)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):  # nothing was sent yet
                continue
        return await self._send(request, host, last)

    async def _send(self, request: httpx2.Request, host: str, address: str) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},  # the certificate is for the name
        )
        return await super().handle_async_request(pinned)
