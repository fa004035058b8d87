"""Counts a page's peer connections."""

from harness.waiting import until

_WATCH = """() => {
  window.connections = [];
  window.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(...settings) {
      super(...settings);
      connections.push(this);
    }
  };
}"""


async def watch_connections(page):
    await page.evaluate(_WATCH)


async def open_connections(page, count):
    async def holds():
        return count == await page.evaluate("connections.filter((each) => each.signalingState != 'closed').length")

    await until(holds, 10, f"{count} open peer connections")
