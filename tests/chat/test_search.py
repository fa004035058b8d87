import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from domain.core.text.folding import fold
from domain.core.text.search import terms_of
from storage.chat.search import MessageTerms, SearchStore
from storage.commands import find_all
from storage.migrations import migrate
from storage.mongo import Mongo
from tests.support.load import projected
from tests.support.profiling import profiled
from tests.support.search import found, send_searchable

CASES = [
    ("Meet at the Café tomorrow", ["cafe", "CAFÉ", "tomo", "the meet"], ["afe", "cafes", "meet later"]),
    ("Привет, ЁЖИК", ["привет", "ПРИВ", "ежик"], ["ривет"]),
    ("明日は東京に行きます", ["東京", "京", "す", "東京に行"], ["京東", "東京行"]),
    ("我们在北京见面ok", ["北京", "见面", "ok"], ["南京"]),
    ("ｺｰﾋｰとガム", ["コーヒー", "ガム"], ["カム"]),
    ("서울에서 만나요", ["서울"], ["부산"]),
    ("Straße in Łódź, İstanbul 🎉", ["strasse", "lodz", "istanbul", "🎉"], ["🎈"]),
    ("a" * 40 + "b", ["a" * 40], ["a" * 40 + "c"]),
]


async def test_words_and_prefixes_are_found_in_any_script(ann, bob, server):
    await send_searchable(server.db, ann, bob, [text for text, _, _ in CASES])
    for text, hits, misses in CASES:
        for query in hits:
            assert text in await found(bob, query), query
        for query in misses:
            assert await found(bob, query) == [], query
    assert await found(bob, ".*") == []


@pytest.mark.parametrize("text", ["Plain ASCII, it's 2 words_joined", "x" * 50])
def test_the_ascii_shortcut_gives_the_same_terms(text):
    assert sorted([*terms_of(text), "e"]) == sorted(terms_of(f"{text} é"))


async def test_search_covers_one_chat_or_all_that_one_may_see(ann, bob, eve, server):
    private, group, foreign = await ann.private(bob), await ann.group(eve), await ann.private(eve)
    await ann.send(group, "plan before joining")
    await ann.call("chat.member.add", chat_id=group, user_ids=[bob.id])
    for number, chat in enumerate([private, group, foreign, private, group]):
        await ann.send(chat, f"plan {number}")
        await projected(server.db, chat)
    assert await found(bob, "plan", limit=1) == ["plan 4", "plan 3", "plan 1", "plan 0"]
    assert await found(bob, "plan", chat_id=group) == ["plan 4", "plan 1"]
    await ann.call("chat.member.remove", chat_id=group, user_id=bob.id)
    assert await found(bob, "plan") == ["plan 3", "plan 0"]


async def test_search_follows_edits_and_reaches_old_messages(ann, bob, server):
    chat = await ann.private(bob)
    old, edited = await ann.send(chat, "apple pie"), await ann.send(chat, "apple tart")
    await projected(server.db, chat)
    long_ago = {"$set": {"created_at": datetime.now(UTC) - timedelta(days=400)}}
    for collection in (server.db.messages, server.db.message_terms):
        collection.update_one({"_id": old["message_id"]}, long_ago)
    await ann.on(edited, "message.edit", text="pear tart")
    assert await found(bob, "apple") == ["apple pie"]
    await projected(server.db, chat)
    assert await found(bob, "pear") == ["pear tart"]


async def test_a_flood_of_the_longest_texts_delays_only_its_own_chats_index(world, launch):
    server = launch()
    ann, bob = await world.api(server).new_users(2)
    flooded, quiet, socket = await ann.group(), await bob.group(), await ann.via(checked=False).connect()
    choose, han = random.Random(1), [chr(code) for code in range(0x4E00, 0x9FA0)]
    texts = ["".join(choose.choices(han, k=16_000)) for _ in range(40)]
    await asyncio.gather(*(socket.send(flooded, text) for text in texts))
    await bob.send(quiet, "needle")
    await projected(server.db, quiet)
    assert server.db.chats.find_one({"_id": flooded})["projected_seq"] < 41
    await projected(server.db, flooded, 90)
    assert await found(ann, texts[-1][-6:]) == texts[-1:]


@pytest.mark.parametrize(
    "marks", ["\u0f73" * 16_000, "\u0951" * 8000 + "\u0952" * 8000, "\uff9e\u093c" * 8000], ids=len
)
def test_a_pile_of_marks_is_cut_before_it_is_normalised(marks):
    assert len(fold(f"a{marks} word")) < 40 and "word" in terms_of(f"a{marks} word")


@pytest.mark.parametrize("seconds_apart", [1, 0])
async def test_a_common_words_page_does_not_read_every_hit(variables, seconds_apart):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    await migrate(mongo)
    index, start = SearchStore(mongo), datetime(2020, 1, 1, tzinfo=UTC)
    rows = [
        MessageTerms(f"{at:05}", f"chat{at % 7}", start + timedelta(seconds=at * seconds_apart), [f"word{at % 3}"])
        for at in range(10_000)
    ]
    await index.add(rows, contended=False)
    with profiled(variables) as commands:
        before = rows[-2].created_at, "09998"
        hits = await index.find({row.chat_id for row in rows}, [["word"]], None, before, 5)
    await mongo.close()
    assert [hit.id for hit in hits] == ["09997", "09996", "09995", "09994", "09993"]
    if seconds_apart:  # hits of one instant can only be sorted
        assert 5 <= sum(command["docsExamined"] for command in commands if command["op"] == "query") < 300


async def test_a_hit_that_goes_between_two_samples_does_not_end_the_results(variables, monkeypatch):
    mongo, start, reads = await Mongo.connect(variables["HUBBUB_MONGO_URL"]), datetime(2024, 1, 1, tzinfo=UTC), []

    async def find_and_lose_the_newest(*arguments, **options):
        reads.append(await find_all(*arguments, **options))
        if len(reads) == 1:
            await store.replace([MessageTerms("99", "chat", start, [], 1)])
        return reads[-1]

    try:
        await migrate(mongo)
        monkeypatch.setattr("storage.chat.search.find_all", find_and_lose_the_newest)
        store = SearchStore(mongo)
        rows = [MessageTerms(str(at), "chat", start + timedelta(seconds=at), ["word"]) for at in range(100)]
        await store.add(rows, contended=False)
        hits = await store.find(["chat"], [["word"]], None, (start + timedelta(days=1), ""), 5)
        assert [hit.id for hit in hits] == ["98", "97", "96", "95", "94"]
    finally:
        await mongo.close()
