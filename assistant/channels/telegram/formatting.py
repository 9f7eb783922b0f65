"""Turns a turn into messages that Telegram accepts. Formatting travels as entities, so nothing is escaped."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from telegramify_markdown import MessageEntity, RenderConfig, convert, utf16_len

from assistant.channels import links
from assistant.channels.tables import fit_tables
from assistant.user.incoming import storable
from core.events import File
from core.tokens import break_before
from core.transcript import Transcript
from memory.queues.mailbox import Payload

log = logging.getLogger(__name__)
LONGEST = 4096  # UTF-16 units
MOST_ENTITIES = 100
_LONGEST_CAPTION = 1024
_BUTTON_BYTES = 64
_PHONE_WIDTH = 32  # characters of monospace text; a longer line wraps
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")
# The converter would drop List<int> as HTML, and read "$5 or $6" as a formula.
# It passes these non-characters through.
_HIDE, _SHOW = str.maketrans("<$", "\ufdd0\ufdd1"), str.maketrans("\ufdd0\ufdd1", "<$")


def in_topic(parts: list[Payload], topic: int | None) -> list[Payload]:
    return [part | {"message_thread_id": topic} for part in parts] if topic else parts


def messages_for(transcript: Transcript) -> list[Payload]:
    """The files, and then the text with the buttons under it."""
    choices = [choice for choice in transcript.choices if len(choice.command.encode()) <= _BUTTON_BYTES]
    typed = [f"{c.label}: {c.command}" for c in transcript.choices if c not in choices]
    parts = [part for file in transcript.files for part in _file(file)]
    parts += _texts(transcript.answer, transcript.remarks, "\n".join(typed))
    if parts and choices:
        buttons = [{"text": storable(choice.label), "callback_data": choice.command} for choice in choices]
        longest = max(len(choice.label) for choice in choices)
        width = 5 if longest < 8 else 2 if longest < 20 else 1
        rows = [buttons[start : start + width] for start in range(0, len(buttons), width)]
        parts[-1]["reply_markup"] = {"inline_keyboard": rows}
    return parts


def draft_of(transcript: Transcript, progress: str) -> Payload:
    """The end of what there is so far. With no text, Telegram shows a placeholder of its own."""
    parts = _texts(transcript.answer, transcript.remarks, progress)
    return parts[-1] if parts else {}


def _file(file: File) -> list[Payload]:
    caption = storable(file.caption)
    fits = utf16_len(caption) <= _LONGEST_CAPTION
    part = {
        "file": file.path,
        "photo": file.path.lower().endswith(".png"),
        "caption": caption if fits else "",
    }
    return [part] if fits else [part, *_texts("", caption)]


def _texts(markdown: str, *plain: str) -> list[Payload]:
    text, entities = _from_markdown(storable(markdown).strip())
    text = "\n\n".join(filter(None, (text.rstrip(), *map(storable, plain))))
    return [
        {"text": part, "entities": [entity.to_dict() for entity in inside]}
        for part, inside in split(text, entities)
    ]


def _from_markdown(markdown: str) -> tuple[str, list[MessageEntity]]:
    config = RenderConfig.isolated()
    for level in range(1, 5):
        setattr(config.markdown_symbol, f"heading_level_{level}", "")
    try:
        # Telegram's own tables need rich messages, which some apps cannot show.
        fitted = fit_tables(markdown, _PHONE_WIDTH, links=False)
        text, entities = convert(fitted.translate(_HIDE), latex_escape=False, config=config)
    except Exception as error:  # the answer is paid for, so it goes out as it is
        log.warning("A reply could not be formatted (%s)", type(error).__name__)
        return markdown, []
    text = text.translate(_SHOW)
    entities = [replace(entity, url=entity.url and entity.url.translate(_SHOW)) for entity in entities]
    if not text.strip():
        return markdown, []
    entities = [
        e for e in entities if e.type != "custom_emoji" and (e.type != "text_link" or _is_link(e.url))
    ]
    return _with_addresses(links.without_overrides(text), entities)


def _with_addresses(text: str, entities: list[MessageEntity]) -> tuple[str, list[MessageEntity]]:
    """Put each link's address after its words, and move the link onto the address."""
    units, kept, hidden = text.encode("utf-16-le"), [], []

    def between(start: int, end: int) -> str:
        return units[start * 2 : end * 2].decode("utf-16-le")

    for entity in entities:
        end, url = entity.offset + entity.length, entity.url or ""
        if entity.type == "text_link" and not links.is_spelled_out(between(entity.offset, end), url):
            hidden.append((end, links.without_overrides(links.readable(url)), entity))
        else:
            kept.append(entity)
    hidden.sort(key=itemgetter(0))
    ends, pieces, moved, start = [end for end, _, _ in hidden], [], [], 0
    added = [0]  # by the addresses before each one
    for end, address, link in hidden:
        pieces += [between(start, end), f" ({address})"]
        moved.append(replace(link, offset=end + added[-1] + 2, length=utf16_len(address)))
        added.append(added[-1] + utf16_len(pieces[-1]))
        start = end
    shifted = []
    for entity in kept:
        first, last = entity.offset, entity.offset + entity.length
        first, last = first + added[bisect_right(ends, first)], last + added[bisect_left(ends, last)]
        shifted.append(replace(entity, offset=first, length=max(0, last - first)))
    pieces.append(between(start, len(units)))
    return "".join(pieces), sorted(shifted + moved, key=lambda entity: entity.offset)


def _is_link(url: str | None) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(url or ""))


def split(text: str, entities: list[MessageEntity]) -> Iterator[tuple[str, list[MessageEntity]]]:
    """At paragraphs, sentences or words. The library's splitter cuts words and ignores the entity limit."""
    start = offset = 0
    while start < len(text):
        size = LONGEST
        near = [e for e in entities if offset - e.length < e.offset < offset + LONGEST and e.length]
        while True:
            end = break_before(text, start, start + size)
            length = utf16_len(text[start:end])
            inside = [e for e in near if e.offset < offset + length]
            if (length <= LONGEST and len(inside) <= MOST_ENTITIES) or size < 10:
                break
            size = size * 3 // 4
        if text[start:end].strip():
            yield text[start:end], [_within(e, offset, length) for e in inside[:MOST_ENTITIES]]
        start, offset = end, offset + length


def _within(entity: MessageEntity, offset: int, length: int) -> MessageEntity:
    first, last = max(entity.offset - offset, 0), min(entity.offset + entity.length - offset, length)
    return replace(entity, offset=first, length=last - first)
