import asyncio
import inspect
import time


async def until(condition, seconds=10, what=None):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"not within {seconds} s: {what or inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.02)
