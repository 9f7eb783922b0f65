"""XML and HTML as books have them: malformed, and in any encoding. No entity or DTD is ever loaded."""

import codecs
import re
from contextlib import suppress
from html import escape, unescape
from typing import Any

from lxml import etree

from core.decoding import LEGACY_ENCODINGS, USUAL_ENCODINGS, encoding_of
from core.errors import Problem
from tools.library.formats import limits

DECLARED = re.compile(
    rb"<(?:\?xml|meta)\b[^<>]*?(?:encoding|charset)\s*=\s*[\"']?(?:x-)?([\w-]+)", re.IGNORECASE
)
ASCII_TAG = re.compile(rb"<[/?!a-zA-Z][\s -;=?-~]*>")
PROLOGUE = re.compile(
    r"<\?xml[^<>]*>|<!DOCTYPE[^<>\[]*(?:\[(?:(?!<!DOCTYPE).)*?\]\s*)?>", re.DOTALL | re.IGNORECASE
)
SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)((?:\s[^<>]*)?)/>")
FONT = re.compile(r"</?font\b[^<>]*>", re.IGNORECASE)  # old pages open thousands and close none
NOT_XML_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?")


def decode_markup(data: bytes) -> str:
    """Declarations outlive a change of encoding, so one counts only if it names an unusual one."""
    # Without its tags: the detector would trust a declaration, and judges the language better by the text.
    encoding = encoding_of(ASCII_TAG.sub(b" ", data))
    if encoding in LEGACY_ENCODINGS and (declared := DECLARED.search(data[:4096])):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if not name.startswith("utf") and name not in (*USUAL_ENCODINGS, "ascii", "iso8859-1"):
                return data.decode(name, errors="replace")
    return data.decode(encoding, errors="replace").lstrip("\ufeff")


def parse_xml(xml: str) -> Any:
    def mend(entity: re.Match[str]) -> str:  # `&nbsp;`, or the bare `&` of "Marks & Spencer"
        character = unescape(entity[0])
        return "" if entity[1] and character == entity[0] else escape(character)

    xml = NOT_XML_ENTITY.sub(mend, PROLOGUE.sub("", xml, count=2)).lstrip()
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, recover=True, huge_tree=True
    )
    root = etree.fromstring(xml.encode(errors="ignore"), parser)
    _refuse_too_deep(parser)
    if root is None or parser.error_log.filter_types([etree.ErrorTypes.ERR_TAG_NOT_FINISHED]):
        raise Problem("book_damaged")
    return root


def parse_html(html: str) -> Any:
    # Real XHTML is often malformed, and the HTML parser forgives that and loads no entities.
    # It does not know `<title/>`, though, and would take the whole page for the title.
    html = SELF_CLOSED.sub(r"<\1\2></\1>", FONT.sub("", PROLOGUE.sub("", html, count=2)))
    # Unlike a browser, it also drops whatever follows the end of the page.
    html = re.sub(r"(?i)</(?:body|html)\s*>", "", html)
    parser = etree.HTMLParser(
        encoding="utf-8", no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(html.encode(errors="ignore") or b" ", parser)
    _refuse_too_deep(parser)
    if parser.error_log.filter_from_fatals():  # it gave up, and the rest of the text is missing
        raise Problem("book_damaged")
    return root


def text_of(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())


def _refuse_too_deep(parser: Any) -> None:
    if any("Excessive depth" in error.message for error in parser.error_log):
        raise Problem("book_too_deep", limit=limits.NESTING)
