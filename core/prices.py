"""What each model costs, from models.toml."""

import re
import tomllib
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError, model_validator

from core import clock
from core.decoding import decode
from core.errors import Problem
from core.messages import Usage

HalfPrice = Literal["flex", "batch", "none"]


class Price(BaseModel):
    """Dollars per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_write: NonNegativeFloat | None = None
    cache_write_1h: NonNegativeFloat | None = None  # where the cache can be kept for an hour instead
    cache_read: NonNegativeFloat | None = None
    step_above: int | None = None  # a longer prompt multiplies the whole bill by step_factor
    step_factor: NonNegativeFloat = 1
    per_minute: NonNegativeFloat | None = None  # dollars, for a model that transcribes
    per_call: NonNegativeFloat = 0  # dollars, for a search
    peak_hours: tuple[int, ...] = ()  # UTC, on weekdays; if there are any, other hours cost half
    half_price: HalfPrice = "none"  # the service for work that nobody waits for
    options: dict[str, Any] = {}
    helper_options: dict[str, Any] = {}  # added when the model is the helper

    @model_validator(mode="before")
    @classmethod
    def _some_need_no_token_prices(cls, entry: Any) -> Any:
        by_other_units = isinstance(entry, dict) and entry.keys() & {"per_minute", "per_call"}
        return {"input": 0, "output": 0} | entry if by_other_units else entry

    def of(self, usage: Usage) -> float:
        if usage.cost is not None:
            return usage.cost
        write = self.input if self.cache_write is None else self.cache_write
        cost = (
            usage.input * self.input
            + usage.output * self.output
            + (usage.cache_write - usage.cache_write_1h) * write
            + usage.cache_write_1h * (write if self.cache_write_1h is None else self.cache_write_1h)
            + usage.cache_read * (self.input if self.cache_read is None else self.cache_read)
        )
        stepped = self.step_above is not None and usage.prompt > self.step_above
        now = clock.now().astimezone(UTC)
        off_peak = self.peak_hours and (now.weekday() > 4 or now.hour not in self.peak_hours)
        return (
            cost * (self.step_factor if stepped else 1) * (0.5 if off_peak or usage.half_price else 1) / 1e6
        )


FREE = Price(input=0, output=0)
# A model with no known price counts as a top-tier one, so that the caps still hold.
ASSUMED = Price(input=10, output=50, cache_write=12.5, cache_read=1)
ASSUMED_PER_MINUTE = 0.02


def load_prices(overrides: Path) -> dict[str, Price]:
    table = tomllib.loads(Path(__file__).with_name("models.toml").read_text(encoding="utf-8"))
    try:
        if overrides.exists():
            for name, entry in tomllib.loads(decode(overrides.read_bytes())).items():
                for matching in _matching_names(name, list(table)):
                    table[matching] = _overridden(table.get(matching, {}), entry)
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise Problem("bad_file", path=overrides, reason=error) from error
    prices = {}
    for name, entry in table.items():
        try:
            prices[name] = Price.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            reason = " ".join([name.removeprefix(":"), *map(str, first["loc"])]) + f": {first['msg']}"
            raise Problem("bad_file", path=overrides, reason=reason) from error
    return prices


def _matching_names(typed: str, known: list[str]) -> list[str]:
    """A name without `provider:` stands for that model at any provider."""
    provider, colon, model = (part.strip() for part in typed.partition(":"))
    if colon:
        name = f"{provider.lower()}:{model}"
        return [name.lower() if name.lower() in known else name]
    spellings = {name: (name.partition(":")[2], name.replace(":", "/")) for name in known}
    return [name for name in known if provider.lower() in spellings[name]] or [f":{provider}"]


def _overridden(built_in: Any, override: Any) -> Any:
    """Cache prices that are not given keep their ratio to the price of input."""
    if not (isinstance(built_in, dict) and isinstance(override, dict)):
        return override
    scaled = {}
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):  # no input price, or an invalid one
        ratio = float(override["input"]) / built_in["input"]
        names = ("cache_write", "cache_write_1h", "cache_read")
        scaled = {name: built_in[name] * ratio for name in names if name in built_in}
    return built_in | scaled | override


def find_price(prices: dict[str, Price], name: str) -> Price | None:
    """By `provider:model`; else by the model alone, undated, as when it is reached through a proxy."""
    model = re.sub(r"-\d{4}-?\d\d-?\d\d$", "", name.partition(":")[2])
    return prices.get(name) or next((p for key, p in prices.items() if key.partition(":")[2] == model), None)
