from .operations import Operations
from .stream import Checkpoint, Stream


class Client(Operations):
    """Each operation is a method: `message.send` is `message_send`, and a list's `iter_` method walks its pages."""

    def listen(self, checkpoint: Checkpoint | None = None) -> Stream:
        """For `async with`. It starts now, or where an earlier stream's `checkpoint` says."""
        return Stream(self, checkpoint)
