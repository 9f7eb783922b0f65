"""The smallest book files that real readers accept, and ways to look at what was read."""

import zipfile

import pytest

from core.errors import Problem
from tools.library.formats import read_book

PROSE = (
    "The market had been falling for a week, and nobody in the office could say why it fell or when it "
    "would stop, though each of them had a theory and was glad to explain it at length to the others."
)
PICTURE = "q 100 0 0 100 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def text_of(book):
    return "\n\n".join(section.text for section in book.sections)


def chapters_of(book):
    return [section.chapter for section in book.sections]


def refusal(path):
    with pytest.raises(Problem) as caught:
        read_book(path)
    assert caught.value.say("en") != caught.value.say("ru")
    return caught.value.key


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_pdf(path, pages, *, title="", author="", bookmarks=(), locked_by=None):
    """A page is Latin-1 text with a line per line, or PICTURE. In text, `^` raises the rest of a line.

    `bookmarks` are (title, page from 1). `locked_by` names a security handler; "Standard" is a password.
    """
    page_ids = [7 + 2 * index for index in range(len(pages))]
    first_mark = 7 + 2 * len(pages)
    last_mark = first_mark + len(bookmarks) - 1
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Outlines 5 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{n} 0 R' for n in page_ids)}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        f"<< /Title {_unicode(title)} /Author {_unicode(author)} >>",
        f"<< /First {first_mark} 0 R /Last {last_mark} 0 R >>" if bookmarks else "<< >>",
        f"<< /Filter /{locked_by} /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>",
    ]
    for number, page in zip(page_ids, pages, strict=True):
        stream = page if page == PICTURE else _typeset(page)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {number + 1} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    for number, (name, page) in enumerate(bookmarks, first_mark):
        following = f"/Next {number + 1} 0 R" if number < last_mark else ""
        target = f"/Dest [{page_ids[page - 1]} 0 R /Fit]"
        objects.append(f"<< /Title {_unicode(name)} /Parent 5 0 R {target} {following} >>")

    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size, lock = len(objects) + 1, "/Encrypt 6 0 R /ID [<00> <00>]" if locked_by else ""
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R {lock} >>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes(f"{body}xref\n0 {size}\n{table}{trailer}".encode("latin-1"))
    return path


def _unicode(text):
    return f"<FEFF{text.encode('utf-16-be').hex()}>"


def _typeset(page):
    commands = ["BT 14 TL 50 750 Td"]
    for line in page.splitlines():
        level, _, raised = (part.encode("latin-1").hex() for part in line.partition("^"))
        commands.append(f"/F 10 Tf 0 Ts <{level}> Tj /F 7 Tf 4 Ts <{raised}> Tj T*")
    return "\n".join([*commands, "ET"])


def write_epub(path, pages, *, title="", author="", contents=(), version=3, extra=None):
    """`pages` are XHTML bodies, saved as 1.xhtml, 2.xhtml and so on. `contents` are (title, link).

    `extra` adds or replaces members of the archive; None removes one.
    """
    names = [f"{number}.xhtml" for number in range(1, len(pages) + 1)]
    manifest = "".join(f'<item id="p{n}" href="{n}" media-type="application/xhtml+xml"/>' for n in names)
    spine = "".join(f'<itemref idref="p{name}"/>' for name in names)
    files = {f"book/{name}": _xhtml(page) for name, page in zip(names, pages, strict=True)}
    if version == 3:
        manifest += '<item id="toc" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
        entries = "".join(f'<li><a href="{link}">{name}</a></li>' for name, link in contents)
        files["book/nav.xhtml"] = _xhtml(f'<nav epub:type="toc"><ol>{entries}</ol></nav>')
    else:
        manifest += '<item id="toc" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
        point = '<navPoint><navLabel><text>{}</text></navLabel><content src="{}"/></navPoint>'
        points = "".join(point.format(*entry) for entry in contents)
        files["book/toc.ncx"] = (
            f'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap>{points}</navMap></ncx>'
        )
    files["META-INF/container.xml"] = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0">'
        '<rootfiles><rootfile full-path="book/content.opf"/></rootfiles></container>'
    )
    files["book/content.opf"] = (
        f'<package xmlns="http://www.idpf.org/2007/opf" version="{version}.0">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:title>{title}</dc:title><dc:creator>{author}</dc:creator></metadata>"
        f"<manifest>{manifest}</manifest><spine>{spine}</spine></package>"
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        for name, content in (files | (extra or {})).items():
            if content is not None:
                archive.writestr(name, content)
    return path


def _xhtml(body):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">'
        f"<head><title/></head><body>{body}</body></html>"
    )
