"""Finds the file that a URL names, for someone who may have it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from domain.core import base64url, clock
from domain.core.context import RequestContext, Session
from domain.core.errors import ApiError
from domain.core.operations import Request, operation
from domain.core.signing import Signer
from domain.identity.sessions import Sessions
from domain.media.file_access import FileAccess
from domain.media.hooks import Reach
from domain.media.wire import MANIFEST
from storage.batching import Batcher
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs
from storage.media.records import AttachmentRow, Rendition, StoredFile

PLAYLIST_TYPE = "application/vnd.apple.mpegurl"
TOKEN_SECONDS = 3600
# A login gets the same token for this long, so that a browser's cache finds the same URLs again.
_TOKEN_STEP_SECONDS = 600


class FileToken(msgspec.Struct):
    token: str
    expires_at: datetime


class Found(NamedTuple):
    row: AttachmentRow
    file: StoredFile
    reach: Reach
    content: bytes | None = None  # of a playlist, which is written for each request


def no_such_file() -> ApiError:
    return ApiError("not_found", "There is no such file that you can see.")


def _attributes(stream: Rendition) -> str:
    rates = f"BANDWIDTH={stream.peak_bits_per_second},AVERAGE-BANDWIDTH={stream.average_bits_per_second}"
    return f'{rates},CODECS="{stream.codecs}",RESOLUTION={stream.width}x{stream.height}'


def _master_playlist(renditions: Sequence[Rendition], query: str) -> str:
    lines = ["#EXTM3U", "#EXT-X-VERSION:7", "#EXT-X-INDEPENDENT-SEGMENTS"]
    for each in renditions:
        frame_rate = f",FRAME-RATE={each.frame_rate:.3f}" if each.frame_rate else ""
        lines += [f"#EXT-X-STREAM-INF:{_attributes(each)}{frame_rate}", f"{each.name}.m3u8{query}"]
    for each in filter(None, (rendition.keyframes for rendition in renditions)):
        lines.append(f'#EXT-X-I-FRAME-STREAM-INF:{_attributes(each)},URI="{each.name}.m3u8{query}"')
    return "\n".join(lines) + "\n"


@dataclass
class Files:
    _store: AttachmentStore
    blobs: Blobs
    _file_access: FileAccess
    _sessions: Sessions
    _signer: Signer

    def __post_init__(self) -> None:
        self._rows = Batcher(self._store.named)
        self._cipher = AESSIV(self._signer.digest("file token key", b""))

    @operation("auth.file_token", "POST /auth/file-token")
    async def new_token(self, ctx: RequestContext, request: Request) -> FileToken:
        """Get a token for `?access=` on file URLs. It opens nothing else, and ends in an hour or with the login."""
        until = (int(clock.now().timestamp()) // _TOKEN_STEP_SECONDS + 1) * _TOKEN_STEP_SECONDS + TOKEN_SECONDS
        sealed = self._cipher.encrypt(until.to_bytes(5) + bytes.fromhex(ctx.session.token_hash), None)
        return FileToken(base64url.encode(sealed), datetime.fromtimestamp(until, UTC))

    async def session_of(self, file_token: str) -> Session:
        try:
            content = self._cipher.decrypt(base64url.decode(file_token), None)
        except (InvalidTag, ValueError):
            content = b""
        if int.from_bytes(content[:5]) <= clock.now().timestamp():
            raise ApiError("unauthenticated", "`access` is not a file token, or has expired. Get a new one.", "access")
        return await self._sessions.by_hash(content[5:].hex())

    async def authorise(self, viewer_id: str | None, media_id: str) -> tuple[AttachmentRow, Reach]:
        """None is the back end, which may fetch whatever a message, post, story or profile holds."""
        row = (await self._rows.get([media_id])).get(media_id)
        if row is None or row.facts is None:
            raise no_such_file()
        if viewer_id is None and await self._file_access.is_held(row):
            return row, "private"
        if viewer_id is None or not (reach := await self._file_access.reach(viewer_id, row)):
            raise no_such_file()
        return row, reach

    async def find(self, viewer_id: str | None, media_id: str, name: str, file_token: str | None) -> Found:
        """A playlist passes the token on, since a player adds none to the URLs that it finds there."""
        row, reach = await self.authorise(viewer_id, media_id)
        file = next((file for file in row.files if file.name == name), None)
        query = f"?access={file_token}" if file_token else ""
        if name == MANIFEST and row.renditions:
            playlist = _master_playlist(row.renditions, query)
        elif file is None:
            raise no_such_file()
        elif name.endswith(".m3u8"):
            stream = name.removesuffix("m3u8") + "mp4"
            playlist = (await self.blobs.read(file.key, 0, file.size)).decode().replace(stream, stream + query)
        else:
            return Found(row, file, reach)
        content = playlist.encode()
        file = StoredFile(name, "", len(content), hashlib.sha256(content).hexdigest(), PLAYLIST_TYPE)
        return Found(row, file, reach, content)
