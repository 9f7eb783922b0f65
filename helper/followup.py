"""Has the helper's model write the message that asks how something went."""

from collections.abc import Sequence

from core import clock, tokens
from core.errors import EmptyReply
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from core.texts import Language
from helper.completion import ask, json_in
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.layers import Memory
from memory.notes import current_notes

_TURNS = 6
_MESSAGE_TOKENS, _FACTS_TOKENS, _PERSONA_TOKENS = 120, 300, 300
_LONGEST = 400  # characters


async def write_followup(
    model: Model, memory: Memory, due: Sequence[LifeEvent], persona: str, language: Language
) -> tuple[LifeEvent, str] | None:
    """The promise that it chose, and the message. None if it would ask about none of them."""

    def line(message: StoredMessage) -> str:
        text = " ".join(tokens.clip(message.own_words, _MESSAGE_TOKENS).split())
        return f"{message.time.astimezone(memory.zone):%a %Y-%m-%d %H:%M} {message.who}: {text}"

    sources = await memory.archive.get([promise.message_id for promise in due])
    talk = {message.id: message for message in (*sources, *await memory.followups.recent_talk(_TURNS))}
    facts = tokens.take([f"- {fact}" for fact in await memory.facts.current()], _FACTS_TOKENS)
    material = paragraphs(
        tagged("notes", "\n".join(map(str, current_notes(await memory.notes.history())))),
        tagged("facts", "\n".join(facts)),
        tagged("messages", "\n".join(line(talk[number]) for number in sorted(talk))),
        tagged("promises", "\n".join(f"{each.id}. {each.as_told(memory.zone)}" for each in due)),
        f"Now: {clock.now().astimezone(memory.zone):%A %Y-%m-%d %H:%M}",
    )
    name = {"en": "English", "ru": "Russian"}[language]
    system = prompt("helper", "followup", language=name, persona=tokens.clip(persona, _PERSONA_TOKENS))
    shape = {"promise?": int, "message?": str}
    reply = json_in(await ask(model, "followup", system, Message("user", material), shape=shape))
    if not isinstance(reply, dict):
        raise EmptyReply("model_silent")
    if not (text := str(reply.get("message") or "").strip()):
        return None
    chosen = next((each for each in due if str(each.id) == str(reply.get("promise"))), None)
    if chosen is None or len(text) > _LONGEST:
        raise EmptyReply("model_silent")
    return chosen, text
