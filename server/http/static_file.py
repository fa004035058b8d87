"""A file that comes with the server: of the web app, or of the API's docs."""

import hashlib
import mimetypes
from pathlib import Path

from aiohttp import web

from server.http.headers import accepted_encodings, matches_etag

ENCODINGS = {"br": ".br", "gzip": ".gz"}
_TYPES = {".js": "text/javascript", ".webmanifest": "application/manifest+json"}  # machines' own tables differ


class StaticFile:
    """Held in memory, so that a rebuild never leaves a running server with half of each version."""

    def __init__(self, path: Path, policy: str) -> None:
        copies = {name: path.with_name(path.name + suffix) for name, suffix in ENCODINGS.items()}
        self._plain = path.read_bytes()
        self._compressed = {name: copy.read_bytes() for name, copy in copies.items() if copy.exists()}
        tag = hashlib.sha256(self._plain + policy.encode()).hexdigest()[:20]
        content_type = _TYPES.get(path.suffix) or mimetypes.guess_type(path)[0] or "application/octet-stream"
        is_named_by_content = path.parent.name == "assets"
        self._headers = {
            "Content-Type": content_type + "; charset=utf-8" * content_type.startswith("text/"),
            "Cache-Control": "public, max-age=31536000, immutable" if is_named_by_content else "no-cache",
            "ETag": f'W/"{tag}"',
            "Vary": "Accept-Encoding",
            "Content-Security-Policy": policy,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
        }

    async def serve(self, request: web.Request) -> web.Response:
        if matches_etag(request, self._headers["ETag"]):
            return web.Response(status=304, headers=self._headers)
        return self._whole(request)

    def _whole(self, request: web.Request) -> web.Response:
        accepted = accepted_encodings(request)
        for encoding, body in self._compressed.items():
            if encoding in accepted:
                return web.Response(body=body, headers=self._headers | {"Content-Encoding": encoding})
        return web.Response(body=self._plain, headers=self._headers)
