"""An operation is declared once, on its use case. Routes, socket events and OpenAPI derive from it."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from domain.core.errors import ApiError
from domain.core.limits import DEFAULT_LIMIT, Allowance, Limit
from domain.identity.sessions import Session

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
WhoMayCall = Literal["user", "anyone", "moderator", "admin"]

MAX_SEQ = 2**40 - 1
Id = Annotated[str, Meta(min_length=1, max_length=64)]
Seq = Annotated[int, Meta(ge=0, le=MAX_SEQ)]
Key = Annotated[str, Meta(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]")]


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Unknown fields are refused, so that a mistyped one is never dropped silently."""


class Creation(Request, kw_only=True):
    idempotency_key: Key | None = None
    # Added since its first release, and null by default. They count in a retry's fingerprint only when given.
    later_fields: ClassVar[tuple[str, ...]] = ()


class Empty(msgspec.Struct):
    pass


class Socket(Protocol):
    def write(self, frames: bytes) -> None: ...

    @property
    def silent_seconds(self) -> float:
        """How long it had been silent, if that is why it closed. Else 0."""

    def when_closed(self, callback: Callable[[], None]) -> None:
        """At once, if it has closed already."""


class SentFile(NamedTuple):
    """The file of a multipart request. It is on disk until the request has been answered."""

    path: Path
    size: int
    sha256: str
    head: bytes
    name: str | None
    label: str | None  # the type that the client named


class RequestContext:
    """Who is asking."""

    __slots__ = ("address", "allowance", "etag", "file", "is_replay", "lines", "new_id", "socket", "viewer")

    def __init__(self, viewer: Session | None, address: str, socket: Socket | None = None) -> None:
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

    def resolve(self, user_id: str) -> str:
        if user_id == "me" and not self.viewer:
            raise ApiError("unauthenticated", "`me` needs an `Authorization: Bearer <token>` header.")
        return self.user_id if user_id == "me" else user_id


@dataclass(frozen=True)
class Declaration:
    name: str
    method: str
    path: str
    status: int
    access: WhoMayCall
    on_socket: bool
    limit: Limit | None
    # The handler queues its work and returns at once, so a socket may go on to its next frame.
    pipelined: bool
    gathered: bool  # it waits a moment for others, to share their database commands
    unversioned: bool  # its route also answers under `/api`
    takes_file: bool  # its route also reads multipart/form-data, with a `file`
    takes_lines: bool  # its body is JSON Lines, and its fields are in the query
    audited: bool  # it is written to the audit log


@dataclass(frozen=True)
class Operation(Declaration):
    handler: Callable[[RequestContext, Any], Awaitable[Any]]
    description: str
    request_type: type[Request]
    result_type: type
    decoder: msgspec.json.Decoder[Any]


@dataclass(frozen=True)
class Event:
    """Something that the server sends to sockets unasked."""

    name: str
    payload_type: type
    description: str


RESYNC = Event("resync", Empty, "Events may have been missed: call `sync`.")


def operation(
    name: str,
    route: str | None,
    *,
    status: int = 200,
    access: WhoMayCall = "user",
    on_socket: bool = True,
    limit: Limit | None = DEFAULT_LIMIT,
    pipelined: bool = False,
    gathered: bool = False,
    unversioned: bool = False,
    takes_file: bool = False,
    takes_lines: bool = False,
    audited: bool = True,
) -> Callable[[Handler], Handler]:
    """With no route it is for sockets only. `audited` applies to what a moderator or admin changes."""
    method, path = route.split() if route else ("", "")
    on_socket = on_socket and access in ("user", "anyone")
    audited = audited and access in ("moderator", "admin") and method != "GET"
    declaration = Declaration(
        name,
        method,
        path,
        status,
        access,
        on_socket,
        limit,
        pipelined,
        gathered,
        unversioned,
        takes_file,
        takes_lines,
        audited,
    )

    def declare(handler: Handler) -> Handler:
        handler.__dict__["declaration"] = declaration
        return handler

    return declare


def operation_table(subjects: Iterable[object]) -> dict[str, Operation]:
    table: dict[str, Operation] = {}
    for subject in subjects:
        for attribute, function in vars(type(subject)).items():
            if declaration := getattr(function, "declaration", None):
                assert declaration.name not in table, f"{declaration.name} is declared twice"
                table[declaration.name] = _bind(declaration, getattr(subject, attribute))
    return table


def _bind(declaration: Declaration, handler: Callable[..., Awaitable[Any]]) -> Operation:
    hints = get_type_hints(handler)
    result_type = hints["return"] if inspect.iscoroutinefunction(handler) else get_args(hints["return"])[0]
    return Operation(
        **vars(declaration),
        handler=handler,
        description=inspect.getdoc(handler) or "",
        request_type=hints["request"],
        result_type=result_type,
        decoder=msgspec.json.Decoder(hints["request"]),
    )
