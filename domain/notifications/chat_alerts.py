"""Turns a chat's messages into notifications, behind the send: for each member one, and one more for mentions."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from operator import itemgetter
from typing import TypeGuard

from cachetools import TTLCache

from domain.chat.hooks import chats_read, entries_projected
from domain.chat.kinds import blockings, departures
from domain.chat.log.states import FEW_MEMBERS, ChatStates
from domain.core import clock
from domain.core.batches import in_batches, in_weighed_batches
from domain.core.queue import BatchQueue, worker_queues
from domain.notifications.kinds import RETENTION
from domain.notifications.notifier import Notifier
from domain.notifications.push_queue import PushQueue
from domain.notifications.updates import NotificationUpdates
from storage.chat.chats import ChatStore
from storage.chat.log import LogStore
from storage.chat.members import Member, MemberStore
from storage.chat.records import DeleteEntry, EditEntry, Entry, Head, Membership, MessageEntry
from storage.notifications.chat_alerts import ChatAlert, ChatAlertStore
from storage.notifications.notifications import NotificationRow, NotificationStore, chat_addresses, notification_id

# A message or two among a few people are notified by their projection. Other chats wait in a queue, where each rests
# after its turn, and a large group for longer, so that the work follows the number of members and not of messages.
_MOST_AT_ONCE = 2
_REST_SECONDS = 2
_MEMBERS_PER_REST_SECOND = 500
_MEMBERS_PER_STEP = 200
_MEMBERS_PER_SMALL_STEP = 400
_MAX_RESTING = 100_000


def _is_news(entry: Entry) -> TypeGuard[MessageEntry | DeleteEntry | EditEntry]:
    if isinstance(entry, EditEntry):
        return bool(entry.mention_seqs)
    return isinstance(entry, (MessageEntry, DeleteEntry)) and not entry.imported


def summarise(entries: Sequence[Entry]) -> list[ChatAlert]:
    alerts: dict[str, ChatAlert] = {}
    for entry in reversed(entries):
        if not _is_news(entry):
            continue
        alert = alerts.get(entry.chat_id) or alerts.setdefault(entry.chat_id, ChatAlert(entry.chat_id, entry.seq))
        alert.first_seq = entry.seq
        if isinstance(entry, MessageEntry):
            for latest in (alert.sent,) if entry.mention_ids else (alert.sent, alert.plain):
                if len(latest) < 2:  # for each member, one of the two is someone else
                    latest.setdefault(entry.sender_id, entry.seq)
        elif entry.newest_lost_seq:
            alert.deleted.setdefault("entry", entry.seq)
            alert.deleted["target"] = max(entry.newest_lost_seq, alert.deleted.get("target", 0))
        for user_id in () if isinstance(entry, DeleteEntry) else entry.mention_ids or ():
            alert.mentioned.setdefault(user_id, entry.seq)
    return list(alerts.values())


def rows_for(alert: ChatAlert, members: Sequence[Membership], now: datetime) -> Iterator[NotificationRow]:
    sent, plain = (nlargest(2, newest.items(), key=itemgetter(1)) for newest in (alert.sent, alert.plain))
    for member in members:
        user_id, seen_seq = member.user_id, max(alert.done_seq, member.read_seq, member.joined_seq)
        mention_seq = alert.mentioned.get(user_id, 0)
        message_seq = next((seq for sender_id, seq in sent if sender_id != user_id), 0)
        if message_seq == mention_seq:
            message_seq = next((seq for sender_id, seq in plain if sender_id != user_id), 0)
        if member.muted_until and member.muted_until > now:
            message_seq = 0
        for kind, seq in (("message", message_seq), ("mention", mention_seq)):
            if seq > seen_seq:
                id = notification_id(user_id, f"{kind} {alert.id}")
                yield NotificationRow(id, user_id, kind, "chat", alert.id, seq, now, now + RETENTION, seq)


@dataclass
class ChatAlerts:
    _notifier: Notifier
    _updates: NotificationUpdates
    _pushes: PushQueue
    _states: ChatStates
    _alerts: ChatAlertStore
    _notifications: NotificationStore
    _log_store: LogStore
    _chats: ChatStore
    _members: MemberStore

    def __post_init__(self) -> None:
        self._resting: TTLCache[str, bool] = TTLCache(_MAX_RESTING, _REST_SECONDS)  # that have lately had a burst
        self._one_large_step = asyncio.Lock()
        self._queue = BatchQueue(self._alerts.leases, self._handle, capacity=1000)

    @worker_queues.handler
    async def queues(self) -> list[BatchQueue[ChatAlert]]:
        return [self._queue]

    @entries_projected.handler
    async def add(self, entries: Sequence[Entry]) -> None:
        """Part of the projection, so it survives a crash, and a removal is acknowledged only after it."""
        await self._notify_or_queue(summarise(entries))
        left = {(entry.chat_id, user_id): entry.seq for entry, user_id in departures(entries)}
        if left:
            rows = await self._stored([(user_id, chat_id) for chat_id, user_id in left])
            await self._updates.revise(withdrawn=[row for row in rows if row.seq < left[row.entity_id, row.user_id]])
            await self._pushes.correct_badges([(user_id, chat_id) for chat_id, user_id in left])
        # A missed call goes with its person's place in the chat, and with its caller's account.
        if closed := left.keys() | {(entry.chat_id, entry.sender_id) for entry in blockings(entries)}:
            missed = await self._notifications.missed_calls_involving(*map(set, zip(*closed, strict=True)))
            for some in in_batches(missed, _MEMBERS_PER_STEP):
                await self._updates.show(some)

    async def _notify_or_queue(self, alerts: list[ChatAlert]) -> None:
        at_once = {
            alert.id: state.head
            for alert in alerts
            if (state := self._states.cached(alert.id))
            and state.head.seq >= alert.seq  # a repair may meet a stale one
            and state.head.member_count <= FEW_MEMBERS
            and alert.seq - alert.first_seq < _MOST_AT_ONCE
            and not (alert.deleted or alert.id in self._resting)
        }
        if queued := [alert for alert in alerts if alert.id not in at_once]:
            await self._alerts.add(queued)
            self._queue.wake()
        self._resting.update((alert.id, True) for alert in alerts if _is_burst(alert))
        await self._notify_small({alert.id: alert for alert in alerts}, at_once)

    @chats_read.handler
    async def note_reads(self, marks: Mapping[Member, int]) -> None:
        rows, missed = await asyncio.gather(self._stored(list(marks)), self._missed_calls_seen(marks))
        read = [row for row in rows if not row.read_at and row.seq <= marks[row.user_id, row.entity_id]]
        await self._updates.revise(read=read + missed, chats_read=marks.keys())

    async def _missed_calls_seen(self, marks: Mapping[Member, int]) -> list[NotificationRow]:
        """Those whose people have read to the end of the chat, or to something from after the call."""
        found = await self._notifications.missed_calls({chat for _, chat in marks}, {user for user, _ in marks})
        missed = [
            (row, (row.chat_id, seq)) for row in found if row.chat_id and (seq := marks.get((row.user_id, row.chat_id)))
        ]
        if not missed:
            return []
        places = {place for _, place in missed}
        states = await self._states.fresh({chat_id for chat_id, _ in places})
        entries = {(entry.chat_id, entry.seq): entry for entry in await self._log_store.at(places)}
        return [
            row
            for row, (chat_id, seq) in missed
            if seq == states[chat_id].head.seq or entries[chat_id, seq].created_at >= row.created_at
        ]

    async def _stored(self, members: Sequence[tuple[str, str]]) -> list[NotificationRow]:
        addresses = [address for user_id, chat_id in members for address in chat_addresses(user_id, chat_id)]
        return await self._notifications.named(addresses, clock.now())

    async def _handle(self, alerts: list[ChatAlert]) -> None:
        news = {alert.id: alert for alert in alerts if alert.seq > alert.done_seq}
        heads = {head.id: head for head in await self._chats.heads(news)}
        small = {id: head for id, head in heads.items() if head.member_count <= _MEMBERS_PER_STEP}
        await self._notify_small(news, small)
        busy = [news[id] for id, head in small.items() if _needs_rest(news[id], head)]
        large = [alert for alert in news.values() if alert.id not in small]
        resting = {alert.id for alert in busy + large}
        calm = [alert for alert in alerts if alert.id not in resting]
        for some, keep in ((busy, True), (calm, False)):
            if some:
                await self._alerts.finish(some, _REST_SECONDS, keep=keep)
        self._queue.release(busy + calm)
        await asyncio.gather(*(self._notify_large(alert, heads[alert.id].member_count) for alert in large))

    async def _notify_small(self, alerts: dict[str, ChatAlert], heads: dict[str, Head]) -> None:
        for step in in_weighed_batches(heads, lambda id: heads[id].member_count, _MEMBERS_PER_SMALL_STEP):
            members = await self._members.members_of(step)
            await self._notify(alerts, [each for each in members if each.user_id != heads[each.chat_id].requested_of])

    async def _notify_large(self, alert: ChatAlert, size: int) -> None:
        after_id, loop = "", asyncio.get_running_loop()
        while True:
            async with self._one_large_step:
                started = loop.time()
                members = await self._members.not_read_up_to(alert.id, alert.seq, after_id, _MEMBERS_PER_STEP)
                await self._notify({alert.id: alert}, members)
                if len(members) < _MEMBERS_PER_STEP:
                    break
                await asyncio.sleep(loop.time() - started)  # half the time is left to sockets and small chats
            after_id = members[-1].user_id
        await self._alerts.finish([alert], max(_REST_SECONDS, size / _MEMBERS_PER_REST_SECOND), keep=True)

    async def _notify(self, alerts: dict[str, ChatAlert], members: list[Membership]) -> None:
        now, by_chat = clock.now(), dict[str, list[Membership]]()
        for member in (each for each in members if not each.is_unwelcome):
            by_chat.setdefault(member.chat_id, []).append(member)
        rows = [row for chat_id, some in by_chat.items() for row in rows_for(alerts[chat_id], some, now)]
        for some_rows in in_batches(rows, _MEMBERS_PER_STEP):
            # Showing reads the marks again, so a read that came between is not missed.
            await self._notifier.route(await self._notifications.advance(some_rows))
        if lost_unread := [(m.user_id, m.chat_id) for m in members if _lost_an_unread_message(alerts[m.chat_id], m)]:
            await self._updates.show(await self._stored(lost_unread))
            await self._pushes.correct_badges(lost_unread)


def _is_burst(alert: ChatAlert) -> bool:
    return alert.first_seq < alert.seq


def _needs_rest(alert: ChatAlert, head: Head) -> bool:
    return _is_burst(alert) or head.member_count > FEW_MEMBERS


def _lost_an_unread_message(alert: ChatAlert, member: Membership) -> bool:
    return alert.deleted.get("entry", 0) > alert.done_seq and alert.deleted["target"] > member.read_seq
