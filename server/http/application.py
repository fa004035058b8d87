"""Assembles the aiohttp application, and what applies to every path: request ids, origins and the error format."""

import functools
import re
from typing import Any

from aiohttp import StreamReader, web
from aiohttp.http import RawRequestMessage
from aiohttp.typedefs import Handler, Middleware

from domain.core.decoding import MAX_BODY_BYTES
from domain.core.errors import ApiError, Problem, log_failure, problem_of
from domain.core.request_ids import RequestScope
from gateway.engine import ADDRESS
from server.http import tus
from server.http.api import API_ROOT, OPERATION, PROBLEM, Api, error_response, json_response
from server.http.asyncapi import asyncapi_document
from server.http.bodies import unpacked
from server.http.callers import CONTEXT
from server.http.docs_page import DOCS_ROUTES
from server.http.downloads import Downloads
from server.http.export import ExportDownload
from server.http.headers import with_text_headers
from server.http.health import Health
from server.http.openapi import openapi_document
from server.http.origins import Origins
from server.http.queries import with_query_check
from server.http.streaming import TIMINGS
from server.http.web_app import web_app_routes
from server.node import Node
from server.wiring import events

_ALLOWED_ORIGIN = web.RequestKey("allowed_origin", str)
_REQUEST_ID = web.RequestKey("request_id", str)
_USABLE_REQUEST_ID = re.compile(r"[ -~]{1,200}")
_EXPOSED_HEADERS = (
    "ETag, Retry-After, X-Request-Id, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, "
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


@web.middleware
async def _identified(request: web.Request, handler: Handler) -> web.StreamResponse:
    given = request.headers.get("X-Request-Id", "")
    with RequestScope(given if _USABLE_REQUEST_ID.fullmatch(given) else "") as scope:
        request[_REQUEST_ID] = scope.id
        response = await handler(request)
        if response.status >= 400:
            _log_failure(request, response)
        return response


def _log_failure(request: web.Request, response: web.StreamResponse) -> None:
    """With the route and not the path, which may hold an invite's code or an app's own id."""
    resource, ctx = request.match_info.route.resource, request.get(CONTEXT)
    log_failure(
        response.get(PROBLEM),
        operation=request.get(OPERATION),
        route=f"{request.method} {resource.canonical}" if resource else None,
        status=response.status,
        user_id=ctx and ctx.viewer_id,
    )


async def _add_request_id(request: web.Request, response: web.StreamResponse) -> None:
    if request_id := request.get(_REQUEST_ID):
        response.headers["X-Request-Id"] = request_id


def _origin_check(origins: Origins) -> Middleware:
    @web.middleware
    async def check_origin(request: web.Request, handler: Handler) -> web.StreamResponse:
        request[ADDRESS] = origins.client_address(request)
        origin = request.headers.get("Origin")
        if origin and not (origin.isascii() and origins.allows(origin, request)):
            return error_response(Problem("forbidden", "This web origin is not in HUBBUB_CORS_ORIGINS."))
        if origin:
            request[_ALLOWED_ORIGIN] = origin
        return _preflight(request) if origin and _is_preflight(request) else await _in_error_format(request, handler)

    return check_origin


async def _add_cors_headers(request: web.Request, response: web.StreamResponse) -> None:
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
    document = openapi_document(operations, events())

    async def openapi(request: web.Request) -> web.Response:
        return json_response(document)

    @functools.cache
    def socket_document() -> object:
        return asyncapi_document(operations, events())

    async def asyncapi(request: web.Request) -> web.Response:
        return json_response(socket_document())

    check_origin = _origin_check(Origins(settings.cors_origins, settings.trusted_proxies))
    app = web.Application(middlewares=[_identified, check_origin], client_max_size=MAX_BODY_BYTES)
    app[TIMINGS] = settings.timings
    documents = [web.get(f"{API_ROOT}/openapi.json", openapi), web.get(f"{API_ROOT}/asyncapi.json", asyncapi)]
    app.add_routes(web.route("*", path, node.sockets.handle) for path in ("/socket.io/", "/socket.io"))
    app.on_response_prepare.extend([_add_request_id, _add_cors_headers])
    app.add_routes(get(Api).routes(operations))
    app.add_routes(with_query_check((), [*get(ExportDownload).routes(), *documents]))
    app.add_routes(with_query_check(["access"], get(Downloads).routes()))
    app.add_routes(get(tus.Tus).routes())
    app.add_routes(Health(node).routes(open_metrics=False))
    app.add_routes([*DOCS_ROUTES, *web_app_routes(settings)])  # pages take any query: other sites add to links
    return app


def metrics_app(node: Node) -> web.Application:
    app = web.Application(middlewares=[_identified, _in_error_format])
    app.on_response_prepare.append(_add_request_id)
    app.add_routes(Health(node).routes(open_metrics=True))
    return app


async def runner_of(app: web.Application, grace_seconds: float) -> web.AppRunner:
    """It prepares each request as it is made: aiohttp answers an `Expect` header before any middleware runs."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=grace_seconds, auto_decompress=False)
    await runner.setup()
    assert runner.server is not None
    make_request = runner.server.request_factory

    def make_prepared_request(message: RawRequestMessage, body: StreamReader, *rest: Any) -> web.BaseRequest:
        return make_request(with_text_headers(message), unpacked(message, body), *rest)

    runner.server.request_factory = make_prepared_request
    return runner
