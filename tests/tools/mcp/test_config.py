import json
from pathlib import Path

import pytest

from tools.mcp import config
from tools.mcp.server_config import ServerConfig

CLEAN = """{
  "mcpServers": {
    "заметки": {"command": "npx", "args": ["-y", "server", "~/notes"], "env": {"PORT": "80"}},
    "tracker": {"url": "https://example.com/mcp", "description": "ремонт дома, // и дачи"}
  }
}"""


def read(tmp_path, content):
    (path := tmp_path / "mcp.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return config.read(path)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("cp1251"),
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.replace('дачи"}', 'дачи",}, // mine\n /* "old": {"url": "x"}, */'),
        CLEAN.replace("mcpServers", "servers").replace('"80"', "80"),
        CLEAN.replace('"npx", "args": ["-y", "server", "~/notes"]', '"npx -y server ~/notes"'),
        CLEAN.replace('"tracker"', '"off": {"command": "x", "disabled": true}, "tracker"'),
    ],
    ids=range(8),
)
def test_the_file_as_people_save_it(tmp_path, saved):
    args = ("-y", "server", f"{Path.home()}/notes")
    assert read(tmp_path, saved) == config.Config(
        [
            ServerConfig("заметки", command="npx", args=args, env={"PORT": "80"}, from_file=True),
            ServerConfig("tracker", "ремонт дома, // и дачи", "https://example.com/mcp", from_file=True),
        ]
    )


@pytest.mark.parametrize(
    ("saved", "why", "left"),
    [
        (CLEAN.replace('"80"}},', '"80"}}'), "line 4, column 5", 0),
        (CLEAN.replace("заметки", "tracker"), '"tracker" twice', 0),
        ("[]", 'no "mcpServers"', 0),
        (CLEAN.replace('"command"', '"comand"'), 'either "command" or "url"', 1),
        (CLEAN.replace('["-y", "server", "~/notes"]', '"-y"'), '"args" is not in the usual form', 1),
        (CLEAN.replace('"80"', '"${PORT}"'), "${NAME} are not filled in", 1),
        (CLEAN.replace("https://", ""), "whole URL", 1),
    ],
    ids=range(7),
)
def test_a_mistake_is_named(tmp_path, saved, why, left):
    found = read(tmp_path, saved)
    [problem] = found.problems
    assert why in str(problem) and problem.say("ru") and len(found.servers) == left


def test_keys_are_hidden_wherever_they_were_given_and_settings_are_not(tmp_path):
    child = {
        "command": "run",
        "args": [
            "--api-key",
            "first-1",
            "--token=second",
            "postgres://me:th%40ird@db/shop_production_2024_copy",
        ],
        "env": {"GITHUB_PAT": 'fou"rth', "AUTH": "true", "MAX_TOKENS": "4096", "GIT_AUTHOR": "writer"},
    }
    remote = {"url": "https://example.com/s/a1b2c3d4e5f6a7b8c9/mcp?apiKey=fifth&team=builders"}
    servers = {"a": child, "b": remote | {"headers": {"Authorization": "Bearer sixth"}}}
    a, b = read(tmp_path, json.dumps({"mcpServers": servers})).servers
    plain = "true 4096 writer shop_production_2024_copy builders "
    assert a.without_secrets(plain + r"first-1 second th@ird fou\"rth") == plain + " ".join(
        ["[key removed]"] * 4
    )
    assert b.without_secrets(plain + "a1b2c3d4e5f6a7b8c9 fifth sixth") == plain + " ".join(
        ["[key removed]"] * 3
    )
    assert (a.where, b.where) == ("run", "https://example.com")
