"""What each action does to the actor's side of a relationship. Pure. `settle` then derives what follows from it."""

from datetime import datetime

from domain.core.notices import NotificationType
from storage.graph.relationships import COUNTERS, Relationship

_NOTIFIED: dict[str, NotificationType] = {
    "following": "follow",
    "follower": "follow_approved",
    "requesting": "follow_request",
    "inviting": "friend_request",
}
REQUESTS = "requesting", "requested", "inviting", "invited"


def follow(side: Relationship, now: datetime, *, needs_approval: bool) -> None:
    if not (side.barred or side.following):
        begin(side, now, "requesting" if needs_approval else "following")


def remove_follower(side: Relationship) -> None:
    """With one's friend request, by accepting which they would follow again."""
    if side.follower:
        end(side, "follower", "inviting")


def invite(side: Relationship, now: datetime) -> None:
    """A request that crosses the other's accepts it."""
    if side.invited:
        begin(side, now, "following", "follower")
    elif not side.friend:
        begin(side, now, "inviting")


def block(side: Relationship, now: datetime, reason: str | None) -> None:
    """Unblocking restores none of this."""
    side.blocking, side.block_reason = side.blocking or now, reason or side.block_reason
    end(side, "following", "follower", "close", "close_to", *REQUESTS)


def begin(side: Relationship, now: datetime, *fields: str) -> None:
    """One that holds already keeps its time."""
    for field in fields:
        setattr(side, field, getattr(side, field) or now)


def end(side: Relationship, *fields: str) -> None:
    for field in fields:
        setattr(side, field, None)


def settle(side: Relationship, now: datetime) -> None:
    side.requesting = None if side.following else side.requesting
    side.requested = None if side.follower else side.requested
    side.friend = (side.friend or now) if side.following and side.follower else None
    if side.friend:
        end(side, "inviting", "invited")


def counter_steps(before: Relationship, after: Relationship) -> dict[str, int]:
    """For the person whose side this is."""
    steps = {name: bool(getattr(after, field)) - bool(getattr(before, field)) for field, name in COUNTERS.items()}
    return {name: step for name, step in steps.items() if step}


def undone_for_other(before: Relationship, after: Relationship, *, is_actor: bool) -> list[NotificationType]:
    """The other's notifications of this side that no longer hold. That of a request which they reject stays."""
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


def notification_for_other(before: Relationship, after: Relationship) -> NotificationType | None:
    """Rejecting, removing and blocking are silent."""
    if before.invited and after.friend:
        return "friend_accept"
    begun = (kind for field, kind in _NOTIFIED.items() if getattr(after, field) and not getattr(before, field))
    return next(begun, None)
