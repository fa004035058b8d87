"""The hooks of a node's start and stop, in the order in which they are fired."""

from domain.core.hooks import hook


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
