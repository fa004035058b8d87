"""Presence. Changes are pushed to friends and private-chat peers; a group's members ask instead."""

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from domain.chat.consent import Consent
from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.announcer import Announcer
from domain.core.background import Background, report
from domain.core.context import RequestContext
from domain.core.lifecycle import node_started, node_stopping
from domain.core.limits import Limit
from domain.core.operations import Event, Id, Request, operation
from domain.core.settings import Settings
from domain.core.webhooks import Webhooks
from domain.graph.hooks import blocked, friendship_ended, presence_settings_changed
from gateway.directory import Directory
from gateway.hooks import presence_changed
from storage.chat.chats import ChatStore
from storage.chat.members import MemberStore
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore, Profile
from storage.jobs import JobStore
from storage.presence import PresenceStore
from storage.redis_link import RedisDownError

_RENEWALS_PER_LEASE = 5
_SETTLE_SECONDS = 0.2  # batches a crowd, and hides a quick reconnect
_CHANGES_PER_STEP = 1000
_ASKING_SECONDS = 0.25
PRESENCE_READS = Limit("presence reads", 600, 60)


class PresenceState(msgspec.Struct):
    user_id: str
    status: Literal["online", "offline"]
    status_text: str | None
    last_seen_at: datetime | None  # null while online, when hidden, and before a first connection


class AskPresence(Request):
    user_ids: Annotated[list[Id], Meta(max_length=200)]


class PresenceList(msgspec.Struct):
    presence: list[PresenceState]


PRESENCE = Event("presence", PresenceState, "The presence of a friend, or of a private chat's peer, has changed.")


def presence_of(profile: Profile, *, online: bool) -> PresenceState:
    if profile.presence_hidden:
        return PresenceState(profile.id, "offline", None, None)
    if online:
        return PresenceState(profile.id, "online", profile.status_text, None)
    return PresenceState(profile.id, "offline", profile.status_text, profile.last_seen_at)


@dataclass
class Presence:
    _background: Background
    _store: PresenceStore
    _directory: Directory
    _log: ChatLog
    _consent: Consent
    _relationships: RelationshipStore
    _accounts: AccountStore
    _chats: ChatStore
    _members: MemberStore
    _announcer: Announcer
    _settings: Settings
    _webhooks: Webhooks
    _job_store: JobStore

    def __post_init__(self) -> None:
        self._lease_seconds = self._settings.timings.presence_lease
        self._node = secrets.token_hex(8)
        self._changed: set[str] = set()  # not yet recorded in Redis
        self._unannounced: set[str] = set()
        self._announced_without_redis: set[str] = set()
        self._due = asyncio.Event()
        self._one_step = asyncio.Lock()

    @node_started.handler
    async def start(self) -> None:
        self._background.spawn(self.run())

    @operation("presence.get", "POST /presence", limit=PRESENCE_READS)
    async def get(self, ctx: RequestContext, request: AskPresence) -> PresenceList:
        """Read the presence of friends, and of those who chose a chat that one is in. Anyone else is left out."""
        asked = set(map(ctx.resolve, request.user_ids))
        chosen = await self._consent.chosen(asked, await self._members.chat_ids_of([ctx.user_id]))
        views = await self._log.states.views([ctx.user_id], {chat_id for _, chat_id in chosen})
        chat_ids = {view.row.chat_id for view in views if not view.state.head.requested_of}
        peers = {user_id for user_id, chat_id in chosen if chat_id in chat_ids}
        for relationship in (await self._relationships.between([(ctx.user_id, user_id) for user_id in asked])).values():
            if relationship.barred:
                peers.discard(relationship.other_id)
            elif relationship.friend:
                peers.add(relationship.other_id)
        profiles = await self._accounts.profiles(peers | (asked & {ctx.user_id}))
        return PresenceList(await self._states(profiles))

    @presence_changed.handler
    def note_change(self, user_id: str) -> None:
        self._changed.add(user_id)
        self._announced_without_redis.discard(user_id)
        self._due.set()

    async def maybe_online(self, user_ids: Collection[str]) -> set[str]:
        """It does not wait out a Redis that hangs, since the projection waits for it."""
        here = self._here(user_ids)
        try:
            async with asyncio.timeout(_ASKING_SECONDS):
                return here | await self._store.online(set(user_ids) - here)
        except (RedisDownError, TimeoutError):
            return set(user_ids)

    @presence_settings_changed.handler
    async def announce_settings(self, user_id: str) -> None:
        await self._announce(await self._accounts.profiles([user_id]))

    @blocked.handler
    async def hide_after_block(self, user_id: str, other_id: str) -> None:
        """After a block, so that neither is left showing as online to the other."""
        if await self._chats.private_between(user_id, other_id):
            self._hide({(user_id, other_id), (other_id, user_id)})

    @friendship_ended.handler
    async def end_friendship(self, *, user_id: str, other_id: str) -> None:
        pair = user_id, other_id
        if not (await self._relationships.get(*pair)).friend:
            self._hide({pair, pair[::-1]} - await self._peers_shown(pair))

    def _hide(self, pairs: set[tuple[str, str]]) -> None:
        for hidden_id, told_id in pairs:
            self._announcer.to_user(told_id, PRESENCE, PresenceState(hidden_id, "offline", None, None))

    async def run(self) -> None:
        while True:
            try:
                await self.publish_changes()
            except Exception as error:
                report("publishing presence", error)
            with contextlib.suppress(TimeoutError):
                # On Python 3.11, `wait_for` can swallow a cancellation.
                async with asyncio.timeout(self._lease_seconds / _RENEWALS_PER_LEASE):
                    await self._due.wait()
            await asyncio.sleep(_SETTLE_SECONDS)

    @node_stopping.handler
    async def publish_changes(self) -> None:
        async with self._one_step:
            self._due.clear()
            await self._record()
            while self._unannounced:
                user_ids = set(itertools.islice(self._unannounced, _CHANGES_PER_STEP))
                await self._store.note_seen(user_ids, clock.now())
                profiles = await self._accounts.profiles(user_ids)
                shown = [profile for profile in profiles if not profile.presence_hidden]
                await self._announce(shown)
                # Someone who hid meanwhile, on any node, must not be left showing as online.
                profiles = await self._accounts.profiles([profile.id for profile in shown])
                await self._announce([profile for profile in profiles if profile.presence_hidden])
                await self._queue_webhooks(user_ids)
                self._unannounced -= user_ids

    async def _queue_webhooks(self, user_ids: set[str]) -> None:
        """Also of those who hide their presence, which they do from other people."""
        if "presence.changed" in self._webhooks.wanted:
            online = await self._online(user_ids)
            statuses = {user_id: "online" if user_id in online else "offline" for user_id in user_ids}
            jobs = (self._webhooks.jobs("presence.changed", user_id=id, status=each) for id, each in statuses.items())
            await self._job_store.add(list(itertools.chain(*jobs)))

    async def _record(self) -> None:
        changed, self._changed = self._changed, set()
        here = self._here(changed)
        try:
            transitions = await self._store.update(self._node, self._lease_seconds, list(here), list(changed - here))
        except RedisDownError:
            # Peers on this node still hear; the rest do when Redis is back.
            self._unannounced |= changed - self._announced_without_redis
            self._announced_without_redis |= changed - self._changed
            self._changed |= changed
            return
        self._unannounced.update(transitions.user_ids)
        self._announced_without_redis.clear()
        if not transitions.lease_held and self._directory.people:
            self._changed |= self._here(self._directory.people)
            self._due.set()

    def _here(self, user_ids: Collection[str]) -> set[str]:
        people = self._directory.people
        return {user_id for user_id in user_ids if user_id in people and people[user_id].outboxes}

    async def _online(self, user_ids: Collection[str]) -> set[str]:
        online = self._here(user_ids)
        with contextlib.suppress(RedisDownError):
            online |= await self._store.online(user_ids)
        return online

    async def _states(self, profiles: list[Profile]) -> list[PresenceState]:
        online = await self._online([profile.id for profile in profiles])
        return [presence_of(profile, online=profile.id in online) for profile in profiles]

    async def _announce(self, profiles: list[Profile]) -> None:
        if not profiles:
            return
        user_ids = [profile.id for profile in profiles]
        told = (await self._peers_shown(user_ids)).union(await self._relationships.others(user_ids, "friend"))
        states = {state.user_id: state for state in await self._states(profiles)}
        for user_id, peer_id in told:
            self._announcer.to_user(peer_id, PRESENCE, states[user_id])

    async def _peers_shown(self, user_ids: Collection[str]) -> set[tuple[str, str]]:
        """Each of these people, with the peer of each private chat that they chose."""
        pairs = await self._chats.private_pairs(user_ids)
        chosen = await self._consent.chosen(user_ids, pairs)
        return {(user_id, peer_id) for user_id, chat_id in chosen for peer_id in pairs[chat_id] if peer_id != user_id}
