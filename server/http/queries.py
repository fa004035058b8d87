"""A query's names are checked as a body's are, so that a mistyped one is never dropped silently."""

from collections.abc import Collection, Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from domain.core.errors import ApiError


def refuse_unknown_names(request: web.Request, known: Collection[str] = ()) -> None:
    for name in request.query:
        if name not in known:
            shown = name[:100].encode(errors="replace").decode()
            takes = f"It takes {', '.join(known)}" if known else "It takes none"
            raise ApiError("invalid", f"This route has no query parameter `{shown}`. {takes}.", shown)


def with_query_check(known: Collection[str], routes: Iterable[web.RouteDef]) -> list[web.RouteDef]:
    """For the routes that are not in the table of operations."""

    def checked(handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            refuse_unknown_names(request, known)
            return await handler(request)

        return handle

    return [web.route(route.method, route.path, checked(route.handler), **route.kwargs) for route in routes]
