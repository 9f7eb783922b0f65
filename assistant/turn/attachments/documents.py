"""A file goes to the library or waits for the helper. Only its name and size enter the message."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core.errors import Problem
from core.events import File
from helper.digest import DigestBuilder
from helper.documents import document_texts, open_document
from helper.errand import Errand
from memory.archive.messages import attached
from tools import tables
from tools.files import safe_name, size_text
from tools.library.catalogue import Book
from tools.library.formats import READERS, book_suffix
from tools.library.upload import BookUpload, file_name

_EBOOKS = (".epub", ".fb2", ".fb2.zip", ".mobi", ".azw", ".azw3")


async def take(context: Context, file: Attachment) -> str:
    """What the message says about the file. Nothing, when it is a book for the library."""
    name = file_name(file.name)
    is_table = name.lower().endswith(tuple(tables.SUFFIXES))
    if not is_table and not book_suffix(name):
        raise Problem(
            "file_unsupported", documents=", ".join(READERS), tables=", ".join(sorted(tables.SUFFIXES))
        )
    user, question = context.user, context.incoming.text
    if is_table or not question:
        context.conversation.require_storage("private_table" if is_table else "private_book")
    if not context.conversation.persistent:
        return await _read_at_once(context, name, file.data)
    # A book from a channel or a library's bot comes with a blurb, which is not the user's question.
    blurb = context.incoming.forwarded_from is not None and book_suffix(name) in _EBOOKS
    if not is_table and (blurb or not question):
        await add_book(context, BookUpload(user.library, name, file.data))
        return attached(f"book: {name}, now in the library") if question else ""
    path = await asyncio.to_thread(user.files.receive, name, file.data)
    if not is_table:
        context.tell_once("document_kept")
    return attached(f"{'table' if is_table else 'file'}: {path.name}, {size_text(len(file.data))}")


async def add_book(context: Context, upload: BookUpload) -> Book:
    book = await upload.accept(context.reporter)
    context.user.library_sync.start()
    return book


async def keep_transcript(context: Context, recording: str, text: str) -> str:
    """A long transcript waits for the helper like any document, and the user gets it as a file."""
    files, name, data = context.user.files, f"{Path(safe_name(recording)).stem}.txt", text.encode()
    path = await asyncio.to_thread(files.receive, name, data)
    copy = await asyncio.to_thread(files.produce, name, data)
    context.reporter.emit(File(str(copy), context.reporter.say("speech_heard", text=safe_name(recording))))
    return attached(f"file: {path.name}, {size_text(len(data))}, the transcript of a recording")


async def _read_at_once(context: Context, name: str, data: bytes) -> str:
    """In a private chat the file cannot wait on disk for the helper, so the message gets notes on it."""
    if not context.user.models:
        raise Problem("attachment_needs_model")
    with TemporaryDirectory(prefix="zapiski-") as folder:  # the parser is another process
        path = Path(folder, name)
        await asyncio.to_thread(path.write_bytes, data)
        sources = document_texts(await open_document(path, name, context.reporter), name)
    main, helper = await context.user.open_models()
    settings = context.settings
    limit = min(main.room(settings.long_digest_tokens), main.budget // 2, helper.budget // 2)
    question, digest = context.incoming.text, DigestBuilder(limit, limit)
    errand = Errand(
        helper,
        context.user.helper_services,
        context.conversation,
        digest,
        context.reporter,
        question,
        question,
    )
    reader = errand.reader("document")
    if (cost := await reader.estimate(sources)) > settings.confirm_above:  # the file cannot wait for a yes
        raise Problem("private_costly", cost=cost)
    notes = await reader.read(sources, limit)
    if notes.problem:
        context.reporter.notice("document_partly_read", name=name, reason=notes.problem)
    return attached(f"file: {name}, read by the helper for this message and not kept", notes.text)
