"""Finds every entry that has the words of a query, in any of their forms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from memory.names import dictionary
from memory.search.terms import stem, stems, words
from tools.journal.entries import Entry

_MOST_WORDS = 20
_LIKELY = 0.15  # a rarer reading is another word: «Маша» as a form of «маш»
_WORD = re.compile(r"(?:[^\W_]|\u0301)+")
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


@dataclass(frozen=True)
class WordMatch:
    entry: Entry
    text: str  # the entry's text, or the field that has the word
    position: int  # of the word in it

    def excerpt(self, length: int) -> str:
        start = max(0, min(self.position - length // 3, len(self.text) - length))
        start = (start and self.text.find(" ", start, self.position) + 1) or start
        part = " ".join(self.text[start : start + length].split())
        return "…" * bool(start) + part + "…" * (start + length < len(self.text))


def find_mentions(entries: Iterable[Entry], query: str) -> list[WordMatch]:
    """Newest first, if the entries are oldest first. Words such as "the" count only by themselves."""
    asked = list(dict.fromkeys(words(query)))
    asked = [word for word in asked if stems(word)] or asked
    if not 0 < len(asked) <= _MOST_WORDS:
        return []
    texts = [(entry, [entry.text, *(f"{n}: {v}" for n, v in entry.fields.items())]) for entry in entries]
    vocabulary = {word for _, parts in texts for part in parts for word in words(part)}
    wanted = [_forms_among(word, vocabulary) for word in asked]
    found = []
    for entry, parts in reversed(texts) if all(wanted) else ():
        present = set(words("\n".join(parts)))
        if all(forms & present for forms in wanted):
            places = (
                WordMatch(entry, part, word.start())
                for part in parts
                for word in _WORD.finditer(part)
                if wanted[0].intersection(words(word[0]))
            )
            found.append(next(places, WordMatch(entry, entry.text, 0)))
    return found


def _forms_among(word: str, vocabulary: set[str]) -> set[str]:
    if not "а" <= word[0] <= "я":
        groups = (group.split("/") for group in _IRREGULAR.split())
        roots = next(
            (set(map(stem, group)) for group in groups if stem(word) in map(stem, group)), {stem(word)}
        )
        return {other for other in vocabulary if stem(other) in roots}
    # A stemmer misses «сна» for «сон», and takes «Лена» for «лень». It is for what no dictionary has.
    if dictionary().word_is_known(word):
        return vocabulary & _inflections(word)
    return {other for other in vocabulary if other[:2] == word[:2] and stem(other) == stem(word)}


@lru_cache(maxsize=100)
def _inflections(word: str) -> set[str]:
    readings = dictionary().parse(word)
    likely = [r for r in readings if r is readings[0] or r.score >= _LIKELY or words(r.normal_form) == [word]]
    return {word} | {form.word.replace("ё", "е") for reading in likely for form in reading.lexeme}
