from zoneinfo import ZoneInfo

import pytest

from tests.tools.journal.keeping import saved
from tools.chat_exports import read_history
from tools.chat_exports.state import ImportState

ZONE = ZoneInfo("Europe/Moscow")


class History:
    """What an export is read as. Records with no text are left out, as they are by an import."""

    def __init__(self, path, **options):
        self.state = ImportState(ZONE, **options)
        self.records = [one for one in read_history(path, self.state, lambda _: None) if one.text.strip()]
        self.texts = [record.text.strip() for record in self.records]
        self.times = [f"{record.time.astimezone(ZONE):%Y-%m-%d %H:%M}" for record in self.records]
        self.speakers = [(record.role, record.speaker) for record in self.records]
        self.keys = [record.key for record in self.records]


@pytest.fixture
def read(tmp_path):
    def read(contents=None, name="export", **options):
        return History(tmp_path if contents is None else saved(tmp_path, contents, name), **options)

    return read
