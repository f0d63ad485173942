"""What a call cost, in USD. An unknown price is None, never 0."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from harness.core.calls import Usage
from harness.models.endpoint import LOOPBACK
from harness.plan.settings import Connection, Price


def cost_of(connection: Connection, usage: Usage | None) -> float | None:
    if connection.provider == "local" and not connection.price:
        return 0.0
    if usage is None:
        return None
    return _at(connection.price, usage) if connection.price else _at_list_price(connection, usage)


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


def _at_list_price(connection: Connection, usage: Usage) -> float | None:
    address = os.path.expandvars(connection.base_url or "")
    if not connection.model or (connection.provider == "compatible" and _is_on_this_computer(address)):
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
        if connection.provider == "compatible":  # many servers offer one model, each at its own price
            price = calc_price(counts, connection.model_name, provider_api_url=address)
        else:
            price = calc_price(counts, connection.model_name, provider_id=connection.provider)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def _is_on_this_computer(address: str) -> bool:
    """Such a server is on no price list, which is slow to load."""
    with suppress(ValueError):
        return urlsplit(address).hostname in LOOPBACK
    return False
