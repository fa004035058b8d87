"""Relationships as clients see them."""

from typing import Literal

import msgspec

from domain.graph import policy
from storage.graph import relationships as stored


class Relationship(msgspec.Struct):
    relationship: Literal["self", "none", "following", "follower", "mutual", "blocked"]  # `follower`: they follow you
    pending_outgoing: bool
    pending_incoming: bool
    friend_request_outgoing: bool
    friend_request_incoming: bool
    muting: bool
    close_friend: bool


def relationship_of(side: stored.Relationship) -> Relationship:
    flags = side.requesting, side.requested, side.inviting, side.invited, side.muting, side.close
    shown = Relationship("none", *map(bool, flags))
    if policy.is_own(side):
        shown.relationship = "self"
    elif side.barred:
        shown.relationship = "blocked"
    elif side.following or side.follower:
        shown.relationship = "mutual" if side.friend else "following" if side.following else "follower"
    return shown
