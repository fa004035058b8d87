"""On a node's PYTHONPATH, it lets a signal hang the node's MongoDB client, or all of the node."""

import asyncio
import gc
import logging
import signal
import time


def hang_the_client(*_):
    """Only the node's own. The lock is taken in turn, since a signal may interrupt a holder who then frees it."""
    gc.unfreeze()
    (heartbeat,) = [each for each in gc.get_objects() if type(each).__name__ == "Heartbeat"]
    asyncio.run_coroutine_threadsafe(heartbeat._mongo.client._topology._lock.acquire(), asyncio.get_running_loop())


def hang_the_log(*_):
    """And the event loop with it, as a full pipe does."""
    logging.root.handlers[0].acquire()
    print("Hanging", flush=True)
    time.sleep(60)


signal.signal(signal.SIGUSR1, hang_the_client)
signal.signal(signal.SIGUSR2, hang_the_log)
