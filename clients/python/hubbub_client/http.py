"""Operations over HTTP, with idempotency keys and the retries that they make safe."""

import asyncio
import copy
import json
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote

import aiohttp

from .errors import HubbubError, backoff

T = TypeVar("T")

_LONGEST_RETRY_AFTER_SECONDS = 5  # a longer wait is the caller's to decide on
_PROXY_CODES = {404: "not_found", 408: "unavailable", 413: "too_large", 429: "rate_limited"}


class Route(NamedTuple):
    method: str
    path: str
    keyed: bool = False
    repeatable: bool = False


class Http:
    def __init__(self, url: str, token: str | None = None, *, retries: int = 3, timeout: float = 15) -> None:
        """`token` is a login's, or the admin key. `timeout` is the seconds that the server may stay silent."""
        self.url = url.rstrip("/")
        self.token = token
        self._retries = retries
        self._timeout = aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout)
        self._session: aiohttp.ClientSession | None = None
        self._acting_as: str | None = None
        self._owner = self  # of the connections

    def acting_as(self, user_id: str) -> Self:
        """With the admin key: a client that calls ordinary operations as this person, who may be an `ext:` id.

        It shares this one's connections, and need not be closed.
        """
        acting = copy.copy(self)
        acting._acting_as, acting._session = user_id, None
        return acting

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @property
    def session(self) -> aiohttp.ClientSession:
        owner = self._owner
        owner._session = owner._session or aiohttp.ClientSession(timeout=self._timeout)
        return owner._session

    async def _call(self, route: Route, given: Mapping[str, object]) -> object:
        fields = dict(given)
        if route.keyed and not (fields.get("client_id") or fields.get("idempotency_key")):
            fields["idempotency_key"] = secrets.token_hex(16)
        path = re.sub(r"{(\w+)}", lambda name: _segment(name[1], fields.pop(name[1], "")), route.path)
        if route.method not in ("GET", "DELETE"):
            return await self._retrying(route, lambda: self._request(route.method, path, json=fields))
        query = {name: as_text(value) for name, value in fields.items() if value is not None}
        return await self._retrying(route, lambda: self._request(route.method, path, params=query))

    async def _items(
        self, fetch: Callable[..., Awaitable[Mapping[str, Any]]], key: str, fields: Mapping[str, object]
    ) -> AsyncIterator[Any]:
        while True:
            page = await fetch(**fields)
            for item in page[key]:
                yield item
            if not page["has_more"]:
                return
            fields = {**fields, "cursor": page["next_cursor"]}

    async def _retrying(self, route: Route, attempt: Callable[[], Awaitable[T]]) -> T:
        failures = 0
        while True:
            try:
                return await attempt()
            except HubbubError as error:
                # Only `rate_limited` says that the operation did not run.
                is_safe = error.transient and (route.repeatable or error.code == "rate_limited")
                if not is_safe or failures >= self._retries or (error.retry_after or 0) > _LONGEST_RETRY_AFTER_SECONDS:
                    raise
                await asyncio.sleep(backoff(failures, error))
                failures += 1

    async def _request(self, method: str, path: str, **options: Any) -> object:
        return result_of(*await self._fetch(method, f"{self.url}/api/v1{path}", **options))

    async def _fetch(self, method: str, url: str, **options: Any) -> tuple[int, bytes]:
        is_own = url.startswith(f"{self.url}/")  # a CDN is not shown the token
        headers = {"Authorization": f"Bearer {self.token}"} if self.token and is_own else {}
        if self._acting_as is not None and is_own:
            headers["Hubbub-As"] = quote(self._acting_as, safe=":")
        try:
            async with self.session.request(method, url, headers=headers, **options) as response:
                return response.status, await response.read()
        except aiohttp.InvalidURL:
            raise
        except (aiohttp.ClientError, TimeoutError) as error:
            raise HubbubError("network", f"The server could not be reached ({error!r}).") from error


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def error_from(problem: Mapping[str, Any]) -> HubbubError:
    return HubbubError(problem["code"], problem["message"], *map(problem.get, ("field", "retry_after", "request_id")))


def _segment(name: str, value: object) -> str:
    if value in (None, "", ".", ".."):  # a URL would fold these away, and so reach another route
        raise HubbubError("invalid", f"`{name}` is missing, or not an id.", name)
    return quote(str(value), safe="")


def result_of(status: int, body: bytes) -> object:
    try:
        reply = json.loads(body)
    except ValueError:
        reply = None
    if isinstance(reply, dict) and isinstance(problem := reply.get("error"), dict) and "code" in problem:
        raise error_from(problem)
    if isinstance(reply, dict) and status < 300:
        return reply
    code = _PROXY_CODES.get(status, "invalid" if 400 <= status < 500 else "unavailable")
    raise HubbubError(code, f"Something other than Hubbub answered, with HTTP status {status}.")
