"""What only the app's back end may do: the admin key, or an admin's token."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

import msgspec

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks, hook
from domain.core.operations import Declaration, Request, operation
from domain.core.services import Declarations
from domain.core.settings import Settings
from storage.errors import StartupError

ALWAYS_OPEN = "server.get"


@hook("question")
async def is_admin(user_id: str) -> bool | None:
    """Read afresh, so that taking the role away holds at once."""


class ServerInfo(msgspec.Struct):
    closed_operations: list[str]  # which only the back end may call. Empty for the back end itself


def closed_among(operations: Iterable[Declaration], patterns: Collection[str]) -> frozenset[str]:
    """With those that would be another way to do the same."""
    table = {each.name: each for each in operations}
    closed: set[str] = set()
    for pattern in patterns:
        if not (names := [name for name in table if fnmatchcase(name, pattern)]):
            close = difflib.get_close_matches(pattern, table, n=1)
            hint = f"Did you mean {close[0]}?" if close else "The page /docs lists them."
            raise StartupError(f"HUBBUB_ADMIN_ONLY has {pattern!r}, which names no operation. {hint}")
        closed.update(names)
    closed |= {name for name, each in table.items() if each.form_of in closed}
    return frozenset(name for name in closed if table[name].access != "admin" and name != ALWAYS_OPEN)


@dataclass
class BackEnd:
    _hooks: Hooks
    _settings: Settings
    _declarations: Declarations

    def __post_init__(self) -> None:
        self.closed = closed_among(self._declarations.of_type(Declaration), self._settings.admin_only)

    @operation(ALWAYS_OPEN, "GET /server", access="anyone")
    async def get(self, ctx: RequestContext, request: Request) -> ServerInfo:
        """Say which operations this server has closed to the caller, so that an app can hide them."""
        return ServerInfo(sorted(self.closed) if self.closed and not await self.is_calling(ctx) else [])

    async def is_calling(self, ctx: RequestContext) -> bool:
        return ctx.caller != "client" or bool(ctx.viewer and await self._hooks.ask(is_admin, ctx.user_id))

    async def require_open(self, name: str, ctx: RequestContext) -> None:
        if name in self.closed and not await self.is_calling(ctx):
            raise ApiError("forbidden", f"`{name}` is closed here to all but the app's back end.")
