"""The owner's file of servers, in the `mcpServers` form that desktop and coding assistants use."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.decoding import decode
from core.errors import Problem
from tools.mcp.server_config import LONGEST_ABOUT, LONGEST_NAME, ServerConfig, check_address
from tools.text import one_line

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'  # one that is not closed is left for the JSON parser to report
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?\*/|(/\*[\s\S]*)")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


@dataclass(frozen=True)
class Config:
    servers: list[ServerConfig] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # one bad server does not cost the others


def read(path: Path) -> Config:
    try:
        listed = _servers_in(decode(path.read_bytes()), path)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        return Config(problems=[Problem("bad_file", path=path, reason=error.strerror)])
    except Problem as problem:
        return Config(problems=[problem])
    config = Config()
    for written, fields in listed.items():
        name = one_line(written, LONGEST_NAME)
        try:
            if not name or any(server.name.casefold() == name.casefold() for server in config.servers):
                raise Problem("mcp_entry_name")
            if not isinstance(fields, dict):
                raise Problem("mcp_entry_empty")
            if fields.get("disabled") is not True and fields.get("enabled") is not False:
                config.servers.append(_server(name, fields))
        except Problem as problem:
            config.problems.append(Problem("mcp_entry_skipped", name=name, path=path, reason=problem))
    return config


def _servers_in(text: str, path: Path) -> dict[str, Any]:
    # Editors allow comments and a last comma here. They become blanks, so that line numbers stay right.
    text = re.sub(r"\r\n?", "\n", text)
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[0] if found.lastindex else re.sub(r".", " ", found[0]), text)
    text = re.sub(rf"{_STRING}|[^\S\n]", lambda found: found[1] or " ", text)  # as pasted from a web page
    if not text.strip():
        return {}

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise Problem("mcp_file_repeats", path=path, name=one_line(repeated, LONGEST_NAME))
        return dict(pairs)

    try:
        whole = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        line, column = getattr(error, "lineno", 1), getattr(error, "colno", 1)
        raise Problem("mcp_file_not_json", path=path, line=line, column=column) from None
    listed = whole.get("mcpServers", whole.get("servers")) if isinstance(whole, dict) else None
    if not isinstance(listed, dict):
        raise Problem("mcp_file_no_servers", path=path)
    return listed


def _server(name: str, fields: dict[str, Any]) -> ServerConfig:
    url = (_text(fields, "url") or _text(fields, "serverUrl") or _text(fields, "httpUrl")).strip()
    command, args = _text(fields, "command").strip(), _texts(fields, "args")
    headers = {key: value.strip() for key, value in _mapping(fields, "headers").items()}
    env = _mapping(fields, "env")
    if bool(url) == bool(command):
        raise Problem("mcp_entry_empty")
    if any(re.search(r"\$\{[\w:-]+}", value) for value in (url, *headers.values(), *env.values())):
        raise Problem("mcp_entry_variable")
    if url:
        check_address(url, headers)
    elif " " in command and not args and not Path(_at_home(command)).exists():
        try:
            command, *args = shlex.split(command)  # a whole command line, as in a server's README
        except ValueError:
            raise Problem("mcp_entry_field", field="command") from None
    kind = _text(fields, "type") or _text(fields, "transport")
    return ServerConfig(
        name,
        one_line(_text(fields, "description"), LONGEST_ABOUT),
        url,
        headers,
        kind.lower() == "sse" if kind else is_sse(url),
        _at_home(command),
        tuple(map(_at_home, args)),
        env,
        _at_home(_text(fields, "cwd")),
        tuple(_texts(fields, "readOnly")),
        from_file=True,
    )


def is_sse(url: str) -> bool:
    return url.partition("?")[0].rstrip("/").endswith("/sse")


def _at_home(text: str) -> str:
    return f"{Path.home()}{text[1:]}" if text == "~" or text.startswith("~/") else text


def _scalar(value: Any, name: str) -> str:
    if value is None or isinstance(value, dict | list):
        raise Problem("mcp_entry_field", field=name)
    return value if isinstance(value, str) else json.dumps(value)


def _text(fields: dict[str, Any], name: str) -> str:
    return _scalar(fields.get(name) or "", name)


def _texts(fields: dict[str, Any], name: str) -> list[str]:
    if not isinstance(values := fields.get(name) or [], list):
        raise Problem("mcp_entry_field", field=name)
    return [_scalar(value, name) for value in values]


def _mapping(fields: dict[str, Any], name: str) -> dict[str, str]:
    if not isinstance(values := fields.get(name) or {}, dict):
        raise Problem("mcp_entry_field", field=name)
    return {key: _scalar(value, name) for key, value in values.items()}
