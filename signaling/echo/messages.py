"""What a node and its echo process send each other, as a line of JSON each."""

import msgspec

from domain.calls.wire import Description
from signaling.ice import IceServer


class EchoSettings(msgspec.Struct):
    """The node's first line. Each later one is a `Signal`."""

    ice_servers: list[IceServer]
    allowed_networks: list[str]
    seconds: int


class Report(msgspec.Struct, omit_defaults=True):
    answer: Description | None = None
    failure: str | None = None  # for the operator's log
