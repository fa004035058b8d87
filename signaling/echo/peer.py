"""The echo process: one test call, away from the gateway's event loop. It ends with its input."""

import asyncio
import contextlib
import logging
import os
import resource
import sys

import msgspec
from aiortc import MediaStreamTrack, RTCConfiguration, RTCIceServer, RTCPeerConnection, RTCSessionDescription
from aiortc.contrib.media import MediaBlackhole, MediaRelay
from aiortc.sdp import SessionDescription, candidate_from_sdp

from domain.calls.wire import Candidate, Description, Signal
from signaling.echo.guard import Guard
from signaling.echo.messages import EchoSettings, Report

_CONNECT_SECONDS = 25
_MAX_SECTIONS = 4
_MAX_CANDIDATES = 100
_MAX_MEMORY_BYTES = 2 * 2**30
_MAX_LINE_BYTES = 2**20


def _report(report: Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.buffer.flush()


class Echo:
    def __init__(self, settings: EchoSettings) -> None:
        self._guard = Guard(settings.allowed_networks)
        self._guard.install()
        # Always a list: with None, aiortc would use Google's STUN server.
        servers = [RTCIceServer(server.urls, server.username, server.credential) for server in settings.ice_servers]
        self.connection = RTCPeerConnection(RTCConfiguration(servers))
        self.connection.on("track", self._play_back)
        self.connection.on("connectionstatechange", self._note_state)
        self._relay, self._drain = MediaRelay(), MediaBlackhole()
        self._echoed_kinds: set[str] = set()
        self._early: list[Candidate] = []
        self._candidates = 0
        self._connected, self._over = asyncio.Event(), asyncio.Event()

    async def take_signals(self, lines: asyncio.StreamReader) -> None:
        async for line in lines:
            signal = msgspec.json.decode(line, type=Signal)
            if signal.description and signal.description.type == "offer":
                await self._answer(signal.description)
            elif signal.candidate and signal.candidate.candidate and self._candidates < _MAX_CANDIDATES:
                self._candidates += 1
                self._early.append(signal.candidate)
            while self._early and self.connection.remoteDescription:
                await self._add(self._early.pop(0))

    async def watch(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._connected.wait(), _CONNECT_SECONDS)
            await self._over.wait()

    @property
    def failure(self) -> str | None:
        hint = "; private addresses were passed over (see HUBBUB_TEST_CALL_NETWORKS)" * self._guard.refused_some
        return None if self._connected.is_set() else f"it did not connect{hint}"

    async def _answer(self, offer: Description) -> None:
        sections = SessionDescription.parse(offer.sdp).media
        is_crowded = any(len(each.ice_candidates) > _MAX_CANDIDATES for each in sections)
        if is_crowded or not 0 < len(sections) <= _MAX_SECTIONS:
            raise ValueError
        await self.connection.setRemoteDescription(RTCSessionDescription(offer.sdp, "offer"))
        await self._drain.start()
        await self.connection.setLocalDescription(await self.connection.createAnswer())
        answer = self._guard.without_private_addresses(self.connection.localDescription.sdp)
        _report(Report(Description("answer", answer)))

    async def _add(self, given: Candidate) -> None:
        with contextlib.suppress(AssertionError, ValueError, IndexError):  # one odd candidate is no reason to fail
            candidate = candidate_from_sdp(given.candidate.removeprefix("candidate:"))
            candidate.sdpMid = given.sdp_mid or None
            candidate.sdpMLineIndex = given.sdp_m_line_index if isinstance(given.sdp_m_line_index, int) else None
            await self.connection.addIceCandidate(candidate)

    def _play_back(self, track: MediaStreamTrack) -> None:
        # A track that nobody reads, or reads too slowly, would queue its frames without limit.
        self._drain.addTrack(self._relay.subscribe(track, buffered=False))
        if track.kind not in self._echoed_kinds:
            self._echoed_kinds.add(track.kind)
            self.connection.addTrack(self._relay.subscribe(track, buffered=track.kind == "audio"))

    def _note_state(self) -> None:
        if self.connection.connectionState == "connected":
            self._connected.set()
        elif self.connection.connectionState in ("failed", "closed"):
            self._over.set()


async def _run() -> None:
    lines = asyncio.StreamReader(_MAX_LINE_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    settings = msgspec.json.decode(await lines.readline(), type=EchoSettings)
    echo = Echo(settings)
    tasks = [asyncio.create_task(echo.take_signals(lines)), asyncio.create_task(echo.watch())]
    done, _ = await asyncio.wait(tasks, timeout=settings.seconds + 1, return_when=asyncio.FIRST_COMPLETED)
    if error := next(filter(None, (task.exception() for task in done)), None):
        _report(Report(failure=f"its offer could not be answered ({type(error).__name__})"))
    elif echo.failure:
        _report(Report(failure=echo.failure))
    with contextlib.suppress(Exception):
        await asyncio.wait_for(echo.connection.close(), 1)  # gives a TURN allocation back
    os._exit(0)  # a codec's thread may still be busy


if __name__ == "__main__":
    logging.disable()
    os.nice(10)
    with contextlib.suppress(ValueError, OSError):  # macOS refuses it
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    asyncio.run(_run())
