"""An operation is declared once, on its use case. Routes, socket events and OpenAPI derive from it."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from domain.core.context import RequestContext
from domain.core.limits import DEFAULT_LIMIT, Limit
from domain.core.services import Declarations, declare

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


class Empty(msgspec.Struct):
    pass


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

    return partial(declare, declaration=declaration)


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
        **vars(declaration),
        handler=handler,
        description=inspect.getdoc(handler) or "",
        request_type=hints["request"],
        result_type=result_type,
        decoder=msgspec.json.Decoder(hints["request"]),
    )
