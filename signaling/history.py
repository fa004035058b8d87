"""A person's calls, past and present."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from domain.calls.wire import CALL_STATE, CallState, cards_of, render
from domain.chat.hooks import live_calls
from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.announcer import events_to_replay
from domain.core.context import RequestContext
from domain.core.operations import Event, Id, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId, within_budget
from domain.core.settings import Settings
from signaling.call_writer import CallWriter, may_see
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord
from storage.identity.accounts import AccountStore

_LATE_PUSH = timedelta(minutes=1)  # how long after its ring a push may still wake a device
_MAX_SENT = 20  # of the calls in a `sync` or a replay
_SENT_BYTES = 128 * 1024


class ListCalls(PageRequest, kw_only=True):
    chat_id: Id | None = None


class CallPage(Page, kw_only=True):
    calls: list[CallState]


@dataclass
class CallHistory:
    _settings: Settings
    _store: CallStore
    _call_writer: CallWriter
    _log: ChatLog
    _cursors: Cursors
    _accounts: AccountStore

    @operation("call.list", "GET /calls")
    async def list_calls(self, ctx: RequestContext, request: ListCalls) -> CallPage:
        """List the calls that one made, joined or was rung for, newest first, in the chats that one is in."""
        if request.chat_id:
            await self._log.states.view(ctx.user_id, request.chat_id)
        pager = self._cursors.open(f"calls {ctx.user_id} {request.chat_id}", request, TimeAndId)
        found = await self._store.history(ctx.user_id, request.chat_id, pager.start, pager.wanted)
        page = pager.take(found, lambda call: (call.started_at, call.id))
        shown = (await self._visible({ctx.user_id: page}))[ctx.user_id]
        return CallPage(calls=pager.fit(shown, lambda call: (call.started_at, call.call_id)), **pager.fields())

    @live_calls.handler
    async def live_for_sync(self, user_id: str, chat_ids: Collection[str]) -> list[CallState]:
        """Those that they take part in, then those that they could join in these chats."""
        found = await self._store.live_for(user_id, chat_ids)
        shown = (await self._visible({user_id: _most_urgent(found, user_id)}))[user_id]
        return within_budget([call for call in shown if not call.ended_at], _SENT_BYTES)

    @events_to_replay.handler
    async def replay(self, user_ids: Collection[str]) -> tuple[Event, dict[str, list[CallState]]]:
        """Their live calls, and those so recent that a ring's push may be what woke the device."""
        theirs: dict[str, list[CallRecord]] = {}
        since = clock.now() - timedelta(seconds=self._settings.ring_seconds) - _LATE_PUSH
        for record in await self._store.live_or_recent(user_ids, since):
            for person in record.participants:
                if person.user_id in user_ids and (record.is_live or person.rung):
                    theirs.setdefault(person.user_id, []).append(record)
        shown = await self._visible({user_id: _most_urgent(records, user_id) for user_id, records in theirs.items()})
        return CALL_STATE, {user_id: within_budget(calls, _SENT_BYTES)[::-1] for user_id, calls in shown.items()}

    async def _visible(self, theirs: dict[str, list[CallRecord]]) -> dict[str, list[CallState]]:
        stored = {record.id: record for records in theirs.values() for record in records}
        if not stored:
            return {user_id: [] for user_id in theirs}
        current = {record.id: record for record in await self._call_writer.current(list(stored.values()))}
        views = await self._log.states.views(theirs, {record.chat_id for record in stored.values()})
        chats = {(view.row.chat_id, view.row.user_id): view.state for view in views}
        cards = await cards_of(self._accounts, list(current.values()))
        return {
            user_id: [
                render(current[record.id], cards)
                for record in records
                if (chat := chats.get((record.chat_id, user_id))) and may_see(current[record.id], chat, user_id)
            ]
            for user_id, records in theirs.items()
        }


def _most_urgent(records: list[CallRecord], user_id: str) -> list[CallRecord]:
    def rank(record: CallRecord) -> tuple[bool, bool, datetime]:
        state = person.state if (person := record.participant(user_id)) else None
        return state == "joined", state == "ringing", record.started_at

    return sorted(records, key=rank, reverse=True)[:_MAX_SENT]
