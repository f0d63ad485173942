"""What a call cost, in USD. An unknown price is None, never 0."""

from functools import cache
from typing import Any

from harness.core.calls import Usage
from harness.models.providers import provider_of
from harness.models.settings import Connection, Price


def cost_of(connection: Connection, usage: Usage | None) -> float | None:
    if connection.price:
        return _at(connection.price, usage) if usage else None
    if not connection.model:
        return None
    if (provider := provider_of(connection)).is_free:
        return 0.0
    if usage is None or (entry := provider.price_list_entry(connection)) is None:
        return None
    return _at_list_price(connection.model_name, entry, usage)


def load_prices(connection: Connection) -> None:
    """The price list takes a third of a second to load, which the first reply should not wait for."""
    cost_of(connection, Usage())


def saving_in(cost: float, connection: Connection, usage: Usage) -> float | None:
    """What the cache took off `cost`. It goes by proportion, so that a batch's discount carries over."""
    if not cost or not (usage.cached_tokens or usage.cache_write_tokens):
        return 0.0
    if connection.price and connection.price.cached_input is None:
        return None
    uncached = Usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    with_cache, without = cost_of(connection, usage), cost_of(connection, uncached)
    return cost * (without / with_cache - 1) if with_cache and without is not None else None


def _at(price: Price, usage: Usage) -> float:
    cached = min(usage.cached_tokens, usage.input_tokens)
    cached_price = price.input if price.cached_input is None else price.cached_input
    read = (usage.input_tokens - cached) * price.input + cached * cached_price
    return (read + usage.output_tokens * price.output) / 1_000_000


def _at_list_price(model: str, entry: dict[str, Any], usage: Usage) -> float | None:
    if not _is_listed(model, **entry):
        return None
    from genai_prices import Usage as Counts
    from genai_prices import calc_price

    try:
        counts = Counts(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        price = calc_price(counts, model, **entry)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


@cache
def _is_listed(model: str, **entry: Any) -> bool:
    """The library searches its whole list each time that it finds nothing."""
    from genai_prices import Usage as Counts
    from genai_prices import calc_price

    try:
        calc_price(Counts(), model, **entry)
    except LookupError:
        return False
    except ValueError:
        pass
    return True
