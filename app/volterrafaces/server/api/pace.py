"""Telling a slow link from a client that only keeps its place."""

import asyncio
import time
from collections.abc import Awaitable

from starlette.types import Message

# A fifteenth of a dial-up modem's speed.
SLOWEST_BYTES_A_SECOND = 500


class Pace:
    """Waiting for a client uses up its patience, and each byte that arrives earns some back."""

    def __init__(self, patience: float) -> None:
        self._most = self._left = patience

    async def wait(self, arrival: Awaitable[Message]) -> Message:
        """An HTTP or WebSocket message, or else `TimeoutError`."""
        started = time.monotonic()
        async with asyncio.timeout(self._left):
            message = await arrival
        earned = len(message.get("body") or message.get("bytes") or b"") / SLOWEST_BYTES_A_SECOND
        self._left = min(self._most, self._left - (time.monotonic() - started) + earned)
        return message
