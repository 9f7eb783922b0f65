"""Every connection here is to the test's own servers on loopback, which a stubbed resolver names."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tools import ssrf


def test_which_addresses_are_public():
    """A function of the text alone: nothing is connected to."""
    public = ["93.184.216.34", "2606:4700::1111", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
    private = [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "192.0.0.9",
        "::",
        "::1",
        "fe80::1%eth0",
        "fd00::1",
        "ff0e::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ]
    assert list(filter(ssrf.is_public, [*public, *private])) == public


@pytest.fixture
def names(monkeypatch):
    """127.0.0.1 passes for a public address, and 127.0.0.2 stays private."""
    known = {"tracker.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]}

    async def resolve(host):
        if host not in known:
            raise OSError("no such name")
        return known[host]

    monkeypatch.setattr(ssrf, "resolve", resolve)
    monkeypatch.setattr(ssrf, "is_public", lambda address: address == "127.0.0.1")
    return known


@pytest.fixture
def secure(remote, tmp_path, monkeypatch):
    """A server with a certificate for tracker.test, which the client trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=tracker.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("tracker.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "tracker.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    server = remote()
    server._run(web.TCPSite(server._runner, "127.0.0.1", 0, ssl_context=context).start())
    server.url = f"https://tracker.test:{server._runner.addresses[1][1]}/mcp"
    return server


async def test_only_the_owner_reaches_a_private_address(bot, guest, remote, monkeypatch):
    server = remote()
    for host in ("127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"):
        said = await bot.say(f"/mcp add t {server.url.replace('127.0.0.1', host)}", user=guest)
        assert "only the owner may connect" in said.failure
    assert server.requests == []
    assert "is connected" in str(await bot.say(f"/mcp add t {server.url}"))


async def test_a_guests_address_is_checked_on_every_request(bot, guest, names, secure, remote):
    async def say(text):
        return str(await bot.say(text, user=guest))

    assert "is connected" in await say(f"/mcp add t {secure.url}")
    assert secure.requests[0]["Host"].startswith("tracker.test:")
    assert "cannot be trusted" in await say(f"/mcp add u {secure.url.replace('tracker', 'other')}")
    assert "cannot be reached" in await say(f"/mcp add u {secure.url.replace('tracker', 'absent')}")
    assert "must begin with https" in await say(
        f"/mcp add u {remote().url.replace('127.0.0.1', 'other.test')}"
    )

    seen = len(secure.requests)
    names["tracker.test"] = ["127.0.0.1", "127.0.0.2"]
    assert "only the owner may connect" in await say("/mcp check")
    assert len(secure.requests) == seen


async def test_a_redirect_leads_a_guest_nowhere_private(bot, guest, names, secure, remote):
    inside = remote()

    async def redirect(request):
        if request.path == "/away":
            return web.Response(status=307, headers={"Location": inside.url})
        if request.path == "/rebound":
            names["tracker.test"] = ["127.0.0.2"]
        return None if request.path == "/mcp" else web.Response(status=307, headers={"Location": "/mcp"})

    secure.instead = redirect
    for path, outcome in {
        "/mcp/": "is connected",
        "/away": "redirects",
        "/rebound": "private address",
    }.items():
        assert outcome in str(
            await bot.say(f"/mcp add t {secure.url.replace('/mcp', path)} --yes", user=guest)
        )
    assert inside.requests == []
