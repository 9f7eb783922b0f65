"""The whole text of a sent document or table, for a place that keeps text and no file."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core.decoding import decode
from core.errors import Problem
from core.prompts import paragraphs
from helper.documents import open_document
from memory.archive.messages import attached
from tools import tables
from tools.files import safe_name
from tools.library.formats import READERS, book_suffix

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


async def extract(context: Context, file: Attachment) -> str:
    name = safe_name(file.name)
    if name.lower().endswith(_WORKBOOKS):
        from tools.journal.formats.workbook import workbook_text

        try:
            text = await asyncio.to_thread(workbook_text, file.data)
        except Problem as problem:  # its advice is about the journal's source
            raise Problem("attachment_workbook_unreadable") from problem
    elif name.lower().endswith(tuple(tables.SUFFIXES)):
        text = await asyncio.to_thread(decode, file.data)
    elif book_suffix(name):
        with TemporaryDirectory(prefix="zapiski-") as folder:  # the parser is another process
            path = Path(folder, name)
            await asyncio.to_thread(path.write_bytes, file.data)
            document = await open_document(path, name, context.reporter)
        text = paragraphs(*(section.text for section in document.sections))
    else:
        raise Problem(
            "file_unsupported", documents=", ".join(READERS), tables=", ".join(sorted(tables.SUFFIXES))
        )
    return attached(f"file: {name}", text)
