"""The id by which a reply, its error and its lines in the log can be told to belong together."""

import random
from contextvars import ContextVar


class RequestScope:
    """As a context manager, it gives its id to all that is logged inside it.

    Tasks inherit it, and some go on to serve other requests. So it lends them the id only until it ends.
    """

    __slots__ = ("_id", "_is_open")

    def __init__(self, given: str = "") -> None:
        self._id = given
        self._is_open = False

    @property
    def id(self) -> str:
        """Made when it is first needed, which on a socket is rarely."""
        self._id = self._id or f"{random.getrandbits(96):024x}"
        return self._id

    def __enter__(self) -> "RequestScope":
        self._is_open = True
        _current.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False


_current: ContextVar[RequestScope | None] = ContextVar("request", default=None)


def current_request_id() -> str | None:
    scope = _current.get()
    return scope.id if scope and scope._is_open else None
