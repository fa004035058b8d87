"""The hooks of a node's start and stop, in the order in which they are fired, and the work that it repeats."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from domain.core.hooks import hook
from domain.core.services import declare

Step = TypeVar("Step", bound=Callable[[Any], Awaitable[object]])


@hook("step")
async def node_started() -> None:
    """It is about to serve."""


@hook("step")
async def worker_started() -> None:
    """Only on a node that does background work."""


@hook("step")
async def worker_stopping() -> None:
    """Take no more work, and finish what is under way. These handlers run side by side."""


@hook("step")
async def node_stopping() -> None:
    """Store and announce what is still held in memory."""


@hook("step")
async def node_stopped() -> None:
    """Every background task has ended: close connections and processes."""


class Repeated(NamedTuple):
    seconds: float
    workers_only: bool


def every(seconds: float, *, workers_only: bool = False) -> Callable[[Step], Step]:
    """Repeats a service's method while the node runs, resting this long between runs."""
    return lambda method: declare(method, Repeated(seconds, workers_only))
