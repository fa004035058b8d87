"""A typed asyncio client for a Hubbub server, for bots and back ends."""

from .client import Client
from .errors import HubbubError
from .stream import Checkpoint, Stream

__all__ = ["Checkpoint", "Client", "HubbubError", "Stream"]
