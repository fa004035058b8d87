import time
from datetime import UTC, datetime


def now() -> datetime:
    """The time in whole milliseconds, as MongoDB stores it, so that an answer equals a later read."""
    return datetime.fromtimestamp(time.time_ns() // 10**6 / 1000, UTC)
