"""A query that stands for a property of a member's row must agree with it."""

import itertools

import msgspec
import pytest

from storage.chat.records import HAS_CHOSEN, IS_MEMBER, IS_UNWELCOME, Membership

VALUES = {"first_seq": (0, 3), "unwelcome_seq": (0, 2, 3), "chosen": (False, True), "sent_count": (0, 1)}


@pytest.mark.parametrize(
    ("name", "query"),
    [("is_member", IS_MEMBER), ("has_chosen", {"$expr": HAS_CHOSEN}), ("is_unwelcome", {"$expr": IS_UNWELCOME})],
)
def test_a_query_agrees_with_its_property(server, name, query):
    choices = ([{}, *({field: value} for value in values)] for field, values in VALUES.items())
    rows = [
        {"chat_id": "c", "user_id": str(number), **{field: value for each in fields for field, value in each.items()}}
        for number, fields in enumerate(itertools.product(*choices))
    ]
    expected = [row for row in rows if getattr(msgspec.convert(row, Membership), name)]
    assert 0 < len(expected) < len(rows)
    assert list(server.db.aggregate([{"$documents": rows}, {"$match": query}])) == expected
