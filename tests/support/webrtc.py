"""A caller built on aiortc, as a client would be: it sends a known tone and picture, and decodes what it gets."""

import array
import asyncio
import contextlib
import itertools
import math

import av
from aiortc import (
    AudioStreamTrack,
    RTCConfiguration,
    RTCIceServer,
    RTCIceTransportPolicy,
    RTCPeerConnection,
    RTCSessionDescription,
    VideoStreamTrack,
)
from aiortc.mediastreams import MediaStreamError
from aiortc.sdp import candidate_from_sdp

from harness.waiting import until

_WIDTH, _HEIGHT = 128, 96


class Tone(AudioStreamTrack):
    def __init__(self, hertz):
        super().__init__()
        self._hertz = hertz

    async def recv(self):
        frame = await super().recv()
        phases = (2 * math.pi * self._hertz * (frame.pts + at) / frame.sample_rate for at in range(frame.samples))
        frame.planes[0].update(array.array("h", (int(12000 * math.sin(phase)) for phase in phases)).tobytes())
        return frame


class Picture(VideoStreamTrack):
    """One shade of grey above, and its opposite below."""

    def __init__(self, shade):
        super().__init__()
        self.shade = shade

    async def recv(self):
        frame = av.VideoFrame(_WIDTH, _HEIGHT, "yuv420p")
        frame.pts, frame.time_base = await self.next_timestamp()
        await self.next_timestamp()  # 15 frames a second
        luma, *chroma = frame.planes
        luma.update(bytes([self.shade]) * (luma.buffer_size // 2) + bytes([255 - self.shade]) * (luma.buffer_size // 2))
        for plane in chroma:
            plane.update(b"\x80" * plane.buffer_size)
        return frame


def _pitch(frames):
    """From zero crossings, of the left channel."""
    samples = [
        sample for frame in frames for sample in array.array("h", bytes(frame.planes[0]))[: frame.samples * 2 : 2]
    ]
    crossings = sum((a < 0) != (b < 0) for a, b in itertools.pairwise(samples))
    return crossings / 2 / (len(samples) / frames[0].sample_rate) if max(samples) > 4000 else 0


def _shades(frame):
    luma = frame.planes[0]
    return [bytes(luma)[row * luma.line_size + _WIDTH // 2] for row in (_HEIGHT // 4, 3 * _HEIGHT // 4)]


class Peer:
    def __init__(self, user, hertz, shade, *, ice_servers=(), relay_only=False):
        self.user, self.hertz, self.shade = user, hertz, shade
        self.connections, self.socket, self.call = {}, None, None
        policy = RTCIceTransportPolicy.RELAY if relay_only else RTCIceTransportPolicy.ALL
        self._configuration = RTCConfiguration([RTCIceServer(**server) for server in ice_servers], policy)
        self._frames, self._signals = {}, asyncio.Queue()
        self._tasks = [asyncio.create_task(self._take_signals())]
        user.world.sockets.append(self)

    async def connect(self):
        self.socket = await self.user.connect(
            lambda name, body: name == "call.signal" and self._signals.put_nowait(body)
        )
        return self

    async def join(self, operation, *, video=True, **fields):
        """Start or accept, and offer to those who joined earlier."""
        self.call = await self.socket.call(operation, **fields)
        for other in self.call["participants"]:
            if other["state"] == "joined" and other["user"]["user_id"] != self.user.id:
                self._connection(other["user"]["user_id"]).addTrack(Tone(self.hertz))
                await self.offer(other["user"]["user_id"], video=video)
        return self.call

    async def offer(self, user_id, *, video):
        connection = self.connections[user_id]
        if video:
            connection.addTrack(Picture(self.shade))
        await connection.setLocalDescription(await connection.createOffer())
        await self._trickle(user_id, connection.localDescription)

    async def start_over(self, user_id):
        """aiortc has no ICE restart, so this offers new ICE credentials from a new connection, in the same session."""
        await self.connections.pop(user_id).close()
        self._connection(user_id).addTrack(Tone(self.hertz))
        await self.offer(user_id, video=True)

    async def expect_media(self, user_id, source, *, video=True):
        """Wait until what is newly decoded from `user_id` is `source`'s tone and picture."""
        heard, seen = (self._frames.setdefault((user_id, kind), []) for kind in ("audio", "video"))
        heard.clear()
        seen.clear()

        def matches():
            for task in self._tasks:
                if task.done():
                    task.result()
            if len(heard) < 10 or abs(_pitch(heard[-10:]) - source.hertz) > 25:
                return False
            wanted = source.shade, 255 - source.shade
            return not video or (
                len(seen) > 2 and all(abs(a - b) < 8 for a, b in zip(_shades(seen[-1]), wanted, strict=True))
            )

        await until(matches, 30, f"the media of {user_id}")

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(connection.close() for connection in self.connections.values()))

    def _connection(self, user_id):
        if user_id not in self.connections:
            connection = self.connections[user_id] = RTCPeerConnection(self._configuration)
            connection.on("track", lambda track: self._tasks.append(asyncio.create_task(self._decode(user_id, track))))
        return self.connections[user_id]

    async def _decode(self, user_id, track):
        frames = self._frames.setdefault((user_id, track.kind), [])
        with contextlib.suppress(MediaStreamError):
            while True:
                frames.append(await track.recv())
                del frames[:-20]

    async def _trickle(self, user_id, description):
        """aiortc gathers everything first; browsers send the candidates after the description, and so does this."""
        kept, candidates, index = [], [], -1
        for line in description.sdp.splitlines():
            index += line.startswith("m=")
            if line.startswith("a=candidate:"):
                candidates.append({"candidate": line.removeprefix("a="), "sdpMLineIndex": index})
            elif line != "a=end-of-candidates":
                kept.append(line)
        to = {"call_id": self.call["call_id"], "to_user_id": user_id}
        await self.socket.call(
            "call.signal", **to, description={"type": description.type, "sdp": "\r\n".join([*kept, ""])}
        )
        await asyncio.gather(*(self.socket.call("call.signal", **to, candidate=each) for each in candidates))

    async def _take_signals(self):
        while True:
            signal = await self._signals.get()
            connection = self._connection(signal["from_user_id"])
            if "candidate" in signal:
                candidate = candidate_from_sdp(signal["candidate"]["candidate"].removeprefix("candidate:"))
                candidate.sdpMLineIndex = signal["candidate"]["sdpMLineIndex"]
                await connection.addIceCandidate(candidate)
                continue
            await connection.setRemoteDescription(RTCSessionDescription(**signal["description"]))
            if signal["description"]["type"] == "offer":
                for transceiver in connection.getTransceivers():
                    if not transceiver.sender.track:
                        connection.addTrack(Tone(self.hertz) if transceiver.kind == "audio" else Picture(self.shade))
                await connection.setLocalDescription(await connection.createAnswer())
                await self._trickle(signal["from_user_id"], connection.localDescription)


async def all_hear_and_see_each_other(*peers, video=True):
    pairs = [(one, other) for one in peers for other in peers if one is not other]
    await asyncio.gather(*(one.expect_media(other.user.id, other, video=video) for one, other in pairs))
