"""Group commit: one batch in flight, carrying whatever arrived during the last one.

Entries are numbered and authorised from cached state. That is safe because every change of
membership is an entry too: a stale node picks a seq that is taken, and learns why. Anything other
than an entry (a refusal, or "nothing to do") is answered only after a check against the database.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from domain.chat.announcer import ChatAnnouncer
from domain.chat.hooks import turn_taken, turn_wanted
from domain.chat.log.chat_state import ChatState
from domain.chat.log.projector import Projector
from domain.chat.log.reader import LogReader
from domain.chat.log.stamps import BatchStamps
from domain.chat.log.states import ChatStates, no_such_chat
from domain.chat.resolved import Resolved
from domain.core import clock, metrics
from domain.core.background import Background, report
from domain.core.daily_counts import DailyCounts
from domain.core.errors import unavailable
from storage.chat.log import Appended, LogStore, LogWriter, RetryKey
from storage.chat.records import Entry, MessageEntry, entry_id
from storage.errors import is_outage

T = TypeVar("T")
E = TypeVar("E", bound=Entry)

_MAX_BATCH_ENTRIES = 1000
_MAX_BATCH_BYTES = 4 * 2**20
_MAX_CHAT_BYTES = 256 * 1024  # of one chat in one batch, so that no burst overflows its readers' sockets
# While hundreds of chats a second are written to, small batches would take the CPU from what follows their entries.
_FULL_ENOUGH, _GATHER_SECONDS = 40, 0.008
_MAX_PENDING = 20_000
_RETRY_FOR_SECONDS = 3
_RETRY_PAUSE_SECONDS = 0.1
_RECENT_KEYS = 50_000
_CONTENDED_SECONDS = 1  # after a collision, more are expected for this long
_LOSSES_BEFORE_ASKING = 2
_TURN_SECONDS = 0.03  # the longest that a chat waits for another node to take its turn


class Append(Generic[T]):
    """A request to add one entry.

    `build` fills in the entry from the state just before it, and may run several times. It raises to
    refuse, and returns None if there is nothing to do. `answer` makes the caller's result, from the
    earlier entry if this retry key has one.
    """

    __slots__ = ("answer", "build", "checked", "future", "key", "kind", "submitted_at")

    def __init__(
        self,
        key: RetryKey,
        kind: type[E],
        build: Callable[[ChatState, E], Resolved | None],
        answer: Callable[[Resolved | None, ChatState], T],
    ) -> None:
        self.key = key
        self.kind: Callable[..., Entry] = kind
        self.build: Callable[[ChatState, Any], Resolved | None] = build
        self.answer = answer
        self.checked = False  # the chat and this key have been read from the database since it was submitted
        self.submitted_at = time.monotonic()
        self.future: asyncio.Future[T] = asyncio.get_running_loop().create_future()


@dataclass(slots=True)
class _Queue:
    """One chat's waiting appends. It is in one place at a time: ready, in a batch, being checked, or yielding."""

    chat_id: str
    appends: list[Append[Any]]
    needs_check: bool
    losses: int = 0  # races for the next seq that it has lost in a row
    drafted: list[Resolved] = field(default_factory=list)  # in the batch, for the first appends
    draft: ChatState | None = None  # the state after them


def _messages_in(stored: list[Resolved]) -> int:
    first, last = stored[0].entry, stored[-1].entry
    return 0 if last.imported else last.ordinal - first.ordinal + isinstance(first, MessageEntry)


@dataclass
class Appender:
    _log_store: LogStore
    _writer: LogWriter
    _states: ChatStates
    _reader: LogReader
    _stamps: BatchStamps
    _projector: Projector
    _announcer: ChatAnnouncer
    _background: Background
    _daily: DailyCounts

    def __post_init__(self) -> None:
        self._pending: dict[RetryKey, Append[Any]] = {}
        self._queues: dict[str, _Queue] = {}
        self._ready: list[_Queue] = []
        self._unchecked: list[_Queue] = []
        self._committing = self._checking = False
        self._contended_until = 0.0
        self._turns: dict[str, tuple[int, asyncio.TimerHandle]] = {}
        self._yielding: dict[str, _Queue] = {}
        # Hashes of keys stored lately. A retry found here is looked up, instead of cutting a batch short.
        self._recent: set[int] = set()
        self._less_recent: set[int] = set()

    def submit(self, append: Append[T]) -> asyncio.Future[T]:
        """Appends to one chat are stored in the order of these calls."""
        if twin := self._pending.get(append.key):
            return twin.future
        if len(self._pending) >= _MAX_PENDING or self._projector.overloaded:
            raise unavailable("The server has more messages than it can store")
        self._pending[append.key] = append
        chat_id, digest = append.key[0], hash(append.key)
        may_be_retry = digest in self._recent or digest in self._less_recent
        if queue := self._queues.get(chat_id):
            queue.appends.append(append)
            queue.needs_check |= may_be_retry
        else:
            queue = self._queues[chat_id] = _Queue(chat_id, [append], may_be_retry)
            self._schedule(queue)
        return append.future

    async def drain(self) -> None:
        while self._pending:
            await asyncio.wait([append.future for append in self._pending.values()])
            await asyncio.sleep(0)

    @turn_wanted.handler
    def offer_turn(self, chat_id: str, losses: int) -> None:
        """Another node keeps losing the race for this chat's next seq; a busy winner would never let it in."""
        if earlier := self._turns.get(chat_id):
            self._turns[chat_id] = max(earlier[0], losses), earlier[1]
        else:
            timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, self.end_turn, chat_id)
            self._turns[chat_id] = losses, timer

    @turn_taken.handler
    def end_turn(self, chat_id: str) -> None:
        if turn := self._turns.pop(chat_id, None):
            turn[1].cancel()
        if queue := self._yielding.pop(chat_id, None):
            self._schedule(queue)

    def _schedule(self, queue: _Queue) -> None:
        if not queue.appends:
            del self._queues[queue.chat_id]
        elif queue.needs_check or not self._states.cached(queue.chat_id):
            self._unchecked.append(queue)
            if not self._checking:
                self._checking = True
                self._background.spawn(self._check_while_needed())
        elif (turn := self._turns.get(queue.chat_id)) and turn[0] > queue.losses:
            self._yielding[queue.chat_id] = queue
        else:
            self._ready.append(queue)
            if not self._committing:
                self._committing = True
                self._background.spawn(self._commit_while_needed())

    async def _commit_while_needed(self) -> None:
        while self._ready:
            queues: list[_Queue] = []
            try:
                await self._stamps.hold()
                queues, self._ready = self._ready, []
                await self._commit(queues)
            except Exception as error:
                if not queues:
                    queues, self._ready = self._ready, []
                await self._recover(queues, error)
            for queue in queues:
                queue.drafted, queue.draft = [], None
                self._schedule(queue)
            if self._projector.is_crowded and len(queues) + len(self._ready) < _FULL_ENOUGH:
                await asyncio.sleep(_GATHER_SECONDS)
        self._committing = False

    async def _commit(self, queues: list[_Queue]) -> None:
        # A collision stops the insert, so chats that have just had one go last.
        queues.sort(key=lambda queue: queue.losses > 0)
        stamp = self._stamps.begin_batch()
        try:
            self._draft_batch(queues, stamp)
            if batch := [queue for queue in queues if queue.drafted]:
                runs = [[resolved.entry for resolved in queue.drafted] for queue in batch]
                try:
                    appended = await self._writer.append(runs, contended=time.monotonic() < self._contended_until)
                except BaseException:
                    self._stamps.abandon()
                    raise
                self._settle(batch, runs, appended)
        finally:
            self._stamps.end_batch(stamp)
        queues.sort(key=lambda queue: bool(queue.drafted))  # those left out of a full batch lead the next

    def _draft_batch(self, queues: list[_Queue], stamp: int) -> None:
        now, entries, batch_bytes = clock.now(), 0, 0
        for queue in queues:
            state, chat_bytes = self._states.cached(queue.chat_id), 0
            if state is None or queue.needs_check:
                continue
            for append in queue.appends.copy():
                if entries >= _MAX_BATCH_ENTRIES or batch_bytes > _MAX_BATCH_BYTES or chat_bytes > _MAX_CHAT_BYTES:
                    break
                chat_id, sender_id, client_id = append.key
                seq, ordinal = state.head.seq + 1, state.head.ordinal
                entry = append.kind(entry_id(chat_id, seq), chat_id, seq, sender_id, client_id, now, ordinal, stamp)
                refusal = None
                try:
                    resolved = append.build(state, entry)
                except Exception as error:
                    resolved, refusal = None, error
                if resolved:
                    if queue.draft is None:
                        state = queue.draft = state.copy()
                    state.apply(entry)
                    queue.drafted.append(resolved)
                    entries += 1
                    size = resolved.size
                    batch_bytes += size
                    chat_bytes += size
                elif append.checked and not queue.drafted:
                    queue.appends.remove(append)
                    self._finish(append, refusal, state)
                else:
                    # The verdict rests on the cache, or on entries that are not stored yet.
                    queue.needs_check = not append.checked
                    break

    def _settle(self, queues: list[_Queue], runs: list[list[Entry]], outcomes: list[Appended]) -> None:
        metrics.LOG_BATCH_ENTRIES.observe(sum(outcome.stored for outcome in outcomes))
        announcements = []
        for queue, run, outcome in zip(queues, runs, outcomes, strict=True):
            if stored := queue.drafted[: outcome.stored]:
                assert queue.draft is not None
                if len(stored) == len(run):
                    self._states.remember(queue.draft)
                else:
                    self._states.absorb(queue.chat_id, run[: len(stored)])
                self._daily.counts["messages"] += _messages_in(stored)
                self._projector.add(queue.chat_id, run[: len(stored)])
                for append, resolved in zip(queue.appends, stored, strict=False):
                    self._recent.add(hash(append.key))
                    self._finish(append, resolved, queue.draft)
                del queue.appends[: len(stored)]
                announcements.append((queue, stored))
                queue.losses = 0
            if outcome.collided:
                self._collided(queue)
            elif outcome.failure:
                self._fail(queue.appends.pop(0), RuntimeError(f"MongoDB refused an entry with code {outcome.failure}"))
        if len(self._recent) > _RECENT_KEYS:
            self._recent, self._less_recent = set(), self._recent
        # After the futures, so that their acks are queued before the sockets' flush and share its write.
        for queue, stored in announcements:
            self._announcer.entries(queue.chat_id, stored, more_follow=bool(queue.appends))

    def _collided(self, queue: _Queue) -> None:
        self._contended_until = time.monotonic() + _CONTENDED_SECONDS
        metrics.LOG_COLLISIONS.inc()
        queue.needs_check = True
        queue.losses += 1
        if queue.losses >= _LOSSES_BEFORE_ASKING:
            self._announcer.ask_turn(queue.chat_id, queue.losses)

    async def _check_while_needed(self) -> None:
        """Beside the commits, so that cold chats, refusals and retries delay no other chat."""
        while self._unchecked:
            queues, self._unchecked = self._unchecked, []
            try:
                await self._check(queues)
            except Exception as error:
                await self._recover(queues, error)
            for queue in queues:
                self._schedule(queue)
        self._checking = False

    async def _check(self, queues: list[_Queue]) -> None:
        asked = {append.key: append for queue in queues for append in queue.appends}
        for queue in queues:
            queue.needs_check = False
        states = await self._states.fresh(queue.chat_id for queue in queues)
        originals = await self._log_store.by_retry_key(key for key in asked if key[0] in states)
        resolved, _ = await self._reader.resolve(originals, states)
        found = {(item.entry.chat_id, item.entry.sender_id, item.entry.client_id): item for item in resolved}
        for item in resolved:
            self._announcer.reached(item.entry.chat_id, item.entry.seq)  # its writer may have died first
        for queue in queues:
            state, waiting = states.get(queue.chat_id), []
            for append in queue.appends:
                if append.key in found and state:
                    self._finish(append, found[append.key], state)
                elif append.key in asked and state is None:
                    self._fail(append, no_such_chat())
                else:
                    append.checked = append.key in asked
                    waiting.append(append)
            queue.appends = waiting

    async def _recover(self, queues: list[_Queue], error: Exception) -> None:
        """Nothing is acknowledged. Each append is looked up by its key and tried again, for a while."""
        report("appending to the chat log", error)
        overdue = time.monotonic() - _RETRY_FOR_SECONDS if is_outage(error) else float("inf")
        for queue in queues:
            queue.needs_check = True
            waiting, failed_senders = [], set()
            for append in queue.appends:
                append.checked = False
                # A sender's later appends fail with the first, or they would overtake its retry.
                if append.submitted_at < overdue or append.key[1] in failed_senders:
                    failed_senders.add(append.key[1])
                    self._fail(append, error)
                else:
                    waiting.append(append)
            queue.appends = waiting
        await asyncio.sleep(_RETRY_PAUSE_SECONDS)

    def _finish(self, append: Append[Any], outcome: Resolved | Exception | None, state: ChatState) -> None:
        try:
            if isinstance(outcome, Exception):
                raise outcome
            result = append.answer(outcome, state)
        except Exception as error:
            self._fail(append, error)
        else:
            del self._pending[append.key]
            if not append.future.done():
                append.future.set_result(result)

    def _fail(self, append: Append[Any], error: Exception) -> None:
        self._pending.pop(append.key, None)
        if not append.future.done():
            append.future.set_exception(error)
