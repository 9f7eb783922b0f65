"""Drops what speech models write when nobody speaks. They learnt from subtitles, so it is mostly credits."""

import re

_LONG_PAUSE = 5  # seconds; nobody records for this long to say only "thank you"
_LOOP = 8  # repeats of one phrase

_NAME = r"(?:[A-ZА-ЯЁ]\. ?[А-ЯЁ][а-яё]+|[A-Za-z][\w.]{0,40})"
# Nobody says these to an assistant, so they go even from the end of real speech.
_CREDITS = re.compile(
    r"(?:^|(?<=[.!?…] ))(?:(?:"
    rf"Субтитры (?:сделал|делал|создал|создавал|подготовил|подогнал)а? (?:{_NAME}|«\w+»)"
    rf"|Редактор субтитров {_NAME}|Корректор [А-ЯЁ]\. ?[А-ЯЁ][а-яё]+"
    r"|(?i:su[bo][^.!?]{0,50}amara\.org(?: community)?)"
    r"|(?i:transcri(?:bed|ption) by (?:https?://)?(?:otter\.ai|castingwords|eso\b[^.]{0,30})))[ .!…]*){1,6}$"
)
# Someone might say these within a message, but not as the whole of one.
_SIGN_OFF = re.compile(
    r"продолжение следует|спасибо за (?:просмотр|внимание|субтитры.*)|до новых встреч|всем пока"
    r"|(?:подписывайтесь|подпишись|подпишитесь)(?: на (?:мой |наш )?канал)?"
    r"|ставьте лайки?(?: и подписывайтесь.*)?"
    r"|субтитры (?:сделал|создавал|подготовлены|предоставлены|от)(?: \w+){1,3}"
    r"|редактор субтитров(?: \w+){1,6}"
    r"|(?:thanks?|thank you)(?: so much| very much| all)? for (?:watching|listening)|you|the end"
    r"|(?:please |don t forget to )?(?:like and )?subscribe(?: to (?:my|our|the) channel)?"
    r"|(?:subtitles?|subtitled|captions?|captioning|transcribed|transcription) (?:provided )?by(?: \w+){1,5}"
    r"|(?:i ll )?see you (?:in the )?next (?:time|video)|ご視聴ありがとうございました"
)
_COURTESY = re.compile(r"(?:thank you(?: very much)?|thanks|bye(?: bye)?|so|oh|спасибо|пока)")
_SOUNDS = re.compile(
    r"\[[^\[\]]*\]|\([^()]*\)|\*[^*]*\*|[♪♫][^♪♫]*[♪♫]"
    r"|\b(?:[А-ЯЁ]+ ){0,9}(?:МУЗЫКА|АПЛОДИСМЕНТЫ|СМЕХ|ШУМ|ЗВОНОК|ЗАСТАВКА)\b"
)


def without_hallucinations(text: str, seconds: float = 0) -> str:
    text = " ".join(text.split())
    text = (text[:-300] + _CREDITS.sub("", text[-300:])).strip()
    sentences = [
        " ".join(re.findall(r"[^\W_]+", s.lower())) for s in re.split(r"[.!?…] ", _SOUNDS.sub("", text))
    ]
    said = [sentence for sentence in sentences if sentence and not _SIGN_OFF.fullmatch(sentence)]
    if seconds >= _LONG_PAUSE:
        said = [sentence for sentence in said if not _COURTESY.fullmatch(sentence)]
    return text if said and not _is_loop(" ".join(said).split()) else ""


def _is_loop(words: list[str]) -> bool:
    return any(len(words) >= _LOOP * period and words[period:] == words[:-period] for period in range(1, 7))
