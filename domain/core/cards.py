"""The embedded form of a user. It is read with each page, never copied into other rows, so it is never stale."""

import msgspec
from msgspec import UNSET, UnsetType


class UserCard(msgspec.Struct, gc=False):
    user_id: str
    username: str
    display_name: str
    profile_pic_url: str | None
    is_verified: bool
    deleted: bool | UnsetType = UNSET  # true for a deleted account, whose other fields are blank


Cards = dict[str, UserCard]

SYSTEM = UserCard("system", "system", "System", None, True)  # sends the admin API's messages
