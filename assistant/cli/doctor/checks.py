"""The doctor's checks. Each yields what it finds, and a Problem that it raises is a failure."""

import asyncio
import os
import shlex
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from assistant import models
from assistant.backups import automatic
from assistant.settings import CHECKOUT, Settings
from assistant.turn.attachments.voice import choose_transcriber
from assistant.turn.prompt import read_persona
from assistant.web_address import public_origin
from assistant.wiring import Runtime
from core import clock
from core.errors import DatabaseUnavailable, IndexUnavailable, Problem
from core.messages import Message, Request
from core.prices import ASSUMED
from core.prompts import prompt
from memory.search.backlog import TABLES
from memory.sql.database import OWNER
from tools.library.folder import scan
from tools.speech.hosted import HostedSpeech
from tools.speech.local import LocalSpeech

Verdict = Literal["ok", "note", "fail"]
_LOW_BYTES = 500_000_000
_TELEGRAM_SECONDS = 15
_STALE_BACKUP = timedelta(days=2)
_SHOWN = 5


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    text: Problem


Findings = AsyncIterator[Finding]


def _found(verdict: Verdict, key: str, /, **values: object) -> Finding:
    return Finding(verdict, Problem(f"doctor_{key}", **values))


async def check_folder(settings: Settings) -> Findings:
    automatic.make_home(settings)
    yield _room_in(settings.home, "ZAPISKI_HOME")
    folders = dict.fromkeys(filter(None, (settings.home, CHECKOUT, Path.cwd())))
    keys = [*(folder / ".env" for folder in folders), settings.mcp_config, settings.google_key_file]
    for path in _open_to_others(settings.home, settings.backup_folder, *keys):
        yield _found("note", "exposed", path=path, quoted=shlex.quote(str(path)))


def _room_in(folder: Path, setting: str) -> Finding:
    present = next(path for path in (folder, *folder.parents) if path.exists())
    if not present.is_dir() or not os.access(present, os.W_OK | os.X_OK):
        return _found("fail", "unwritable", path=folder, setting=setting)
    free = shutil.disk_usage(present).free
    if free < _LOW_BYTES:
        return _found("note", "disk_low", path=folder, megabytes=free // 1_000_000)
    return _found("ok", "room", path=folder, gigabytes=free / 1e9)


def _open_to_others(*paths: Path | None) -> Iterator[Path]:
    for path in filter(None, paths):
        with suppress(OSError):
            sheltered = any(not folder.stat().st_mode & 0o011 for folder in path.resolve().parents)
            if path.stat().st_mode & 0o077 and not sheltered:
                yield path


async def check_database(settings: Settings) -> Findings:
    try:
        with closing(automatic.open_database(settings)) as database:
            database.check()
    except DatabaseUnavailable as problem:
        if settings.database_url:
            raise Problem("doctor_sql_server", reason=problem) from problem
        raise
    yield _found("ok", "database", address=database.shown)


async def check_keys(settings: Settings) -> Findings:
    if not (chosen := models.choose(settings)):
        yield _found("fail", "no_key", path=settings.home / ".env")
        return
    yield _found("ok", "chosen", main=chosen.main.name, helper=chosen.helper.name)
    for name in {service.name for service in (chosen.main, chosen.helper) if service.price is ASSUMED}:
        yield Finding("note", Problem("price_unknown", model=name, path=settings.home / "models.toml"))


async def check_persona(settings: Settings) -> Findings:
    read_persona(settings)
    if (path := settings.persona or settings.home / "persona.md").exists():
        yield _found("ok", "persona", path=path)


async def check_web(settings: Settings) -> Findings:
    if url := public_origin(settings):
        yield _found("ok", "web", url=url)


async def check_telegram(settings: Settings, runtime: Runtime | None) -> Findings:
    if not settings.telegram_bot_token:
        yield _found("note", "no_telegram")
        return
    from aiogram.exceptions import TelegramNotFound, TelegramUnauthorizedError

    from assistant.channels.telegram import api

    bot = api.connect(settings)
    try:
        me = await bot.get_me(request_timeout=_TELEGRAM_SECONDS)
    except (TelegramUnauthorizedError, TelegramNotFound):
        raise Problem("telegram_bad_token") from None
    except api.FAULTS as error:  # its text can hold the token
        raise Problem("doctor_telegram_unreachable", reason=type(error).__name__) from None
    finally:
        await bot.session.close()
    yield _found("ok", "telegram", name=me.username)
    if runtime and not settings.telegram_users and not await runtime.backend.has_telegram(OWNER):
        yield _found("note", "unpaired")


async def _models(runtime: Runtime) -> Findings:
    """A real call, since only that shows a wrong name or an empty account."""
    request = Request((), (Message("user", prompt("assistant", "doctor")),))
    for name, model in {model.name: model for model in await runtime.user().open_models()}.items():
        try:
            await model.call(request, "doctor")
            yield _found("ok", "answers", model=name)
            if model.context:
                yield _found("ok", "context", model=name, tokens=model.context)
            if model.context and model.context < runtime.settings.main_tokens:
                yield _found("note", "small_context", model=name)
        except Problem as problem:
            yield _found("fail", "silent", model=name, reason=problem)


async def _redis(runtime: Runtime) -> Findings:
    if runtime.settings.redis_url:
        await runtime.user().memory.working.drop_cached()  # the next turn reads it from SQL
        yield _found("ok", "redis")


async def _index(runtime: Runtime) -> Findings:
    index = runtime.user().memory.index
    try:
        await index.check()
        if obstacle := await index.obstacle():
            raise obstacle
        await index.expect()
    except IndexUnavailable as problem:
        hint = "qdrant" if runtime.settings.qdrant_url else "index_remove"
        yield _found("fail", hint, reason=problem, path=runtime.settings.home / "index")
        return
    waiting = await index.waiting(*TABLES)
    yield _found("note", "index_behind", count=waiting) if waiting else _found("ok", "index")


async def _facts(runtime: Runtime) -> Findings:
    if failed := await runtime.user().memory.mining.count_failed():
        yield Finding("fail", Problem("facts_failed", count=failed))


async def _speech(runtime: Runtime) -> Findings:
    match choose_transcriber(runtime.settings, runtime.user().ledger):
        case HostedSpeech(endpoint=endpoint, name=model):
            yield _found("ok", "speech_hosted", model=model, vendor=endpoint.vendor)
        case LocalSpeech(model=model):
            yield _found("ok", "speech_local", model=model)


async def _journal(runtime: Runtime) -> Findings:
    result = await runtime.user().journal.count()
    if result.days:
        yield _found("ok", "journal", count=result.days.total(), latest=max(result.days))
    else:
        yield _found("note", "no_journal")
    for warning in result.warnings[:_SHOWN]:
        yield Finding("note", warning)


async def _books(runtime: Runtime) -> Findings:
    from tools.library.formats import ocr

    library = runtime.user().library
    listing = await asyncio.to_thread(scan, library.folder)
    yield _found("ok", "books", count=len(listing.files), folder=library.folder)
    failed = [book for book in await library.catalogue.books() if book.problem and not book.copy_of]
    for book in failed[:_SHOWN]:
        yield Finding("note", Problem("book_failed", name=book.path, reason=book.problem))
    if not set(ocr.LANGUAGES) <= set(await asyncio.to_thread(ocr.installed_languages)):
        yield _found("note", "no_ocr")


async def _calendar(runtime: Runtime) -> Findings:
    if calendar := runtime.user().calendar:
        await calendar.events(clock.now(), clock.now() + timedelta(days=1))
        yield _found("ok", "calendar")
    elif runtime.settings.google_key_file or runtime.settings.calendar_id:
        yield _found("fail", "half_calendar")


async def _servers(runtime: Runtime) -> Findings:
    config = await runtime.user().servers.read()
    for problem in config.problems:
        yield Finding("fail", problem)
    if config.servers:
        yield _found("ok", "servers", count=len(config.servers))


async def _backups(runtime: Runtime) -> Findings:
    settings = runtime.settings
    if not settings.backups_kept:
        yield _found("note", "backups_off")
        return
    yield _room_in(settings.backup_folder, "ZAPISKI_BACKUP_FOLDER")
    if settings.backup_folder.is_relative_to(settings.home):
        yield _found("note", "backups_inside")
    if not (made := automatic.found(settings, runtime.database, "daily")):
        yield _found("note", "no_backup")
    elif clock.today(settings.timezone) - date.fromisoformat(made[0].name[:10]) > _STALE_BACKUP:
        yield _found("note", "backup_stale", name=made[0].name)
    else:
        yield _found("ok", "backup", name=made[0].name)


WITH_RUNTIME = {
    "models": _models,
    "redis": _redis,
    "index": _index,
    "facts": _facts,
    "speech": _speech,
    "journal": _journal,
    "books": _books,
    "calendar": _calendar,
    "servers": _servers,
    "backups": _backups,
}
