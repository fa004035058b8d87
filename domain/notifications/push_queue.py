"""Queues a push for each of a person's devices. Whether it is still wanted is decided when it is due."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from domain.core import clock
from domain.core.announcer import OnlineUsers
from domain.core.hooks import Hooks, hook
from domain.core.settings import Settings
from domain.notifications.kinds import Style
from domain.notifications.presenter import Shown
from domain.notifications.push import PushProviders
from storage.mongo import LONG_AGO, new_id
from storage.notifications.devices import Device, DeviceStore
from storage.notifications.pushes import PushRow, PushStore, push_id

CONFIRM_SECONDS = 3  # how long a socket has to confirm a notification
BADGE_LIFETIME = timedelta(days=2)
_RING_RECORD_LIFETIME = timedelta(minutes=5)  # past the ring, since its cancelling asks whether it went
_TIMER_SLACK_SECONDS = 0.002
_BADGE_DELAY = timedelta(seconds=1)  # so that a run of reads makes one push

HandOver = Callable[[list[PushRow]], None]


@hook("signal")
def push_due(lane: str, after_seconds: float) -> None:
    """This process has queued a push."""


@hook("question")
async def reserve_for_pushes(lane: str, count: int) -> HandOver | None:
    """If this process can send that many more now."""


@dataclass
class PushQueue:
    _hooks: Hooks
    _settings: Settings
    _push: PushProviders
    _online: OnlineUsers
    _devices: DeviceStore
    _pushes: PushStore

    async def add(self, news: Sequence[Shown]) -> None:
        news = [item for item in news if item.style != "alert" or not item.is_confirmed]
        if not self._push.providers or not news:
            return
        devices = await self._devices.of_users({item.row.user_id for item in news})
        alerted = {item.row.user_id for item in news if item.style == "alert" and devices[item.row.user_id]}
        online = await self._online.maybe_online(alerted) if alerted else set()
        queued: list[tuple[PushRow, datetime]] = []
        now = clock.now()
        for item in news:
            row, style, theirs = item.row, item.style, devices[item.row.user_id]
            kept_until = row.expires_at + _RING_RECORD_LIFETIME * (style == "ring")
            delay = timedelta(seconds=CONFIRM_SECONDS if row.user_id in online else 0)
            run_at = now + delay if style == "alert" else LONG_AGO  # a ring, and its cancel, go ahead of any backlog
            if style == "cancel":
                theirs = _but_the_one_that_acted(theirs, row.cause_ids)
            for push in self._rows(theirs, style, row.id, item.version, kept_until):
                push.notification_id = row.id
                queued.append((push, run_at))
        await self._queue(queued)

    async def correct_badges(self, changes: Collection[tuple[str, str | None]]) -> None:
        """For each person, and the chat if it was one, where something is no longer unread."""
        if not self._push.providers or not changes:
            return
        devices = await self._devices.showing_something({user_id for user_id, _ in changes})
        now = clock.now()
        version = int(now.timestamp() * 1_000_000)
        queued: list[tuple[PushRow, datetime]] = []
        for user_id, chat_id in changes:
            for push in self._rows(devices[user_id], "badge", f"badge:{chat_id or ''}", version, now + BADGE_LIFETIME):
                push.chat_id = chat_id
                queued.append((push, now + _BADGE_DELAY))
        await self._queue(queued)

    def _rows(
        self, devices: list[Device], style: Style, about: str, version: int, until: datetime
    ) -> Iterator[PushRow]:
        for device in devices:
            if to := self._push.destination(device, style):
                id, lane = push_id(device.user_id, about, device.device_id), to.provider.lane_of(to.token)
                yield PushRow(
                    id, device.user_id, device.device_id, lane, version, version, until, queued_at=clock.now()
                )

    async def _queue(self, queued: list[tuple[PushRow, datetime]]) -> None:
        """Those that can go at once are stored with their lease, which spares each a write."""
        lease, now, length = new_id(), clock.now(), timedelta(seconds=self._settings.timings.queue_lease)
        due = Counter(push.lane for push, run_at in queued if run_at <= now)
        offers = {lane: await self._hooks.ask(reserve_for_pushes, lane, count) for lane, count in due.items()}
        leased: dict[str, PushRow] = {}
        try:
            for push, run_at in queued:
                push.lease = lease if offers.get(push.lane) and run_at <= now else ""
            kept = await self._pushes.queue([(push, now + length if push.lease else run_at) for push, run_at in queued])
            if clock.now() < now + length / 2:  # or it might lapse before it is extended, and they would go twice
                leased = {row.id: row for row in kept}
        finally:
            for lane, hand_over in offers.items():
                if hand_over:
                    hand_over([row for row in leased.values() if row.lane == lane])
        for lane, run_at in {(push.lane, run_at) for push, run_at in queued if push.id not in leased}:
            self._hooks.emit(push_due, lane, max(0, (run_at - clock.now()).total_seconds() + _TIMER_SLACK_SECONDS))


def _but_the_one_that_acted(devices: list[Device], login_ids: list[str]) -> list[Device]:
    """Of several under one login, it may have been any."""
    others = [device for device in devices if device.login_id not in login_ids]
    return others if len(others) == len(devices) - 1 else devices
