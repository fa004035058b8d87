"""Resumable uploads by tus 1.0.0, with its creation, expiration and termination extensions."""

import asyncio
import base64
import contextlib
from dataclasses import dataclass
from email.utils import format_datetime
from pathlib import Path

import msgspec
from aiohttp import web

from domain.core import decoding
from domain.core.back_end import BackEnd
from domain.core.context import RequestContext
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError, Problem, problem_of
from domain.core.external_ids import ExternalIds
from domain.core.limits import DEFAULT_LIMIT
from domain.media.limits import UPLOADS
from domain.media.receiver import UploadReceiver
from domain.media.uploads import MediaRef, Uploads
from domain.posts.uploads import PostUploads, UploadMedia
from server.http.api import API_ROOT, error_response, limit_headers
from server.http.callers import Callers, new_context
from server.http.forms import typed_fields
from server.http.headers import idempotency_key
from server.http.queries import refuse_unknown_names
from server.http.streaming import BODY_FAULTS, CHUNK_BYTES, cut_short, upload_timeout
from storage.media.records import AttachmentRow
from storage.media.scratch import Sink

VERSION = "1.0.0"
UPLOADS_PATH = f"{API_ROOT}/uploads"
PART_TYPE = "application/offset+octet-stream"
HEADERS = (
    "Location, Tus-Resumable, Tus-Version, Tus-Extension, Tus-Max-Size, Upload-Offset, Upload-Length, Upload-Expires"
)
_PART_BYTES = 16 * 2**20  # a long request is stored in steps, so that a crash loses at most one
_FIELD_TYPES = {field.name: field.type for field in msgspec.structs.fields(UploadMedia)}


def _refusal(status: int, message: str) -> web.Response:
    response = error_response(Problem("invalid", message))
    response.set_status(status)
    return response


def _number(request: web.Request, header: str) -> int:
    text = request.headers.get(header, "").strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise ApiError("invalid", f"This needs an {header} header with a number of bytes.")
    return int(text)


def _metadata(request: web.Request) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in request.headers.get("Upload-Metadata", "").split(","))
    try:
        return {key: base64.b64decode(value.strip(), validate=True).decode() for key, _, value in pairs if key}
    except ValueError:
        raise ApiError("invalid", "Upload-Metadata holds keys, each with its UTF-8 text in base64.") from None


def _progress(row: AttachmentRow, status: int) -> web.Response:
    headers = {"Upload-Offset": str(row.received), "Upload-Length": str(row.size), "Cache-Control": "no-store"}
    if row.status == "uploading" and row.review_at:
        headers["Upload-Expires"] = format_datetime(row.review_at, usegmt=True)
    return web.Response(status=status, headers=headers)


@dataclass
class Tus:
    _uploads: Uploads
    _post_uploads: PostUploads
    _receiver: UploadReceiver
    _callers: Callers
    _back_end: BackEnd
    _external_ids: ExternalIds
    _dispatcher: Dispatcher

    def routes(self) -> list[web.RouteDef]:
        return [web.route("*", UPLOADS_PATH + rest, self._handle) for rest in ("", "/", "/{media_id:[A-Za-z0-9]+}")]

    async def _handle(self, request: web.Request) -> web.Response:
        ctx = new_context(request)
        try:
            response = await self._answer(request, ctx)
        except Exception as error:
            response = error_response(problem_of(error))
        if ctx.allowance:
            response.headers.update(limit_headers(ctx.allowance))
        response.headers.update({"Tus-Resumable": VERSION, "Tus-Version": VERSION})
        return response

    async def _answer(self, request: web.Request, ctx: RequestContext) -> web.Response:
        refuse_unknown_names(request)
        method = request.headers.get("X-HTTP-Method-Override", request.method).upper()
        media_id = request.match_info.get("media_id")
        if method == "OPTIONS":
            offer = {
                "Tus-Extension": "creation,expiration,termination",
                "Tus-Max-Size": str(self._receiver.limits.file_bytes),
            }
            return web.Response(status=204, headers=offer)
        await self._callers.identify_person(request, ctx)
        async with self._callers.audited("media.resumable", ctx):
            return await self._answer_person(request, ctx, method, media_id)

    async def _answer_person(
        self, request: web.Request, ctx: RequestContext, method: str, media_id: str | None
    ) -> web.Response:
        if request.headers.get("Tus-Resumable") != VERSION:
            return _refusal(412, f"This needs the header `Tus-Resumable: {VERSION}`.")
        if method == "POST" and not media_id:
            await self._dispatcher.admit(UPLOADS, ctx)
            await self._back_end.require_open("media.upload", ctx)
            return await self._create(request, ctx)
        if not media_id or method not in ("HEAD", "PATCH", "DELETE"):
            raise ApiError(
                "not_found", "tus creates an upload with POST, and then takes HEAD, PATCH and DELETE at its URL."
            )
        await self._dispatcher.admit(DEFAULT_LIMIT, ctx)
        if method == "DELETE":
            await self._back_end.require_open("media.delete", ctx)
            await self._uploads.delete(ctx, MediaRef(media_id))
            return web.Response(status=204)
        row = await self._receiver.own(ctx.user_id, media_id)
        if row.status == "failed" and row.received_at is None:
            raise ApiError("not_found", f"This upload was refused. {row.failure}")
        return _progress(row, 200) if method == "HEAD" else await self._append(request, row)

    async def _create(self, request: web.Request, ctx: RequestContext) -> web.Response:
        size, metadata = _number(request, "Upload-Length"), _metadata(request)
        # Clients add keys of their own, and name the file and its type in two ways.
        fields = typed_fields({key: [text] for key, text in metadata.items() if key in _FIELD_TYPES}, _FIELD_TYPES)
        fields = await self._external_ids.resolve(ctx, fields)
        typed = decoding.convert(
            fields | ({"idempotency_key": key} if (key := idempotency_key(request)) else {}), UploadMedia
        )
        name, label = metadata.get("filename") or metadata.get("name"), metadata.get("filetype") or metadata.get("type")

        async def begin() -> AttachmentRow:
            return await self._receiver.begin(await self._post_uploads.describe(ctx, typed, size, name, label))

        row = await self._dispatcher.create_once("media.resumable", ctx, typed, f"{size} {name}", begin)
        response = _progress(row, 201)
        # Relative to the request's URL, which a proxy may have put under a prefix.
        response.headers["Location"] = row.id if request.path.endswith("/") else f"uploads/{row.id}"
        return response

    async def _append(self, request: web.Request, row: AttachmentRow) -> web.Response:
        if request.content_type != PART_TYPE:
            return _refusal(415, f"A part needs `Content-Type: {PART_TYPE}`.")
        if _number(request, "Upload-Offset") != row.received:
            raise ApiError("conflict", f"This upload is at offset {row.received}.")
        if "Content-Encoding" not in request.headers and (request.content_length or 0) > row.size - row.received:
            raise _past_the_end(row)
        async with self._receiver.transfer(row.owner_id) as folder:
            while not request.content.at_eof():
                row = await self._store_next_part(request, row, folder)
        return _progress(row, 204)

    async def _store_next_part(self, request: web.Request, row: AttachmentRow, folder: Path) -> AttachmentRow:
        """What has arrived is kept when the connection breaks."""
        sink, is_whole = Sink(folder / str(row.received)), False
        with contextlib.suppress(*BODY_FAULTS):
            while sink.size < _PART_BYTES and not request.content.at_eof():
                async with upload_timeout(request):
                    chunk = await request.content.read(CHUNK_BYTES)
                if row.received + sink.size + len(chunk) > row.size:
                    raise _past_the_end(row)
                await sink.write(chunk)
            is_whole = True
        if sink.size:
            await self._callers.identify_person(request, new_context(request))
            row = await self._receiver.take_part(row, sink)
            await asyncio.to_thread(sink.path.unlink)
        if not is_whole:
            raise cut_short(request)
        return row


def _past_the_end(row: AttachmentRow) -> ApiError:
    return ApiError("too_large", f"This goes past the Upload-Length of {row.size} bytes.")
