"""Shows a picture to the helper's model, once, and gets a description that can be remembered."""

from core import tokens
from core.errors import Problem
from core.messages import Message
from core.model import Model
from core.prompts import prompt, tagged
from core.texts import Language
from helper.completion import ask, part_size

_CAPTION_TOKENS = 400
_LANGUAGES = {"en": "English", "ru": "Russian"}


async def describe(model: Model, picture: bytes, caption: str, language: Language) -> str:
    from tools.pictures import prepare_safely  # Pillow

    images = await prepare_safely(picture, part_size(model) * 3 // 4)
    system = prompt("helper", "seeing", language=_LANGUAGES[language])
    task = tagged("task", tokens.clip(caption, _CAPTION_TOKENS)) or "There is no caption."
    description = await ask(model, "photo", system, Message("user", task, images=images))
    # Some servers drop the image for a model that cannot see, and say nothing.
    if description.strip("*`. ") == "NO_IMAGE":
        raise Problem("provider_no_images")
    return description
