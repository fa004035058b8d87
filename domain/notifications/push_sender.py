"""Sends the pushes that are due, from a queue for each push service, and records what came of each."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

from domain.core import clock, metrics
from domain.core.background import Background, report
from domain.core.daily_counts import DailyCounts
from domain.core.notices import NotificationType
from domain.core.queue import BatchQueue, worker_queues
from domain.notifications import push_policy
from domain.notifications.alarms import Alarms
from domain.notifications.badges import Badges
from domain.notifications.devices import signed_in
from domain.notifications.kinds import Style
from domain.notifications.presenter import Shown
from domain.notifications.push import Destination, Outcome, Push, PushProviders, is_browser
from domain.notifications.push_queue import CONFIRM_SECONDS, HandOver, PushQueue, push_due, reserve_for_pushes
from domain.notifications.updates import NotificationUpdates
from storage.batching import Batcher
from storage.identity.logins import LoginStore
from storage.mongo import LONG_AGO
from storage.notifications.devices import REMEMBERED_ALERTS, UNKNOWN_BADGE, Device, DeviceStore, device_key
from storage.notifications.notifications import NotificationStore, chat_addresses
from storage.notifications.preferences import PreferenceStore
from storage.notifications.pushes import WITHDRAWN, PushRow, PushStore, Settled, push_id

IN_FLIGHT_PER_LANE = 1000
_RECORD_EVERY_SECONDS = 0.1


class _Send(NamedTuple):
    """A leased push that is to go now."""

    row: PushRow
    shown: Shown | None
    device: Device
    to: Destination
    once_sent: Mapping[str, object] = {}  # the device's fields, after a quiet push

    @property
    def style(self) -> Style:
        return push_policy.style_of(self.shown)

    @property
    def to_browser(self) -> bool:
        return is_browser(self.device, self.to.token)


@dataclass
class PushSender:
    _logins: LoginStore
    _push: PushProviders
    _push_queue: PushQueue
    _updates: NotificationUpdates
    _badges: Badges
    _background: Background
    _pushes: PushStore
    _preferences: PreferenceStore
    _devices: DeviceStore
    _notifications: NotificationStore
    _daily: DailyCounts

    def __post_init__(self) -> None:
        self._alarms = Alarms()
        self._results: list[Settled] = []
        self._device_changes: dict[str, dict[str, object]] = {}
        self._alerted: set[str] = set()
        self._recording: Batcher[None, None] = Batcher(self._record, self._background.spawn)
        self._queues = {
            lane: BatchQueue(self._pushes.leases(lane), self._handle, IN_FLIGHT_PER_LANE)
            for provider in self._push.providers
            for lane in provider.lanes
        }

    @worker_queues.handler
    async def queues(self) -> Iterable[BatchQueue[PushRow]]:
        return self._queues.values()

    async def count_waiting(self) -> dict[str, int]:
        return {lane: await self._pushes.count_waiting(lane) for lane in self._queues}

    @push_due.handler
    def wake(self, lane: str, after_seconds: float) -> None:
        self._queues[lane].wake(after_seconds)

    @reserve_for_pushes.handler
    async def reserve(self, lane: str, count: int) -> HandOver | None:
        return self._queues[lane].reserve(count)

    async def _handle(self, rows: list[PushRow]) -> None:
        devices, shown, people = await asyncio.gather(
            self._signed_in_devices(rows), self._shown(rows), self._preferences.of_users({row.user_id for row in rows})
        )
        sends, now = [], clock.now()
        for row in rows:
            device, item = devices.get(device_key(row.user_id, row.device_id)), shown.get(row.notification_id or "")
            to = self._push.destination(device, push_policy.style_of(item)) if device else None
            if row.notification_id and not item:
                self._skip(push_policy.ended(row, None, "skipped", WITHDRAWN))
            elif not device or not to:
                self._skip(push_policy.ended(row, item, "skipped", "no token"))
            elif settled := push_policy.held_back(row, item, device, people[row.user_id], now):
                self._skip(settled)
            else:
                sends.append(_Send(row, item, device, to))
        sends = await self._without_needless_cancels(sends)
        # Before the count, so that a read which comes just after it still corrects the badge.
        rings = [each.row.id for each in sends if each.style == "ring"]
        await asyncio.gather(self._note_alerts(sends), self._pushes.note_ringing(rings))
        badges = await self._badges.of({each.row.user_id for each in sends}) if sends else {}
        to_clear, outdated = await asyncio.gather(
            self._with_an_alert_to_clear([each.row for each in sends if not each.shown]),
            self._outdated_alerts([each.device for each in sends if not each.shown]),
        )
        async with asyncio.TaskGroup() as tasks:
            for send in sends:
                row, device, badge = send.row, send.device, badges[send.row.user_id].badge
                cleared, once_sent = outdated.get(device.id, []), dict[str, object]()
                if send.shown:
                    preferences = people[row.user_id]
                    push = push_policy.notification_push(send.shown, preferences, badge, must_show=send.to_browser)
                    push = push_policy.with_waiting_clearing(push, device, now)
                elif badge != device.badge or row.id in to_clear or set(cleared) - set(device.cleared):
                    push = push_policy.badge_push(row, badge, cleared, now)
                    once_sent = {"badge": badge, "cleared": cleared, "cleared_at": now}
                else:
                    self._skip(push_policy.ended(row, None, "skipped", "badge unchanged"))
                    continue
                tasks.create_task(self._run(send._replace(once_sent=once_sent), push))
                await asyncio.sleep(0)  # sockets get a turn between one encryption and the next
            tasks.create_task(self._recorded())

    async def _signed_in_devices(self, rows: list[PushRow]) -> dict[str, Device]:
        stored = await self._devices.named({device_key(row.user_id, row.device_id) for row in rows})
        return {device.id: device for device in await signed_in(list(stored.values()), self._logins, self._devices)}

    async def _shown(self, rows: list[PushRow]) -> dict[str, Shown]:
        """Read after the rows, so that it is as new as their versions, and knows of any read, mute or block."""
        addresses = {(row.user_id, row.notification_id) for row in rows if row.notification_id}
        stored = await self._notifications.named(addresses, clock.now())
        return {item.row.id: item for item in await self._updates.show(stored)}

    async def _without_needless_cancels(self, sends: list[_Send]) -> list[_Send]:
        """A cancel goes just where its ring went, and after it."""
        kinds: tuple[NotificationType, ...] = "call_incoming", "call_missed"
        related = {
            each.row.id: [
                push_id(each.row.user_id, push_policy.of_same_call(each.shown.row, k), each.row.device_id)
                for k in kinds
            ]
            for each in sends
            if each.shown and each.style == "cancel"
        }
        found = {row.id: row for row in await self._pushes.named([*chain(*related.values())])}
        kept = []
        for send in sends:
            if send.shown and send.row.id in related:
                ring, missed = map(found.get, related[send.row.id])
                missed = missed if send.to_browser else None
                if settled := push_policy.cancel_held_back(send.row, send.shown, ring, missed):
                    self._skip(settled)
                    self.wake(send.row.lane, settled.wait_seconds + 2 * _RECORD_EVERY_SECONDS)
                    continue
            kept.append(send)
        return kept

    async def _note_alerts(self, sends: list[_Send]) -> None:
        """A busy chat's alerts cost no write, until its place in the device's list is far down."""
        alerts: dict[str, list[str]] = {}
        for send in sends:
            device, id = send.device, send.row.notification_id
            is_noted = device.badge == UNKNOWN_BADGE and id in device.alerted[: REMEMBERED_ALERTS // 2]
            if id and send.style == "alert" and not send.to_browser and not is_noted:
                alerts.setdefault(device.id, []).insert(0, id)
        await self._devices.note_alerts(alerts)

    async def _outdated_alerts(self, devices: list[Device]) -> dict[str, list[str]]:
        """For each, those of its latest alerts that have been read, or show what has been withdrawn."""
        addresses = {(device.user_id, id) for device in devices for id in device.alerted}
        rows = await self._notifications.named(addresses, clock.now())
        unread = {row.id: row for row in rows if not row.read_at}
        changed = [row for row in unread.values() if row.reworded_at or 0 < row.seq < row.version]
        sent = await self._pushes.named(
            [push_id(r.user_id, r.id, d.device_id) for r in changed for d in devices if d.user_id == r.user_id]
        )
        stale = {
            (push.notification_id, push.device_id)
            for push in sent
            if push_policy.showed_what_has_gone(push, unread[push.notification_id or ""])
        }
        return {d.id: [id for id in d.alerted if id not in unread or (id, d.device_id) in stale] for d in devices}

    async def _with_an_alert_to_clear(self, quiet: list[PushRow]) -> set[str]:
        """Those whose chat has had an alert on their device since they were last sent."""
        by_alert = {
            push_id(row.user_id, id, row.device_id): row
            for row in quiet
            if row.chat_id
            for _, id in chat_addresses(row.user_id, row.chat_id)
        }
        alerts = await self._pushes.named(by_alert)
        return {by_alert[a.id].id for a in alerts if (a.sent_at or LONG_AGO) > (by_alert[a.id].sent_at or LONG_AGO)}

    def _skip(self, settled: Settled) -> None:
        self._results.append(settled)
        if settled.state != "waiting":
            metrics.PUSHES.labels(settled.row.lane.partition(" ")[0], settled.state).inc()

    async def _run(self, send: _Send, push: Push) -> None:
        try:
            outcome = await self._to_provider(send, push)
            await self._apply_to_device(send, push, outcome)
        except Exception as error:
            report("sending a push", error)
            outcome = Outcome("retry", type(error).__name__)
        settled = push_policy.after_attempt(send.row, send.shown, push, outcome, clock.now())
        if outcome.result == "retry" and settled.state != "waiting":
            metrics.PUSHES.labels(send.to.provider.name, "abandoned").inc()
            self._alarms.note(send.to.provider.name, Outcome("failed", f"given up after {outcome.reason}"))
        if send.shown and settled.state != "waiting":
            self._daily.counts["pushes" if settled.state == "sent" else "failed_pushes"] += 1
        self._results.append(settled)
        await self._recorded()
        self._queues[send.row.lane].release([send.row])

    async def _to_provider(self, send: _Send, push: Push) -> Outcome:
        provider, started = send.to.provider, time.perf_counter()
        outcome = await provider.send(push, send.device, send.to.token)
        metrics.PUSH_SECONDS.labels(provider.name).observe(time.perf_counter() - started)
        metrics.PUSHES.labels(provider.name, outcome.result).inc()
        self._alarms.note(provider.name, outcome)
        return outcome

    async def _apply_to_device(self, send: _Send, push: Push, outcome: Outcome) -> None:
        key, token = send.device.id, send.to.token
        if outcome.result == "dead":
            await self._devices.drop_token(key, token, outcome.dead_since or token.registered_at)
        elif outcome.result == "refused":
            await self._devices.disable_token(key, token)
        elif outcome.result == "sent" and push.style == "badge":
            self._device_changes.setdefault(key, {}).update(send.once_sent)
        elif outcome.result == "sent" and push.style == "alert":
            self._alerted.add(key)
        elif outcome.pause_device:
            paused_until = clock.now() + timedelta(seconds=outcome.wait_seconds)
            self._device_changes.setdefault(key, {})["paused_until"] = paused_until

    async def _recorded(self) -> None:
        """A failure leaves the rows to run again; it must not cancel the sends beside it."""
        try:
            await self._recording.ask()
        except Exception as error:
            report("recording pushes", error)

    async def _record(self, _: object) -> None:
        await asyncio.sleep(_RECORD_EVERY_SECONDS)
        results, changes, self._results, self._device_changes = self._results, self._device_changes, [], {}
        alerted, self._alerted = self._alerted, set()
        await self._devices.set_fields(changes)
        # A quiet push finished while an alert was under way, so the alert's older badge may be the one that shows.
        user_ids = await self._devices.forget_badges(alerted)
        await self._push_queue.correct_badges([(user_id, None) for user_id in user_ids])
        await self._pushes.settle(results, CONFIRM_SECONDS)
