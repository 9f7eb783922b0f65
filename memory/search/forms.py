"""The forms of a query's words, and where a text has them."""

import re
from functools import cache, lru_cache
from typing import Any

from memory.search.terms import is_russian, stem, stems, words

LIKELY = 0.15  # a rarer reading is another word: «Маша» as a form of «маш»
WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")  # with its accents
# The stemmer does not know these.
_IRREGULAR = """
    begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught choose/chose/chosen
    come/came dream/dreamt drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt
    fight/fought find/found fly/flew/flown forget/forgot/forgotten give/gave/given go/goes/went/gone
    grow/grew/grown hear/heard keep/kept know/knew/known learn/learnt lose/lost make/made meet/met pay/paid
    ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent sing/sang/sung sit/sat sleep/slept
    speak/spoke/spoken spend/spent swim/swam/swum take/took/taken teach/taught tell/told think/thought
    wake/woke/woken weep/wept win/won write/wrote/written
    child/children foot/feet knife/knives man/men mouse/mice tooth/teeth wife/wives wolf/wolves woman/women
"""


@cache
def dictionary() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()


def asked_words(query: str) -> list[str]:
    """Words such as "the" count only by themselves."""
    asked = list(dict.fromkeys(words(query)))
    return [word for word in asked if stems(word)] or asked


def places(text: str, forms: set[str]) -> list[tuple[int, int]]:
    """Where each of these words begins and ends."""
    return [word.span() for word in WORD.finditer(text) if forms.intersection(words(word[0]))]


def query_places(text: str, query: str) -> list[tuple[int, int]]:
    vocabulary = set(words(text))
    return places(text, {form for word in asked_words(query) for form in forms_among(word, vocabulary)})


def forms_among(word: str, vocabulary: set[str]) -> set[str]:
    if not is_russian(word):
        roots = set(map(stem, known_forms(word)))
        return {other for other in vocabulary if stem(other) in roots}
    # A stemmer misses «сна» for «сон», and takes «Лена» for «лень». It is for what no dictionary has.
    if dictionary().word_is_known(word):
        return vocabulary & known_forms(word)
    return {other for other in vocabulary if other[:2] == word[:2] and stem(other) == stem(word)}


@lru_cache(maxsize=100)
def known_forms(word: str) -> set[str]:
    """Whatever `forms_among` finds has the stem of one of these."""
    if not is_russian(word):
        groups = (group.split("/") for group in _IRREGULAR.split())
        return next((set(group) for group in groups if stem(word) in map(stem, group)), {word})
    if not dictionary().word_is_known(word):
        return {word}
    readings = dictionary().parse(word)
    likely = [r for r in readings if r is readings[0] or r.score >= LIKELY or words(r.normal_form) == [word]]
    return {word} | {form.word.replace("ё", "е") for reading in likely for form in reading.lexeme}
