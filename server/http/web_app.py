"""Serves the compiled web app: its files by name, and its page at each address that the app draws itself."""

from pathlib import Path

from aiohttp import web

from server.http.static_file import ENCODINGS, StaticFile
from server.settings import Settings

FILES = Path(__file__).parents[1] / "web_files"
# The first segments of clients/web/src/shell/screens.tsx. Any other path stays the API's to answer.
_SCREENS = "chats|join|calls|feed|explore|reels|posts|tags|places|people|activity|settings|moderation"


def _policy(cdn_url: str | None) -> str:
    files = "'self'" + (f" {cdn_url}/" if cdn_url else "")
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; worker-src 'self'; manifest-src 'self'; "
        f"connect-src {files}; img-src {files} blob: data:; media-src {files} blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types service-worker"
    )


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
        path.relative_to(FILES).as_posix(): StaticFile(path, policy)
        for path in FILES.rglob("[!.]*")
        if path.is_file() and path.suffix not in ENCODINGS.values()
    }
    page = files.pop("index.html").serve
    screens = [web.get(f"/{screen}{rest}", page) for screen in _SCREENS.split("|") for rest in ("", "/{rest:.*}")]
    return [web.get("/", page), *screens, *(web.get(f"/{name}", file.serve) for name, file in files.items())]
