"""What each action does to the actor's tie with someone. Pure. `settle` then derives what follows from it."""

from datetime import datetime

from domain.core.notices import NotificationType
from storage.graph.relationships import Relationship

_NEWS: list[tuple[str, NotificationType]] = [
    ("following", "follow"),
    ("follower", "follow_approved"),
    ("requesting", "follow_request"),
    ("inviting", "friend_request"),
]


def follow(relationship: Relationship, now: datetime, *, needs_approval: bool) -> None:
    if relationship.barred or relationship.following:
        return
    if needs_approval:
        relationship.requesting = relationship.requesting or now
    else:
        relationship.following = now


def unfollow(relationship: Relationship) -> None:
    relationship.following = relationship.requesting = None


def remove_follower(relationship: Relationship) -> None:
    """With one's friend request, by accepting which they would follow again."""
    if relationship.follower:
        relationship.follower = relationship.inviting = None


def invite(relationship: Relationship, now: datetime) -> None:
    """A request that crosses the other's accepts it."""
    if relationship.invited:
        befriend(relationship, now)
    elif not relationship.friend:
        relationship.inviting = relationship.inviting or now


def befriend(relationship: Relationship, now: datetime) -> None:
    relationship.following, relationship.follower = relationship.following or now, relationship.follower or now


def block(relationship: Relationship, now: datetime, reason: str | None) -> None:
    """Unblocking restores none of this."""
    relationship.blocking, relationship.block_reason = relationship.blocking or now, reason or relationship.block_reason
    relationship.following = relationship.follower = relationship.requesting = relationship.requested = (
        relationship.inviting
    ) = relationship.invited = None
    relationship.close = relationship.close_to = None


def settle(relationship: Relationship, now: datetime) -> None:
    relationship.requesting = None if relationship.following else relationship.requesting
    relationship.requested = None if relationship.follower else relationship.requested
    relationship.friend = (relationship.friend or now) if relationship.following and relationship.follower else None
    if relationship.friend:
        relationship.inviting = relationship.invited = None


def counter_steps(before: Relationship, after: Relationship) -> dict[str, int]:
    """For the side whose ties these are."""
    counters = {"following_count": "following", "followers_count": "follower", "friends_count": "friend"}
    steps = {name: bool(getattr(after, field)) - bool(getattr(before, field)) for name, field in counters.items()}
    return {name: step for name, step in steps.items() if step}


def undone_for_other(before: Relationship, after: Relationship, *, is_actor: bool) -> list[NotificationType]:
    """What the other may have been told of this side, and no longer holds. A request that they reject stays."""
    causes: dict[NotificationType, tuple[str, ...]] = {
        "follow": ("following",),
        "follow_approved": ("follower",),
        "follow_request": ("requesting", "following") if is_actor else ("following",),
        "friend_request": ("inviting", "friend") if is_actor else ("friend",),
        "friend_accept": ("friend",),
    }
    return [
        kind
        for kind, fields in causes.items()
        if any(getattr(before, field) for field in fields) and not any(getattr(after, field) for field in fields)
    ]


def news_for_other(before: Relationship, after: Relationship) -> NotificationType | None:
    """Rejecting, removing and blocking are silent."""
    if before.invited and after.friend:
        return "friend_accept"
    for field, kind in _NEWS:
        if getattr(after, field) and not getattr(before, field):
            return kind
    return None
