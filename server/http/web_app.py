"""Serves the compiled web app: its files by name, and its page at each address that the app draws itself."""

import base64
import hashlib
from pathlib import Path

from aiohttp import web

from domain.core.settings import Settings
from server.http.static_file import ENCODINGS, StaticFile

FILES = Path(__file__).parents[1] / "web_files"
# The first segments of clients/web/src/shell/screens.tsx. Any other path stays the API's to answer.
_SCREENS = "chats|join|calls|feed|explore|reels|posts|tags|places|people|activity|settings|moderation|admin"
# A proxy may ask for `/` when the browser is at `/chat`, without the slash that relative links need.
_ADD_SLASH = b'location.pathname.endsWith("/")||location.replace(location.origin+location.pathname+"/"+location.search)'


class _Page(StaticFile):
    """Names its files relative to the address asked for, since a proxy may have stripped a prefix from that."""

    def _whole(self, request: web.Request) -> web.Response:
        path = request.rel_url.raw_path
        page = self._plain.replace(b'="./', b'="' + (b"../" * (path.count("/") - 1) or b"./"))
        if path == "/":
            page = page.replace(b"</title>", b"</title><script>%b</script>" % _ADD_SLASH)
        return web.Response(body=page, headers=self._headers)


def _policy(settings: Settings) -> str:
    files = "'self'" + (f" {settings.cdn_url}/" if settings.cdn_url else "")
    inline = base64.b64encode(hashlib.sha256(_ADD_SLASH).digest()).decode()
    # An exchanged token or the back end can name a picture by its URL.
    pictures = f"{files} https:" if settings.jwt_issuer or settings.admin_key else files
    return (
        f"default-src 'none'; script-src 'self' 'sha256-{inline}'; "
        "style-src 'self'; worker-src 'self'; manifest-src 'self'; "
        f"connect-src {files}; img-src {pictures} blob: data:; media-src {files} blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types service-worker"
    )


def why_absent(settings: Settings) -> str | None:
    """Why there is no web app, if there is none."""
    if not settings.web_app:
        return "off"
    return None if (FILES / "index.html").exists() else "not in this build"


async def _to_docs(request: web.Request) -> web.Response:
    return web.Response(status=302, headers={"Location": "docs"})


def web_app_routes(settings: Settings) -> list[web.RouteDef]:
    if why_absent(settings):
        return [web.get("/", _to_docs)]
    policy = _policy(settings)
    files = {
        path.relative_to(FILES).as_posix(): StaticFile(path, policy)
        for path in FILES.rglob("[!.]*")
        if path.is_file() and path.suffix not in (".html", *ENCODINGS.values())
    }
    page = _Page(FILES / "index.html", policy).serve
    screens = [web.get(f"/{screen}{rest}", page) for screen in _SCREENS.split("|") for rest in ("", "/{rest:.*}")]
    return [web.get("/", page), *screens, *(web.get(f"/{name}", file.serve) for name, file in files.items())]
