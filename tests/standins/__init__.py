"""Local servers that speak the protocols of the real services and refuse what those refuse."""

from .anthropic_api import Anthropic
from .model import Call, Fail, Gate, Say
from .openai_api import OpenAI
from .perplexity_api import Perplexity
from .telegram_api import Telegram

__all__ = ["Anthropic", "Call", "Fail", "Gate", "OpenAI", "Perplexity", "Say", "Telegram"]
