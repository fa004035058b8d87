"""One batch over several chats, when another writer has taken some of its places."""

from datetime import UTC, datetime

import pytest

from storage.chat.log import Appended, LogWriter
from storage.chat.members import MemberStateChange, MemberStore
from storage.chat.records import MessageEntry, entry_id
from storage.migrations import migrate
from storage.mongo import DUPLICATE_KEY, Mongo, new_id
from storage.shard_order import hashed_key


def run(chat, *seqs):
    return [MessageEntry(entry_id(chat, seq), chat, seq, "ann", str(seq), datetime.now(UTC), seq, 0) for seq in seqs]


@pytest.mark.parametrize(
    ("contended", "wanted"),
    [
        (False, [Appended(2), Appended(0, DUPLICATE_KEY), Appended(0), Appended(0), Appended(0)]),
        (True, [Appended(2), Appended(0, DUPLICATE_KEY), Appended(1), Appended(2, DUPLICATE_KEY), Appended(1)]),
    ],
)
async def test_nothing_is_stored_past_a_collision_in_its_chat(variables, contended, wanted):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    writer = LogWriter(mongo)
    await writer.append([run("b", 1), run("d", 3)], contended=False)
    runs = [run("a", 1, 2), run("b", 1, 2), run("c", 1), run("d", 1, 2, 3, 4), run("e", 1, 2)]
    outcomes = await writer.append(runs, contended=contended)
    stored = set(await mongo.db.messages.distinct("_id")) - {entry_id("b", 1), entry_id("d", 3)}
    await writer.close()
    await mongo.close()
    assert outcomes == wanted
    assert stored == {
        entry.id for entries, outcome in zip(runs, wanted, strict=True) for entry in entries[: outcome.stored]
    }


async def test_runs_sorted_for_shards_are_answered_in_their_own_order(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    mongo.is_sharded = True
    chats = [new_id() for _ in range(9)]
    keyed = {"$project": {"chat": 1, "key": {"$toHashedIndexKey": "$chat"}}}
    pipeline = [{"$documents": [{"chat": chat} for chat in chats]}, keyed, {"$sort": {"key": 1}}]
    rows = await (await mongo.db.aggregate(pipeline)).to_list()
    assert [hashed_key(row["chat"]) for row in rows] == [row["key"] for row in rows]
    place = {row["chat"]: at for at, row in enumerate(rows)}
    writer = LogWriter(mongo)
    await writer.append([run(rows[4]["chat"], 2)], contended=False)
    outcomes = await writer.append([run(chat, 1, 2) for chat in chats], contended=False)
    await writer.close()
    await mongo.close()
    wanted = [*[Appended(2)] * 4, Appended(1, DUPLICATE_KEY), *[Appended(0)] * 4]
    assert outcomes == [wanted[place[chat]] for chat in chats]


async def test_more_members_than_one_command_holds_are_projected(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    await migrate(mongo)
    members, change = MemberStore(mongo), MemberStateChange(1, {"first_seq": 1, "role": "member", "padding": "x" * 200})
    await members.prepare_rows("c", ["0", "99999"])
    await members.project({("c", str(number)): change for number in range(100_000)})
    assert len(await members.members_of(["c"])) == 2
    await mongo.close()
