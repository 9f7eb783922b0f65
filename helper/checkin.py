"""The helper's part in a check-in: questions from the day, and telling an answer from anything else."""

from dataclasses import dataclass
from typing import Literal, get_args

from core import tokens
from core.errors import EmptyReply
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from core.texts import Language
from helper.completion import ask, json_in
from memory.search.terms import stems
from tools.journal.checkins import CheckinQuestion

Intent = Literal["answer", "other", "skip", "stop"]
_LONGEST_QUESTION, _LONGEST_TOPIC = 200, 40  # characters
_MESSAGE_TOKENS = 500


@dataclass(frozen=True)
class Meaning:
    intent: Intent
    value: str = ""  # of the field that was asked for


async def draw_questions(
    model: Model, material: str, notes: str, count: int, language: Language, outside: bool
) -> list[CheckinQuestion]:
    wanted = "one question" if count == 1 else f"up to {count} questions"
    task = f"Write {wanted}, in {'Russian' if language == 'ru' else 'English'}."
    request = Message("user", paragraphs(tagged("notes", notes), tagged("material", material), task))
    system, shape = prompt("helper", "checkin_questions"), {"questions": [{"topic": str, "text": str}]}
    found = json_in(await ask(model, "checkin", system, request, shape=shape))
    listed = found.get("questions") if isinstance(found, dict) else None
    questions, known = [], set(stems(material))
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict) and isinstance(each.get("text"), str):
            text, topic = (" ".join(str(each.get(name) or "").split()) for name in ("text", "topic"))
            is_copied = len(topic) <= _LONGEST_TOPIC and known >= set(stems(topic))
            if 0 < len(text) <= _LONGEST_QUESTION:
                questions.append(CheckinQuestion(text, topic if is_copied else "", outside=outside))
    return questions[:count]


async def read_reply(model: Model, question: CheckinQuestion, text: str) -> Meaning:
    options = "a number" if question.is_numeric else f"one of: {', '.join(question.options)}"
    request = paragraphs(
        tagged("messages", f"Assistant: {question.text}\n\nUser: {tokens.clip(text, _MESSAGE_TOKENS)}"),
        f"The field is “{question.field_name}”, and its value is {options}." if question.field_name else "",
    )
    system, shape = prompt("helper", "checkin_reply"), {"kind": get_args(Intent), "value": str}
    found = json_in(await ask(model, "checkin", system, Message("user", request), shape=shape))
    if not (isinstance(found, dict) and found.get("kind") in get_args(Intent)):
        raise EmptyReply("model_silent")
    return Meaning(found["kind"], "" if found.get("value") is None else str(found["value"]))
