"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.schema import EXPIRING, Migration, present

_LISTS = "following follower requesting requested friend inviting invited blocking blocked muting close"
_LIST_INDEXES = [
    IndexModel([("user_id", 1), (name, -1), ("other_id", -1)], partialFilterExpression=present(name), name=name)
    for name in _LISTS.split()
]

MIGRATIONS = [Migration(7, {"ties": _LIST_INDEXES, "affinities": [EXPIRING]})]
