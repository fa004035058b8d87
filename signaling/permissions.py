"""Who may be rung and who may stay in a call: asked at its start, and again whenever an account or a block changes."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from domain.chat import consent
from domain.chat.hooks import entries_projected
from domain.chat.kinds import blockings, departures
from domain.chat.log.chat_state import ChatState
from domain.core import clock
from domain.core.background import Background
from domain.graph import policy
from domain.graph.hooks import blocked, reach_changed
from domain.identity.hooks import accounts_changed
from signaling import transitions
from signaling.call_writer import CallWriter
from signaling.liveness import Liveness
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord
from storage.chat.records import Entry
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Profile
from storage.identity.logins import LoginStore


@dataclass
class CallPermissions:
    _calls: CallStore
    _logins: LoginStore
    _call_writer: CallWriter
    _liveness: Liveness
    _background: Background
    _accounts: AccountStore
    _relationships: RelationshipStore

    async def willing(self, chat: ChatState, caller_id: str, callee_ids: Collection[str]) -> set[str]:
        """Those who take calls from this caller in this chat, and could answer."""
        active, profiles, relationships = await asyncio.gather(
            self._accounts.active_among([caller_id, *callee_ids]),
            self._accounts.profiles(callee_ids),
            self._relationships.between([(caller_id, callee_id) for callee_id in callee_ids]),
        )

        def takes_call(callee: Profile) -> bool:
            relationship = relationships.get((caller_id, callee.id)) or Relationship(caller_id, callee.id)
            member = chat.members.get(callee.id)
            return bool(
                member and policy.may_ring(callee, relationship) and consent.lets_in(member, callee, relationship)
            )

        return active & {callee.id for callee in profiles if caller_id in active and takes_call(callee)}

    @accounts_changed.handler
    async def review(self, user_ids: Collection[str]) -> None:
        """In these people's calls, ends each ring and each stay that has lost its right."""
        for call in await self._calls.live(including=user_ids):
            await self._review(call)

    @blocked.handler
    async def review_block(self, user_id: str, other_id: str) -> None:
        await self.review([user_id, other_id])

    @reach_changed.handler
    async def review_pair(self, *, user_id: str, other_id: str = "") -> None:
        if other_id:
            await self.review([user_id, other_id])

    def review_soon(self, user_id: str) -> None:
        self._background.spawn(self.review([user_id]))

    @entries_projected.handler
    async def apply_entries(self, entries: Sequence[Entry]) -> None:
        """Part of the chat log's projection, so a removal or a block is acknowledged only after the call has too."""
        changed = [entry for entry, _ in departures(entries)] + blockings(entries)
        for call in await self._calls.live({entry.chat_id for entry in changed}):
            await self._liveness.examine(call)
            await self._call_writer.change(call)

    async def _review(self, call: CallRecord) -> None:
        ringing = {person.user_id for person in call.participants if person.state == "ringing"}
        login_ids = {person.login_id for person in call.joined if person.login_id}
        chat = await self._call_writer.chat_of(call.chat_id) if ringing else None
        willing = await self.willing(chat, call.initiator_id, ringing) if chat else set()
        alive = await self._logins.alive(login_ids, clock.now())
        if ringing != willing or login_ids != alive:
            await self._liveness.examine(call)
            await self._call_writer.change(
                call, lambda draft, chat, now: transitions.expel(draft, ringing - willing, login_ids - alive, now)
            )
