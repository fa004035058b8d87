"""Who may be rung and who may stay in a call: asked at its start, and again whenever an account or a block changes."""

import asyncio
from collections.abc import Collection, Sequence

from domain.chat import consent
from domain.chat.context import ChatContext
from domain.chat.log.fold import ChatState
from domain.core import clock
from domain.core.background import Background
from domain.graph import policy
from signaling import transitions
from signaling.call_writer import CallWriter
from signaling.liveness import Liveness
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord
from storage.chat.records import Entry
from storage.graph.relationships import Relationship
from storage.identity.logins import LoginStore


class CallPermissions:
    def __init__(
        self,
        calls: CallStore,
        logins: LoginStore,
        chats: ChatContext,
        switchboard: CallWriter,
        liveness: Liveness,
        background: Background,
    ) -> None:
        self._calls = calls
        self._logins = logins
        self._chats = chats
        self._switchboard = switchboard
        self._liveness = liveness
        self._background = background

    async def willing(self, chat: ChatState, caller_id: str, callee_ids: Collection[str]) -> set[str]:
        """Those who take calls from this caller in this chat, and could answer."""
        active, profiles, relationships = await asyncio.gather(
            self._chats.active_among([caller_id, *callee_ids]),
            self._chats.accounts.profiles(callee_ids),
            self._chats.relationships.between([(caller_id, callee_id) for callee_id in callee_ids]),
        )
        return active & {
            each.id
            for each in profiles
            if caller_id in active
            and each.id in chat.members
            and policy.may_ring(
                each, relationship := relationships.get((caller_id, each.id)) or Relationship(caller_id, each.id)
            )
            and consent.lets_in(chat.members[each.id], each, relationship)
        }

    async def review(self, user_ids: Collection[str]) -> None:
        """In these people's calls, ends each ring and each stay that has lost its right."""
        for call in await self._calls.live(seating=user_ids):
            await self._review(call)

    def review_soon(self, user_id: str) -> None:
        self._background.spawn(self.review([user_id]))

    async def follow(self, entries: Sequence[Entry]) -> None:
        """Follows the chat log's projection, so a removal or a block is acknowledged only after the call has too."""
        for call in await self._calls.live(
            {entry.chat_id for entry in entries if entry.removed or (entry.head or {}).get("blocked")}
        ):
            await self._liveness.examine(call)
            await self._switchboard.change(call)

    async def follow_block(self, user_id: str, other_id: str) -> None:
        await self.review([user_id, other_id])

    async def _review(self, call: CallRecord) -> None:
        ringing = {seat.user_id for seat in call.seats if seat.state == "ringing"}
        login_ids = {seat.login_id for seat in call.joined if seat.login_id}
        chat = await self._switchboard.chat_of(call.chat_id) if ringing else None
        willing = await self.willing(chat, call.initiator_id, ringing) if chat else set()
        alive = await self._logins.alive(login_ids, clock.now())
        if ringing != willing or login_ids != alive:
            await self._liveness.examine(call)
            await self._switchboard.change(
                call, lambda draft, chat, now: transitions.expel(draft, ringing - willing, login_ids - alive, now)
            )
