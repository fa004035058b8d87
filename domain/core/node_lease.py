"""Each node holds a lease. When one lapses, any node finishes what its node left: see `lease_lapsed`."""

import asyncio
import math
import secrets
import time
from collections.abc import Awaitable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from domain.core import clock
from domain.core.background import Background, report
from domain.core.hooks import Hooks, hook
from domain.core.lifecycle import node_started, node_stopped
from domain.core.settings import Settings
from storage.node_leases import Lease, NodeLeaseStore

# How long a lapsed lease stays under watch: a write that its node sent may still land, or the node may wake up.
_WATCH = timedelta(seconds=120)
_RELEASE_SECONDS = 2


@hook("step")
async def lease_lapsed(lease: Lease) -> bool:
    """Fired on one node at a time, every few seconds, until the watch is over and every handler has nothing left to do.

    A handler gives True for that. The lease's node may be alive, and hold another. The handlers run side by side.
    """


@hook("question")
async def lease_needed() -> Literal[True] | None:
    """This node has stopped. Has it left work, which others would find only when its lease lapses?"""


@dataclass
class NodeLease:
    _store: NodeLeaseStore
    _hooks: Hooks
    _background: Background
    _settings: Settings

    def __post_init__(self) -> None:
        self.node = secrets.token_hex(8)
        self.number = 0  # none yet, or abandoned
        self.checkpoint = 0  # is stored with each renewal
        self._seconds = self._settings.timings.node_lease
        self._renew_seconds = self._seconds / 4
        self._renewed_at = self._held_since = self._could_judge_at = -math.inf
        self._has_lapsed = False
        self._renewing = asyncio.Lock()

    @node_started.handler
    async def start(self) -> None:
        await self.hold()
        self._background.every(self._renew_seconds, self._renew)
        self._background.every(self._renew_seconds, self._sweep)

    @node_stopped.handler
    async def release(self) -> None:
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                if self.number and self._is_held and not await self._hooks.ask(lease_needed):
                    await self._store.remove(self.number)
        except TimeoutError:
            pass  # it lapses, as after a crash
        except Exception as error:
            report("releasing the lease", error)

    async def hold(self) -> None:
        """Before a write that others may have to finish: makes sure of a row through which they would find it."""
        if not self.number or time.monotonic() - self._renewed_at > _WATCH.total_seconds() / 2:
            await self._renew()

    def abandon(self) -> None:
        """Lets this lease lapse. The node takes the next before it does, and so is never taken for dead."""
        self.number = 0

    @property
    def is_steady(self) -> bool:
        """Held for long enough that every living node has had time to renew its own, even after an outage."""
        return self._is_held and self._renewed_at - self._held_since >= 1.5 * self._renew_seconds

    async def dead_among(self, nodes: Collection[str]) -> dict[str, datetime | None]:
        """And when each last renewed a lease, if that is known. Just after an outage, only those dead before it."""
        others = set(nodes) - {self.node}
        if not others or math.isinf(self._could_judge_at):
            return {}
        if self._can_judge:
            return await self._store.dead_among(others, self._seconds)
        dead = await self._store.dead_among(others, self._seconds + time.monotonic() - self._could_judge_at)
        return {node: renewed_at for node, renewed_at in dead.items() if renewed_at}

    @property
    def _can_judge(self) -> bool:
        return self.is_steady if self._has_lapsed else self._is_held

    @property
    def _is_held(self) -> bool:
        return time.monotonic() - self._renewed_at <= self._seconds

    async def _renew(self) -> None:
        async with self._renewing:
            started, is_new = time.monotonic(), not self.number
            number = self.number or await self._store.next_number()
            await self._store.renew(Lease(number, self.node, self.checkpoint), self._seconds)
            if is_new:  # or else it may have been abandoned meanwhile
                self.number = number
            if time.monotonic() - self._renewed_at > self._seconds - self._renew_seconds:
                self._held_since, self._has_lapsed = time.monotonic(), math.isfinite(self._renewed_at)
            self._renewed_at = started
            if self._can_judge:
                self._could_judge_at = started

    async def _sweep(self) -> None:
        lapsed: dict[int, Lease] = {}
        # Until this node is steady it judges nobody dead, so its claim must not keep the next sweep waiting.
        claim_seconds = self._renew_seconds * (3 if self.is_steady else 0.5)
        while (lease := await self._store.claim_lapsed(claim_seconds)) and lease.number not in lapsed:
            lapsed[lease.number] = lease
        await asyncio.gather(*map(self._finish, lapsed.values()))  # side by side: a machine's nodes die together

    async def _finish(self, lease: Lease) -> None:
        is_watched = lease.renewed_at and clock.now() < lease.renewed_at + _WATCH
        runs = [self._has_finished(handler(lease)) for handler in self._hooks.handlers(lease_lapsed)]
        if all(await asyncio.gather(*runs)) and not is_watched:
            await self._store.remove_unless_renewed(lease)

    @staticmethod
    async def _has_finished(handling: Awaitable[bool]) -> bool:
        try:
            return await handling
        except Exception as error:
            report("finishing a lapsed node's work", error)
            return False
