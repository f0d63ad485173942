"""Lets what is urgent go first, as asyncio has no priorities."""

import asyncio
import time

_SECONDS_OF_AN_EMPTY_TURN = 0.0001
_MOST_TURNS = 12


async def until_idle() -> None:
    """Until the loop has nothing else to do, or for about as many turns as a request takes to leave."""
    for _ in range(_MOST_TURNS):
        started = time.perf_counter()
        await asyncio.sleep(0)
        if time.perf_counter() - started < _SECONDS_OF_AN_EMPTY_TURN:
            return
