"""What English practice adds to a turn."""

from core.model import Model
from core.prompts import prompt
from helper.extraction.flashcards import make_cards
from memory.layers import Memory
from memory.practice.card_queue import CardQueue
from memory.practice.quiz import Quiz


async def is_on(memory: Memory) -> bool:
    return await CardQueue(memory.database, memory.user).is_on()


async def expects_english(memory: Memory) -> bool:
    """Whether English from the user is an exercise just now, and so no change of their language."""
    question = await Quiz(memory.database, memory.user).current()
    return bool(question and question.is_listening) or await is_on(memory)


async def hint(memory: Memory) -> str:
    """For the context of the newest turn."""
    return prompt("assistant", "practice") if await is_on(memory) else ""


async def collect(helper: Model, memory: Memory) -> None:
    """After a reply. The caller holds the user's "reflect" lease."""
    language = (await memory.profile.get()).language or "en"
    await make_cards(helper, CardQueue(memory.database, memory.user), language)
