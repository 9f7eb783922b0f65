"""Settings, from the environment and from .env files. No other module reads the environment."""

import difflib
import io
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import platformdirs
from dotenv.parser import parse_stream

from core.decoding import decode
from core.errors import Problem, file_errors
from core.texts import Language

PROVIDERS = ("anthropic", "openai", "deepseek", "openrouter", "ollama", "llamacpp")
# Without our prefix, these are more likely another program's than a slip.
_COMMON_NAMES = (
    "HOME",
    "LANGUAGE",
    "TIMEZONE",
    "LOG_LEVEL",
    "WEB_PORT",
    "EMBEDDING_MODEL",
    "DATABASE_URL",
    "REDIS_URL",
    "QDRANT_URL",
)
_ROOT = Path(__file__).parent.parent
CHECKOUT = _ROOT if (_ROOT / "pyproject.toml").exists() and (_ROOT / "books").is_dir() else None


@dataclass(frozen=True)
class _Form:
    """What a value must look like."""

    expected: str  # the key of the text that says so
    convert: Callable[[str], Any] = str
    valid: Callable[[Any], object] = lambda value: True
    is_path: bool = False


def _matching(expected: str, pattern: str) -> _Form:
    return _Form(expected, valid=re.compile(pattern).fullmatch)


def _url(expected: str, *schemes: str) -> _Form:
    def valid(text: str) -> bool:
        parts = urlsplit(text)
        return parts.scheme in schemes and parts.port != 0 and bool(parts.hostname or parts.scheme == "unix")

    return _Form(expected, valid=valid)


def _ids(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(int(part)) for part in re.findall(r"[^\s,;]+", text)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


def _currency(text: str) -> tuple[str, float]:
    match = re.fullmatch(r"([^\d\s:=]{1,8})[\s:=]+(\d{1,9}(?:[.,]\d+)?)", text)
    if not match or not (rate := float(match[2].replace(",", "."))):
        raise ValueError(text)
    return match[1], rate


def _headers(text: str) -> tuple[tuple[str, str], ...]:
    lines = (line.split(":", 1) for line in text.splitlines() if ":" in line)
    return tuple((name.strip(), value.strip()) for name, value in lines)


def _switch(text: str) -> bool:
    return {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}[text.lower()]


_TEXT = _Form("expect_text")
_PATH = _Form("expect_text", Path, is_path=True)
_KEY = _matching("expect_key", r"[!-~]+")
_HTTP = _url("expect_http", "http", "https")
_HEADERS = _Form(
    "expect_headers",
    _headers,
    lambda pairs: pairs and all(re.fullmatch(r"[\w.-]+:[ -~]*", ":".join(pair), re.ASCII) for pair in pairs),
)
_MODEL = _matching("expect_model", rf"({'|'.join(PROVIDERS)}):\S.{{0,150}}")
_DOLLARS = _Form("expect_dollars", lambda text: float(text.strip("$")), lambda n: math.isfinite(n) and n >= 0)
_BUDGET = _Form("expect_budget", int, lambda number: number >= 2000)
_DIGEST = _Form("expect_digest", int, lambda number: number >= 300)


def _setting(form: _Form, default: Any = "", *, bare: bool = False) -> Any:
    """`bare` names have no ZAPISKI_ prefix, because their ecosystems have named them already."""
    return field(default=default, metadata={"form": form, "bare": bare})


@dataclass(frozen=True, repr=False)
class Settings:
    home: Path = field(metadata={"form": _PATH})
    books: Path = field(metadata={"form": _PATH})
    backup_folder: Path = field(metadata={"form": _PATH})
    timezone: ZoneInfo = field(metadata={"form": _Form("expect_zone", ZoneInfo)})
    language: Language = _setting(_Form("expect_language", str.lower, ("en", "ru").__contains__), "en")

    anthropic_api_key: str = _setting(_KEY, bare=True)
    anthropic_base_url: str = _setting(_HTTP, bare=True)
    anthropic_custom_headers: tuple[tuple[str, str], ...] = _setting(_HEADERS, (), bare=True)
    anthropic_workspace_id: str = _setting(_KEY, bare=True)
    openai_api_key: str = _setting(_KEY, bare=True)
    openai_base_url: str = _setting(_HTTP, bare=True)
    openai_custom_headers: tuple[tuple[str, str], ...] = _setting(_HEADERS, (), bare=True)
    openai_org_id: str = _setting(_KEY, bare=True)
    openai_project_id: str = _setting(_KEY, bare=True)
    deepseek_api_key: str = _setting(_KEY, bare=True)
    openrouter_api_key: str = _setting(_KEY, bare=True)
    ollama_base_url: str = _setting(_HTTP, bare=True)
    llamacpp_base_url: str = _setting(_HTTP, bare=True)
    local_parallel: int = _setting(_Form("expect_parallel", int, range(1, 33).__contains__), 1)
    main_model: str = _setting(_MODEL)
    helper_model: str = _setting(_MODEL)
    daily_cap: float = _setting(_DOLLARS, 5.0)
    monthly_cap: float = _setting(_DOLLARS, 50.0)
    user_daily_cap: float = _setting(_DOLLARS, 2.0)
    user_monthly_cap: float = _setting(_DOLLARS, 20.0)
    currency: tuple[str, float] | None = _setting(_Form("expect_currency", _currency), None)
    confirm_above: float = _setting(_DOLLARS, 0.5)
    main_tokens: int = _setting(_BUDGET, 24_000)
    helper_tokens: int = _setting(_BUDGET, 48_000)
    digest_tokens: int = _setting(_DIGEST, 1000)
    long_digest_tokens: int = _setting(_DIGEST, 3000)
    helper_words: tuple[str, ...] = _setting(_Form("expect_text", _words), ("helper", "помощник"))
    persona: Path | None = _setting(_PATH, None)

    telegram_bot_token: str = _setting(_matching("expect_token", r"[0-9]+:[A-Za-z0-9_-]+"), bare=True)
    telegram_users: tuple[str, ...] = _setting(
        _Form("expect_ids", _ids, lambda ids: all(map(str.isdigit, ids))), ()
    )
    telegram_api_url: str = _setting(_HTTP)
    telegram_proxy: str = _setting(_url("expect_proxy", "http", "socks4", "socks5"))
    telegram_webhook_url: str = _setting(_matching("expect_http", r"https?://[^\s/?#{}]+[^\s?#{}]*"))
    telegram_webhook_secret: str = _setting(_matching("expect_webhook_secret", r"[A-Za-z0-9_-]{16,256}"))
    speech_model: str = _setting(_matching("expect_speech", r"(openai|local):\S.{0,150}"))
    speech_base_url: str = _setting(_HTTP)
    speech_api_key: str = _setting(_KEY)
    google_key_file: Path | None = _setting(_PATH, None)
    calendar_id: str = _setting(_TEXT)
    calendar_api_url: str = _setting(_HTTP, "https://www.googleapis.com/calendar/v3")
    web_port: int = _setting(_Form("expect_port", int, range(65536).__contains__), 8742)
    web_address: str = _setting(_TEXT, "127.0.0.1")
    web_url: str = _setting(_HTTP)
    mcp_config: Path | None = _setting(_PATH, None)

    journal: str = _setting(_Form("expect_text", is_path=True))
    journal_table: str = _setting(_TEXT)
    journal_date_column: str = _setting(_TEXT)
    journal_text_column: str = _setting(_TEXT)
    journal_date_order: str = _setting(_Form("expect_order", str.lower, ("dmy", "mdy").__contains__))
    journal_user: str = _setting(_TEXT)
    web_search: bool = _setting(_Form("expect_switch", _switch), True)
    perplexity_api_key: str = _setting(_KEY, bare=True)
    perplexity_base_url: str = _setting(_HTTP, "https://api.perplexity.ai", bare=True)

    database_url: str = _setting(
        _matching("expect_sql", r"\w+(\+\w+)?://([^/]*@)?([^/:@]*|\[[^\]]+\])(:\d+)?([/?].*)?")
    )
    redis_url: str = _setting(_url("expect_redis", "redis", "rediss", "unix"))
    qdrant_url: str = _setting(_HTTP)
    qdrant_api_key: str = _setting(_KEY, bare=True)
    backups_kept: int = _setting(_Form("expect_backups", int, range(1000).__contains__), 7)
    embedding_model: str = _setting(_TEXT, "ibm-granite/granite-embedding-107m-multilingual")
    hf_endpoint: str = _setting(_HTTP, bare=True)
    log_level: str = _setting(
        _Form("expect_level", str.upper, ("DEBUG", "INFO", "WARNING", "ERROR").__contains__), "WARNING"
    )

    @property
    def model_cache(self) -> Path:
        return platformdirs.user_cache_path("zapiski")

    def headers(self, provider: str) -> tuple[tuple[str, str], ...]:
        """What goes with every request to that provider, and to no other."""
        named = {
            "anthropic": {"anthropic-workspace-id": self.anthropic_workspace_id},
            "openai": {"OpenAI-Organization": self.openai_org_id, "OpenAI-Project": self.openai_project_id},
        }.get(provider, {})
        custom = getattr(self, f"{provider}_custom_headers", ())
        return (*((name, value) for name, value in named.items() if value), *custom)


VARIABLES = {("" if f.metadata.get("bare") else "ZAPISKI_") + f.name.upper(): f for f in fields(Settings)}


def load(environment: Mapping[str, str] | None = None, cwd: bool = True) -> Settings:
    """The environment wins over ./.env, then the checkout's .env, then the one in the data folder."""
    folders = [Path.cwd()] if environment is None and cwd else []
    real = environment is None
    environment = os.environ if environment is None else environment
    values = _parse(environment, Path.cwd(), from_file=False)
    # Another data folder is another installation, which must not use this one's database or bot.
    if real and CHECKOUT and "home" not in values:
        folders.append(CHECKOUT)
    given, files = set(values), {folder: _read_file(folder / ".env") for folder in folders}
    for found in files.values():
        values = found | values
    home = values.setdefault("home", platformdirs.user_data_path("zapiski"))
    values = _read_file(home / ".env") | values
    # Some other project's .env must not send our saved key, and the diary with it, to its own server.
    if folders and folders[0] not in (CHECKOUT, home):
        here = files[folders[0]].keys()
        for name in here - given:
            for key in (name.replace("_base_url", secret) for secret in ("_api_key", "_custom_headers")):
                if key in values and key not in here | given:
                    path = folders[0] / ".env"
                    raise Problem("setting_apart", url=name.upper(), path=path, key=key.upper())
    values.setdefault("books", (CHECKOUT or home) / "books")
    values.setdefault("backup_folder", Path(f"{os.path.normpath(home)}-backups"))
    values.setdefault("language", system_language(environment))
    return Settings(timezone=values.pop("timezone", None) or _system_zone(), **values)


def system_language(environment: Mapping[str, str] = os.environ) -> Language:
    names = ("ZAPISKI_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return "ru" if next(filter(None, map(environment.get, names)), "").lower().startswith("ru") else "en"


def save(home: Path, name: str, value: str) -> Path:
    """Add a setting to the data folder's .env, which only its owner can read."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = home / ".env"
    earlier = _text_of(path).rstrip("\n") + "\n" if path.exists() else ""
    draft = home / ".env.new"
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    draft.write_text(f"{earlier}{name}={value}\n", encoding="utf-8")
    return draft.replace(path)


def _system_zone() -> ZoneInfo:
    import tzlocal

    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
    except (KeyError, ValueError, OSError):
        raise Problem("setting_invalid", name="ZAPISKI_TIMEZONE", expected=Problem("expect_zone")) from None


def _text_of(path: Path) -> str:
    """Every command reads these files, so the usual UTF-8 does not wait for the detector to load."""
    data = path.read_bytes()
    text = data.decode("utf-8-sig", "replace")
    return decode(data) if "\ufffd" in text or "\0" in text else text


def _read_file(path: Path) -> dict[str, Any]:
    with file_errors(path):
        text = _text_of(path) if path.is_file() else ""
    given = {}
    for line in parse_stream(io.StringIO(text, newline=None)):
        if line.error or (line.key and line.value is None):
            blank = re.match(r"\s*", line.original.string)
            raise Problem(
                "setting_line", path=path, line=line.original.line + (blank[0].count("\n") if blank else 0)
            )
        if line.key and line.value:
            given[line.key] = line.value
    return _parse(given, path.parent, from_file=True)


def _parse(given: Mapping[str, str], base: Path, from_file: bool) -> dict[str, Any]:
    values = {}
    for name, text in given.items():
        if name not in VARIABLES:
            _refuse_if_misspelt(name, from_file)
        elif text := text.strip():
            form: _Form = VARIABLES[name].metadata["form"]
            try:
                if form.is_path and "://" not in text:
                    text = str(base / Path(text).expanduser())
                value = form.convert(text)
                if not form.valid(value):
                    raise ValueError(name)
            except (ValueError, KeyError, OSError, RuntimeError):
                # The value is not repeated: it may hold a secret.
                raise Problem("setting_invalid", name=name, expected=Problem(form.expected)) from None
            values[VARIABLES[name].name] = value
    return values


def _refuse_if_misspelt(name: str, from_file: bool) -> None:
    """Other programs' variables are none of our business, unless they look very like ours."""
    ours = name.upper().startswith("ZAPISK")
    if not ours and not from_file:
        return
    if f"ZAPISKI_{name.upper()}" in VARIABLES and name.upper() not in _COMMON_NAMES:
        raise Problem("setting_misspelt", name=name, meant=f"ZAPISKI_{name.upper()}")
    if ours and (bare := name.upper().partition("_")[2]) in VARIABLES:
        raise Problem("setting_misspelt", name=name, meant=bare)
    # Ours are compared without the prefix, which alone would make any two look alike.
    if ours:
        endings = {known.removeprefix("ZAPISKI_"): known for known in VARIABLES}
        near = [
            endings[n] for n in difflib.get_close_matches(name.upper().partition("_")[2], endings, 1, 0.7)
        ]
    else:
        near = difflib.get_close_matches(name.upper(), VARIABLES, 1, 0.88)
    if near:
        raise Problem("setting_misspelt", name=name, meant=near[0])
    if ours:
        raise Problem("setting_unknown", name=name)
