"""What every operation goes through on either transport: who may call it, its rate limit and its idempotency key."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, cast

import msgspec
from msgspec import NODEFAULT

from domain.core import clock, decoding
from domain.core.back_end import BackEnd
from domain.core.context import RequestContext
from domain.core.daily_counts import DailyCounts
from domain.core.errors import ApiError
from domain.core.external_ids import ExternalIds
from domain.core.limits import Limit, LoginLimit, RateLimiter
from domain.core.operations import Creation, Operation, Request
from domain.core.signing import Signer
from domain.core.tick import Tick
from storage.idempotency import Claim, IdempotencyStore
from storage.mongo import new_id

T = TypeVar("T")

KEY_LIFETIME = timedelta(hours=24)


def _stored_key(scope: str, name: str, key: str) -> str:
    return f"{scope} {name} {key}"


def _given(value: object) -> object:
    if isinstance(value, list):
        return list(map(_given, value))
    if not isinstance(value, msgspec.Struct):
        return value
    return {
        field.name: _given(own)
        for field, own in zip(msgspec.structs.fields(value), msgspec.structs.astuple(value), strict=True)
        if own != (field.default if field.default_factory is NODEFAULT else field.default_factory())
    }


def fingerprinted(request: Creation) -> bytes:
    """Only the fields that were given, so that a retry is still one after an upgrade has added others."""
    return msgspec.json.encode(_given(request), order="sorted")


@dataclass
class Dispatcher:
    _limiter: RateLimiter
    _keys: IdempotencyStore
    _signer: Signer
    _tick: Tick
    _back_end: BackEnd
    _external_ids: ExternalIds
    _counts: DailyCounts

    def start(
        self, operation: Operation, ctx: RequestContext, request: Request
    ) -> asyncio.Future[Any] | Coroutine[Any, Any, Any]:
        """A future if the work is already queued in order, else a coroutine that has yet to run."""
        if ctx.viewer and ctx.caller == "client":
            self._counts.active.add(ctx.viewer.user_id)
        if not operation.pipelined or operation.name in self._back_end.closed:
            return self._run(operation, ctx, request)
        if self._limiter.enabled and operation.limit and ctx.caller == "client":
            ctx.allowance = self._limiter.take_locally(operation.limit, ctx.user_id)
            ctx.allowance.enforce()
        return cast("asyncio.Future[Any] | Coroutine[Any, Any, Any]", operation.handler(ctx, request))

    async def typed(self, operation: Operation, ctx: RequestContext, fields: dict[str, Any]) -> Request:
        return decoding.convert(await self._external_ids.resolve(ctx, fields), operation.request_type)

    async def run_with_external_ids(self, operation: Operation, ctx: RequestContext, fields: dict[str, Any]) -> Any:
        return await self.start(operation, ctx, await self.typed(operation, ctx, fields))

    async def admit(self, limit: Limit | None, ctx: RequestContext) -> None:
        """Once for a call. An upload asks before its body is read. The back end has no limit, and uses up nobody's."""
        if self._limiter.enabled and limit and ctx.allowance is None and ctx.caller == "client":
            subject = ctx.session.login_id if isinstance(limit, LoginLimit) else ctx.viewer_id
            ctx.allowance = await self._limiter.take(limit, subject or ctx.address)
            ctx.allowance.enforce()

    async def _run(self, operation: Operation, ctx: RequestContext, request: Request) -> Any:
        if operation.lane and (tick := self._tick.join(ctx.viewer_id, operation.lane)):
            if ctx.socket:
                ctx.socket.end_if_in_the_way(tick)
            await tick
        await self.admit(operation.limit, ctx)
        await self._back_end.require_open(operation.name, ctx)
        if not isinstance(request, Creation):
            return await operation.handler(ctx, request)
        create = partial(operation.handler, ctx, request)
        is_admin, also = operation.access == "admin", ctx.file.sha256 if ctx.file else ""
        return await self.create_once(operation.name, ctx, request, also, create, is_admin=is_admin)

    async def is_retry(self, name: str, ctx: RequestContext, key: str) -> bool:
        return bool(key) and await self._keys.has(_stored_key(ctx.user_id, name, key))

    async def create_once(
        self,
        name: str,
        ctx: RequestContext,
        request: Creation,
        also: str,
        create: Callable[[], Awaitable[T]],
        *,
        is_admin: bool = False,
    ) -> T:
        """Every attempt with one key creates under one id, so a unique index makes the later ones find it.

        That needs no lease and no stored reply, and so holds across concurrent retries and crashes.
        `also` is whatever else a retry must repeat.
        """
        ctx.new_id = new_id()
        if not request.idempotency_key:
            return await create()
        fingerprint = self._signer.digest("request", fingerprinted(request) + also.encode()).hex()
        if ctx.viewer or is_admin:
            scope = ctx.viewer_id or "admin"
        else:  # strangers share no scope, so only the very same request counts as a retry
            scope = self._signer.digest("request", msgspec.json.encode(request, order="sorted")).hex()
        key = _stored_key(scope, name, request.idempotency_key)
        offer, now = Claim(fingerprint, ctx.new_id), clock.now()
        claim = await self._keys.claim(key, offer, now, now + KEY_LIFETIME)
        if claim.fingerprint not in (fingerprint, None):
            raise ApiError("conflict", "This idempotency key was used for a different request.", "idempotency_key")
        ctx.new_id = claim.resource_id
        try:
            return await create()
        except ApiError as error:
            if claim == offer and error.problem.code != "unavailable":
                await self._keys.release(key, claim)  # nothing was created, so a corrected request may reuse it
            raise
