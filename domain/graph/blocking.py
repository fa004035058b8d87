"""Blocks. Reads check the tie itself; what is cached or stored elsewhere is brought in line here, before the answer."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Any

from domain import metrics
from domain.chat.context import ChatContext
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import Resolved
from domain.graph import transitions
from domain.graph.changing import TieChanges
from domain.graph.following import ActOnUser, someone_else
from domain.identity.cards import Cards, load_cards
from domain.identity.profiles import UserRef
from domain.limits import Limit
from domain.operations import Call, Empty, operation
from domain.text import paragraph
from storage.chat.records import Entry
from storage.graph.ties import Tie
from storage.identity.accounts import Profile

MAX_REASON = 255
BLOCKS = Limit("blocks", 1000, 3600)


class Block(ActOnUser, kw_only=True):
    reason: str | None = None


def _set_blocked(blocked: bool, cards: Cards, state: ChatState, entry: Entry) -> Resolved | None:
    entry.head = {"blocked": blocked}
    return Resolved(entry, None, None, cards) if state.head.blocked != blocked else None


class Blocking:
    def __init__(self, changes: TieChanges, chats: ChatContext) -> None:
        self.on_block: list[Callable[[str, str], Awaitable[None]]] = []
        self._changes = changes
        self._chats = chats

    @operation("user.block", "POST /users/{user_id}/block", limit=BLOCKS, unversioned=True)
    async def block(self, call: Call, request: Block) -> Empty:
        """Block someone, both ways and everywhere but in shared groups. Only oneself sees the `reason`."""
        reason = paragraph(request.reason, MAX_REASON, "reason")
        await self._change(call, request, "block", lambda tie, other, now: transitions.block(tie, now, reason))
        return Empty()

    @operation("user.unblock", "DELETE /users/{user_id}/block", unversioned=True)
    async def unblock(self, call: Call, request: UserRef) -> Empty:
        """Lift one's block. Follows do not come back."""

        def act(tie: Tie, other: Profile, now: datetime) -> None:
            tie.blocking = tie.block_reason = None

        await self._change(call, request, "unblock", act)
        return Empty()

    async def apply(self, payload: dict[str, Any]) -> None:
        """Repeats until the tie stands still, so that of two that race the later wins."""
        pair, applied = (payload["user_id"], payload["other_id"]), None
        while (barred := (await self._chats.ties.get(*pair)).barred) != applied:
            await self._tell_chat(pair, barred)
            for listener in self.on_block if barred else ():
                await listener(*pair)
            applied = barred

    async def _change(
        self, call: Call, request: UserRef, verb: str, act: Callable[[Tie, Profile, datetime], None]
    ) -> None:
        before, after = await self._changes.change(call.user_id, someone_else(call, request.user_id, verb), act)
        if before.barred == after.barred:  # perhaps a retry, whose first attempt is not through yet
            await self.apply({"user_id": after.user_id, "other_id": after.other_id})
        metrics.BLOCK_OPERATIONS.labels(verb).inc()

    async def _tell_chat(self, pair: tuple[str, str], barred: bool) -> None:
        """As an entry, so that a node with a stale copy of the chat collides with it."""
        if head := await self._chats.stores.chats.private_between(*pair):
            actor_id = min(pair)  # the log needs one, and this says nothing of who blocked
            build = partial(_set_blocked, barred, await load_cards(self._chats.accounts, [actor_id]))
            _, state = await self._chats.log.change(head.id, actor_id, "chat", build)
            await self._chats.log.projector.project({head.id: state.head.seq})
