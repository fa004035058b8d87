"""Delivers each chat's entries to this node's sockets: in seq order, with no gap, and only to members.

A route follows the log itself, so it learns of a removal before anything that was sent after it.
Whatever it has missed, it reads from MongoDB.
"""

import asyncio
import itertools
from bisect import bisect_left
from collections.abc import Iterable

from domain.chat.kinds import render_entry, skipped
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved
from domain.chat.wire import CHAT_ENTRY
from domain.core import clock
from domain.core.background import Background, report
from domain.core.hooks import Hooks
from gateway.frames import event_frame
from gateway.hooks import deletion_delivered
from gateway.outbox import Outbox
from storage.bus import Bus
from storage.chat.records import DeleteEntry, MembersEntry

_MAX_WAITING = 200
_CHATS_PER_FILL = 2000
_RETRY_SECONDS = 0.5
# Gaps are replayed to each reader in portions and at a pace that an ordinary connection can take.
_FILL_BYTES = 128 * 1024
_FILL_BYTES_PER_SECOND = 5_000_000
# A write to each socket is most of a large group's cost, so a batch waits for one that is right behind it.
_READERS_WORTH_WAITING = 20
_LINGER_SECONDS = 0.01
_LINGER_BYTES = 64 * 1024


def chat_topic(chat_id: str) -> str:
    return f"c:{chat_id}"


class Person:
    """A user who has a socket on this node."""

    __slots__ = ("first_seqs", "outboxes", "removals", "user_id")

    def __init__(self, user_id: str) -> None:
        self.user_id = user_id
        self.outboxes: list[Outbox] = []
        self.first_seqs: dict[str, int] = {}  # of the chats whose routes they are on
        self.removals: dict[str, int] | None = None  # those seen while their chats are being read

    def send(self, frames: bytes) -> None:
        for outbox in self.outboxes:
            outbox.push(frames)


class Route:
    __slots__ = ("chat_id", "early", "head", "latest_join", "readers", "shared", "start", "waiting", "wanted")

    def __init__(self, chat_id: str, head: int) -> None:
        self.chat_id = chat_id
        self.start = self.head = head  # it has applied the entries after `start`, up to `head`
        self.wanted = head  # the highest seq known to exist
        self.readers: dict[str, Person] = {}
        self.latest_join = 0
        self.shared: list[bytes] | None = None  # frames that every reader is yet to get alike, pushed as one
        self.early: dict[int, Resolved] | None = None
        self.waiting: list[tuple[int, bytes, str]] | None = None  # events for the members as of a later seq


class Routes:
    def __init__(
        self,
        people: dict[str, Person],
        states: ChatStates,
        reader: LogReader,
        bus: Bus,
        hooks: Hooks,
        background: Background,
    ) -> None:
        self._hooks = hooks
        self._people = people
        self._states = states
        self._reader = reader
        self._bus = bus
        self._background = background
        self._routes: dict[str, Route] = {}
        self._stale: dict[str, None] = {}
        self._filling = False
        self._unconfirmed: list[str] = []

    def get(self, chat_id: str) -> Route | None:
        return self._routes.get(chat_id)

    def open(self, chat_id: str, head: int) -> Route:
        route = self._routes[chat_id] = Route(chat_id, head)
        self._bus.subscribe(chat_topic(chat_id))
        self._check_when_subscribed([chat_id])
        return route

    def add_reader(self, route: Route, person: Person, first_seq: int) -> None:
        _push_shared(route)
        route.readers[person.user_id] = person
        route.latest_join = max(route.latest_join, first_seq)
        person.first_seqs[route.chat_id] = first_seq

    def remove_everywhere(self, person: Person) -> None:
        for chat_id in person.first_seqs:
            route = self._routes[chat_id]
            del route.readers[person.user_id]
            self._close_if_idle(route)

    def reached(self, chat_id: str, seq: int) -> None:
        if (route := self._routes.get(chat_id)) and seq > route.head:
            route.wanted = max(route.wanted, seq)
            self._mark_stale(chat_id)

    def check_all(self) -> None:
        self._check_when_subscribed(self._routes)

    def deliver(
        self, chat_id: str, items: Iterable[Resolved], present: ChatState | None = None, *, more_follow: bool = False
    ) -> None:
        """`present` is the chat as read after the items, if some show messages as later entries made them."""
        route = self._routes.get(chat_id)
        if route is None:
            return
        may_linger = more_follow and not route.shared and len(route.readers) >= _READERS_WORTH_WAITING
        for item in items:
            seq = item.entry.seq
            if seq > route.head + 1:
                route.early = route.early or {}
                if not present and sum(held.size for held in route.early.values()) < _FILL_BYTES:
                    route.early[seq] = item
                self.reached(chat_id, seq)
            elif seq > route.head:
                self._apply(route, item, present if present and item.is_ahead else None)
                while route.early and (following := route.early.pop(route.head + 1, None)):
                    self._apply(route, following, None)
        if may_linger and sum(map(len, route.shared or ())) < _LINGER_BYTES:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, _push_if_still_held, route, route.shared)
        else:
            _push_shared(route)
        if route.early is not None:
            route.early = {seq: held for seq, held in route.early.items() if seq > route.head} or None
        if route.waiting:
            waiting, route.waiting = route.waiting, None
            for event in waiting:
                self.tell(chat_id, *event)
        self._close_if_idle(route)

    def tell(self, chat_id: str, seq: int, frames: bytes, except_user: str) -> None:
        route = self._routes.get(chat_id)
        if route is None:
            return
        if seq > route.head:
            route.waiting = [*(route.waiting or [])[-_MAX_WAITING:], (seq, frames, except_user)]
            self.reached(chat_id, seq)
            return
        _push_shared(route)
        for user_id, person in route.readers.items():
            if user_id != except_user and person.first_seqs[chat_id] <= seq:
                person.send(frames)

    def _apply(self, route: Route, item: Resolved, present: ChatState | None) -> None:
        entry = item.entry
        route.head = entry.seq
        if isinstance(entry, MembersEntry):
            _push_shared(route)
            for user_id in entry.added or ():
                if (person := self._people.get(user_id)) and person.first_seqs.get(route.chat_id, 0) < entry.seq:
                    self.add_reader(route, person, entry.seq)
        shown = item.seqs_shown()
        if route.latest_join <= shown[0] and not present:
            route.shared = route.shared or []
            route.shared.append(event_frame(CHAT_ENTRY, render_entry(item, 0, clock.now())))
        else:
            _push_shared(route)
            _push_variants(route, item, shown, present)
        if isinstance(entry, MembersEntry) and entry.removed:
            _push_shared(route)
            self._remove(route, entry)
        elif isinstance(entry, DeleteEntry):
            self._hooks.emit(deletion_delivered, entry)

    def _remove(self, route: Route, entry: MembersEntry) -> None:
        for person in filter(None, map(self._people.get, entry.removed or ())):
            if person.removals is not None:
                person.removals[route.chat_id] = entry.seq
            if person.first_seqs.get(route.chat_id, entry.seq) < entry.seq:
                del person.first_seqs[route.chat_id], route.readers[person.user_id]

    def _close_if_idle(self, route: Route) -> None:
        if not route.readers and route.head >= route.wanted:
            del self._routes[route.chat_id]
            self._bus.unsubscribe(chat_topic(route.chat_id))

    def _check_when_subscribed(self, chat_ids: Iterable[str]) -> None:
        """For what was stored before these routes' subscriptions held."""
        if not self._unconfirmed:
            self._background.spawn(self._confirm())
        self._unconfirmed += chat_ids

    async def _confirm(self) -> None:
        opened, self._unconfirmed = self._unconfirmed, []
        await self._bus.subscribed()
        for chat_id in opened:
            self._mark_stale(chat_id)

    def _mark_stale(self, chat_id: str) -> None:
        self._stale[chat_id] = None
        if not self._filling:
            self._filling = True
            self._background.spawn(self._fill_while_stale())

    async def _fill_while_stale(self) -> None:
        while self._stale:
            chat_ids = list(itertools.islice(self._stale, _CHATS_PER_FILL))
            for chat_id in chat_ids:
                del self._stale[chat_id]
            try:
                await self._fill(chat_ids)
            except Exception as error:
                report("filling a gap from the chat log", error)
                self._stale.update(dict.fromkeys(chat_ids))
                await asyncio.sleep(_RETRY_SECONDS)
        self._filling = False

    async def _fill(self, chat_ids: list[str]) -> None:
        heads = {chat_id: route.head for chat_id in chat_ids if (route := self._routes.get(chat_id))}
        missed = await self._reader.after(heads)
        revised = {item.entry.chat_id for item in missed if item.is_ahead}
        present = await self._states.fresh(revised) if revised else {}
        pending = {
            chat_id: list(items) for chat_id, items in itertools.groupby(missed, lambda item: item.entry.chat_id)
        }
        self._stale.update(dict.fromkeys(pending))  # there may be more
        while pending:
            loads: dict[str, int] = {}  # the bytes given to each reader in this pass
            for chat_id, items in list(pending.items()):
                portion = _portion(items, self._routes.get(chat_id), loads)
                self.deliver(chat_id, items[:portion], present[chat_id] if chat_id in revised else None)
                del items[:portion]
                if not items:
                    del pending[chat_id]
            await asyncio.sleep(max(loads.values(), default=0) / _FILL_BYTES_PER_SECOND)


def _portion(items: list[Resolved], route: Route | None, loads: dict[str, int]) -> int:
    """How many of the items the route's most laden reader can still take. Adds them to `loads`."""
    readers = route.readers if route else {}
    room = _FILL_BYTES - max((loads.get(user_id, 0) for user_id in readers), default=0)
    if room <= 0:
        return 0
    totals = list(itertools.accumulate(item.size for item in items))
    count = min(len(items), 1 + bisect_left(totals, room))
    for user_id in readers:
        loads[user_id] = loads.get(user_id, 0) + totals[count - 1]
    return count


def _push_if_still_held(route: Route, held: list[bytes] | None) -> None:
    if route.shared is held:
        _push_shared(route)


def _push_shared(route: Route) -> None:
    if route.shared:
        frames, route.shared = b"".join(route.shared), None
        for person in route.readers.values():
            for outbox in person.outboxes:
                outbox.push(frames)


def _push_variants(route: Route, item: Resolved, shown: list[int], present: ChatState | None) -> None:
    """Newcomers must not see what the entry refers to from before their time, nor leavers what became of it since."""
    variants: dict[int, bytes] = {}
    for user_id, person in route.readers.items():
        first_seq = person.first_seqs[route.chat_id]
        if first_seq > item.entry.seq:
            continue
        if present and getattr(present.members.get(user_id), "first_seq", 0) != first_seq:
            person.send(event_frame(CHAT_ENTRY, skipped(item.entry)))
            continue
        hidden = bisect_left(shown, first_seq)
        if hidden not in variants:
            variants[hidden] = event_frame(CHAT_ENTRY, render_entry(item, first_seq, clock.now()))
        person.send(variants[hidden])
