"""A tool is a typed async function whose docstring tells the model what it does."""

import inspect
import json
import logging
import uuid
from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from core import tokens, trace
from core.errors import AbortTurn, Problem
from core.messages import ToolSpec

log = logging.getLogger(__name__)


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:12]}"


def _arguments_of(function: Callable[..., Any], skip: int) -> tuple[type[BaseModel], dict[str, Any]]:
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default)
        for p in list(inspect.signature(function).parameters.values())[skip:]
    }
    model = create_model("Arguments", __config__=ConfigDict(coerce_numbers_to_str=True), **fields)
    schema = model.model_json_schema()
    # Titles and defaults cost tokens on every call and tell the model nothing.
    properties = {
        name: {key: value for key, value in entry.items() if key not in ("title", "default")}
        for name, entry in schema["properties"].items()
    }
    return model, {"type": "object", "properties": properties, "required": schema.get("required", [])}


@cache  # tools are made anew for each turn, and a pydantic model takes milliseconds to build
def _arguments_of_method(method: Callable[..., Any]) -> tuple[type[BaseModel], dict[str, Any]]:
    return _arguments_of(method, skip=1)


class Tool:
    def __init__(self, function: Callable[..., Awaitable[str]], description: str = "") -> None:
        self._function = function
        self._arguments, schema = (
            _arguments_of_method(function.__func__)
            if inspect.ismethod(function)
            else _arguments_of(function, skip=0)
        )
        description = description or " ".join((function.__doc__ or "").split())
        self.spec = ToolSpec(function.__name__, description, deepcopy(schema))

    async def run(self, arguments: dict[str, Any]) -> str:
        """The result, or an error that the model can act on."""
        running = trace.current.get() or trace.Trace()
        step = running.begin(self.spec.name, arguments=json.dumps(arguments, ensure_ascii=False))
        outer = trace.current_tool.set(step)
        try:
            result = await self._run(arguments)
            step.returned = tokens.count(result)
            if result.startswith(("Error:", "Error.")) and not step.cause:
                trace.fail_tool(Problem("cause_tool"))
            return result
        except BaseException as error:
            trace.fail_tool(error)
            raise
        finally:
            trace.current_tool.reset(outer)
            running.end(step)

    async def _run(self, arguments: dict[str, Any]) -> str:
        if "invalid_json" in arguments:
            return "Error: the arguments were not a JSON object."
        try:
            checked = self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
        except ValidationError as error:
            return "Error: " + "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
        try:
            return await self._function(**dict(checked)) or "Nothing."
        except AbortTurn:
            raise
        except Problem as problem:
            trace.fail_tool(problem)
            return f"Error: {problem}"
        except Exception as error:
            trace.fail_tool(error)
            log.exception("The tool %s failed", self.spec.name)
            return f"Error: the tool failed ({type(error).__name__})."
