"""On a node's PYTHONPATH, it lets a signal hang the node's MongoDB client, or all of the node."""

import gc
import logging
import signal
import time

from pymongo import AsyncMongoClient


def hang_the_client(*_):
    gc.unfreeze()
    for each in gc.get_objects():
        if isinstance(each, AsyncMongoClient):
            each._topology._lock._locked = True


def hang_the_log(*_):
    """And the event loop with it, as a full pipe does."""
    logging.root.handlers[0].acquire()
    print("Hanging", flush=True)
    time.sleep(60)


signal.signal(signal.SIGUSR1, hang_the_client)
signal.signal(signal.SIGUSR2, hang_the_log)
