"""Serves files: authorised for each request, with Range and ETag, and never as a page of this origin."""

import base64
import re
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from urllib.parse import quote

from aiohttp import web

from domain.core.context import RequestContext, Session
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.settings import Settings
from domain.media.file_types import UNKNOWN_TYPE
from domain.media.files import Files, Found, no_such_file
from domain.media.uploads import MediaRef
from domain.media.wire import FILES_ROOT
from server.http.callers import ACT_AS, Callers, new_context
from server.http.headers import accepted_encodings, matches_etag
from server.http.streaming import send_chunks
from storage.media.blobs import BlobMissingError, stream

DOWNLOADS = Limit("requests for files", 12_000, 60)
FILE_PATH = FILES_ROOT + "/{media_id}/{name}"
_MOST_COOKIES = 4
_RECHECK_SECONDS = 1
_SHOWN_ALONE = "default-src 'none'; media-src 'self'; img-src 'self'; style-src 'unsafe-inline'"  # in a tab of its own
_COOKIE = "hubbub_files"  # and the port of the page that set it, since a host's ports share their cookies
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


def _wanted_range(request: web.Request, size: int, etag: str) -> range | None:
    """None for the whole file, which is also the answer to several ranges or to one that cannot be read."""
    found = _RANGE.fullmatch(request.headers.get("Range", "").strip().lower())
    if not found or not any(found.groups()) or request.headers.get("If-Range", etag) != etag:
        return None
    if not found[1]:
        return range(max(0, size - int(found[2])), size)
    if found[2] and int(found[2]) < int(found[1]):
        return None
    return range(int(found[1]), min(size, int(found[2] or size) + 1))


def _cookie_tokens(request: web.Request) -> list[str]:
    """None for another origin's page: SameSite lets a sibling host or port send them, and CORS might let it read."""
    if "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return []
    own = _COOKIE + request.host.rpartition("]")[2].partition(":")[2]
    tokens = {name: token for name, token in request.cookies.items() if name.startswith(_COOKIE)}
    return [tokens[own]] if own in tokens else list(tokens.values())[:_MOST_COOKIES]  # a proxy may hide the port


def _viewer(ctx: RequestContext) -> str | None:
    """None for the admin key alone."""
    return None if ctx.caller == "back_end" and not ctx.viewer else ctx.viewer_id


def _disposition(file_name: str | None) -> str:
    name = file_name or "file"
    plain = re.sub(r"[^A-Za-z0-9 ._()-]", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


@dataclass
class Downloads:
    _files: Files
    _callers: Callers
    _dispatcher: Dispatcher
    _settings: Settings

    def routes(self) -> list[web.RouteDef]:
        return [web.get(FILE_PATH, self._get)]

    async def _get(self, request: web.Request) -> web.StreamResponse:
        ctx = await self._caller(request)
        await self._dispatcher.admit(DOWNLOADS, ctx)
        media_id, name = request.match_info["media_id"], request.match_info["name"]
        if not (media_id.isascii() and media_id.isalnum()):
            raise no_such_file()
        try:
            async with self._callers.audited("media.download", ctx, MediaRef(media_id), always=_viewer(ctx) is None):
                found = await self._files.find(_viewer(ctx), media_id, name, self._file_token(request))
            return await self._answer(request, found)
        except BlobMissingError:
            raise ApiError("not_found", "This file is not in the server's file store.") from None

    @staticmethod
    def _file_token(request: web.Request) -> str | None:
        return None if "Authorization" in request.headers else request.query.get("access") or None

    async def _caller(self, request: web.Request) -> RequestContext:
        ctx = new_context(request)
        if self._callers.is_key_alone(request):
            ctx.caller = "back_end"
        elif "Authorization" in request.headers or ACT_AS in request.headers:
            await self._callers.identify_person(request, ctx)
        elif token := self._file_token(request):
            ctx.viewer = await self._files.session_of(token)
        else:
            ctx.viewer = await self._cookie_session(request)
        return ctx

    async def _cookie_session(self, request: web.Request) -> Session | None:
        """A browser sends it unasked, so one that has lapsed must not shut a public file."""
        for token in _cookie_tokens(request):
            try:
                return await self._files.session_of(token)
            except ApiError as error:
                if error.problem.code != "unauthenticated":
                    raise
        return None

    def _headers(self, request: web.Request, found: Found) -> dict[str, str]:
        is_shared = self._settings.cdn_url and found.reach == "public" and not request.query_string
        headers = {
            "ETag": f'"{found.file.sha256}"',
            "Cache-Control": f"public, max-age={self._settings.cdn_seconds}" if is_shared else "private, no-cache",
            "Vary": "Origin",
            "Accept-Ranges": "bytes",
            "Content-Type": found.file.mime_type,
            "Repr-Digest": f"sha-256=:{base64.b64encode(bytes.fromhex(found.file.sha256)).decode()}:",
            "Content-Security-Policy": _SHOWN_ALONE,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
        }
        if found.reach != "public" and "Authorization" not in request.headers and not self._file_token(request):
            # The cookie opened it. Over plain http, browsers send no Sec-Fetch-Site to tell who embeds it.
            headers |= {"Cross-Origin-Resource-Policy": "same-origin", "X-Frame-Options": "SAMEORIGIN"}
        if found.row.facts and found.row.facts.type == "file":  # the only bytes that are served as they came
            headers["Content-Type"] = UNKNOWN_TYPE
            headers["Content-Disposition"] = _disposition(found.row.facts.file_name)
            headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
        return headers

    async def _answer(self, request: web.Request, found: Found) -> web.StreamResponse:
        headers, size = self._headers(request, found), found.file.size
        if found.content is not None:
            headers["Vary"] += ", Accept-Encoding"
        if matches_etag(request, headers["ETag"]):
            return web.Response(status=304, headers=headers)
        wanted = _wanted_range(request, size, headers["ETag"])
        if wanted is not None and not wanted:
            return web.Response(status=416, headers={"Content-Range": f"bytes */{size}", "Cache-Control": "no-store"})
        if wanted:
            headers["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
        span, status = wanted or range(size), 206 if wanted else 200
        if found.content is not None:
            playlist = web.Response(status=status, headers=headers, body=found.content[span.start : span.stop])
            if not wanted and "gzip" in accepted_encodings(request):  # Apple's rules for HLS ask for it
                playlist.enable_compression(web.ContentCoding.gzip)
                playlist.headers["ETag"] = f"W/{playlist.headers['ETag']}"
                del playlist.headers["Repr-Digest"]  # it is of the plain bytes
            return playlist
        response = web.StreamResponse(status=status, headers=headers)
        response.content_length = len(span)
        if request.method != "HEAD":
            await send_chunks(request, response, self._chunks(request, found, span), "sending a file", BlobMissingError)
        return response

    async def _chunks(self, request: web.Request, found: Found, span: range) -> AsyncGenerator[bytes]:
        """A long download is authorised again as it goes, and cut off when that fails."""
        checked_at = time.monotonic()
        async for chunk in stream(self._files.blobs, found.file.key, span.start, span.stop):
            if time.monotonic() > checked_at + _RECHECK_SECONDS:
                await self._files.authorise(_viewer(await self._caller(request)), request.match_info["media_id"])
                checked_at = time.monotonic()
            yield chunk
