"""Each kind of entry, from a stored row that has all of its fields."""

from datetime import UTC, datetime
from typing import get_args

import msgspec
import pytest

from domain.chat.kinds import KINDS, fold, render_entry, revision, scrubs
from domain.chat.resolved import Resolved
from domain.core.cards import UserCard
from storage.chat.records import Entry, Head, MessageChange, MessageEntry, entry_id
from storage.mongo import to_document

NOW = datetime(2026, 1, 1, tzinfo=UTC)
CARDS = {name: UserCard(name, name, name, None, False) for name in ("ann", "bob")}
WRITTEN = "what somebody wrote"
CALL = {"call_id": "x", "call_type": "audio", "status": "ended", "end_reason": "hangup", "duration_seconds": 3}
ROWS = {
    "message": {"text": WRITTEN, "custom": f'{{"note":"{WRITTEN}"}}', "sender_ordinal": 2, "mention_ids": ["bob"]},
    "edit": {"target_seq": 2, "text": WRITTEN},
    "delete": {
        "target_seq": 2,
        "target_sender_id": "bob",
        "emptied": (0, 2, 1),
        "released_ids": ["file"],
        "head": {"last_message_seq": 0},
    },
    "reaction": {"target_seq": 2, "emoji": "👍", "reactions": {"👍": 1}},
    "members": {
        "added": ["bob"],
        "roles": {"bob": "admin"},
        "system": "created",
        "head": {"title": WRITTEN},
        "imported": True,
    },
    "chat": {"system": "notice", "text": WRITTEN, "head": {"title": WRITTEN}, "released_ids": ["file"], "call": CALL},
}
each_kind = pytest.mark.parametrize("kind", [each.__struct_config__.tag for each in get_args(Entry)])


def row(kind, seq=5):
    common = {"chat_id": "c", "sender_id": "ann", "client_id": "key", "created_at": NOW, "ordinal": 3, "stamp": 1}
    return {"_id": entry_id("c", seq), "seq": seq, "kind": kind, **common, **ROWS.get(kind, {})}


def resolved(entry):
    target = msgspec.convert(row("message", 2), Entry) if isinstance(entry, MessageChange) else None
    return Resolved(entry, entry if isinstance(entry, MessageEntry) else target, None, CARDS)


def test_every_type_of_entry_has_its_kind():
    assert set(KINDS) == set(get_args(Entry))
    assert {each.__struct_config__.tag for each in KINDS} == set(ROWS)


def test_an_unknown_kind_is_not_taken_for_another():
    with pytest.raises(msgspec.ValidationError, match="vote"):
        msgspec.convert(row("vote") | {"target_seq": 2}, Entry)


@each_kind
def test_a_row_is_stored_and_crosses_the_bus_as_it_was_read(kind):
    entry = msgspec.convert(row(kind), Entry)
    assert msgspec.to_builtins(to_document(entry)) == msgspec.to_builtins(row(kind))
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(resolved(entry)), type=Resolved) == resolved(entry)


@each_kind
def test_it_folds_and_renders(kind):
    entry, head = msgspec.convert(row(kind), Entry), Head("c", "group", NOW, seq=4)
    fold(head, entry)
    shown = render_entry(resolved(entry), 1, NOW)
    assert (head.seq, head.ordinal, shown.seq, shown.kind) == (5, 3, 5, kind)
    assert isinstance(entry, MessageChange) == hasattr(entry, "target_seq")
    if isinstance(entry, MessageChange):
        assert revision(entry).keys() > {"updated_seq"}
        assert revision(entry).keys() <= set(MessageEntry.__struct_fields__)
        assert render_entry(resolved(entry), 3, NOW).kind == "skip"


@each_kind
def test_scrubbing_leaves_nothing_that_was_written_and_a_row_that_still_reads(kind):
    entry = msgspec.convert(row(kind), Entry)
    stored = to_document(entry)
    for _, paths in scrubs([entry]):
        for outer, _, inner in (path.partition(".") for path in paths):
            assert outer in entry.__struct_fields__
            (stored[outer] if inner else stored).pop(inner or outer, None)
    assert WRITTEN not in repr(stored)
    assert render_entry(resolved(msgspec.convert(stored, Entry)), 1, NOW).kind == kind
