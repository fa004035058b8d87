"""Serves the compiled web app: its files by name, and its page at each address that the app draws itself."""

import hashlib
import mimetypes
import re
from pathlib import Path

from aiohttp import web

from server.settings import Settings

FILES = Path(__file__).parents[1] / "web_files"
# The first segments of clients/web/src/shell/screens.tsx. Any other path stays the API's to answer.
_SCREENS = "chats|join|calls|feed|explore|reels|posts|tags|places|people|activity|settings|moderation"
_ENCODINGS = {"br": ".br", "gzip": ".gz"}
_TYPES = {".js": "text/javascript", ".webmanifest": "application/manifest+json"}  # machines' own tables differ


def _policy(cdn_url: str | None) -> str:
    files = "'self'" + (f" {cdn_url}/" if cdn_url else "")
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; worker-src 'self'; manifest-src 'self'; "
        f"connect-src {files}; img-src {files} blob: data:; media-src {files} blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types service-worker"
    )


class _File:
    """Held in memory, so that a rebuild never leaves a running server with half of each version."""

    def __init__(self, path: Path, policy: str) -> None:
        copies = {name: path.with_name(path.name + suffix) for name, suffix in _ENCODINGS.items()}
        self._plain = path.read_bytes()
        self._compressed = {name: copy.read_bytes() for name, copy in copies.items() if copy.exists()}
        self._tag = hashlib.sha256(self._plain + policy.encode()).hexdigest()[:20]
        content_type = _TYPES.get(path.suffix) or mimetypes.guess_type(path)[0] or "application/octet-stream"
        is_named_by_content = path.parent.name == "assets"
        self._headers = {
            "Content-Type": content_type + "; charset=utf-8" * content_type.startswith("text/"),
            "Cache-Control": "public, max-age=31536000, immutable" if is_named_by_content else "no-cache",
            "ETag": f'W/"{self._tag}"',
            "Vary": "Accept-Encoding",
            "Content-Security-Policy": policy,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
        }

    async def serve(self, request: web.Request) -> web.Response:
        if any(tag.value == self._tag for tag in request.if_none_match or ()):
            return web.Response(status=304, headers=self._headers)
        offers = request.headers.get("Accept-Encoding", "").lower().replace(" ", "").split(",")
        accepted = {offer.partition(";")[0] for offer in offers if not re.search(r";q=0\.?0*$", offer)}
        for encoding, body in self._compressed.items():
            if encoding in accepted:
                return web.Response(body=body, headers=self._headers | {"Content-Encoding": encoding})
        return web.Response(body=self._plain, headers=self._headers)


def absence(settings: Settings) -> str | None:
    """Why there is no web app, if there is none."""
    if not settings.web_app:
        return "off"
    return None if (FILES / "index.html").exists() else "not in this build"


async def _to_docs(request: web.Request) -> web.Response:
    return web.Response(status=302, headers={"Location": "/docs"})


def web_app_routes(settings: Settings) -> list[web.RouteDef]:
    if absence(settings):
        return [web.get("/", _to_docs)]
    policy = _policy(settings.cdn_url)
    files = {
        path.relative_to(FILES).as_posix(): _File(path, policy)
        for path in FILES.rglob("[!.]*")
        if path.is_file() and path.suffix not in _ENCODINGS.values()
    }
    page = files.pop("index.html").serve
    screens = [web.get(f"/{screen}{rest}", page) for screen in _SCREENS.split("|") for rest in ("", "/{rest:.*}")]
    return [web.get("/", page), *screens, *(web.get(f"/{name}", file.serve) for name, file in files.items())]
