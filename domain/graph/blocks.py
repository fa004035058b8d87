"""Blocks. Reads check the tie itself; what is cached or stored elsewhere is brought in line here, before the answer."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Any

from domain.chat.context import ChatContext
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import Resolved
from domain.core import metrics
from domain.core.limits import Limit
from domain.core.operations import Empty, RequestContext, operation
from domain.core.text import paragraph
from domain.graph import transitions
from domain.graph.follows import ActOnUser, someone_else
from domain.graph.profiles import UserRef
from domain.graph.relationships import Relationships
from domain.identity.cards import Cards, load_cards
from storage.chat.records import Entry
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile

MAX_REASON = 255
BLOCKS = Limit("blocks", 1000, 3600)


class Block(ActOnUser, kw_only=True):
    reason: str | None = None


def _set_blocked(blocked: bool, cards: Cards, state: ChatState, entry: Entry) -> Resolved | None:
    entry.head = {"blocked": blocked}
    return Resolved(entry, None, None, cards) if state.head.blocked != blocked else None


class Blocks:
    def __init__(self, changes: Relationships, chats: ChatContext) -> None:
        self.on_block: list[Callable[[str, str], Awaitable[None]]] = []
        self._changes = changes
        self._chats = chats

    @operation("user.block", "POST /users/{user_id}/block", limit=BLOCKS, unversioned=True)
    async def block(self, ctx: RequestContext, request: Block) -> Empty:
        """Block someone, both ways and everywhere but in shared groups. Only oneself sees the `reason`."""
        reason = paragraph(request.reason, MAX_REASON, "reason")
        await self._change(
            ctx, request, "block", lambda relationship, other, now: transitions.block(relationship, now, reason)
        )
        return Empty()

    @operation("user.unblock", "DELETE /users/{user_id}/block", unversioned=True)
    async def unblock(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Lift one's block. Follows do not come back."""

        def act(relationship: Relationship, other: Profile, now: datetime) -> None:
            relationship.blocking = relationship.block_reason = None

        await self._change(ctx, request, "unblock", act)
        return Empty()

    async def apply(self, payload: dict[str, Any]) -> None:
        """Repeats until the tie stands still, so that of two that race the later wins."""
        pair, applied = (payload["user_id"], payload["other_id"]), None
        while (barred := (await self._chats.relationships.get(*pair)).barred) != applied:
            await self._tell_chat(pair, barred)
            for listener in self.on_block if barred else ():
                await listener(*pair)
            applied = barred

    async def _change(
        self, ctx: RequestContext, request: UserRef, verb: str, act: Callable[[Relationship, Profile, datetime], None]
    ) -> None:
        before, after = await self._changes.change(ctx.user_id, someone_else(ctx, request.user_id, verb), act)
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
