"""Stores each change of a call, by a conditional update that any node may make, and announces it."""

import asyncio
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from domain.calls.wire import CALL_STATE, CallState, cards_of, render
from domain.chat.announcer import ChatAnnouncer
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.core import clock, metrics
from domain.core.background import Background, report
from domain.core.batches import in_batches
from domain.core.cards import Cards
from domain.core.errors import ApiError, unavailable
from domain.core.lifecycle import every
from signaling import transitions
from signaling.follow_up import CallFollowUp
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord
from storage.identity.accounts import AccountStore

Step = Callable[[CallRecord, ChatState, datetime], None]

ATTEMPTS = 50
# The node that stores a change follows it up at once. After this long, any node does.
_FOLLOW_UP_GRACE = timedelta(seconds=2)
_CALLS_PER_SWEEP = 500
_AT_ONCE = 20


class Changed(NamedTuple):
    call: CallRecord
    shown: CallState


def no_such_call() -> ApiError:
    return ApiError("not_found", "There is no such call in a chat of yours.", "call_id")


def may_see(call: CallRecord, chat: ChatState, user_id: str) -> bool:
    """As with messages, nothing from before one's joining."""
    member = chat.members.get(user_id)
    return member is not None and not (call.ended_at and member.joined_at and call.ended_at < member.joined_at)


def _reachable(chat: ChatState) -> Container[str]:
    return () if chat.head.blocked else chat.members


def _due_at(call: CallRecord, now: datetime) -> datetime:
    return min(filter(None, (now + _FOLLOW_UP_GRACE, transitions.next_deadline(call))))


@dataclass
class CallWriter:
    _store: CallStore
    _follow_ups: CallFollowUp
    _background: Background
    _log: ChatLog
    _accounts: AccountStore
    _announcer: ChatAnnouncer

    async def chat_of(self, chat_id: str) -> ChatState | None:
        return (await self._log.states.fresh([chat_id])).get(chat_id)

    async def open(self, call: CallRecord, chat: ChatState, cards: Cards) -> Changed | None:
        """None if another call has taken its chat or its caller."""
        stored = await self._store.add(call, _due_at(call, call.started_at))
        return self._after_storing(call, None, chat, cards) if stored else None

    async def change(self, call: CallRecord, step: Step = lambda *_: None, *, is_past: bool = False) -> Changed:
        """First applies what time and the chat's members have done to the call, whether or not a sweep has.

        A step that `is_past` only notes what happened earlier, and so goes before even that.
        """
        for _ in range(ATTEMPTS):
            chat, now = await self.chat_of(call.chat_id), clock.now()
            assert chat is not None
            wanted = _stepped(call, step, chat, now) if is_past else call
            if wanted is call:
                wanted = transitions.caught_up(call, _reachable(chat), now)
            if is_last := wanted is call:
                wanted = _stepped(call, step, chat, now)
            if wanted is call:
                return Changed(call, render(call, await cards_of(self._accounts, [call])))
            stored, cards = await asyncio.gather(
                self._store.advance(wanted, _due_at(wanted, now)), cards_of(self._accounts, [wanted])
            )
            if stored:
                changed = self._after_storing(wanted, call, chat, cards)
                if is_last:
                    return changed
            call = wanted if stored else (await self._store.named([call.id]))[call.id]
        raise unavailable("The call is changing too fast")

    async def note_in_all(self, calls: Sequence[CallRecord], step: Step) -> None:
        for some in in_batches(calls, _AT_ONCE):
            changes = (self.change(call, step, is_past=True) for call in some)
            outcomes = await asyncio.gather(*changes, return_exceptions=True)
            if failure := next((outcome for outcome in outcomes if isinstance(outcome, BaseException)), None):
                raise failure

    async def current(self, calls: Sequence[CallRecord]) -> list[CallRecord]:
        """With any that are past a deadline brought up to date."""
        now = clock.now()
        return [
            (await self.change(call)).call
            if (deadline := transitions.next_deadline(call)) and deadline <= now
            else call
            for call in calls
        ]

    @every(1)  # on every node, worker or not: a call must end even where no worker runs
    async def sweep(self) -> None:
        """Enforces deadlines, and finishes what a node stored just before it died."""
        for some in in_batches(await self._store.due(clock.now(), _CALLS_PER_SWEEP), _AT_ONCE):
            await asyncio.gather(*map(self._sweep_one, some))

    async def _sweep_one(self, call: CallRecord) -> None:
        try:
            changed = await self.change(call)
            if changed.call is call and (chat := await self.chat_of(call.chat_id)):
                self._announcer.to_chat(call.chat_id, chat.head.seq, CALL_STATE, changed.shown)
                await self._follow_up(call)
        except Exception as error:
            report("sweeping a call", error)

    def _after_storing(self, call: CallRecord, before: CallRecord | None, chat: ChatState, cards: Cards) -> Changed:
        shown = render(call, cards)
        self._announcer.to_chat(call.chat_id, chat.head.seq, CALL_STATE, shown)
        for person in before.participants if before else ():
            if person.state in ("ringing", "joined") and person.user_id not in chat.members:
                self._announcer.to_user(person.user_id, CALL_STATE, shown)  # the last that they hear of it
        if not call.is_live:
            metrics.CALLS_ENDED.labels(call.status, call.end_reason).inc()
        self._background.spawn(self._follow_up(call))
        return Changed(call, shown)

    async def _follow_up(self, call: CallRecord) -> None:
        # A removal may have been projected between this change's check of the members and its storing.
        chat = await self.chat_of(call.chat_id)
        if chat and transitions.caught_up(call, _reachable(chat), clock.now()) is not call:
            await self.change(call)
        else:
            await self._store.note_settled(call, await self._follow_ups.run(call), transitions.next_deadline(call))


def _stepped(call: CallRecord, step: Step, chat: ChatState, now: datetime) -> CallRecord:
    return transitions.applied(call, lambda draft, now: step(draft, chat, now), now)
