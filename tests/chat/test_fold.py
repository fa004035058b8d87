import random
from datetime import UTC, datetime

from domain.chat.log.chat_state import ChatState, gone_run_around
from domain.chat.log.states import ChatStates
from domain.core.background import Background
from storage.chat.records import DeleteEntry, EditEntry, GoneRun, Head, entry_id

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def change(seq, kind, **fields):
    return kind(entry_id("c", seq), "c", seq, "ann", str(seq), NOW, 0, 0, **fields)


def test_runs_cover_only_tombstones_and_join_when_messages_expire_nearly_in_order():
    choose, state = random.Random(1), ChatState(Head("c", "group", NOW, seq=1000), {})
    deleted = set()
    for seq in sorted(set(range(1, 1001)) - {300}, key=lambda seq: seq + choose.random() * 6):
        state.apply(change(state.head.seq + 1, DeleteEntry, target_seq=seq, emptied=GoneRun(seq - 1, seq, seq)))
        deleted.add(seq)
        assert all(deleted.issuperset(range(run.after_seq + 1, run.until_seq + 1)) for run in state.head.gone_runs)
    assert sorted(state.head.gone_runs) == [(0, 299, 299), (300, 1000, 1000)]
    assert gone_run_around(state.head, 300) is None


def test_a_node_that_only_hears_a_chat_does_not_keep_every_edit():
    states = ChatStates(Background(), None, None, None)
    states.remember(ChatState(Head("c", "group", NOW, seq=1), {}))
    for seq in range(2, 100):
        states.absorb("c", [change(seq, EditEntry, target_seq=1, text="x" * 16_000)])
        assert states.cached("c") or seq > 50
    assert states.cached("c") is None
