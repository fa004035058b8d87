from argon2 import PasswordHasher

from tests.imports.helpers import imported, lines
from tests.support.clients import unique
from tests.upkeep.helpers import succeeds

ROWS = [
    {"type": "message", "chat": "club", "sender": "b", "text": "Second", "created_at": "2020-01-02T00:00:00Z"},
    {"type": "message", "chat": "club", "sender": "a", "text": "First", "created_at": "2020-01-01T00:00:00Z"},
    {"type": "message", "chat": "pair", "sender": "a", "text": "ok", "created_at": "2021-01-01T00:00:00Z"},
    {"type": "message", "chat": "pair", "sender": "a", "text": "ok", "created_at": "2021-01-01T00:00:00Z"},
    {"type": "user", "id": "a", "username": "Ann", "password_hash": PasswordHasher(1, 64, 1).hash("correct horse")},
    {"type": "user", "id": "b", "display_name": "Bob"},
    {"type": "chat", "id": "club", "title": "Club", "members": ["a", "b"]},
    {"type": "chat", "id": "pair", "chat_type": "private", "members": ["a", "b"]},
]


async def test_history_arrives_sorted_read_silent_and_once(world, launch, backend):
    node = launch(**backend.settings("HUBBUB_WEBHOOK_URL"))
    api = world.api(node)
    first, again = await imported(api, lines(ROWS)), await imported(api, lines(ROWS))
    for kind, count in (("users", 2), ("chats", 2), ("messages", 4)):
        assert (first[kind], again[kind]) == ({"created": count, "existing": 0}, {"created": 0, "existing": count})
    ann = api.signed_in(await api.call("auth.login", login="ann", password="correct horse"))
    (managed,) = (await api.admin.call("admin.user.list", external_id="b"))["users"]
    bob = api.signed_in(await api.admin.call("admin.user.login", user_id=managed["user"]["user_id"]))
    listed = await bob.call("chat.list")
    pair, club = (chat["chat_id"] for chat in listed["chats"])
    assert (listed["unread_total"], pair, await bob.texts(pair)) == (0, await ann.private(bob), ["ok", "ok"])
    history = [(each["text"], each["created_at"]) for each in await bob.history(club)][1:]
    assert history == [(row["text"], row["created_at"]) for row in ROWS[1::-1]]
    assert [each["text"] for each in (await ann.call("message.search", query="second"))["messages"]] == ["Second"]

    await ann.send(pair, "Live")
    later = [
        ROWS[0] | {"text": "Third", "created_at": "2022-01-01"},
        ROWS[1] | {"text": "Too early"},
        ROWS[2] | {"text": "Too late"},
        ROWS[7],
    ]
    report = await imported(api, lines(later))
    assert [(each["line"], each["message"][:18]) for each in report["errors"]] == [
        (2, "This is older than"),
        (3, "This chat has live"),
    ]
    assert await bob.texts(club) == ["First", "Second", "Third"] and (await bob.call("chat.list"))["unread_total"] == 1
    await backend.expect("message.created")
    assert [payload["data"]["entry"]["message"]["text"] for _, payload in backend.received] == ["Live"]
    assert {each["text"] for each in await bob.notifications()} <= {"Ann: Live"} and await ann.notifications() == []
    await succeeds("check", **node.variables)


async def test_a_bad_row_is_named_by_its_line_and_the_rest_is_kept(world, launch):
    api = world.api(launch())
    await api.new_user(username="taken")
    bad = [
        ({"type": "user", "id": "c", "username": "taken"}, "username"),
        ({"type": "user", "username": "nameless"}, "`id`"),
        ({"type": "post"}, "`type`"),
        ({"type": "chat", "id": "x", "members": ["a", "taken"]}, "no user with the id 'taken'"),
        (ROWS[0] | {"chat": "x"}, "on line 4"),
        (ROWS[0] | {"chat": "y"}, "no chat"),
        (ROWS[0] | {"created_at": "1:" + "9" * 40}, "not a time"),
        ({"type": "user", "id": "d", "password_hash": "$argon2id$é"}, "Argon2"),
        (ROWS[0] | {"text": " "}, "blank"),
        (ROWS[0] | {"created_at": "01/02/2020"}, "several dates"),
        (ROWS[0] | {"created_at": "12:30"}, "several dates"),
        (ROWS[0] | {"created_at": "2999-01-01"}, "future"),
        (ROWS[0] | {"created_at": "2020-01-01 10:00 XYZ"}, "several zones"),
    ]
    report = await imported(api, lines(row for row, _ in bad) + b'{"type": \n"\xff"\n' + lines(ROWS))
    assert [each["line"] for each in report["errors"]] == list(range(1, 16)) and report["messages"]["created"] == 4
    assert [
        cause for (_, cause), error in zip(bad, report["errors"], strict=False) if cause not in error["message"]
    ] == []


async def test_a_reused_id_reaches_no_other_chat_and_a_deleted_account_stays_deleted(world, launch):
    api = world.api(launch())
    assert (await imported(api, lines(ROWS), "?dry_run=true"))["users"]["created"] == 2
    await imported(api, lines(ROWS))
    secret = {"type": "message", "sender": "a", "text": "Not for Bob", "created_at": "2023-01-01"}
    chats = [row | {"members": ["a", "c"]} for row in ROWS[6:]]
    report = await imported(
        api, lines([{"type": "user", "id": "c"}, *chats, secret | {"chat": "club"}, secret | {"chat": "pair"}])
    )
    assert ([each["line"] for each in report["errors"]], report["messages"]["created"]) == ([2, 4], 1)
    bob_id = (await api.admin.call("admin.user.list", external_id="b"))["users"][0]["user"]["user_id"]
    assert "Not for Bob" not in str(
        await api.signed_in(await api.admin.call("admin.user.login", user_id=bob_id)).call("chat.list")
    )
    await api.admin.call("admin.user.delete", user_id=bob_id)
    again = await imported(api, lines(ROWS))
    assert again["users"]["created"] == again["messages"]["created"] == 0 and "has been deleted" in str(again["errors"])


async def test_an_address_that_mail_cannot_go_to_costs_nobody_their_history(api):
    row = {"type": "user", "id": unique(), "email": f"{unique()}.@deleted.invalid"}
    _, reply = await api.admin.raw("POST", "/api/v1/admin/import", json=row)
    assert (reply["errors"], reply["users"]["created"]) == ([], 1)
