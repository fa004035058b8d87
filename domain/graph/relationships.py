"""Stores a change between two people, with their counters, the notification and the tidying that it needs."""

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
from domain.graph import policy, transitions
from domain.graph.hooks import (
    comments_hidden,
    friendship_ended,
    reach_changed,
    relationship_changed,
    requests_closed,
)
from domain.identity.cards import no_such_user
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Profile

MAX_FOLLOWING = 10_000
_REQUESTS = "requesting", "requested", "inviting", "invited"


@job("graph.block")
async def apply_block(*, user_id: str, other_id: str) -> None:
    """A block between them has been made or lifted."""


class Change(NamedTuple):
    before: Relationship
    after: Relationship


def _bears_on_their_chat(before: Relationship, after: Relationship, profiles: dict[str, Profile]) -> bool:
    if before.friend != after.friend or (before.barred and not after.barred):
        return True
    has_moved = any(getattr(before, field) != getattr(after, field) for field in ("following", "follower", "barred"))
    return has_moved and any(policy.is_wary(each) or each.calls_from == "followed" for each in profiles.values())


@dataclass
class Relationships:
    _writer: Writer
    _hooks: Hooks
    _accounts: AccountStore
    _relationships: RelationshipStore

    async def change(
        self, user_id: str, other_id: str, act: Callable[[Relationship, Profile, datetime], None]
    ) -> Change:
        """`act` changes the user's tie, given the other's profile."""

        async def writes(write: Write) -> Change:
            profiles = await self._accounts.profiles_within(write.transaction, [user_id, other_id])
            if other_id not in profiles or (profiles[other_id].deleted and not profiles[user_id].deleted):
                raise no_such_user()
            before = await self._relationships.get(user_id, other_id, write.transaction)
            after = replace(before)
            act(after, profiles[other_id], write.now)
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
        for was, now in ((before, after), (before.mirrored(), after.mirrored())):
            steps[now.user_id] = transitions.counter_steps(was, now)
            if step := steps[now.user_id].get("following_count"):
                write.queue_webhook(
                    "follow.created" if step > 0 else "follow.deleted", user_id=now.user_id, followed_id=now.other_id
                )
                if step > 0 and profiles[now.user_id].following_count >= MAX_FOLLOWING:
                    raise ApiError("conflict", f"An account may follow at most {MAX_FOLLOWING} others.")
            write.undone += [
                Notice(now.other_id, kind, "user", now.user_id, now.user_id)
                for kind in transitions.undone_for_other(was, now, is_actor=now is after)
            ]
            if now.barred and not was.barred and profiles[now.other_id].has_posted:
                write.queue_job(comments_hidden(user_id=now.user_id, other_id=now.other_id))
            await self._hooks.run(relationship_changed, write, was, now, profiles[now.other_id])
        if _bears_on_their_chat(before, after, profiles):  # ahead of `apply_block`, which reopens the chat
            write.run_before_reply(reach_changed(user_id=user_id, other_id=other_id))
        if before.friend and not after.friend:
            write.run_before_reply(friendship_ended(user_id=user_id, other_id=other_id))
        # Writing a profile also makes this conflict with a change of its privacy, and with its owner's first post.
        await self._accounts.count_within(write.transaction, steps)
        if kind := transitions.news_for_other(before, after):
            write.notices.append(Notice(other_id, kind, "user", user_id, user_id))
        if before.barred != after.barred:
            write.run_before_reply(apply_block(user_id=user_id, other_id=other_id))
        elif any(getattr(before, field) and not getattr(after, field) for field in _REQUESTS):
            write.run_before_reply(requests_closed(user_id=user_id, other_id=other_id))
