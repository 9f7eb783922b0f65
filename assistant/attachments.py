"""Turns what came with a message into text."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from assistant import intake
from assistant.media import documents, extraction, voice
from assistant.practice import expects_english
from assistant.session import Attachment, Session
from core import tokens
from core.loop import together
from core.prompts import paragraphs
from core.texts import Problem, language_of
from helper.seeing import describe
from memory.archive import ATTACHED, Stored, attached
from memory.schema import messages
from memory.store import Rows, Store, reads
from tools import speech
from tools.files import safe_name
from tools.library.formats.limits import FILE_MB, MB

log = logging.getLogger(__name__)

_VOICE_NOTES = (".ogg", ".oga", ".opus")
_PICTURES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic")
_FORWARD = f"{ATTACHED}message forwarded"
_WORDS_TO_SWITCH = 3
_LONG_RECORDING = 1000  # tokens: some five minutes of speech
Taker = Callable[[Session, Attachment], Awaitable[str]]


def from_path(path: Path) -> Attachment:
    try:
        with path.open("rb") as file:
            data = file.read(FILE_MB * MB + 1)
    except OSError as error:
        raise Problem("bad_file", path=path, reason=error.strerror) from error
    name = intake.storable(path.name)
    if len(data) > FILE_MB * MB:
        raise Problem("attachment_failed", name=name, reason=Problem("attachment_too_big", limit=FILE_MB))
    kind: Literal["voice", "photo", "document"] = "document"
    if name.lower().endswith((*_VOICE_NOTES, *_PICTURES)):
        kind = "photo" if name.lower().endswith(_PICTURES) else "voice"
    return Attachment(kind, name, data)


async def take_in(session: Session) -> bool:
    """Put the attachments into `session.incoming` as text. False if nothing is left to answer."""
    files = session.incoming.attachments
    session.incoming = replace(session.incoming, attachments=())
    voices = [file for file in files if file.kind == "voice"]
    others = [file for file in files if file.kind != "voice"]
    if earlier := await _stored_earlier(session):  # it holds all the text, which has been paid for
        if voices and (heard := earlier.own_words.removeprefix(session.incoming.text).strip()):
            session.reporter.notice("speech_heard", text=heard)
        return True

    # Speech comes first, because it may be the question about the rest.
    spoken = [await _attempt(_hear, session, file) for file in voices]
    await _add_speech(session, [text for text in spoken if isinstance(text, str)])
    taken = await _take_all(session, others)

    results = list(zip([*voices, *others], [*spoken, *taken], strict=True))
    failed = [(file, result) for file, result in results if isinstance(result, Problem)]
    problems = [_named(file, problem) for file, problem in failed]
    parts = [part for part in taken if part and isinstance(part, str)]
    # A quotation means nothing without the reply to it, but a forward is a message of its own.
    forwards = [part for part in session.incoming.attached if part.startswith(_FORWARD)]
    to_answer = bool(session.incoming.text or parts or forwards)
    last = problems.pop() if len(failed) == len(files) and not to_answer else None
    for problem in problems:
        session.reporter.tell(problem)
    if last:
        raise last
    # The model has to know, or it would answer about a file that it takes to be there.
    parts += [attached(f"{_label(file)}, which could not be read", str(problem)) for file, problem in failed]
    session.incoming = replace(session.incoming, attached=(*session.incoming.attached, *parts))
    return to_answer


async def whole_text(session: Session, file: Attachment) -> str | Problem:
    """The transcript, the description or all the text of an attachment. The file is not kept."""

    async def read(session: Session, file: Attachment) -> str:
        if file.kind == "photo" or file.name.lower().endswith(_PICTURES):
            return await _see(session, file)
        if file.kind == "voice":
            said = _clean(await voice.hear(session, file))
            session.reporter.notice("speech_heard", text=said)
            return said
        if file.name.lower().endswith(speech.SUFFIXES):
            return attached(f"recording: {safe_name(file.name)}", await voice.hear(session, file))
        return await extraction.extract(session, file)

    result = await _attempt(read, session, file)
    return _named(file, result) if isinstance(result, Problem) else result


async def _take_all(session: Session, files: list[Attachment]) -> list[str | Problem]:
    saving = asyncio.Lock()  # two documents may have the same name

    async def save(session: Session, file: Attachment) -> str:
        async with saving:
            return await documents.take(session, file)

    def taker(file: Attachment) -> Taker:
        if file.kind == "photo" or file.name.lower().endswith(_PICTURES):
            return _see
        return _hear_recording if file.name.lower().endswith(speech.SUFFIXES) else save

    return await together(_attempt(taker(file), session, file) for file in files)


async def _attempt(take: Taker, session: Session, file: Attachment) -> str | Problem:
    """Whatever goes wrong with one attachment, the caption and the others go on."""
    try:
        if not file.data:
            raise Problem("attachment_empty")
        return _clean(await take(session, file))
    except Problem as problem:
        return problem
    except Exception as error:
        log.exception("An attachment (%s) could not be taken in", file.kind)
        return Problem("unexpected", error=type(error).__name__)


async def _hear(session: Session, file: Attachment) -> str:
    return (await voice.hear(session, file)).lstrip("/ ")  # a misheard word must not run a command


async def _hear_recording(session: Session, file: Attachment) -> str:
    """Sound that was sent as a file may be a lecture or a call, so it is not the sender's own words."""
    text = _clean(await voice.hear(session, file))
    if tokens.count(text) > _LONG_RECORDING and not session.private:
        return await documents.keep_transcript(session, file.name, text)
    session.reporter.notice("speech_heard", text=text)
    return attached(f"recording: {safe_name(file.name)}", text)


async def _see(session: Session, file: Attachment) -> str:
    if not session.person.models:
        raise Problem("attachment_needs_model")
    session.reporter.progress("photo_looking")
    _, helper = await session.person.open_models()
    return attached(
        "photo", await describe(helper, file.data, session.incoming.text, session.reporter.language)
    )


async def _add_speech(session: Session, transcripts: list[str]) -> None:
    if not (said := paragraphs(*transcripts)):
        return
    memory, language = session.person.memory, language_of(said)
    if language == "en" and await expects_english(memory):  # an exercise, not a change of language
        language = None
    convincing = session.incoming.forwarded_from is None and len(said.split()) >= _WORDS_TO_SWITCH
    if language and language != session.reporter.language and convincing:
        await memory.profile.set_language(language)
        session.reporter = replace(session.reporter, language=language)
    session.reporter.notice("speech_heard", text=said)
    session.incoming = replace(session.incoming, text=paragraphs(session.incoming.text, said))


def _clean(text: str) -> str:
    return intake.without_keys(intake.storable(text))


def _label(file: Attachment) -> str:
    return f"file: {safe_name(file.name)}" if file.kind == "document" else file.kind


def _named(file: Attachment, problem: Problem) -> Problem:
    """The name of a voice note or a photo is the messenger's own, and tells the user nothing."""
    if file.kind == "document":
        return Problem("attachment_failed", name=safe_name(file.name), reason=problem)
    return problem if problem.key == "speech_silent" else Problem(f"{file.kind}_failed", reason=problem)


class _Deliveries(Store):
    @reads
    def find(self, db: Rows, key: str) -> Stored | None:
        row = db.first(messages, messages.c.key == key)
        return Stored.of(row) if row else None


async def _stored_earlier(session: Session) -> Stored | None:
    if session.private or not session.incoming.key:
        return None
    return await _Deliveries(session.runtime.database, session.person.memory.user).find(session.incoming.key)
