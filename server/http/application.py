"""Assembles the aiohttp application, and what applies to every path: origins and the error format."""

import functools

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from domain.admin.audit_log import AuditLog
from domain.admin.export import Export
from domain.core.decoding import MAX_BODY_BYTES
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError, Problem, problem_of
from domain.identity.sessions import Sessions
from domain.media.files import Files
from domain.media.receiver import UploadReceiver
from domain.media.uploads import Uploads
from gateway.engine import ADDRESS
from server.http import tus
from server.http.api import API_ROOT, api_routes, error_response, json_response
from server.http.asyncapi import asyncapi_document
from server.http.docs_page import DOCS_ROUTES
from server.http.downloads import Downloads
from server.http.export import export_route
from server.http.health import Health
from server.http.openapi import openapi_document
from server.http.origins import Origins
from server.http.queries import taking_only
from server.http.staff import Staff
from server.http.web_app import web_app_routes
from server.node import Node
from server.wiring import events

_ALLOWED_ORIGIN = web.RequestKey("allowed_origin", str)
_EXPOSED_HEADERS = (
    "ETag, Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, "
    f"Accept-Ranges, Content-Range, Content-Disposition, Repr-Digest, {tus.HEADERS}"
)


def _is_preflight(request: web.Request) -> bool:
    """tus has an OPTIONS request of its own."""
    is_for_tus = request.path.startswith(tus.UPLOADS_PATH) and "Access-Control-Request-Method" not in request.headers
    return request.method == "OPTIONS" and not is_for_tus


def _preflight(request: web.Request) -> web.Response:
    headers = {
        "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", ""),
        "Access-Control-Max-Age": "7200",
    }
    return web.Response(status=204, headers=headers)


@web.middleware
async def _in_error_format(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed):
        missing = ApiError("not_found", f"There is no {request.method} route at this path. /docs lists the routes.")
        return error_response(missing.problem)
    except ConnectionError:
        return web.Response(status=400)  # the client has gone; aiohttp would log an error if this were raised
    except Exception as error:
        return error_response(problem_of(error))


def _front_door(origins: Origins) -> Middleware:
    @web.middleware
    async def front_door(request: web.Request, handler: Handler) -> web.StreamResponse:
        request[ADDRESS] = origins.client_address(request)
        origin = request.headers.get("Origin")
        if origin and not (origin.isascii() and origins.allows(origin, request)):
            return error_response(Problem("forbidden", "This web origin is not in HUBBUB_CORS_ORIGINS."))
        if origin:
            request[_ALLOWED_ORIGIN] = origin
        return _preflight(request) if origin and _is_preflight(request) else await _in_error_format(request, handler)

    return front_door


async def _share_with_origin(request: web.Request, response: web.StreamResponse) -> None:
    """Just before the headers are sent, which for a file is before its handler returns."""
    if origin := request.get(_ALLOWED_ORIGIN):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Expose-Headers"] = _EXPOSED_HEADERS
        # No cookie counts from another origin, but a load balancer's sticky one must come along with polls.
        response.headers["Access-Control-Allow-Credentials"] = "true"
        if "Origin" not in response.headers.getall("Vary", ()):
            response.headers.add("Vary", "Origin")


def public_app(node: Node) -> web.Application:
    settings, operations = node.settings, list(node.operations.by_name.values())
    get = node.container.get
    dispatcher, sessions, receiver = get(Dispatcher), get(Sessions), get(UploadReceiver)
    document = openapi_document(operations, events())

    async def openapi(request: web.Request) -> web.Response:
        return json_response(document)

    @functools.cache
    def socket_document() -> object:
        return asyncapi_document(operations, events())

    async def asyncapi(request: web.Request) -> web.Response:
        return json_response(socket_document())

    front_door = _front_door(Origins(settings.cors_origins, settings.trusted_proxies))
    app = web.Application(middlewares=[front_door], client_max_size=MAX_BODY_BYTES)
    documents = [web.get(f"{API_ROOT}/openapi.json", openapi), web.get(f"{API_ROOT}/asyncapi.json", asyncapi)]
    app.add_routes(web.route("*", path, node.sockets.handle) for path in ("/socket.io/", "/socket.io"))
    app.on_response_prepare.append(_share_with_origin)
    app.add_routes(api_routes(operations, dispatcher, sessions, receiver, get(Staff), get(AuditLog)))
    app.add_routes(taking_only((), [export_route(get(Export), sessions, dispatcher), *documents]))
    cdn_seconds = settings.cdn_seconds if settings.cdn_url else None
    app.add_routes(taking_only(["access"], Downloads(get(Files), sessions, dispatcher, cdn_seconds).routes()))
    app.add_routes(tus.Tus(get(Uploads), receiver, sessions, dispatcher).routes())
    app.add_routes(Health(node).routes(open_metrics=False))
    app.add_routes([*DOCS_ROUTES, *web_app_routes(settings)])  # pages take any query: other sites add to links
    return app


def metrics_app(node: Node) -> web.Application:
    app = web.Application(middlewares=[_in_error_format])
    app.add_routes(Health(node).routes(open_metrics=True))
    return app
