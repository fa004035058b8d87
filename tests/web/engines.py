"""Starts the system's Chromium and Firefox, cut off from everything but loopback."""

import os
import shutil

import pytest

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

_UNWANTED_FEATURES = (
    # These would reach out to the network.
    *("WebRtcHideLocalIpsWithMdns", "MediaRouter", "DialMediaRouteProvider", "OptimizationHints", "Translate"),
    # These cost each window a second of CPU, for parts of the browser that no test sees.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    "PaintHolding",  # it can swallow a click just after a navigation
)
CHROMIUM_FLAGS = [
    "--use-fake-device-for-media-stream=fps=10",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
]
_FIREFOX_SETTINGS = {
    # A proxy that is not there. Loopback goes past it.
    "network.proxy.type": 1,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 1 for scheme in ("http", "ssl")},
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "dom.push.connection.enabled": False,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
}


def _program(*names):
    if program := next(filter(None, map(shutil.which, names)), None):
        return program
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")


class Engines:
    def __init__(self, playwright):
        self._playwright, self._shared = playwright, {}

    async def shared(self, name):
        if name not in self._shared:
            self._shared[name] = await {"chromium": self.chromium, "firefox": self.firefox}[name]()
        return self._shared[name]

    async def chromium(self):
        program = _program("chromium", "chromium-browser", "google-chrome")
        return await self._playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)

    async def firefox(self, settings=None):
        """The channel drives an unpatched Firefox, by WebDriver BiDi."""
        return await self._playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=_program("firefox-esr", "firefox"),
            firefox_user_prefs=_FIREFOX_SETTINGS | (settings or {}),
        )

    async def aclose(self):
        for engine in self._shared.values():
            await engine.close()
