"""Keys are taken out of what the user writes, and nothing else is."""

import random
import string

import pytest

from core.redaction import REMOVED, without_keys

KEYS = [
    "sk-ant-api03-" + "Xy7Qk2-Lm9_Zp4Rt" * 6,
    "sk-proj-0123456789abcdefghijABCDEFGHIJ0123456789",
    "sk-or-v1-" + "3f9a1c2b" * 8,
    "sk-" + "3f9a1c2b" * 4,
    "sk-3f9a1c2b-7d4e-4abc-9def-0a1b2c3d4e5f",
    "sk-my-own-service-account-for-the-diary-and-nothing-else-" + "Xy7Qk2Lm" * 5,
    "pplx-" + "Xy7Qk2Lm" * 6,
    "123456789:AA" + "Xy7Qk2Lm9Zp" * 3,
]


@pytest.mark.parametrize(
    "text",
    [
        "https://example.com/sk-hynix-reports-record-profit-in-2026",
        "https://example.com/news/sk-hynix-hbm4-q3-2026-results-3f9a1c2b7d4e?page=2",
        "https://example.com/wiki/sk-Slavia_Praha_in_the_2026_season",
        "https://example.ru/sk-vozbudil-delo-o-dostoprimechatelnostyah-20261229.html",
        "the file pplx-review-for-the-team-2026-12-29.md",
    ],
)
def test_a_slug_of_plain_words_stays(text):
    assert without_keys(text) == text


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    "text",
    ["my key is {}.", "https://example.com/{}/v1", "https://example.com/?key={}&a=1", "?next=%3Fkey%3D{}"],
)
def test_a_key_goes_wherever_it_stands(text, key):
    assert without_keys(text.format(key)) == text.format(REMOVED)


def test_a_bot_token_goes_from_its_api_address():
    assert (
        without_keys(f"https://example.org/bot{KEYS[-1]}/getMe") == f"https://example.org/bot{REMOVED}/getMe"
    )


def test_no_random_key_passes_for_a_slug():
    choose, alphabet = random.Random(0).choices, string.ascii_letters + string.digits + "-_"
    keys = ["sk-ant-api03-" + "".join(choose(alphabet, k=95)) for _ in range(5000)]
    assert set(map(without_keys, keys)) == {REMOVED}
