"""EPUB 2 and 3. Chapters come from the table of contents, or from headings when it is useless."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from core.errors import Problem
from tools.library.document import Document
from tools.library.formats.archive import BookZip
from tools.library.formats.chapters import names_chapters, with_chapters
from tools.library.formats.markup import blocks_of
from tools.library.formats.outline import Block, Heading, sections_of
from tools.library.formats.parsing import decode_markup, parse_html, text_of
from tools.library.formats.signatures import members_ending
from tools.library.formats.textfile import is_binary

FONT_OBFUSCATION = {"http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"}
RIGHTS = ("rights.xml", "META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl")
BELOW_CONTENTS = 20  # added to a heading's level to put it under any entry of the contents

Anchors = dict[str, list[Heading]]  # by element id; "" is the top of the file


def read(path: Path) -> Document:
    with ZipFile(path) as zipped:
        archive = BookZip(zipped)
        package_name = _package_name(archive) or members_ending(".opf", zipped)[0]
        package = archive.xml(package_name)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        order = [reference.get("idref") for reference in package.iterfind(".//{*}itemref")]
        spine = [items[name] for name in order if name in items]
        pages = [_resolve(package_name, item.get("href")) for item in spine if _is_text(item)]
        _refuse_drm(archive, pages)
        contents = _contents(archive, package_name, list(items.values()))
        blocks = [block for page in dict.fromkeys(pages) for block in _blocks(archive, page, contents)]
    title = next(map(text_of, package.iterfind(".//{*}title")), "")
    return Document(
        title, _authors(package), sections_of(blocks if contents else with_chapters(blocks), title)
    )


def _package_name(archive: BookZip) -> str:
    """Empty when the book's folder was zipped rather than its contents."""
    if "META-INF/container.xml" not in archive:
        return ""
    return str(archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path"))


def _is_text(item: Any) -> bool:
    return not item.get("media-type", "").startswith("image/") and not _is_nav(item)


def _is_nav(item: Any) -> bool:
    return "nav" in item.get("properties", "").split()


def _resolve(source: str, link: str) -> str:
    file = unquote(link.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), file)) if file else source


def _refuse_drm(archive: BookZip, pages: list[str]) -> None:
    if "META-INF/encryption.xml" not in archive:
        return
    for entry in archive.xml("META-INF/encryption.xml").iterfind(".//{*}EncryptedData"):
        methods = {method.get("Algorithm") for method in entry.iterfind("{*}EncryptionMethod")}
        files = {_resolve("", file.get("URI", "")) for file in entry.iterfind(".//{*}CipherReference")}
        if not methods & FONT_OBFUSCATION and files.intersection(pages):
            raise Problem("book_drm")


def _authors(package: Any) -> str:
    """Creators, without translators and illustrators."""
    metas = package.iterfind(".//{*}meta[@property='role']")
    roles = {(meta.get("refines", "").lstrip("#"), text_of(meta)) for meta in metas}
    authors = []
    for creator in package.iterfind(".//{*}creator"):
        own = {role for owner, role in roles if owner == creator.get("id")}
        own |= {value for name, value in creator.items() if name.endswith("role")}
        if not own or "aut" in own:
            authors.append(text_of(creator))
    return ", ".join(filter(None, authors))


def _contents(archive: BookZip, package_name: str, items: list[Any]) -> dict[str, Anchors]:
    sources = [(item, _nav_entries) for item in items if _is_nav(item)]
    sources += [(item, _ncx_entries) for item in items if "dtbncx" in item.get("media-type", "")]
    for item, read_entries in sources:
        name = _resolve(package_name, item.get("href"))
        entries = list(read_entries(archive, name)) if name in archive else []
        if not names_chapters([title for _, title, _ in entries]):
            continue
        contents: dict[str, Anchors] = defaultdict(lambda: defaultdict(list))
        for link, title, level in entries:
            anchor = unquote(link.partition("#")[2])
            contents[_resolve(name, link)][anchor].append(Heading(title, level, printed=False))
        return dict(contents)
    return {}


def _nav_entries(archive: BookZip, name: str) -> Iterator[tuple[str, str, int]]:
    root = parse_html(decode_markup(archive.read(name)))
    navs = [] if root is None else list(root.iter("nav"))
    for nav in [nav for nav in navs if "toc" in nav.get("epub:type", "toc").split()][:1]:
        for entry in nav.iter("li"):
            # A part may be a bare label; it then starts where its first chapter does.
            if (link := entry.find(".//a[@href]")) is not None:
                label = link if entry[0].tag in ("ol", "ul") else entry[0]
                yield link.get("href"), text_of(label) or text_of(link), len(list(entry.iterancestors("li")))


def _ncx_entries(archive: BookZip, name: str) -> Iterator[tuple[str, str, int]]:
    for point in archive.xml(name).iterfind(".//{*}navPoint"):
        label, content = point.find("{*}navLabel"), point.find("{*}content")
        if label is not None and content is not None:
            yield content.get("src", ""), text_of(label), len(list(point.iterancestors("{*}navPoint")))


def _blocks(archive: BookZip, page: str, contents: dict[str, Anchors]) -> list[Block]:
    anchors = contents.get(page, {})
    html = decode_markup(archive.read(page))
    if is_binary(html):  # Kobo encrypts pages without listing them in encryption.xml
        raise Problem("book_drm" if any(name in archive for name in RIGHTS) else "book_damaged")
    blocks = blocks_of(html, anchors)
    if not anchors:
        # A file that the contents skip continues the chapter before it.
        return [replace(b, level=b.level + BELOW_CONTENTS) if isinstance(b, Heading) else b for b in blocks]
    opening = anchors.get("", [])
    if not opening and not any(isinstance(b, Heading) and not b.printed for b in blocks):
        opening = next(iter(anchors.values()))  # the link's anchor is missing, but the file is right
    return [*opening, *(b.title if isinstance(b, Heading) and b.printed else b for b in blocks)]
