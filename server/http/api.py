"""The HTTP adapter: a route for each operation of the table."""

import asyncio
import codecs
import io
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args

import msgspec
from aiohttp import web

from domain.admin.imports.importer import MAX_IMPORT_BYTES
from domain.core import clock, decoding, metrics
from domain.core.back_end import BackEnd
from domain.core.context import RequestContext
from domain.core.dispatch import Dispatcher
from domain.core.errors import HTTP_STATUS, ApiError, ErrorBody, Problem, problem_of
from domain.core.limits import Allowance, LimitReachedError
from domain.core.operations import Operation
from domain.core.request_ids import current_request_id
from domain.media.receiver import UploadReceiver, not_a_form
from server.http.callers import Callers, new_context
from server.http.forms import Form
from server.http.headers import idempotency_key, matches_etag
from server.http.queries import refuse_unknown_names
from server.http.streaming import BODY_FAULTS, TIMINGS, cut_short, upload_timeout

API_ROOT = "/api/v1"
PROBLEM = web.ResponseKey("problem", Problem)
OPERATION = web.RequestKey("operation", str)
_LOOK_UPS = {"login", "external_id"}


def json_response(body: object, status: int = 200) -> web.Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json", headers=headers)


def error_response(problem: Problem) -> web.Response:
    identified = msgspec.structs.replace(problem, request_id=current_request_id())
    response = json_response(ErrorBody(identified), HTTP_STATUS[problem.code])
    response[PROBLEM] = problem
    if problem.retry_after:
        response.headers["Retry-After"] = str(problem.retry_after)
    if problem.code == "unauthenticated":
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def _body(request: web.Request) -> dict[str, Any]:
    if not request.body_exists:
        return {}
    seconds = request.app[TIMINGS].body
    try:
        if (request.content_length or 0) > decoding.MAX_BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(decoding.MAX_BODY_BYTES, request.content_length or 0)
        async with asyncio.timeout(seconds):
            raw = (await request.read()).removeprefix(codecs.BOM_UTF8)
    except web.HTTPRequestEntityTooLarge:
        raise ApiError("too_large", f"A request body holds at most {decoding.MAX_BODY_BYTES} bytes.") from None
    except BODY_FAULTS:
        raise ApiError("invalid", f"The body was cut short, badly encoded, or took over {seconds:g} s.") from None
    return decoding.decode(raw, decoding.ANY_OBJECT) if raw.strip() else {}


async def _lines(request: web.Request) -> bytes:
    content = io.BytesIO()  # which hands over its bytes without a copy
    try:
        while max(content.tell(), request.content_length or 0) <= MAX_IMPORT_BYTES:
            async with upload_timeout(request):
                if not (chunk := await request.content.readany()):
                    return content.getvalue()
            content.write(chunk)
    except BODY_FAULTS:
        raise cut_short(request) from None
    raise ApiError(
        "too_large", f"A file holds at most {MAX_IMPORT_BYTES // 2**20} MB. Send it in parts, oldest messages first."
    )


def limit_headers(allowance: Allowance) -> dict[str, str]:
    return {
        "X-RateLimit-Limit": str(allowance.limit.uses),
        "X-RateLimit-Remaining": str(max(0, allowance.remaining)),
        "X-RateLimit-Reset": str(math.ceil(clock.seconds() + allowance.wait)),
    }


def _conditional(request: web.Request, response: web.Response, etag: str) -> web.Response:
    """Always revalidated: a cached page would show a deleted post, or a blocked person's."""
    if matches_etag(request, etag):
        response = web.Response(status=304)
    response.headers.update({"ETag": etag, "Cache-Control": "private, no-cache", "Vary": "Authorization, Hubbub-As"})
    return response


def _merged(fields: dict[str, Any], more: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """One object, as a socket would send it."""
    for name, value in more:
        if fields.get(name) not in (None, value):
            raise ApiError("invalid", f"`{name}` is given twice, with different values.", name)
        fields[name] = value
    return fields


def _pattern(path: str) -> str:
    """By default a part of a path may hold no braces, and an app's own ids may."""
    return path.replace("}", ":[^/]+}")


@dataclass
class Api:
    dispatcher: Dispatcher
    receiver: UploadReceiver
    callers: Callers
    back_end: BackEnd

    def routes(self, operations: Iterable[Operation]) -> list[web.RouteDef]:
        return [
            web.route(operation.method, root + _pattern(operation.path), _Route(self, operation).handle)
            for operation in operations
            if operation.path
            for root in ((API_ROOT, "/api") if operation.unversioned else (API_ROOT,))
        ]


class _Route:
    def __init__(self, api: Api, operation: Operation) -> None:
        self._api = api
        self._operation = operation
        self._field_types = {field.name: field.type for field in msgspec.structs.fields(operation.request_type)}
        switches = {name for name, kind in self._field_types.items() if bool in (kind, *get_args(kind))}
        self._never_left_out = switches | _LOOK_UPS
        self._timing = metrics.OPERATION_SECONDS.labels(operation.name, "http")

    async def handle(self, request: web.Request) -> web.Response:
        operation, started, ctx = self._operation, time.perf_counter(), new_context(request)
        request[OPERATION] = operation.name
        try:
            outside = self._outside_body(request)  # first, so that no file is received only to be refused
            if operation.takes_file and request.content_type == "multipart/form-data":
                result = await self._run_with_file(request, ctx, outside)
            elif operation.takes_lines:
                await self._api.callers.identify(request, ctx, operation)
                ctx.lines = await _lines(request)
                result = await self._run(request, ctx, outside)
            else:
                result = await self._run(request, ctx, _merged(await self._json_body(request), outside.items()))
            response = json_response(result, 200 if ctx.is_replay else operation.status)
            if ctx.etag:
                response = _conditional(request, response, ctx.etag)
        except Exception as error:
            problem = problem_of(error)
            metrics.OPERATION_ERRORS.labels(operation.name, problem.code).inc()
            response = error_response(problem)
            ctx.allowance = error.allowance if isinstance(error, LimitReachedError) else ctx.allowance
        if ctx.allowance:
            response.headers.update(limit_headers(ctx.allowance))
        self._timing.observe(time.perf_counter() - started)
        return response

    async def _json_body(self, request: web.Request) -> dict[str, Any]:
        try:
            return await _body(request)
        except ApiError:
            if self._operation.takes_file and request.content_type != "application/json":
                raise not_a_form() from None
            raise

    async def _run(self, request: web.Request, ctx: RequestContext, fields: dict[str, Any]) -> object:
        """After the body has been read: a login that ends while a slow one arrives must not still be served."""
        api, operation = self._api, self._operation
        await api.callers.identify(request, ctx, operation)
        typed = await api.dispatcher.typed(operation, ctx, fields)
        async with api.callers.audited(operation.name, ctx, typed, always=bool(operation.audited)):
            return await api.dispatcher.start(operation, ctx, typed)

    async def _run_with_file(self, request: web.Request, ctx: RequestContext, outside: dict[str, Any]) -> object:
        await self._api.callers.identify(request, ctx, self._operation)
        await self._api.back_end.require_open(self._operation.name, ctx)
        await self._api.back_end.require_open("media.upload", ctx)
        await self._api.dispatcher.admit(self._operation.limit, ctx)
        key = decoding.from_url("idempotency_key", idempotency_key(request), str)
        is_retry = await self._api.dispatcher.is_retry(self._operation.name, ctx, key)
        async with self._api.receiver.transfer(ctx.user_id) as folder:
            form = Form(request, self._api.receiver, self._field_types)
            await form.read(folder, await self._api.receiver.room_for(ctx.user_id, is_retry=is_retry))
            ctx.file = form.file
            return await self._run(request, ctx, _merged(form.fields, outside.items()))

    def _outside_body(self, request: web.Request) -> dict[str, Any]:
        """The fields in the path, the query and the headers."""
        types = self._field_types
        refuse_unknown_names(request, types)
        # An empty value is one left out, but `?dry_run` must not be taken for false, nor `?login=` list everyone.
        texts = [(name, text) for name, text in request.query.items() if text or name in self._never_left_out]
        texts += request.match_info.items()
        if "idempotency_key" in types and (key := idempotency_key(request)):
            texts.append(("idempotency_key", key))
        return _merged({}, ((name, decoding.from_url(name, text, types[name])) for name, text in texts))
