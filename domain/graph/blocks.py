"""Blocks. Reads check the relationship itself; what is stored elsewhere is brought in line before the answer."""

from dataclasses import dataclass

from domain.core import metrics
from domain.core.context import RequestContext
from domain.core.hooks import Hooks
from domain.core.limits import Limit
from domain.core.operations import Empty, operation
from domain.core.text.lengths import paragraph
from domain.graph import transitions
from domain.graph.follows import ActOnUser, someone_else
from domain.graph.hooks import block_changed, blocked
from domain.graph.relationships import Action, Relationships, apply_block
from domain.identity.users import UserRef
from storage.graph.relationships import RelationshipStore

MAX_REASON = 255
BLOCKS = Limit("blocks", 1000, 3600)


class Block(ActOnUser, kw_only=True):
    reason: str | None = None


@dataclass
class Blocks:
    _hooks: Hooks
    _relationships: Relationships
    _relationship_store: RelationshipStore

    @operation("user.block", "POST /users/{user_id}/block", limit=BLOCKS, unversioned=True)
    async def block(self, ctx: RequestContext, request: Block) -> Empty:
        """Block someone, both ways and everywhere but in shared groups. Only oneself sees the `reason`."""
        reason = paragraph(request.reason, MAX_REASON, "reason")
        await self._change(ctx, request, "block", lambda side, now, _: transitions.block(side, now, reason))
        return Empty()

    @operation("user.unblock", "DELETE /users/{user_id}/block", unversioned=True)
    async def unblock(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Lift one's block. Follows do not come back."""
        await self._change(ctx, request, "unblock", lambda side, *_: transitions.end(side, "blocking", "block_reason"))
        return Empty()

    @apply_block.handler
    async def apply(self, *, user_id: str, other_id: str) -> None:
        """Repeats until the relationship stops changing, so that of two that race the later wins."""
        pair, applied = (user_id, other_id), None
        while (barred := (await self._relationship_store.get(*pair)).barred) != applied:
            await self._hooks.run(block_changed, *pair, barred)
            if barred:
                await self._hooks.run(blocked, *pair)
            applied = barred

    async def _change(self, ctx: RequestContext, request: UserRef, verb: str, act: Action) -> None:
        before, after = await self._relationships.change(ctx.user_id, someone_else(ctx, request.user_id, verb), act)
        if before.barred == after.barred:  # perhaps a retry, whose first attempt is not through yet
            await self.apply(user_id=after.user_id, other_id=after.other_id)
        metrics.BLOCK_OPERATIONS.labels(verb).inc()
