"""Who may see what. Every read, write, notification and push asks here. Pure, and unknown values deny.

A `relationship` is the viewer's, with the owner as the other. A visitor is someone who is not signed in.
"""

from typing import Literal

from storage.graph.relationships import Relationship
from storage.identity.accounts import Person, Profile
from storage.mongo import LONG_AGO

ANONYMOUS = ""
_LEVELS = "public", "private", "friends-only"


def visitor_relationship(owner: Person, *, public_profiles: bool) -> Relationship:
    """An app's own users never joined a public site, so they count as having blocked every visitor."""
    return Relationship(ANONYMOUS, owner.id, blocked=LONG_AGO if owner.external and not public_profiles else None)


def is_own(relationship: Relationship) -> bool:
    return relationship.user_id == relationship.other_id


def needs_approval(owner: Profile) -> bool:
    return owner.visibility != "public" or owner.follow_approval_required


def sees_profile(level: str, relationship: Relationship) -> bool:
    """Otherwise only the id and username are shown; across a block, nothing."""
    return is_own(relationship) or (
        not relationship.barred
        and (level in ("public", "private") or (level == "friends-only" and bool(relationship.friend)))
    )


def sees_posts(level: str, relationship: Relationship) -> bool:
    if is_own(relationship) or relationship.barred:
        return is_own(relationship)
    return bool(
        level == "public"
        or (level == "private" and relationship.following)
        or (level == "friends-only" and relationship.friend)
    )


def sees_content(audience: str, level: str, relationship: Relationship) -> bool:
    """The viewer must pass both the account's level and the audience of the post or story."""
    return sees_posts(level, relationship) and _is_in_audience(audience, relationship)


def sees_group_content(audience: str, level: str, relationship: Relationship) -> bool:
    """For a member of the group that it was posted in. Members stand in for followers."""
    return (
        level in _LEVELS
        and not relationship.barred
        and (audience == "followers" or _is_in_audience(audience, relationship))
    )


def _is_in_audience(audience: str, relationship: Relationship) -> bool:
    return bool(
        audience == "public"
        or is_own(relationship)
        or (audience == "followers" and relationship.following)
        or (audience == "friends" and relationship.friend)
        or (audience == "close_friends" and relationship.close_to)
    )


def reach(owner: Profile, relationship: Relationship) -> Literal["chat", "request", "none"]:
    """How the viewer may first write to the owner."""
    if is_own(relationship) or relationship.follower or owner.messages_from == "everyone":
        return "chat"
    return "request" if owner.messages_from == "requests" else "none"


def restricts_strangers(owner: Profile) -> bool:
    """Whether a stranger cannot simply open a chat with them."""
    return owner.messages_from != "everyone" or owner.visibility == "friends-only"


def may_ring(owner: Profile, relationship: Relationship) -> bool:
    return not relationship.barred and (
        owner.calls_from == "everyone" or (owner.calls_from == "followed" and bool(relationship.follower))
    )


def sees_list(owner: Profile, which: Literal["follower", "following", "friend"], relationship: Relationship) -> bool:
    """The stricter of the account's level and the list's own setting. Friends are in both lists."""
    if is_own(relationship) or relationship.barred:
        return is_own(relationship)
    settings = {"follower": [owner.followers_visible], "following": [owner.following_visible]}
    wanted = settings.get(which, [owner.followers_visible, owner.following_visible])
    level = {"public": "public", "private": "followers"}.get(owner.visibility, "private")
    return all(rule == "public" or (rule == "followers" and relationship.following) for rule in (level, *wanted))
