"""Starting, answering and leaving calls."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.calls.wire import CallRef, CallState, JoinedCall, as_joined
from domain.chat import permissions
from domain.chat.consent import Consent
from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import no_such_chat
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.daily_counts import DailyCounts
from domain.core.errors import ApiError, unavailable
from domain.core.limits import Allowance, Limit, RateLimiter
from domain.core.node_lease import NodeLease
from domain.core.operations import Creation, Id, operation
from domain.core.settings import Settings
from domain.identity.cards import load_cards
from signaling import transitions
from signaling.call_writer import ATTEMPTS, CallWriter, Changed, may_see, no_such_call
from signaling.echo.calls import EchoCalls
from signaling.liveness import Liveness
from signaling.permissions import CallPermissions
from signaling.sockets import SocketRegistry
from signaling.transitions import Change, Joiner
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord, CallType
from storage.errors import TakenError
from storage.identity.accounts import AccountStore
from storage.mongo import new_id

MAX_RUNG = 50
CALL_STARTS = Limit("calls started", 120, 60)
UNANSWERED = Limit("unanswered calls in a row", 10, 300)
CALL_CHANGES = Limit("changes to calls", 300, 60)


class StartCall(Creation, kw_only=True):
    chat_id: Id
    call_type: CallType
    ring_ids: Annotated[list[Id], Meta(max_length=MAX_RUNG)] | None = None


class AcceptCall(CallRef, kw_only=True):
    session_id: Id | None = None


class SetMedia(CallRef, kw_only=True):
    muted: bool | None = None
    camera_on: bool | None = None
    screen_sharing: bool | None = None


def _in_another_call() -> ApiError:
    return ApiError("conflict", "You are in another call. Leave it first.")


def _callees(chat: ChatState, caller_id: str, ring_ids: list[str] | None) -> list[str]:
    if len(chat.members) < 2:
        raise ApiError("conflict", "There is nobody else in this chat to call.", "chat_id")
    if ring_ids is None or not permissions.allows(chat, caller_id, "choose_callees"):
        ring_ids = list(chat.members) if len(chat.members) <= MAX_RUNG + 1 else []
    if ring_ids and chat.members.keys().isdisjoint(ring_ids):
        raise ApiError("invalid", "None of `ring_ids` is in this chat.", "ring_ids")
    return [user_id for user_id in dict.fromkeys(ring_ids) if user_id in chat.members and user_id != caller_id]


@dataclass
class Calls:
    _settings: Settings
    _store: CallStore
    _call_writer: CallWriter
    _liveness: Liveness
    _permissions: CallPermissions
    _sockets: SocketRegistry
    _lease: NodeLease
    _echoes: EchoCalls
    _accounts: AccountStore
    _consent: Consent
    _daily: DailyCounts
    _limiter: RateLimiter

    @operation("call.start", None, limit=CALL_STARTS)
    async def start(self, ctx: RequestContext, request: StartCall) -> JoinedCall:
        """Call a chat from this socket, or join its live call. Up to 50 others are rung: all, or `ring_ids`."""
        async with self._joining(ctx, ctx.new_id) as caller:
            for _ in range(ATTEMPTS):
                if changed := await self._start(caller, request):
                    return as_joined(changed.shown, caller.user_id)
            raise unavailable("The chat's calls are changing too fast")

    @operation("call.accept", None, limit=CALL_CHANGES)
    async def accept(self, ctx: RequestContext, request: AcceptCall) -> JoinedCall:
        """Join a call from this socket. With one's `session_id`, move one's place in it to this socket."""
        async with self._joining(ctx, request.session_id or new_id()) as joiner:
            record, own = await asyncio.gather(self._stored(request.call_id), self._store.live(joined_by=[ctx.user_id]))
            changed = await self._join(record, joiner, own, resuming=bool(request.session_id))
            return as_joined(changed.shown, ctx.user_id)

    @operation("call.decline", "POST /calls/{call_id}/decline", limit=CALL_CHANGES)
    async def decline(self, ctx: RequestContext, request: CallRef) -> CallState:
        """Stop a call ringing, on all one's devices. In a group it goes on for the others."""
        return await self._act(
            ctx, request, lambda draft, now: transitions.decline(draft, ctx.user_id, ctx.session.login_id)
        )

    @operation("call.leave", "POST /calls/{call_id}/leave", limit=CALL_CHANGES)
    async def leave(self, ctx: RequestContext, request: CallRef) -> CallState:
        """Hang up, or cancel a call that nobody has answered."""
        return await self._act(
            ctx, request, lambda draft, now: transitions.leave(draft, ctx.user_id, now), is_leaving=True
        )

    @operation("call.media", "PATCH /calls/{call_id}/media", limit=CALL_CHANGES)
    async def set_media(self, ctx: RequestContext, request: SetMedia) -> CallState:
        """Tell the others that one is muted, has the camera on, or shares the screen."""
        changes = {name: value for name, value in msgspec.structs.asdict(request).items() if isinstance(value, bool)}
        return await self._act(ctx, request, lambda draft, now: transitions.set_media(draft, ctx.user_id, changes))

    @operation("call.get", "GET /calls/{call_id}")
    async def get(self, ctx: RequestContext, request: CallRef) -> CallState:
        """Read one call."""
        return await self._act(ctx, request, lambda draft, now: None)

    async def _act(
        self, ctx: RequestContext, request: CallRef, event: Change, *, is_leaving: bool = False
    ) -> CallState:
        if echo := self._echoes.find(request.call_id, ctx.user_id):
            return await echo.change(event)
        record = await self._stored(request.call_id)
        if is_leaving and ctx.user_id in record.joined_ids:
            await self._liveness.examine(record)
        return (await self._as_member(record, ctx.user_id, event)).shown

    async def _as_member(self, record: CallRecord, user_id: str, event: Change) -> Changed:
        def step(draft: CallRecord, chat: ChatState, now: datetime) -> None:
            if not may_see(draft, chat, user_id):
                raise no_such_call()
            event(draft, now)

        return await self._call_writer.change(record, step)

    async def _start(self, caller: Joiner, request: StartCall) -> Changed | None:
        """None if another call came between."""
        user_id, chat = caller.user_id, await self._call_writer.chat_of(request.chat_id)
        if chat is None or user_id not in chat.members:
            raise no_such_chat()
        if request.idempotency_key:
            earlier = await self._store.get(caller.session_id)
            earlier = earlier or await self._store.with_session(request.chat_id, user_id, caller.session_id)
            if earlier:
                return await self._as_member(earlier, user_id, partial(_rebind_if_joined, caller))
        callee_ids = _callees(chat, user_id, request.ring_ids)
        # One read for both, so that a crossed call is never taken for a busy callee.
        found, cards, willing, _ = await asyncio.gather(
            self._store.live([request.chat_id], joined_by=[user_id, *callee_ids]),
            load_cards(self._accounts, [user_id, *callee_ids]),
            self._permissions.willing(chat, user_id, callee_ids),
            self._limit_unanswered(user_id, request.chat_id),
        )
        live = [record for record in await self._call_writer.current(found) if record.is_live]
        if ongoing := next((record for record in live if record.chat_id == request.chat_id), None):
            try:
                return await self._join(ongoing, caller, live, resuming=False)
            except transitions.EndedError:
                return None
        permissions.require_sender(chat, user_id)
        permissions.require_accepted(chat, user_id)
        callee_ids = [callee_id for callee_id in callee_ids if callee_id in willing]
        if chat.head.peer_ids and not callee_ids:
            raise ApiError("forbidden", "This person does not take calls from you.", "chat_id")
        if chat.head.peer_ids and not chat.members[user_id].has_chosen:
            await self._consent.choose(request.chat_id, cards[user_id])
        await self._leave_abandoned(user_id, live)
        record = transitions.start(
            caller.session_id,
            request.chat_id,
            request.call_type,
            caller,
            callee_ids,
            {joined_id for record in live for joined_id in record.joined_ids},
            open_to_others=len(callee_ids) < len(chat.members) - 1,
            now=clock.now(),
            ring=timedelta(seconds=self._settings.ring_seconds),
        )
        opened = await self._call_writer.open(record, chat, cards)
        self._daily.counts["calls"] += opened is not None
        self._permissions.review_soon(user_id)  # a block or a ban may have come between the check and the storing
        return opened

    async def _limit_unanswered(self, user_id: str, chat_id: str) -> None:
        _, most, seconds = UNANSWERED
        latest = await self._store.history(user_id, chat_id, None, most) if self._limiter.enabled else []
        if len(latest) == most and all(
            call.initiator_id == user_id and call.ended_at and not call.answered_at for call in latest
        ):
            wait = seconds - (clock.now() - latest[-1].started_at).total_seconds()
            Allowance(UNANSWERED, -1 if wait > 0 else 0, wait).enforce()

    async def _join(self, record: CallRecord, joiner: Joiner, live: list[CallRecord], *, resuming: bool) -> Changed:
        def accept(draft: CallRecord, now: datetime) -> None:
            transitions.accept(draft, joiner, now, resuming=resuming)

        if others := [other for other in live if other.id != record.id and joiner.user_id in other.joined_ids]:
            # A trial, so that an accept which is refused anyway does not end the other call.
            await self._as_member(record, joiner.user_id, lambda draft, now: transitions.applied(draft, accept, now))
            await self._leave_abandoned(joiner.user_id, others)
        try:
            return await self._as_member(record, joiner.user_id, accept)
        except TakenError:
            raise _in_another_call() from None

    async def _leave_abandoned(self, user_id: str, live: list[CallRecord]) -> None:
        """Someone whose app has restarted need not wait out the grace period of the call that they dropped from."""

        def leave(draft: CallRecord, chat: ChatState, now: datetime) -> None:
            if user_id in draft.joined_ids:
                if not transitions.joined_participant(draft, user_id).grace_until:
                    raise _in_another_call()
                transitions.leave(draft, user_id, now, "disconnected")

        for record in live:
            if user_id in record.joined_ids:
                await self._call_writer.change(record, leave)

    async def _stored(self, call_id: str) -> CallRecord:
        record = await self._store.get(call_id)
        if record is None:
            raise no_such_call()
        return record

    @contextlib.asynccontextmanager
    async def _joining(self, ctx: RequestContext, session_id: str) -> AsyncIterator[Joiner]:
        assert ctx.socket is not None
        socket = self._sockets.address_of(ctx.socket, ctx.user_id)
        await self._lease.hold()
        try:
            yield Joiner(ctx.user_id, ctx.session.login_id, socket, session_id)
        finally:
            if not self._sockets.is_open(socket):  # it closed before the joining was stored
                self._liveness.note_closed(ctx.user_id)
                self._permissions.review_soon(ctx.user_id)


def _rebind_if_joined(caller: Joiner, call: CallRecord, now: datetime) -> None:
    if any(person.session_id == caller.session_id for person in call.joined):
        transitions.accept(call, caller, now, resuming=True)
