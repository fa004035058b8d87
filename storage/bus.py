"""Messages between nodes, over Redis Pub/Sub.

Pub/Sub loses messages when a link breaks. The bus never hides that: whenever any node may have
missed one, `on_gap` runs there, and the listener rereads from MongoDB.

After a failover, old connections may stay open to a server that the other nodes have left. So each node subscribes to
a topic of its own, and looks for that subscription wherever it publishes, and wherever a new connection leads.
"""

import asyncio
import contextlib
import logging
import secrets
from collections import deque
from collections.abc import Callable

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import RedisError

from storage.redis_link import RedisDownError, RedisLink

log = logging.getLogger(__name__)

EVERY_NODE = "nodes"
_GAP = b""  # sent to every node by one that failed to publish
_HELLO = b"hello"  # and by one that has just started
_RETRY_SECONDS = 0.5
_PROBE_SECONDS = 1
# A subscriber that hears nothing for this long, not even its own probes, is taken for deaf.
_SILENCE_SECONDS = 4
_CONFIRM_SECONDS = 2
_REDIAL_SECONDS = 3
_MAX_UNSENT_BYTES = 16 * 2**20
_TOPICS_PER_COMMAND = 1000
# A node that is alone holds its messages this long, and drops them if it still is.
_ALONE_SECONDS = 0.25

# One command a batch: a pipeline would have a reply to read for each message, which takes several times the CPU.
_PUBLISH = """
local _, nodes, _, own = unpack(redis.call('PUBSUB', 'NUMSUB', KEYS[1], KEYS[2]))
if nodes > own then
  for at = 3, #ARGV, 2 do
    redis.call('PUBLISH', ARGV[1] .. ARGV[at], ARGV[2] .. ARGV[at + 1])
  end
end
return {own, nodes - own}
"""


class Bus:
    def __init__(self, redis: RedisLink) -> None:
        self.connected = False
        self._redis = redis
        self._node = secrets.token_bytes(8)
        self._own_topic = f"bus:{self._node.hex()}"
        self._topics = {EVERY_NODE, self._own_topic}
        self._changed_topics: set[str] = set()
        self._unprobed: list[asyncio.Future[None]] = []
        self._probes: deque[list[asyncio.Future[None]]] = deque()
        self._subscriptions_due = asyncio.Event()
        self._unsent: list[str | bytes] = []  # each message's topic, then its payload
        self._unsent_bytes = 0
        self._publishing_due = asyncio.Event()
        self._flushes: list[asyncio.Future[bool]] = []
        self._flush_due = asyncio.Event()
        self._dropped_some = False
        self._is_alone = False
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self, on_message: Callable[[str, bytes], None], on_gap: Callable[[], None]) -> None:
        """Returns once subscribed, or once that has failed; the bus then keeps trying."""
        self._on_message, self._on_gap, first_attempt = on_message, on_gap, asyncio.Event()
        self._tasks = [asyncio.create_task(self._listen(first_attempt)), asyncio.create_task(self._publish())]
        await first_attempt.wait()

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def subscribe(self, topic: str) -> None:
        self._topics.add(topic)
        self._changed_topics.add(topic)
        self._subscriptions_due.set()

    def unsubscribe(self, topic: str) -> None:
        self._topics.discard(topic)
        self._changed_topics.add(topic)

    async def subscribed(self) -> None:
        """Wait until earlier subscriptions hold, or until it is certain that `on_gap` will follow."""
        if self.connected:
            confirmed = asyncio.get_running_loop().create_future()
            self._unprobed.append(confirmed)
            self._subscriptions_due.set()
            await confirmed

    def publish(self, topic: str, payload: bytes) -> None:
        """Send to the other nodes that subscribe to `topic`."""
        if self._unsent_bytes > _MAX_UNSENT_BYTES:
            self._dropped_some = True
            return
        self._unsent += topic, payload
        self._unsent_bytes += len(payload)
        self._publishing_due.set()

    async def flush(self) -> bool:
        """Whether everything published so far has reached Redis, or been owned up to as a gap."""
        flushed = asyncio.get_running_loop().create_future()
        self._flushes.append(flushed)
        self._flush_due.set()
        self._publishing_due.set()
        return bool(await flushed)

    async def _publish(self) -> None:
        while True:
            await self._publishing_due.wait()
            await asyncio.sleep(0)  # local sockets are written first
            if self._is_alone:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_ALONE_SECONDS):
                        await self._flush_due.wait()
            if self._dropped_some:
                self._dropped_some, self._unsent_bytes = False, 0
                self.publish(EVERY_NODE, _GAP)
            self._publishing_due.clear()
            self._flush_due.clear()
            batch, self._unsent, self._unsent_bytes = self._unsent, [], 0
            flushes, self._flushes = self._flushes, []
            try:
                if batch and self._is_alone:
                    await self._send([])
                if batch and not self._is_alone:
                    await self._send(batch)
            except RedisDownError:
                self._dropped_some = True
            for flushed in flushes:
                if not flushed.done():
                    flushed.set_result(not self._dropped_some)
            if self._dropped_some:
                await asyncio.sleep(_RETRY_SECONDS)
                self._publishing_due.set()

    async def _send(self, batch: list[str | bytes]) -> None:
        was_listening, arguments = self.connected, (self._redis.prefix, self._node, *batch)
        is_listening, others = await self._redis.run(_PUBLISH, [EVERY_NODE, self._own_topic], arguments)
        self._is_alone = not others
        if was_listening and not is_listening:
            await self._redis.redial()
            raise RedisDownError("this node listens to another server")

    async def _listen(self, first_attempt: asyncio.Event) -> None:
        checker = self._redis.subscriber()
        while True:
            connection = self._redis.subscriber()
            try:
                async with asyncio.timeout(_CONFIRM_SECONDS):
                    await connection.connect()  # type: ignore[no-untyped-call]
                self._changed_topics = set(self._topics)
                self._subscriptions_due.set()
                async with asyncio.TaskGroup() as parts:
                    parts.create_task(self._send_subscriptions(connection))
                    parts.create_task(self._receive(connection, first_attempt))
                    parts.create_task(self._watch_for_failover(checker))
            except* Exception as failures:  # whatever it was, nothing but this loop would ever listen again
                if self.connected or not first_attempt.is_set():
                    reason = str(failures.exceptions[0]) or "no answer"
                    log.warning("Redis is unreachable; other nodes will catch up later", extra={"reason": reason})
            finally:
                self.connected = False
                first_attempt.set()
                while self._probes:
                    _resolve(self._probes.popleft())
                _resolve(self._unprobed)
                with contextlib.suppress(RedisError, OSError):
                    await connection.disconnect(nowait=True)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _send_subscriptions(self, connection: AbstractConnection) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._subscriptions_due.wait()
            self._subscriptions_due.clear()
            changed, self._changed_topics = self._changed_topics, set()
            commands: list[tuple[str, ...]] = []
            for verb, topics in (
                ("SUBSCRIBE", changed & self._topics),
                ("UNSUBSCRIBE", changed - self._topics),
            ):
                channels = [self._redis.prefix + topic for topic in topics]
                for start in range(0, len(channels), _TOPICS_PER_COMMAND):
                    commands.append((verb, *channels[start : start + _TOPICS_PER_COMMAND]))
            self._probes.append(self._unprobed)
            self._unprobed = []
            if not connection.is_connected:  # sending would reconnect, with no subscriptions
                raise ConnectionError("the connection closed")
            # Redis answers in order, so the pong confirms all that came before it.
            await connection.send_packed_command(connection.pack_commands([*commands, ("PING",)]))

    async def _watch_for_failover(self, checker: AbstractConnection) -> None:
        while True:
            await asyncio.sleep(_REDIAL_SECONDS)
            if self.connected and await self._is_elsewhere(checker):
                await self._redis.redial()
                raise ConnectionError("its address leads to another server now")

    async def _is_elsewhere(self, checker: AbstractConnection) -> bool:
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                await checker.send_command("PUBSUB", "NUMSUB", self._redis.prefix + self._own_topic)
                _, subscribers = await checker.read_response()
        except (RedisError, OSError):
            return False  # no other node can have moved there either
        finally:
            await checker.disconnect(nowait=True)
        return not subscribers

    async def _receive(self, connection: AbstractConnection, first_attempt: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        prefix_length = len(self._redis.prefix)
        async with asyncio.timeout(_SILENCE_SECONDS) as silence:
            heard_at = loop.time()
            while True:
                reply = await connection.read_response()
                if loop.time() - heard_at > _PROBE_SECONDS / 2:
                    heard_at = loop.time()
                    silence.reschedule(heard_at + _SILENCE_SECONDS)
                if reply[0] == b"message" and not reply[2].startswith(self._node):
                    self._deliver(reply[1][prefix_length:].decode(), reply[2][len(self._node) :])
                elif reply[0] == b"pong":
                    _resolve(self._probes.popleft())
                    if not self.connected:
                        self._became_connected(again=first_attempt.is_set())
                        first_attempt.set()

    def _became_connected(self, *, again: bool) -> None:
        self.connected = True
        if again:
            log.info("Redis is back")
            # While its link was down unnoticed, this node may have taken itself for alone.
            self._dropped_some = True
            self._publishing_due.set()
            self._on_gap()
        else:
            self.publish(EVERY_NODE, _HELLO)

    def _deliver(self, topic: str, payload: bytes) -> None:
        if self._is_alone:
            self._is_alone = False
            self._flush_due.set()
        try:
            if payload == _GAP:
                self._on_gap()
            elif payload != _HELLO:
                self._on_message(topic, payload)
        except Exception:
            log.exception("A message from another node could not be handled")


def _resolve(waiters: list[asyncio.Future[None]]) -> None:
    for waiter in waiters:
        if not waiter.done():
            waiter.set_result(None)
    waiters.clear()
