"""How the web app's files are served. What they do in a browser is in tests/web."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


async def test_each_screen_gets_the_page_under_a_strict_policy(api):
    screens = set(re.findall(r'^  "/(\w+)', (ROOT / "clients/web/src/shell/screens.tsx").read_text(), re.M))
    status, page = await api.raw("GET", "/")
    policy = api.headers["Content-Security-Policy"]
    assert status == 200 and api.headers["Cache-Control"] == "no-cache"
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert re.findall(r"([\w-]+) [^;]*http", policy) == ["img-src"]  # the back end can name a picture elsewhere
    assert len(screens) > 5
    page = re.sub("<script>.*?</script>", "", page)  # the root's own
    for screen in screens:
        assert await api.raw("GET", f"/{screen}") == (200, page)
        assert await api.raw("GET", f"/{screen}/some-id") == (200, page.replace('="./', '="../'))


async def test_the_app_shadows_no_other_path(api):
    for path in ("/api/v1/nothing", "/api/chats", "/assets/missing.js", "/.sources", "/assets/..%2f..%2fcli.py"):
        status, reply = await api.raw("GET", path)
        assert (status, reply["error"]["code"]) == (404, "not_found")


async def test_assets_are_compressed_and_cached_for_good(api):
    script = re.search(r'src="\.(/assets/[^"]+)"', (await api.raw("GET", "/"))[1])[1]
    sizes = []
    for offered, chosen in (("gzip;q=0, identity", None), ("gzip", "gzip"), ("gzip, br", "br")):
        await api.raw("HEAD", script, {"Accept-Encoding": offered}, auto_decompress=False)
        assert api.headers.get("Content-Encoding") == chosen
        sizes.append(int(api.headers["Content-Length"]))
    assert sizes[0] > 2 * sizes[1] > 2 * sizes[2]
    assert "immutable" in api.headers["Cache-Control"] and api.headers["Content-Type"].startswith("text/javascript")
    await api.raw("GET", "/service-worker.js")
    assert api.headers["Cache-Control"] == "no-cache"
    assert (await api.raw("GET", "/service-worker.js", {"If-None-Match": api.headers["ETag"]}))[0] == 304


async def test_it_can_be_turned_off(world, launch):
    api = world.api(launch(HUBBUB_WEB_APP="off"))
    assert "Hubbub API" in (await api.raw("GET", "/"))[1]
    assert [(await api.raw("GET", path))[0] for path in ("/chats", "/service-worker.js")] == [404, 404]
