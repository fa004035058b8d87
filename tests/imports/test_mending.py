"""A bad field costs nobody their messages, a mended file adds the rest, and a dry run reports as the real one does."""

import asyncio
import random

import aiohttp
import pytest
from argon2 import PasswordHasher

from harness.waiting import until
from tests.imports.helpers import imported, lines, person, rehearsed
from tests.support.clients import code_of, unique
from tests.upkeep.helpers import succeeds

HASH = PasswordHasher(1, 64, 1).hash("correct horse")


def said(sender, text, day, chat="club", **fields):
    return {"type": "message", "chat": chat, "sender": sender, "text": text, "created_at": f"2020-01-{day:02}"} | fields


def faults(report):
    return [(each["line"], each["field"], each["kept"]) for each in report["errors"]]


async def history(user):
    (chat,) = await user.pages("chat.list", "chats")
    return await user.texts(chat["chat_id"])


@pytest.fixture
def node(launch):
    return launch()


async def test_bad_fields_are_left_out_and_set_by_the_mended_file(world, node):
    api = world.api(node)
    bad = {
        "username": "Jane Doe",
        "phone": "020 7946 0958",
        "email": "n/a",
        "password_hash": HASH[:-7],
        "created_at": "?",
    }
    good = {
        "username": "jane",
        "region": "GB",
        "email": "j@example.com",
        "password_hash": HASH,
        "created_at": "2019-01-01",
    }
    user, chat = {"type": "user", "id": "j"}, {"type": "chat", "id": "club", "members": ["j"]}
    report = await rehearsed(api, lines([user | bad, chat | {"title": "x" * 999}, said("j", "Hello", 1)]))
    assert faults(report) == [*((1, name, True) for name in bad), (2, "title", True)]
    jane = await person(api, "j")
    assert (jane.user["display_name"], await history(jane)) == ("Jane Doe", ["Hello"])

    await api.admin.call("admin.user.update", user_id=jane.id, email="own@example.com")
    report = await rehearsed(api, lines([user | bad | good, chat | {"title": "Club"}, said("j", "Hello", 1)]))
    assert (report["errors"], report["messages"]) == ([], {"created": 0, "existing": 1})
    mended = (await api.call("auth.login", login="jane", password="correct horse"))["user"]
    assert (mended["user_id"], mended["phone"], mended["email"]) == (jane.id, "+442079460958", "own@example.com")
    assert [each["title"] for each in await jane.pages("chat.list", "chats")] == ["Club"]

    await api.admin.call("admin.user.update", user_id=jane.id, phone=None)
    await rehearsed(api, lines([user | bad | good | {"username": "other"}]))
    assert (await jane.to(jane, "user.get")).items() >= {"username": "jane", "phone": None}.items()
    await succeeds("check", **node.variables)


async def test_a_mended_name_is_shown_and_a_reused_id_is_refused(world, node):
    api, user = world.api(node), {"type": "user", "id": "j", "username": "Jane Doe", "display_name": "J\0"}
    await rehearsed(api, lines([user, {"type": "chat", "id": "club", "members": ["j"]}, said("j", "One", 1, id=1)]))
    mended = user | {"username": "jane", "display_name": "Dr Doe"}
    assert faults(await rehearsed(api, lines([mended, said("j", "Two", 2, id=1)]))) == [(2, "id", False)]
    assert (await person(api, "j")).user["display_name"] == "Dr Doe"


async def test_refused_messages_are_added_by_the_mended_file(world, node):
    api = world.api(node)
    people = [{"type": "user", "id": "a"}, {"type": "chat", "id": "club", "members": ["a"]}]
    messages = [said("a", "One", 1), said("b", "Two", 2), said("a", "Three", 3), said("a", "Four", 4)]
    report = await rehearsed(api, lines([*people, *messages[:2], messages[2] | {"created_at": "?"}, messages[3]]))
    assert faults(report) == [(4, "sender", False), (5, "created_at", False)]
    report = await rehearsed(api, lines([*people, *messages, {"type": "user", "id": "b"}]))
    assert (report["errors"], report["messages"], report["older_messages"]) == ([], {"created": 2, "existing": 2}, 2)
    assert faults(await rehearsed(api, alone := lines([said("a", "Alone", 1)]))) == [(1, "created_at", False)]
    assert (await rehearsed(api, alone, "?allow_older=true"))["older_messages"] == 1
    ann = await person(api, "a")
    (chat,) = await ann.pages("chat.list", "chats")
    assert await history(ann) == ["One", "Four", "Two", "Three", "Alone"]
    assert (chat["last_activity_at"], chat["unread_count"]) == ("2020-01-04T00:00:00Z", 0)
    await succeeds("check", **node.variables)


async def test_a_former_members_messages_are_kept_and_deleted_ones_are_not(world, node):
    api = world.api(node)
    rows = [*({"type": "user", "id": id} for id in "abc"), {"type": "chat", "id": "club", "members": ["a"]}]
    rows += [
        {"type": "chat", "id": "pair", "chat_type": "private", "members": ["b", "c"]},
        said("a", "Intruder", 1, "pair"),
    ]
    rows += [
        said("b", "Goodbye", 1),
        said("a", "Secret", 2, deleted_at="2020-01-03"),
        said("a", None, 3, isDeleted=True),
    ]
    report = await rehearsed(api, lines([*rows, said("a", "Secret", 4, deleted_at="soon")]))
    assert (faults(report), report["deleted_messages"]) == ([(6, "sender", False), (10, "deleted_at", False)], 2)
    ann, bob = await person(api, "a"), await person(api, "b")
    (chat,) = await ann.pages("chat.list", "chats")
    assert await history(ann) == ["Goodbye"] and not node.db.messages.find_one({"text": "Secret"})
    assert await code_of(bob.chat(chat["chat_id"])) == "not_found"
    await ann.call("chat.member.add", chat_id=chat["chat_id"], user_ids=[bob.id])
    await bob.send(chat["chat_id"], "Back")
    assert (await ann.chat(chat["chat_id"]))["unread_count"] == 1
    await succeeds("check", **node.variables)

    await api.admin.call("admin.user.delete", user_id=bob.id)
    await until(lambda: not node.db.messages.find_one({"text": "Goodbye"}), 30)
    report = await rehearsed(
        api, lines([{"type": "chat", "id": "new", "members": ["b", "c"]}, said("c", "Kept", 1, "new")])
    )
    assert (report["errors"], report["messages"]["created"]) == ([], 1)


def any_file(choose, prefix):
    """Few ids and values, so that rows meet one another and those of earlier files."""

    def some(*values):
        return choose.choice(values)

    def user():
        return prefix + choose.choice("aaabbbcccde")

    def chat():
        return prefix + choose.choice("xxxyyz")

    def row():
        kind = choose.choices(["user", "chat", "message", "junk"], [5, 4, 10, 1])[0]
        fields = {
            "user": {
                "id": user(),
                "username": some(None, "Jane Doe", user(), user().replace("a", "á"), 7, []),
                "email": some(None, "n/a", f"{user()}@example.com"),
                "email_verified": some(None, True),
                "phone": some(None, None, "555 0132", f"+1415555{prefix[1:5]}"),
                "password_hash": some(None, HASH, "x"),
            },
            "chat": {
                "id": chat(),
                "chat_type": some("group", "group", "private", "private", "room"),
                "members": [user() for _ in range(some(1, 2, 2, 2, 3))],
                "title": some(None, "Club", "x" * 999),
            },
            "message": {
                "chat": chat(),
                "sender": user(),
                "id": some(None, None, "1", "2"),
                "text": some("a", "a", "b", "c", " "),
                "created_at": some("2020-01-01", "2020-01-02", "2020-01-03", "01/02/2020"),
                "deleted_at": some(*[None] * 9, "2021-01-01"),
            },
        }
        return {"type": kind, **fields.get(kind, {})}

    return [row() for _ in range(choose.randint(1, 40))]


async def test_a_dry_run_and_a_real_run_report_the_same_for_any_file(world, node):
    api, choose, reports = world.api(node), random.Random(21), []

    def counts():
        return [node.db[name].count_documents({}) for name in ("users", "chats", "messages", "chat_members")]

    for round in range(25):
        prefix, rows = f"p{round:04}", []
        for _ in range(4):
            rows = choose.sample(rows, len(rows) // choose.choice([1, 2, 99])) + any_file(choose, prefix)
            before, dry = counts(), await imported(api, lines(rows), "?dry_run=true")
            assert counts() == before and await imported(api, lines(rows)) == dry, rows
            added = dry["users"]["created"], dry["chats"]["created"]
            assert counts()[:2] == [count + step for count, step in zip(before, added, strict=False)]
            reports.append(dry)
            if account := node.db.users.find_one({"external_id": prefix + choose.choice("abcdefghij")}):
                user = await person(api, account["external_id"])
                for chat in (await user.pages("chat.list", "chats"))[:1]:
                    await user.send(chat["chat_id"], "Live")
    stored = node.db.messages.count_documents({"kind": "message", "imported": True})
    assert sum(report["messages"]["created"] for report in reports) == stored > 100
    causes = str([report["errors"] for report in reports])
    assert all(each in causes for each in ("live messages", "other members", "has this email", "id too", "no user"))
    await succeeds("check", **node.variables)


@pytest.mark.parametrize("collection", ["users", "messages"])
async def test_a_repeat_after_a_kill_goes_on(world, node, collection):
    api, names = world.api(node), [unique() for _ in range(400)]
    rows = [{"type": "user", "id": name, "username": name} for name in names]
    rows += [{"type": "chat", "id": "club", "members": names[:3]}, *(said(names[0], str(at), 1) for at in range(3000))]
    first = asyncio.ensure_future(imported(api, lines(rows)))
    await until(lambda: node.db[collection].count_documents({}) > 20, 30)
    node.kill()
    with pytest.raises(aiohttp.ClientError):
        await first
    await asyncio.to_thread(node.start)
    report = await rehearsed(api, lines(rows))
    assert report["errors"] == [] and report[collection]["created"] and report[collection]["existing"]
    assert await history(await person(api, names[1])) == list(map(str, range(3000)))
