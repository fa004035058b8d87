"""Makes sure that a process which was told to stop does end, whatever hangs in it."""

import logging
import os
import threading

log = logging.getLogger(__name__)


def end_within(seconds: float) -> threading.Timer:
    """As after a crash, repair finishes what was left. Cancel the timer once the stop is complete."""

    def end() -> None:
        threading.Timer(1, os._exit, [1]).start()  # a log that nobody reads may be what hangs
        log.error("Stopping took too long, so the process ends here")
        os._exit(1)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()
    return timer
