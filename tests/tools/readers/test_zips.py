from zoneinfo import ZoneInfo

import pytest

from core.errors import Problem
from tests.tools.journal.keeping import saved, zipped
from tools import chat_exports
from tools.chat_exports import files
from tools.chat_exports.state import ImportState

HISTORY = {"chat.jsonl": '{"time": "2026-03-01T09:30", "speaker": "me", "text": "Hello"}\n' * 20_000}


def with_password(data):
    flags = data.rindex(b"PK\x01\x02") + 8
    return data[:flags] + b"\x01" + data[flags + 1 :]


@pytest.mark.parametrize(
    ("change", "cause"),
    [(bytes, "unpacks to far more"), (with_password, "has a password"), (lambda data: data[:99], "damaged")],
)
def test_a_refused_chat_export_names_the_cause(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(files, "_MOST_MEGABYTES", 1)
    path = saved(tmp_path, change(zipped(HISTORY)), "export.zip")
    with pytest.raises(Problem, match=cause):
        next(chat_exports.read_history(path, ImportState(ZoneInfo("UTC")), lambda _: None))
