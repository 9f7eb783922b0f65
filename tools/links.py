"""Opens a link on a public host, and reads what is there."""

import asyncio
import re
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from core.errors import Problem
from tools import sandbox
from tools.library.document import Document, Section
from tools.library.formats import book_suffix, limits
from tools.library.formats.isolated import read_isolated
from tools.text import one_line

LARGEST_MB = 20  # after unpacking
DOWNLOAD_SECONDS, READ_SECONDS = 30, 120
_REDIRECTS = 5
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Zapiski)",
    "Accept-Encoding": "gzip",
    # Connections are pooled by IP address, so a kept one could serve a name that its certificate lacks.
    "Connection": "close",
}
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/json": ".txt",
    "text/markdown": ".md",
}
_REST = r"""(?:(?!\]\()[^\s<>"`«»“”])*"""  # stops where a Markdown link's words end
_ADDRESS = re.compile(
    rf"https?://{_REST}|(?<![\w@./-])(?:[\w-]+\.)+(?:[a-z]{{2,}}|рф)(?![\w@-])(?:(?::\d+)?/{_REST})?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Download:
    data: bytes
    media_type: str
    charset: str | None
    path: str  # of the address that answered


def addresses_in(text: str) -> list[str]:
    """With and without the punctuation at the end, which may belong to the address or to the sentence."""
    found = []
    for match in _ADDRESS.finditer(text):
        address = match[0].rstrip(".,;:!?…'*")
        unopened = address.count(")") > address.count("(") or address.count("]") > address.count("[")
        found += [address[:-1].rstrip(".,;:!?…") if unopened and address[-1] in ")]" else address, match[0]]
    return list(dict.fromkeys(found))


def is_same(one: str, other: str) -> bool:
    """A model may add the scheme, drop the fragment, or write letters in place of their escapes."""

    def bare(address: str) -> str:
        return unquote(re.sub(r"(?i)^https?://|#.*", "", address.strip())).removesuffix("/")

    return bare(one) == bare(other)


async def open_link(address: str) -> Document:
    try:
        return await _read(
            await _download(address if re.match(r"(?i)https?://", address) else f"https://{address}")
        )
    except Problem as problem:
        raise Problem("link_failed", address=one_line(address, 100), reason=problem) from problem


async def _download(address: str) -> Download:
    import httpx2

    from tools.ssrf import PublicOnly

    # With no proxy from the environment: it would resolve the name for itself, unchecked.
    client = httpx2.AsyncClient(
        transport=PublicOnly(Problem("link_private")), trust_env=False, headers=_HEADERS, timeout=10
    )
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS), client:
            request = client.build_request("GET", address)
            # Followed here, because the client would read a redirect's body whatever its size.
            for _ in range(_REDIRECTS + 1):
                url = request.url
                if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
                    raise Problem("link_invalid")
                async with aclosing(await client.send(request, stream=True)) as response:
                    if response.next_request:
                        request = response.next_request
                        continue
                    if not response.is_success:
                        raise Problem("link_status", status=response.status_code)
                    data = bytearray()
                    async for piece in response.aiter_bytes():  # unpacked a megabyte at a time
                        data += piece
                        if len(data) > LARGEST_MB * limits.MB:
                            raise Problem("link_too_big", limit=LARGEST_MB)
                    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
                    return Download(bytes(data), media_type, response.charset_encoding, url.path)
    except (TimeoutError, httpx2.TimeoutException):
        raise Problem("link_slow") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise Problem("link_invalid") from None
    except httpx2.HTTPError as error:
        raise Problem("link_unreachable", reason=type(error).__name__) from error
    raise Problem("link_redirects", limit=_REDIRECTS)


async def _read(download: Download) -> Document:
    suffix, data = _suffix(download), download.data
    if download.charset and suffix in (".html", ".txt", ".md"):
        with suppress(LookupError, UnicodeError):  # then the readers detect the encoding
            data = data.decode(download.charset).lstrip("\ufeff").encode("utf-8-sig")
    try:
        async with asyncio.timeout(READ_SECONDS):
            if suffix == ".html":
                title, text = await sandbox.run(
                    f"{__name__}:_article", data, seconds=READ_SECONDS, memory_mb=limits.MEMORY_MB
                )
                return Document(title, "", [Section(text)])
            with TemporaryDirectory(prefix="zapiski-") as folder:  # the parser is another process
                path = Path(folder, f"page{suffix}")
                await asyncio.to_thread(path.write_bytes, data)
                document = await read_isolated(path)
            return Document(document.title.removesuffix(path.stem), "", document.sections, document.gap)
    except (TimeoutError, sandbox.SandboxTimeout):
        raise Problem("link_slow") from None
    except sandbox.SandboxCrashed:
        raise Problem("link_no_text") from None


def _suffix(download: Download) -> str:
    """Of the reader to use. Servers often call a document a stream of bytes, or name no type."""
    if download.data.startswith(b"%PDF-"):
        return ".pdf"
    if known := _SUFFIXES.get(download.media_type):
        return known
    if download.media_type.startswith("text/"):
        return ".txt"
    if by_name := book_suffix(download.path):
        return by_name
    if not download.media_type:
        return ".html"
    raise Problem("link_not_text", kind=re.sub(r"[^\w/+.-]", "", download.media_type)[:40])


def _article(data: bytes) -> tuple[str, str]:
    """In the sandbox: a page's title, and its text without menus and footers."""
    import trafilatura

    from tools.library.formats.parsing import decode_markup, parse_html

    html = decode_markup(data)
    if (root := parse_html(html)) is None:
        raise Problem("link_no_text")
    text = trafilatura.extract(html, favor_recall=True) or " ".join(
        root.xpath("//body//text()[not(ancestor::script or ancestor::style)]")
    )
    if not text.strip():
        raise Problem("link_no_text")
    return root.findtext("head/title", ""), text.strip()
