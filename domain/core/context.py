"""Who is asking, and by what way."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from domain.core.cards import UserCard
from domain.core.errors import ApiError
from domain.core.limits import Allowance

# `back_end` has given the admin key, or an admin's token on an admin's route or with `Hubbub-As`.
Caller = Literal["client", "back_end", "server"]


@dataclass(slots=True, eq=False)
class Session:
    """A login that this process has seen lately."""

    login_id: str  # empty if the back end or the server acts for the person
    user_id: str
    depends_on: tuple[str, ...]  # the accounts whose change may end it
    token_hash: str
    card: UserCard
    ended: bool = False
    sockets: int = 0  # a session in use by a socket is never evicted


class Socket(Protocol):
    def write(self, frames: bytes) -> None: ...

    @property
    def silent_seconds(self) -> float:
        """How long it had been silent, if that is why it closed. Else 0."""

    def when_closed(self, callback: Callable[[], None]) -> None:
        """At once, if it has closed already."""

    def end_if_in_the_way(self, tick: asyncio.Future[None]) -> None:
        """The running operation waits for this. It is ended early if what arrives behind it should not wait."""


class SentFile(NamedTuple):
    """The file of a multipart request. It is on disk until the request has been answered."""

    path: Path
    size: int
    sha256: str
    head: bytes
    name: str | None
    label: str | None  # the type that the client named


class RequestContext:
    __slots__ = (
        "address",
        "admin_id",
        "allowance",
        "caller",
        "etag",
        "file",
        "is_replay",
        "lines",
        "new_id",
        "socket",
        "viewer",
    )

    def __init__(
        self, viewer: Session | None, address: str, socket: Socket | None = None, caller: Caller = "client"
    ) -> None:
        self.caller = caller
        self.admin_id = ""  # whose token acts for the viewer, unless the admin key does
        self.socket = socket
        self.viewer = viewer
        self.address = address
        self.new_id = ""  # for a Creation: the id to create, the same on every retry of its key
        self.etag: str | None = None  # of the result, for HTTP
        self.allowance: Allowance | None = None
        self.file: SentFile | None = None
        self.lines = b""
        self.is_replay = False  # HTTP then answers 200

    @property
    def session(self) -> Session:
        assert self.viewer is not None, "only for operations that need a login"
        return self.viewer

    @property
    def user_id(self) -> str:
        return self.session.user_id

    @property
    def viewer_id(self) -> str:
        """Empty for a visitor who is not signed in."""
        return self.viewer.user_id if self.viewer else ""

    @property
    def is_acted_for(self) -> bool:
        return self.viewer is not None and not self.viewer.login_id

    def resolve(self, user_id: str) -> str:
        if user_id == "me" and not self.viewer:
            raise ApiError("unauthenticated", "`me` needs an `Authorization: Bearer <token>` header.")
        return self.user_id if user_id == "me" else user_id
