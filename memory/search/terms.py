"""Words as search sees them: lower case, «ё» as «е», stemmed by their alphabet, and weighted by BM25."""

import math
import re
import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

from core.unicode import normalize

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a about after again all also am an and any are as at be because been before being but by can could d
        did didn do does doesn doing don for from had has have having he hello her here hers hey hi him his
        how i if in into is isn it its just ll m me more most my no not now of ok okay on or other our out
        over please re s she should so some such t than thank thanks that the their them then there these
        they this those to too up us ve very was we were what when where which while who whom why will with
        would yes you your
        а ага без бы был была были было быть в вам вас во вот все всего вы где да для до его ее ей ему если
        есть еще же за зачем здравствуй и из или им их к как какая какие каким каких какое какой какую когда
        кого ком кто куда ладно ли меня мне мной мое моего моей мои моих мой мою моя мы на над нам нас не
        него нее нет ни них но ну о об ок он она они оно от очень по под пожалуйста после почему при привет
        про с себе себя сколько со спасибо так там те тебе тебя то того тоже только тот тут ты у уже чего
        чем через что чтобы эта эти это этого этой этом этот эту я
        """,
    )
)
_WORD = re.compile(r"[^\W_]+")
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[+#<>=%$€£₽]|(?<!\w)-(?=\d)|(?<=\w)-(?![\w-])")
_K1, _B, _TYPICAL_LENGTH = 1.2, 0.5, 25
_stemmers = threading.local()  # a stemmer must not be shared between threads


def _fold_letters(text: str) -> str:
    return normalize("NFKC", text).casefold().replace("ё", "е").replace("\u0301", "")


def fold(text: str) -> str:
    """Without the differences of case, «ё», stress marks and spacing."""
    return " ".join(_fold_letters(text).split())


def words(text: str) -> list[str]:
    return _WORD.findall(_fold_letters(text))


def words_and_signs(text: str) -> list[str]:
    """For telling "A+" from "A-", and "5" from "-5"."""
    return _WORD_OR_SIGN.findall(_fold_letters(text).replace("−", "-"))


def is_russian(word: str) -> bool:
    return "а" <= word[0] <= "я"


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not hasattr(_stemmers, "ru"):
        _stemmers.en, _stemmers.ru = Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")
    if not is_russian(word):
        return str(_stemmers.en.stemWord(word))
    # Snowball cuts «кредит» to «кред» but «кредиту» to «кредит». Stemming again makes them meet.
    while len(shorter := _stemmers.ru.stemWord(word)) in range(3, len(word)):
        word = shorter
    return word


def stems(text: str) -> list[str]:
    """The stems of all words but the stop words."""
    return [stem(word) for word in words(text) if word not in _STOP_WORDS]


def _term(word: str) -> int:
    return zlib.crc32(word.encode())


def document_terms(text: str) -> dict[int, float]:
    """BM25 weights without the IDF, which the index applies."""
    counts = Counter(map(_term, stems(text)))
    damping = _K1 * (1 - _B + _B * counts.total() / _TYPICAL_LENGTH)
    return {term: count * (_K1 + 1) / (count + damping) for term, count in counts.items()}


def query_terms(text: str) -> dict[int, float]:
    return dict.fromkeys(map(_term, stems(text)), 1.0)


def best_matches(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """Positions of the texts that best match by words, for material that is not in the index."""
    asked, phrase = query_terms(query), " ".join(words(query))
    documents = [document_terms(text) for text in texts]
    spread = {term: sum(term in document for document in documents) for term in asked}
    rarity = {term: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    ranked = []
    for position, (text, document) in enumerate(zip(texts, documents, strict=True)):
        score = sum(document.get(term, 0) * weight for term, weight in rarity.items())
        exact = bool(phrase) and asked.keys() <= document.keys() and phrase in " ".join(words(text))
        if score or exact:
            ranked.append((exact, score, position))
    return [position for *_, position in sorted(ranked, reverse=True)[:limit]]
