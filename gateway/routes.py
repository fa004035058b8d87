"""Delivers each chat's entries to this node's sockets: in seq order, with no gap, and only to members.

A route follows the log itself, so it learns of a removal before anything that was sent after it.
Whatever it has missed, it reads from MongoDB.
"""

import asyncio
import itertools
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from domain.chat.kinds import newcomer, render_entry, skipped
from domain.chat.log.chat_state import ChatState
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved
from domain.chat.wire import CHAT_ENTRY
from domain.core import clock
from domain.core.background import Background, report
from domain.core.hooks import Hooks
from gateway.frames import event_frame
from gateway.hooks import unread_changed
from gateway.outbox import Outbox
from storage.batching import Batcher
from storage.bus import Bus
from storage.chat.records import DeleteEntry, EditEntry, MembersEntry, MemberState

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


class Subscription(msgspec.Struct, gc=False):
    """What a route keeps of a reader's MemberState."""

    joined_seq: int
    first_visible_seq: int


@dataclass(slots=True, eq=False)
class LocalUser:
    """A user who has a socket on this node."""

    user_id: str
    outboxes: list[Outbox] = field(default_factory=list)
    chats: dict[str, Subscription] = field(default_factory=dict)  # those whose routes they are on
    removals: dict[str, int] | None = None  # those seen while their chats are being read

    def send(self, frames: bytes) -> None:
        for outbox in self.outboxes:
            outbox.push(frames)


@dataclass(slots=True)
class Route:
    chat_id: str
    start: int  # it has applied the entries after this, up to `head`
    head: int
    wanted: int  # the highest seq known to exist
    readers: dict[str, LocalUser] = field(default_factory=dict)
    all_joined_seq: int = 0  # no reader joined after this
    all_visible_seq: int = 0  # every reader may see the log from here on
    shared: list[bytes] | None = None  # frames that every reader is yet to get alike, pushed as one
    early: dict[int, Resolved] | None = None  # entries that came before their turn
    waiting: list[tuple[int, bytes, str]] | None = None  # events for the members as of a later seq


@dataclass
class Routes:
    _states: ChatStates
    _reader: LogReader
    _bus: Bus
    _hooks: Hooks
    _background: Background

    def __post_init__(self) -> None:
        self.people: dict[str, LocalUser] = {}
        self._routes: dict[str, Route] = {}
        self._stale: dict[str, None] = {}
        self._filling = False
        self._subscriptions = Batcher(self._check_when_subscribed, self._background.spawn)

    def get(self, chat_id: str) -> Route | None:
        return self._routes.get(chat_id)

    def open(self, chat_id: str, head: int) -> Route:
        route = self._routes[chat_id] = Route(chat_id, head, head, head)
        self._bus.subscribe(chat_topic(chat_id))
        self._subscriptions.ask([chat_id])
        return route

    def add_reader(self, route: Route, person: LocalUser, member: MemberState) -> None:
        _push_shared(route)
        route.readers[person.user_id] = person
        route.all_joined_seq = max(route.all_joined_seq, member.joined_seq)
        route.all_visible_seq = max(route.all_visible_seq, member.first_visible_seq)
        person.chats[route.chat_id] = Subscription(member.joined_seq, member.first_visible_seq)

    def remove_everywhere(self, person: LocalUser) -> None:
        for chat_id in person.chats:
            route = self._routes[chat_id]
            del route.readers[person.user_id]
            self._close_if_idle(route)

    def reached(self, chat_id: str, seq: int) -> None:
        if (route := self._routes.get(chat_id)) and seq > route.head:
            route.wanted = max(route.wanted, seq)
            self._mark_stale(chat_id)

    def check_all(self) -> None:
        self._subscriptions.ask(self._routes)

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
                self.send(chat_id, *event)
        self._close_if_idle(route)

    def send(self, chat_id: str, seq: int, frames: bytes, except_user: str) -> None:
        route = self._routes.get(chat_id)
        if route is None:
            return
        if seq > route.head:
            route.waiting = [*(route.waiting or [])[-_MAX_WAITING:], (seq, frames, except_user)]
            self.reached(chat_id, seq)
            return
        _push_shared(route)
        for user_id, person in route.readers.items():
            if user_id != except_user and person.chats[chat_id].joined_seq <= seq:
                person.send(frames)

    def _apply(self, route: Route, item: Resolved, present: ChatState | None) -> None:
        entry = item.entry
        route.head = entry.seq
        if isinstance(entry, MembersEntry):
            _push_shared(route)
            for user_id in entry.added or ():
                if person := self.people.get(user_id):
                    own = person.chats.get(route.chat_id)
                    if own is None or own.joined_seq < entry.seq:
                        self.add_reader(route, person, newcomer(entry, user_id))
        shown = item.seqs_shown()
        if route.all_joined_seq <= entry.seq and route.all_visible_seq <= shown[0] and not present:
            route.shared = route.shared or []
            route.shared.append(event_frame(CHAT_ENTRY, render_entry(item, 0, clock.now())))
        else:
            _push_shared(route)
            _push_variants(route, item, shown, present)
        if isinstance(entry, MembersEntry) and entry.removed:
            _push_shared(route)
            self._remove(route, entry)
        elif isinstance(entry, DeleteEntry):
            self._hooks.emit(unread_changed, entry.chat_id, entry.newest_lost_seq)
        elif isinstance(entry, EditEntry) and entry.mention_seqs:
            self._hooks.emit(unread_changed, entry.chat_id, max(entry.mention_seqs.values()))

    def _remove(self, route: Route, entry: MembersEntry) -> None:
        for person in filter(None, map(self.people.get, entry.removed or ())):
            if person.removals is not None:
                person.removals[route.chat_id] = entry.seq
            if (own := person.chats.get(route.chat_id)) and own.joined_seq < entry.seq:
                del person.chats[route.chat_id], route.readers[person.user_id]

    def _close_if_idle(self, route: Route) -> None:
        if not route.readers and route.head >= route.wanted:
            del self._routes[route.chat_id]
            self._bus.unsubscribe(chat_topic(route.chat_id))

    async def _check_when_subscribed(self, chat_ids: set[str]) -> None:
        """For what was stored before these routes' subscriptions held."""
        await self._bus.subscribed()
        for chat_id in chat_ids:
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
    """How many of the items the route's busiest reader can still take. Adds them to `loads`."""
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
        own, seq = person.chats[route.chat_id], item.entry.seq
        if own.joined_seq > seq:
            continue
        if present and not (user_id in present.members and present.members[user_id].joined_seq == own.joined_seq):
            person.send(event_frame(CHAT_ENTRY, skipped(item.entry)))
            continue
        hidden = bisect_left(shown, own.first_visible_seq)
        if hidden not in variants:
            variants[hidden] = event_frame(CHAT_ENTRY, render_entry(item, own.first_visible_seq, clock.now()))
        person.send(variants[hidden])
