"""Who is connected to this node, and putting each of them on the routes of their chats."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

import msgspec

from domain.chat.log.states import ChatStates, View
from domain.core import metrics
from domain.core.background import Background, report
from domain.core.batches import in_batches
from domain.core.context import Session
from domain.core.errors import ApiError, Problem
from domain.core.hooks import Hooks
from domain.core.operations import RESYNC, Empty, Event
from domain.identity.hooks import EndReason, session_ended
from domain.identity.sessions import signed_out
from gateway.frames import event_frame
from gateway.hooks import presence_changed, socket_opened
from gateway.outbox import Outbox
from gateway.routes import LocalUser, Routes
from storage.batching import Batcher
from storage.bus import Bus

MAX_SOCKETS_PER_USER = 100
_USERS_PER_READ = 200
_RETRY_SECONDS = 0.5
_RESYNC = event_frame(RESYNC, Empty())


class LoginEnded(msgspec.Struct):
    reason: EndReason


LOGIN_ENDED = Event("login.ended", LoginEnded, "This socket's login has ended, and the socket is about to close.")


def user_topic(user_id: str) -> str:
    return f"u:{user_id}"


class Finishable(Protocol):
    def write(self, frames: bytes) -> None: ...

    def finish(self, reason: Problem) -> None: ...


@dataclass
class Directory:
    routes: Routes
    _hooks: Hooks
    _states: ChatStates
    _bus: Bus
    _background: Background

    def __post_init__(self) -> None:
        self.people = self.routes.people
        self._connections: dict[str, list[tuple[Session, Finishable]]] = {}
        self._placements = Batcher(self._place, self._background.spawn)
        self._resyncs = Batcher(self._resync, self._background.spawn)

    def enter(self, session: Session, connection: Finishable) -> asyncio.Future[None]:
        """The future is done once the user's chats will reach this node. Pair with `leave`."""
        user_id = session.user_id
        if len(self._connections.get(user_id, ())) >= MAX_SOCKETS_PER_USER:
            raise ApiError("rate_limited", f"An account may have {MAX_SOCKETS_PER_USER} sockets on one node.", wait=30)
        session.sockets += 1
        self._connections.setdefault(user_id, []).append((session, connection))
        if user_id not in self.people:
            self.people[user_id] = LocalUser(user_id)
            self._bus.subscribe(user_topic(user_id))
        return self._placements.ask([user_id])

    def open(self, session: Session, outbox: Outbox) -> None:
        person = self.people[session.user_id]
        person.outboxes.append(outbox)
        metrics.SOCKETS.inc()
        self._hooks.emit(socket_opened, person.user_id, outbox)
        if len(person.outboxes) == 1:
            self._hooks.emit(presence_changed, person.user_id)

    def leave(self, session: Session, connection: Finishable, outbox: Outbox) -> None:
        person = self.people[session.user_id]
        session.sockets -= 1
        if outbox in person.outboxes:
            person.outboxes.remove(outbox)
            metrics.SOCKETS.dec()
            if not person.outboxes:
                self._hooks.emit(presence_changed, person.user_id)
        self._connections[person.user_id].remove((session, connection))
        if not self._connections[person.user_id]:
            del self._connections[person.user_id], self.people[person.user_id]
            self._bus.unsubscribe(user_topic(person.user_id))
            self.routes.remove_everywhere(person)

    @session_ended.handler
    def end_session(self, session: Session, reason: EndReason) -> None:
        for own, connection in list(self._connections.get(session.user_id, ())):
            if own is session:
                connection.write(event_frame(LOGIN_ENDED, LoginEnded(reason)))
                connection.finish(signed_out().problem)

    def send(self, user_id: str, frames: bytes) -> None:
        if person := self.people.get(user_id):
            person.send(frames)

    def joined(self, chat_id: str, seq: int, user_ids: Collection[str]) -> None:
        """Make sure that a route will apply the entry at `seq`, which puts these people on it."""
        here = [person for user_id in user_ids if (person := self.people.get(user_id))]
        if not here:
            return
        route = self.routes.get(chat_id) or self.routes.open(chat_id, seq - 1)
        if route.head < seq:
            self.routes.reached(chat_id, seq)
        else:  # opened for someone else, already past that entry
            self.resync([person.user_id for person in here if chat_id not in person.chats])

    def after_gap(self) -> None:
        self.routes.check_all()
        self.resync(self.people)

    def resync(self, user_ids: Collection[str]) -> None:
        """Read these people's chats again, and tell their clients to do the same."""
        self._resyncs.ask(list(user_ids))

    async def _resync(self, user_ids: set[str]) -> None:
        pending = list(in_batches(list(user_ids), _USERS_PER_READ))
        while pending:
            some = pending.pop(0)
            try:
                await self._placements.ask(some)
            except Exception as error:
                report("rereading connected people's chats", error)
                pending.append(some)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                for user_id in some:
                    self.send(user_id, _RESYNC)

    async def _place(self, user_ids: set[str]) -> None:
        """Listen, then read: a chat joined later is announced, and one joined earlier is found."""
        people = [person for user_id in user_ids if (person := self.people.get(user_id))]
        await self._bus.subscribed()
        while people:
            some = {person.user_id: person for person in people[:_USERS_PER_READ]}
            del people[:_USERS_PER_READ]
            for person in some.values():
                person.removals = {}
            try:
                views = await self._states.views(some)
                people += {some[view.row.user_id] for view in views if not self._place_on(view, some[view.row.user_id])}
            finally:
                for person in some.values():
                    person.removals = None
        await self._bus.subscribed()

    def _place_on(self, view: View, person: LocalUser) -> bool:
        """False if the view is too old to trust."""
        head = view.state.head
        removed_since = (person.removals or {}).get(head.id, 0) > view.member.joined_seq
        if self.people.get(person.user_id) is not person or removed_since:
            return True
        route = self.routes.get(head.id) or self.routes.open(head.id, head.seq)
        if head.id not in person.chats:
            if route.start > head.seq:  # a removal may lie between, which this route never saw
                return False
            self.routes.add_reader(route, person, view.member)
        self.routes.reached(head.id, head.seq)
        return True
