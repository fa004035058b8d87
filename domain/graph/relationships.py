"""Stores a change between two people, with their counters, the notification and the cleanup that it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.jobs import job
from domain.core.notices import Notice
from domain.core.transactions import Write, Writer
from domain.core.webhook_events import WebhookEvent
from domain.graph import policy, transitions
from domain.graph.hooks import comments_hidden, friendship_ended, reach_changed, relationship_changed, requests_closed
from domain.identity.cards import no_such_user
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Profile

MAX_FOLLOWING = 10_000

# Changes the user's side, given the time and the other's profile.
Action = Callable[[Relationship, datetime, Profile], None]


@job("graph.block")
async def apply_block(*, user_id: str, other_id: str) -> None:
    """A block between them has been made or lifted."""


class Change(NamedTuple):
    before: Relationship
    after: Relationship


def _changes_reach(before: Relationship, after: Relationship, profiles: dict[str, Profile]) -> bool:
    if before.friend != after.friend or (before.barred and not after.barred):
        return True
    has_moved = any(getattr(before, field) != getattr(after, field) for field in ("following", "follower", "barred"))
    return has_moved and any(
        policy.restricts_strangers(each) or each.calls_from == "followed" for each in profiles.values()
    )


@dataclass
class Relationships:
    _writer: Writer
    _hooks: Hooks
    _accounts: AccountStore
    _relationships: RelationshipStore

    async def change(self, user_id: str, other_id: str, action: Action) -> Change:
        async def writes(write: Write) -> Change:
            profiles = await self._accounts.profiles_within(write.transaction, [user_id, other_id])
            if other_id not in profiles or (profiles[other_id].deleted and not profiles[user_id].deleted):
                raise no_such_user()
            before = await self._relationships.get(user_id, other_id, write.transaction)
            after = replace(before)
            action(after, write.now, profiles[other_id])
            transitions.settle(after, write.now)
            if after != before:
                await self._store(write, before, after, profiles)
            return Change(before, after)

        return await self._writer.commit(writes, touching=[user_id, other_id])

    async def _store(
        self, write: Write, before: Relationship, after: Relationship, profiles: dict[str, Profile]
    ) -> None:
        user_id, other_id = after.user_id, after.other_id
        await self._relationships.put_within(write.transaction, after)
        steps = {}
        for old, new in ((before, after), (before.mirrored(), after.mirrored())):
            steps[new.user_id] = transitions.counter_steps(old, new)
            if step := steps[new.user_id].get("following_count"):
                event: WebhookEvent = "follow.created" if step > 0 else "follow.deleted"
                write.queue_webhook(event, user_id=new.user_id, followed_id=new.other_id)
                if step > 0 and profiles[new.user_id].following_count >= MAX_FOLLOWING:
                    raise ApiError("conflict", f"An account may follow at most {MAX_FOLLOWING} others.")
            write.undone += [
                Notice(new.other_id, kind, "user", new.user_id, new.user_id)
                for kind in transitions.undone_for_other(old, new, is_actor=new is after)
            ]
            if new.barred and not old.barred and profiles[new.other_id].has_posted:
                write.queue_job(comments_hidden(user_id=new.user_id, other_id=new.other_id))
            await self._hooks.run(relationship_changed, write, old, new, profiles[new.other_id])
        if _changes_reach(before, after, profiles):  # ahead of `apply_block`, which reopens the chat
            write.run_before_reply(reach_changed(user_id=user_id, other_id=other_id))
        if before.friend and not after.friend:
            write.run_before_reply(friendship_ended(user_id=user_id, other_id=other_id))
        # Writing a profile also makes this conflict with a change of its privacy, and with its owner's first post.
        await self._accounts.count_within(write.transaction, steps)
        if kind := transitions.notification_for_other(before, after):
            write.notices.append(Notice(other_id, kind, "user", user_id, user_id))
        if before.barred != after.barred:
            write.run_before_reply(apply_block(user_id=user_id, other_id=other_id))
        elif any(getattr(before, field) and not getattr(after, field) for field in transitions.REQUESTS):
            write.run_before_reply(requests_closed(user_id=user_id, other_id=other_id))
