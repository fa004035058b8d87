"""Search and the word filter, across keyboards."""

import pytest

from tests.support.clients import code_of, unique
from tests.support.load import projected
from tests.support.search import found, send_searchable

SCOTLAND, WALES = (
    "🏴" + "".join(chr(0xE0000 + ord(each)) for each in code) + "\U000e007f" for code in ("gbsct", "gbwls")
)
CASES = [
    ("علي", ["علی", "عَلِيّ", "عـلي"], []),
    ("کتاب مدرسة إسلام", ["كتاب", "مدرسه", "اسلام"], []),
    ("می\u200cخواهم", ["میخواهم", "خواهم", "می خواهم"], []),
    ("نمیدانم", ["نمی\u200cدانم"], []),
    ("١٢٣ ๔๕๖", ["123", "۱۲۳", "456", "๕๖"], ["23"]),
    ("789", ["७८९"], []),
    ("wow‼️ ↔️ #️⃣", ["‼️", "‼", "↔️", "#️⃣"], ["⁉️", "*️⃣"]),
    ("🇪🇸", ["🇪🇸"], ["🇸🇪"]),
    (f"🇩🇪🇫🇮 {SCOTLAND} 👍🏽", ["🇫🇮", SCOTLAND, "👍"], ["🇪🇫", WALES]),
    ("ISPARTA мʼяч", ["ısparta", "м'яч"], []),
]


async def test_messages_are_found_from_any_keyboard(ann, bob, server):
    await send_searchable(server.db, ann, bob, [text for text, _, _ in CASES])
    for text, hits, misses in CASES:
        for query in hits + misses:
            assert await found(bob, query) == [text] * (query in hits), query


async def test_a_message_is_found_by_its_files_name(ann, bob, server):
    chat, file = await ann.private(bob), await ann.upload(b"Agreed.", name="minutes.pdf", as_file="true")
    message = await ann.send(chat, None, attachment_ids=[file["media_id"]])

    async def finds(query):
        await projected(server.db, chat)
        return [each["seq"] for each in await bob.pages("message.search", "messages", query=query)] == [message["seq"]]

    assert await finds("minutes") and await finds("minutes.pdf")
    await ann.on(message, "message.edit", text="May")
    assert await finds("may minutes")
    await ann.on(message, "message.delete")
    assert not await finds("minutes")


async def test_people_and_places_are_found_likewise(api, bob):
    word = unique()
    user = await api.new_user(display_name=f"عليرضا {word}")
    place = await bob.call("location.create", name=f"كيش {word}")
    branches = [
        await bob.call("location.create", name=f"スターバックスコーヒー{each}店 {word}") for each in ("渋谷", "新宿")
    ]
    assert await bob.pages("location.search", "locations", query=branches[0]["name"]) == branches[:1]
    assert await bob.people("user.search", query=f"علی\u200cرضا {word}") == [user.id]
    assert await bob.pages("location.search", "locations", query=f"کیش {word}") == [place]


@pytest.mark.parametrize("query", ["#", "@", "???", " ", "\u200c"])
async def test_a_query_with_no_word_finds_nothing(ann, query):
    for subject in ("message", "user", "hashtag", "location"):
        page = await ann.call(f"{subject}.search", query=query)
        assert (page[f"{subject}s"], page["has_more"]) == ([], False)


async def test_the_filter_folds_as_search_does(world, launch):
    api = world.api(launch())
    ann = await api.new_user()
    await api.admin.call("moderation.word.put", words=["ıslak", "قبيح", "bad word", "바보", "🖕", "88"])
    for caption in ("Islak", "قَبِيح", "قبـیح", "b\u200bad word", "bad\u200bword", "너 바보", "bad ★ word", "🖕🏽", "٨٨"):
        assert await code_of(ann.post(caption)) == "forbidden", caption
    assert await ann.post("Islaklar badword 888 바 보기")
