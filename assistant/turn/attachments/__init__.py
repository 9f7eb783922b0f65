"""Turns what came with a message into text."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from assistant.turn.attachments import documents, extraction, voice
from assistant.user import incoming
from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core import tokens
from core.errors import NoSpeech, Problem, file_errors
from core.events import Failure
from core.loop import together
from core.prompts import paragraphs
from core.redaction import without_keys
from helper.extraction.photo import describe
from memory.archive.messages import ATTACHED, attached
from tools import speech
from tools.files import safe_name
from tools.library.formats.limits import FILE_MB, MB

log = logging.getLogger(__name__)

_VOICE_NOTES = (".ogg", ".oga", ".opus")
_PICTURES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic")
_FORWARD = f"{ATTACHED}message forwarded"
_LONG_RECORDING = 1000  # tokens: some five minutes of speech
Taker = Callable[[Context, Attachment], Awaitable[str]]


def from_path(path: Path) -> Attachment:
    with file_errors(path), path.open("rb") as file:
        data = file.read(FILE_MB * MB + 1)
    name = incoming.storable(path.name)
    if len(data) > FILE_MB * MB:
        raise Problem("attachment_failed", name=name, reason=Problem("attachment_too_big", limit=FILE_MB))
    kind: Literal["voice", "photo", "document"] = "document"
    if name.lower().endswith((*_VOICE_NOTES, *_PICTURES)):
        kind = "photo" if name.lower().endswith(_PICTURES) else "voice"
    return Attachment(kind, name, data)


async def take_in(context: Context) -> bool:
    """Put the attachments into `context.incoming` as text. False if nothing is left to answer."""
    files = context.incoming.attachments
    context.incoming = replace(context.incoming, attachments=())
    voices = [file for file in files if file.kind == "voice"]
    others = [file for file in files if file.kind != "voice"]
    if earlier := await context.conversation.delivered(context.incoming.key):  # its text has been paid for
        if voices and (heard := earlier.own_words.removeprefix(context.incoming.text).strip()):
            context.reporter.notice("speech_heard", text=heard)
        return True

    # Speech comes first, because it may be the question about the rest.
    spoken = [await _attempt(_hear, context, file) for file in voices]
    await _add_speech(context, [text for text in spoken if isinstance(text, str)])
    taken = await _take_all(context, others)

    results = list(zip([*voices, *others], [*spoken, *taken], strict=True))
    failed = [(file, result) for file, result in results if isinstance(result, Problem)]
    problems = [_named(file, problem) for file, problem in failed]
    parts = [part for part in taken if part and isinstance(part, str)]
    # A quotation means nothing without the reply to it, but a forward is a message of its own.
    forwards = [part for part in context.incoming.attached if part.startswith(_FORWARD)]
    # The caption of a forwarded file is its author's, and asks nothing once the file is refused.
    all_refused = all(file.kind == "document" and isinstance(result, Problem) for file, result in results)
    is_blurb = context.incoming.forwarded_from is not None and all_refused
    to_answer = bool((context.incoming.text and not is_blurb) or parts or forwards)
    if not to_answer:
        refuse(context, problems)
        return False
    for problem in problems:
        context.reporter.tell(problem)
    # The model has to know, or it would answer about a file that it takes to be there.
    parts += [attached(f"{_label(file)}, which could not be read", str(problem)) for file, problem in failed]
    context.incoming = replace(context.incoming, attached=(*context.incoming.attached, *parts))
    return True


def refuse(context: Context, problems: list[Problem]) -> None:
    """A turn has only one failure, so it names all the files that were refused."""
    if problems:
        context.reporter.emit(Failure("\n".join(each.say(context.reporter.language) for each in problems)))


async def whole_text(context: Context, file: Attachment) -> str | Problem:
    """The transcript, the description or all the text of an attachment. The file is not kept."""

    async def read(context: Context, file: Attachment) -> str:
        if file.kind == "photo" or file.name.lower().endswith(_PICTURES):
            return await _see(context, file)
        if file.kind == "voice":
            said = _clean(await voice.hear(context, file))
            context.reporter.notice("speech_heard", text=said)
            return said
        if file.name.lower().endswith(speech.SUFFIXES):
            return attached(f"recording: {safe_name(file.name)}", await voice.hear(context, file))
        return await extraction.extract(context, file)

    result = await _attempt(read, context, file)
    return _named(file, result) if isinstance(result, Problem) else result


async def _take_all(context: Context, files: list[Attachment]) -> list[str | Problem]:
    saving = asyncio.Lock()  # two documents may have the same name

    async def save(context: Context, file: Attachment) -> str:
        async with saving:
            return await documents.take(context, file)

    def taker(file: Attachment) -> Taker:
        if file.kind == "photo" or file.name.lower().endswith(_PICTURES):
            return _see
        return _hear_recording if file.name.lower().endswith(speech.SUFFIXES) else save

    return await together(_attempt(taker(file), context, file) for file in files)


async def _attempt(take: Taker, context: Context, file: Attachment) -> str | Problem:
    """Whatever goes wrong with one attachment, the caption and the others go on."""
    try:
        if not file.data:
            raise Problem("attachment_empty")
        return _clean(await take(context, file))
    except Problem as problem:
        return problem
    except Exception as error:
        log.exception("An attachment (%s) could not be taken in", file.kind)
        return Problem("unexpected", error=type(error).__name__)


async def _hear(context: Context, file: Attachment) -> str:
    return (await voice.hear(context, file)).lstrip("/ ")  # a misheard word must not run a command


async def _hear_recording(context: Context, file: Attachment) -> str:
    """Sound that was sent as a file may be a lecture or a call, so it is not the sender's own words."""
    text = _clean(await voice.hear(context, file))
    if tokens.count(text) > _LONG_RECORDING and context.conversation.persistent:
        return await documents.keep_transcript(context, file.name, text)
    context.reporter.notice("speech_heard", text=text)
    return attached(f"recording: {safe_name(file.name)}", text)


async def _see(context: Context, file: Attachment) -> str:
    if not context.user.models:
        raise Problem("attachment_needs_model")
    context.reporter.progress("photo_looking")
    _, helper = await context.user.open_models()
    return attached(
        "photo", await describe(helper, file.data, context.incoming.text, context.reporter.language)
    )


async def _add_speech(context: Context, transcripts: list[str]) -> None:
    if not (said := paragraphs(*transcripts)):
        return
    await context.follow_language(said)
    context.reporter.notice("speech_heard", text=said)
    context.incoming = replace(context.incoming, text=paragraphs(context.incoming.text, said))


def _clean(text: str) -> str:
    return without_keys(incoming.storable(text))


def _label(file: Attachment) -> str:
    return f"file: {safe_name(file.name)}" if file.kind == "document" else file.kind


def _named(file: Attachment, problem: Problem) -> Problem:
    """The name of a voice note or a photo is the messenger's own, and tells the user nothing."""
    if file.kind == "document":
        return Problem("attachment_failed", name=safe_name(file.name), reason=problem)
    return problem if isinstance(problem, NoSpeech) else Problem(f"{file.kind}_failed", reason=problem)
