"""`zapiski backup` and `zapiski restore`. Neither needs a model or the index, so neither starts them."""

import sys
from contextlib import closing
from pathlib import Path

import click

from assistant.backups import automatic, create
from assistant.backups.restore import restore
from assistant.channels.terminal.output import Status
from assistant.settings import Settings
from core.errors import Problem
from core.events import Reporter


def back_up(settings: Settings, file: Path, yes: bool) -> None:
    reporter = Reporter(settings.language, Status().print_notices)
    with create.explained(file):
        if file.exists() and not file.is_file():
            raise Problem("backup_not_a_file", path=file)
        if file.exists() and not yes:
            raise Problem("backup_exists", path=file)
        with closing(automatic.open_database(settings)) as database:
            made = create.make(settings, database, file)
        size = max(0.1, file.stat().st_size / 1e6)
    reporter.notice("backup_done", path=file, megabytes=size, messages=made.messages, files=len(made.files))
    reporter.notice("backup_left_out")
    outside = [*map(str, made.elsewhere), *(["ZAPISKI_JOURNAL"] if settings.journal else [])]
    if outside:
        reporter.notice("backup_elsewhere", paths=", ".join(outside))


def restore_backup(settings: Settings, file: Path, yes: bool) -> None:
    reporter = Reporter(settings.language, Status().print_notices)

    def agreed() -> bool:
        return yes or (sys.stdin.isatty() and click.confirm(reporter.say("restore_ask")))

    restore(settings, file, agreed, reporter)
