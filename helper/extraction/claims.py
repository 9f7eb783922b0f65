"""The form of the helper's reply when it mines messages, and the check against the user's own words."""

import re
from datetime import date
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from core.texts import language_of
from helper.completion import json_in
from memory import guard
from memory.archive.messages import StoredMessage
from memory.events import PromiseOutcome
from memory.facts import LONGEST_FACT
from memory.search.terms import words_and_signs

Batch = dict[int, StoredMessage]
_Line = Annotated[
    str,
    BeforeValidator(lambda value: " ".join(str(value).split()) if isinstance(value, str | int) else value),
]
# A known thing's number, or the label that the helper has given to a new one.
_Id = Annotated[int | str, Field(union_mode="left_to_right")]


class Claim(BaseModel):
    message: int
    quote: str

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v not in (None, "")} if isinstance(value, dict) else value


class _Statement(Claim):
    text: _Line = Field(min_length=1, max_length=LONGEST_FACT)


class FactClaim(_Statement):
    subject: _Line = Field("", max_length=100)
    core: bool = False
    since: date | None = None
    replaces: list[int] = []


class EventClaim(_Statement):
    when: _Line = ""
    day: _Line = ""
    yearly: bool = False


class PromiseClaim(EventClaim):
    id: _Id = ""


class EndClaim(Claim):
    id: _Id
    outcome: PromiseOutcome


class PersonClaim(Claim):
    id: _Id = ""
    names: list[Annotated[_Line, Field(max_length=100)]] = Field([], max_length=10)
    relation: _Line = Field("", max_length=100)
    birthday: _Line = ""


_LISTS: dict[str, type[Claim]] = {
    "facts": FactClaim,
    "events": EventClaim,
    "promises": PromiseClaim,
    "closed": EndClaim,
    "people": PersonClaim,
}
_SOURCE = {"message": int, "quote": str}
_EVENT = _SOURCE | {"text": str, "when?": str, "day?": str}
SHAPE = {
    "facts?": [_SOURCE | {"text": str, "subject?": str, "core?": bool, "since?": str, "replaces?": [int]}],
    "events?": [_EVENT | {"yearly?": bool}],
    "promises?": [_EVENT | {"id?": str}],
    "closed?": [_SOURCE | {"id": str, "outcome": get_args(PromiseOutcome)}],
    "people?": [_SOURCE | {"id?": str, "names?": [str], "relation?": str, "birthday?": str}],
}


def own_words(message: StoredMessage) -> str:
    """The middle of a very long message is a pasted document, not the user speaking."""
    return guard.trim_if_large(message.own_words)


def read_claims(answer: str, batch: Batch) -> tuple[list[Claim], list[str]]:
    """The claims that pass the checks, and what is wrong with the rest."""
    if (value := json_in(answer)) is None:
        return [], ["it is not JSON"]
    lists = {"facts": value} if isinstance(value, list) else value
    if not isinstance(lists, dict) or (lists and not lists.keys() & _LISTS.keys()):
        return [], [f"it has none of the lists {', '.join(_LISTS)}"]
    sound, faults = [], []
    for name, kind in _LISTS.items():
        if not isinstance(items := lists.get(name) or [], list):
            faults.append(f"{name} is not a list")
            continue
        for place, item in enumerate(items):
            try:
                claim = kind.model_validate(item)
            except ValidationError as error:
                faults += [
                    f"{'.'.join(map(str, (name, place, *e['loc'])))}: {e['msg']}" for e in error.errors()
                ]
                continue
            if fault := _fault(claim, batch):
                faults.append(fault)
            else:
                sound.append(claim)
    return sound, faults


def is_quoted(quote: str, text: str) -> bool:
    """Whether the text holds the quote with the same signs, and with no number cut short."""
    quoted, said = (" ".join(words_and_signs(each)) for each in (quote, text))
    return bool(quoted and re.search(rf"(?<!\d){re.escape(quoted)}(?!\d)", said))


def _fault(claim: Claim, batch: Batch) -> str:
    if claim.message not in batch or not is_quoted(claim.quote, own_words(batch[claim.message])):
        return f"the quote {claim.quote!r} is not in the user's message {claim.message}"
    languages = {language_of(claim.quote), language_of(batch[claim.message].text), None}
    if isinstance(claim, _Statement) and language_of(claim.text) not in languages:
        return f"the text {claim.text!r} is not in the language of its quote"
    return ""
