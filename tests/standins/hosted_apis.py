"""DeepSeek and OpenRouter: Chat Completions with reasoning that has to come back."""

from .anthropic_api import ttl_of
from .model import new_id, pieces
from .openai_api import OpenAI, calls_of, parts_of
from .server import require

UNSIGNED = "skip_thought_signature_validator"


def this_turn(messages):
    start = max(n for n, message in enumerate(messages) if message["role"] == "user")
    return messages[start:]


class DeepSeek(OpenAI):
    """It thinks unless told not to, and then wants its thoughts back wherever there are tools."""

    prefix = ""
    path = "/chat/completions"
    own_fields = "thinking"

    def __init__(self):
        super().__init__()
        self._thoughts = {}  # by the arguments of the first call that followed them

    def thinks(self, body):
        return body.get("thinking") != {"type": "disabled"}

    def read(self, body, headers):
        kind = body.get("response_format", {}).get("type")
        require(kind != "json_schema", "This response_format type is unavailable now")
        for message in body["messages"] if self.thinks(body) and body.get("tools") else []:
            if message["role"] == "assistant":
                require(message.get("reasoning_content"), "The `reasoning_content` must be passed back")
        for message in this_turn(body["messages"]):
            if calls_of(message) and (
                thought := self._thoughts.get(calls_of(message)[0]["function"]["arguments"])
            ):
                require(message["reasoning_content"] == thought, "The `reasoning_content` was changed")
        return super().read(body, headers)

    def reasoning(self, call, calls):
        if self.thinks(call.body):
            thought = new_id("Let me think, ")
            self._thoughts |= {made["function"]["arguments"]: thought for made in calls[:1]}
            yield from ({"reasoning_content": piece} for piece in pieces(thought))


class OpenRouter(OpenAI):
    """Gemini 3 signs its calls by their ids. Claude caches only at `cache_control`."""

    own_fields = "reasoning provider prompt_cache_options"

    def __init__(self):
        super().__init__()
        self._details = {}  # by the id of the first call

    def read(self, body, headers):
        for message in this_turn(body["messages"]):
            if (calls := calls_of(message)) and "gemini-3" in body["model"]:
                details, first = message.get("reasoning_details"), calls[0]["id"]
                require(details, "Function call is missing a thought_signature")
                skipped = [(detail.get("data"), detail.get("id")) for detail in details] == [
                    (UNSIGNED, first)
                ]
                require(skipped or details == self._details.get(first), "Thought signature is not valid")
        return super().read(body, headers)

    def reasoning(self, call, calls):
        if calls and "gemini-3" in call.model:
            text = {"type": "reasoning.text", "text": "I had better look it up.", "index": 0}
            signed = {"type": "reasoning.encrypted", "data": new_id("sig"), "id": calls[0]["id"], "index": 0}
            self._details[calls[0]["id"]] = [text, signed]
            yield from ({"reasoning_details": [text | {"text": piece}]} for piece in pieces(text["text"]))
            yield {"reasoning_details": [signed]}

    def marks(self, body):
        if not body["model"].startswith("anthropic/"):
            return super().marks(body | {"model": body["model"].removeprefix("openai/")})
        lifetimes = [ttl_of(part.get("cache_control")) for _, part in parts_of(body["messages"])]
        require(sum(map(bool, lifetimes)) <= 4, "A maximum of 4 blocks with cache_control may be provided")
        return lifetimes
