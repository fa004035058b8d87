"""An operation is declared once, on its use case. Routes, socket events and OpenAPI derive from it."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from domain.core.context import RequestContext
from domain.core.limits import DEFAULT_LIMIT, Limit
from domain.core.services import Declarations, declare

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
WhoMayCall = Literal["user", "anyone", "moderator", "admin"]
Lane = Literal["typing", "marks", "acks", "feed"]

MAX_SEQ = 2**40 - 1
Id = Annotated[str, Meta(min_length=1, max_length=64)]
Seq = Annotated[int, Meta(ge=0, le=MAX_SEQ)]
Key = Annotated[str, Meta(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]")]


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Unknown fields are refused, so that a mistyped one is never dropped silently."""


class Creation(Request, kw_only=True):
    idempotency_key: Key | None = None


class Empty(msgspec.Struct):
    pass


@dataclass(eq=False)
class Declaration:
    """As `@operation(...)`, it makes a service's method an operation."""

    name: str
    route: str | None  # such as "GET /chats". With none, it is for sockets only
    _: KW_ONLY
    status: int = 200
    access: WhoMayCall = "user"
    on_socket: bool = True  # never for moderators and admins
    limit: Limit | None = DEFAULT_LIMIT
    # The handler queues its work and returns at once, so a socket may go on to its next frame.
    pipelined: bool = False
    # On a busy node an operation with a lane waits for the next `Tick`, to share its database commands. A socket runs
    # different lanes side by side, so operations whose order can show must have the same one.
    lane: Lane | None = None
    unversioned: bool = False  # its route also answers under `/api`
    takes_file: bool = False  # its route also reads multipart/form-data, with a `file`
    takes_lines: bool = False  # its body is JSON Lines, and its fields are in the query
    audited: bool | None = None  # in the audit log. By default, if a moderator or admin changes something by it
    form_of: str | None = None  # an operation that it is another way to do, and so is closed with

    def __post_init__(self) -> None:
        self.method, _, self.path = (self.route or "").partition(" ")
        self.on_socket &= self.access in ("user", "anyone")
        if self.audited is None:
            self.audited = self.access in ("moderator", "admin") and self.method != "GET"

    def __call__(self, handler: Handler) -> Handler:
        return declare(handler, self)


operation = Declaration


@dataclass(eq=False, kw_only=True)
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


@dataclass
class Operations:
    _declarations: Declarations

    @cached_property
    def by_name(self) -> dict[str, Operation]:
        table: dict[str, Operation] = {}
        for declaration in self._declarations.of_type(Declaration):
            for handler in self._declarations.methods(declaration):
                assert declaration.name not in table, f"{declaration.name} is declared twice"
                table[declaration.name] = _bind(declaration, handler)
        return table


def _bind(declaration: Declaration, handler: Callable[..., Awaitable[Any]]) -> Operation:
    hints = get_type_hints(handler)
    result_type = hints["return"] if inspect.iscoroutinefunction(handler) else get_args(hints["return"])[0]
    return Operation(
        **{field.name: getattr(declaration, field.name) for field in fields(declaration)},
        handler=handler,
        description=inspect.getdoc(handler) or "",
        request_type=hints["request"],
        result_type=result_type,
        decoder=msgspec.json.Decoder(hints["request"]),
    )
