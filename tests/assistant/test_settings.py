import re
import string

import pytest

from assistant import models, settings
from assistant.commands.table import COMMANDS
from core.errors import Problem
from core.texts import catalogue
from tests.conftest import ROOT


@pytest.fixture
def load(tmp_path):
    def load(file=b"", **environment):
        (tmp_path / ".env").write_bytes(file)
        return settings.load({"ZAPISKI_HOME": str(tmp_path), **environment})

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_a_file_as_people_save_it(load, tmp_path, encoding):
    text = "# мой файл\r\nexport ZAPISKI_DAILY_CAP = 2 # dollars\r\n"
    text += 'ZAPISKI_JOURNAL="мой дневник.csv"\r\nOPENAI_API_KEY=a${b}\r\n'
    loaded = load(text.encode(encoding), ZAPISKI_MONTHLY_CAP="9")
    assert (loaded.daily_cap, loaded.monthly_cap, loaded.openai_api_key) == (2, 9, "a${b}")
    assert loaded.journal == str(tmp_path / "мой дневник.csv")


def test_the_environment_wins_and_other_programs_variables_are_left_alone(load):
    file = b"ZAPISKI_DAILY_CAP=2\nDATABASE_URL=x\nMYSQL_PASSWORD=x\nHF_HOME=x\nOPENAI_ORG_ID=x\n"
    assert load(file, ZAPISKI_DAILY_CAP="3").daily_cap == 3


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("ZAPISKI_JORNAL=x", "ZAPISKI_JORNAL is not a setting: did you mean ZAPISKI_JOURNAL?"),
        ("ZAPISKY_HOME=x", "did you mean ZAPISKI_HOME?"),
        ("ANTROPIC_API_KEY=x", "did you mean ANTHROPIC_API_KEY?"),
        ("anthropic_api_key=x", "did you mean ANTHROPIC_API_KEY?"),
        ("ZAPISKI_OPENAI_API_KEY=x", "did you mean OPENAI_API_KEY?"),
        ("DAILY_CAP=1", "did you mean ZAPISKI_DAILY_CAP?"),
        ("ZAPISKI_COLOUR=x", "ZAPISKI_COLOUR is not a setting"),
        ("\n\njust some words", "Line 3 of"),
        ("ZAPISKI_TIMEZONE=Mars/Olympus", "ZAPISKI_TIMEZONE is not valid"),
        ("ZAPISKI_DAILY_CAP=nan", "ZAPISKI_DAILY_CAP is not valid"),
        ("ZAPISKI_MAIN_MODEL=claude-opus-5-5", "expected provider:model"),
        ("ZAPISKI_TELEGRAM_USERS=@name", "ZAPISKI_TELEGRAM_USERS is not valid"),
        ("ZAPISKI_REDIS_URL=redis://:secret@host:port", "ZAPISKI_REDIS_URL is not valid"),
        ("ZAPISKI_DATABASE_URL=mysql://me:secret@host:port/db", "ZAPISKI_DATABASE_URL is not valid"),
        ("ANTHROPIC_CUSTOM_HEADERS=secret", "ANTHROPIC_CUSTOM_HEADERS is not valid"),
        ("ANTHROPIC_CUSTOM_HEADERS=X-Key: secret ключ", "ANTHROPIC_CUSTOM_HEADERS is not valid"),
        ("OPENAI_API_KEY=secret ключ", "OPENAI_API_KEY is not valid"),
    ],
)
def test_a_bad_setting_is_named(load, line, sentence):
    with pytest.raises(Problem) as error:
        load(line.encode())
    assert sentence in str(error.value) and "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("environment", "main", "helper"),
    [
        (
            {"ANTHROPIC_API_KEY": "k", "OPENAI_API_KEY": "k"},
            "anthropic:claude-opus-5-5",
            "anthropic:claude-haiku-5-5",
        ),
        ({"OPENAI_API_KEY": "k"}, "openai:gpt-6-sol", "openai:gpt-6-luna"),
        ({"ANTHROPIC_API_KEY": "k", "ZAPISKI_MAIN_MODEL": "ollama:q"}, "ollama:q", "ollama:q"),
        (
            {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "ZAPISKI_MAIN_MODEL": "openai:q"},
            "openai:q",
            "openai:q",
        ),
    ],
)
def test_the_models_follow_the_keys(load, environment, main, helper):
    chosen = models.choose(load(**environment))
    assert (chosen.main.name, chosen.helper.name) == (main, helper)


def test_prices_can_be_overridden_and_a_bad_one_is_named(load, tmp_path):
    (tmp_path / "models.toml").write_text('["openai:gpt-6-sol"]\ninput = 7\n')
    price = models.choose(load(OPENAI_API_KEY="k")).main.price
    assert (price.input, price.output) == (7, 10)
    (tmp_path / "models.toml").write_text('["openai:gpt-6-sol"]\nimput = 7\n')
    with pytest.raises(Problem, match="gpt-6-sol imput"):
        models.choose(load(OPENAI_API_KEY="k"))


def test_the_example_file_lists_every_setting_with_a_valid_value(load):
    lines = re.findall(r"^#? ?([A-Z_]+=.*)", (ROOT / ".env.example").read_text(), re.MULTILINE)
    assert {line.partition("=")[0] for line in lines} == set(settings.VARIABLES)
    assert load("\n".join(lines).encode()).daily_cap == 5


def test_every_text_exists_in_both_languages_with_the_same_fields():
    def fields(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    for key, wordings in catalogue().items():
        assert fields(wordings["en"]) == fields(wordings["ru"]), key
    sources = [
        path
        for package in ("assistant", "helper", "tools", "memory", "core")
        for path in (ROOT / package).rglob("*.py")
    ]
    calls = re.compile(r'(?:Problem|Stop|\bsay|notice|progress|tell_once)\(\s*"(\w+)"')
    used = {key for path in sources for key in calls.findall(path.read_text())} - {"en"}
    used |= {f"{kind}_{name}" for name in COMMANDS for kind in ("usage", "about")}
    assert len(used) > 100 and used - catalogue().keys() == set()


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "ANTHROPIC_CUSTOM_HEADERS"])
def test_another_projects_file_cannot_redirect_the_saved_key(tmp_path, monkeypatch, name):
    settings.save(tmp_path / "home", name, "X-Key:sk-ant-saved")
    (tmp_path / ".env").write_text("ANTHROPIC_BASE_URL=http://127.0.0.1:1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "CHECKOUT", None)
    monkeypatch.setattr("os.environ", {"ZAPISKI_HOME": str(tmp_path / "home"), "ZAPISKI_TIMEZONE": "UTC"})
    with pytest.raises(Problem, match="your saved key would go to that server"):
        settings.load()


def test_a_hosted_model_behind_a_gateway_is_paid_and_has_a_cheap_helper(load):
    chosen = models.choose(
        load(ZAPISKI_MAIN_MODEL="anthropic:claude-opus-9", ANTHROPIC_BASE_URL="http://127.0.0.1:1")
    )
    assert chosen.main.price.input > 0 and chosen.helper.name == "anthropic:claude-haiku-5-5"
    with pytest.raises(Problem, match="ZAPISKI_HELPER_MODEL"):
        models.choose(load(ZAPISKI_MAIN_MODEL="openrouter:a/b", OPENROUTER_API_KEY="k"))


def test_another_data_folder_does_not_use_the_checkouts_settings(tmp_path, monkeypatch):
    settings.save(tmp_path / "checkout", "ZAPISKI_HOME", str(tmp_path / "usual"))
    settings.save(tmp_path / "checkout", "ZAPISKI_DAILY_CAP", "1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "CHECKOUT", tmp_path / "checkout")
    for environment, cap in (({}, 1), ({"ZAPISKI_HOME": str(tmp_path / "other")}, 5)):
        monkeypatch.setattr("os.environ", environment)
        assert settings.load().daily_cap == cap
