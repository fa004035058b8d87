import asyncio
import inspect
import time


async def until(condition, seconds=10, what=None):
    """Poll until `condition` gives something true, and return that."""
    began = time.monotonic()
    while True:
        result = condition()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        waited = time.monotonic() - began
        assert waited < seconds, f"not within {seconds} s: {what or inspect.getsource(condition).strip()}"
        await asyncio.sleep(min(0.003 + waited / 4, 0.1))  # most hold at once, and a poll may be a request
