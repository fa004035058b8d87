"""Relationships as clients see them."""

from typing import Literal

import msgspec


class Relationship(msgspec.Struct):
    relationship: Literal["self", "none", "following", "follower", "mutual", "blocked"]  # `follower`: they follow you
    pending_outgoing: bool
    pending_incoming: bool
    friend_request_outgoing: bool
    friend_request_incoming: bool
    muting: bool
    close_friend: bool
